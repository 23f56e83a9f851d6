"""Reading what a customer said, for either brain. Parsers find the candidates, and small models choose among them."""
