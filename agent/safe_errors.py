"""Saying where an exception came from without its message, which may quote a customer."""

import dis
import sysconfig
import traceback

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_MAX_REASON_CHARACTERS = 300


def own_reason(error: BaseException) -> str:
    """The message of a `ValueError` that the agent's own code raised in so many words. A library's may hold secrets."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if type(error) is not ValueError or last is None:
        return ""
    code = last.tb_frame.f_code
    raised = code.co_code[last.tb_lasti] == dis.opmap["RAISE_VARARGS"] and not code.co_filename.startswith(_LIBRARIES)
    return str(error)[:_MAX_REASON_CHARACTERS] if raised else ""


def where(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    return f"{type(error).__name__} at " + " < ".join(f"{frame.filename}:{frame.lineno}" for frame in reversed(frames))
