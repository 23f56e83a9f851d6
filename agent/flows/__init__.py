"""The actions of the gateway's own flows, and the running of tools: all that a task needs done outside the dialogue.

Each action gives back commands. Names, codes and consent come from the customer's own words: a model can start one of
these flows through a built-in tool, but it cannot answer for the customer.
"""
