"""Why a request failed, in the provider's own words. These can quote the prompt, so the customer's are taken out."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from pydantic_ai.exceptions import ModelAPIError, ModelConnectionError, ModelHTTPError, UserError

from agent.brains.fallback import BrainFailed

MAX_REASON_CHARACTERS = 300
_WORD = re.compile(r"[^\W_]+")
_QUOTED_DATA = re.compile(r"\[?\{\s*\\?[\"'].*", re.DOTALL)
_KEY = re.compile(r"\b(?:sk|AIza)[\w*-]{8,}")
_NOBODYS = frozenset(
    _WORD.findall(
        "a an and are as at be but by call can cannot do does for found from has have if in is it its key limit long "
        "message model must no not of on only or please request result s set t that the this time to too tool tools "
        "try again use was when with you your"
    )
)


def failure_of(error: Exception, model: str, private: str) -> BrainFailed:
    """`private` holds all that must not be logged."""
    if isinstance(error, ModelHTTPError):
        cause, what, words = f"http_{error.status_code}", f"HTTP {error.status_code}", _message(error.body)
    elif isinstance(error, ModelConnectionError):
        cause, what, words = "connection", "no connection", str(_first_cause(error))
    elif isinstance(error, ModelAPIError | UserError):
        cause, what, words = "refused", type(error).__name__, error.message
    else:
        cause, what, words = "bad_response", type(error).__name__, ""
    reason = without(private, words)
    return BrainFailed(model, cause, f"failed ({what}: {reason})" if reason else f"failed ({what})")


def without(private: str, message: str) -> str:
    """Any word that the two share is left out, but for the commonest."""
    theirs = set(_WORD.findall(private.casefold())) - _NOBODYS
    message = _KEY.sub("…", _QUOTED_DATA.sub("…", " ".join(message[: 10 * MAX_REASON_CHARACTERS].split())))
    blanked = _WORD.sub(lambda word: "…" if word.group().casefold() in theirs else word.group(), message)
    printable = "".join(filter(str.isprintable, re.sub(r"…(?:\W{0,2}…)+", "…", blanked)))
    return printable[:MAX_REASON_CHARACTERS].rstrip(". ")


def _message(body: object) -> str:
    if isinstance(body, str):
        with suppress(ValueError):
            return _message(inner) if isinstance(inner := json.loads(body), dict | list) else body
        return re.sub(r"<[^>]*>", " ", body)
    if isinstance(body, list):
        return "; ".join(filter(None, map(_message, body[:3])))
    if isinstance(body, Mapping):
        return next(filter(None, (_message(body.get(key)) for key in ("error", "message", "detail", "msg"))), "")
    return ""


def _first_cause(error: BaseException) -> BaseException:
    earlier = error.__cause__ or error.__context__
    first = _first_cause(earlier) if earlier else error
    return first if str(first) else error
