"""The kinds of task on the stack: a tool being filled in, and the gateway's own flows."""
