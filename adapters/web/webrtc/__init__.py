"""Voice in the browser."""
