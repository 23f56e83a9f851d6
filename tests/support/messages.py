"""The catalogue's English lines, by their keys in capitals: `messages.ASK_NAME`."""

from agent.language.catalogue import Catalogue

_LINES = Catalogue().lines


def __getattr__(name):
    if name.lower() not in _LINES:
        raise AttributeError(name)
    return _LINES[name.lower()]
