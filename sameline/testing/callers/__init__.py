"""Customers as the gateway meets them: on a real socket, in real time, knowing nothing of its insides."""
