"""The errors that every layer shares."""


class SetupError(Exception):
    """Something that the operator must mend. The message is one line: what was wrong, where, and what to do."""


class StoreUnavailable(Exception):
    """Postgres or Redis did not answer in time."""


class InvalidInput(ValueError):
    """A value from outside cannot be used. The message names the cause, and is safe to show to whoever sent it."""


class NotFound(LookupError):
    """The tenant has no such customer, record or conversation."""


class NotVerified(Exception):
    """This needs the recall threshold."""
