"""The built-in flows: what the gateway asks a customer in its own words, whichever brain is answering.

Names, codes and consent are taken here, from the customer's own words. A model can start one of these exchanges
through a built-in tool, but it cannot answer for the customer.
"""
