"""`sameline`, with the demo features on whatever agents it serves, so that one process does for every browser test."""

from sameline.cli import main as cli
from sameline.server import main as server

if __name__ == "__main__":
    serve = server.serve
    server.serve = lambda *arguments, demo: serve(*arguments, demo=True)
    cli.main()
