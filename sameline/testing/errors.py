"""The error that stops a benchmark."""


class BenchError(Exception):
    """The run cannot go on. The message says why, and what to do."""
