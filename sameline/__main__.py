from sameline.cli.main import main

main()
