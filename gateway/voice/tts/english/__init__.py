"""How written English is said. `rules.py` has the order in which the parts are tried."""
