"""Customers' tokens: an HS256 JWT from the business's own login, with `sub`, `aud` and `exp`."""

import time

from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import OctKey

from gateway.channel import Refused
from memory.customers.clues import Session
from memory.customers.profiles import MAX_ID_CHARACTERS

MAX_TOKEN_CHARACTERS = 8192
_LATEST_EXPIRY = 32_503_680_000  # the year 3000; a later one is a time in milliseconds


def check_session(token: str, tenant: str, secret: str) -> Session:
    try:
        claims = jwt.decode(token[:MAX_TOKEN_CHARACTERS], OctKey.import_key(secret), ["HS256"]).claims
        audience, subject, expiry, start = claims.get("aud"), claims.get("sub"), claims.get("exp"), claims.get("nbf", 0)
    except (JoseError, ValueError, TypeError, AttributeError, RecursionError):
        raise Refused("The token is not an HS256 JWT signed with this tenant's session secret.") from None
    if tenant not in (audience if isinstance(audience, list) else [audience]):
        raise Refused(f"The token's audience (aud) is not {tenant}.")
    if (
        type(subject) not in (str, int)
        or not 0 < len(str(subject)) <= MAX_ID_CHARACTERS
        or not str(subject).isprintable()
    ):
        raise Refused("The token names no customer: put their id in sub.")
    if not isinstance(expiry, int | float) or not expiry < _LATEST_EXPIRY:
        raise Refused("The token needs an expiry (exp), in seconds since 1970.")
    if expiry <= time.time():
        raise Refused("The token has expired. Sign in again.")
    if not isinstance(start, int | float) or start > time.time() + 60:
        raise Refused("The token is not valid yet (nbf).")
    return Session(str(subject), expiry)


def sign_session(customer_id: str, tenant: str, secret: str, life_s: float = 3600) -> str:
    claims = {"sub": customer_id, "aud": tenant, "exp": int(time.time() + life_s)}
    return jwt.encode({"alg": "HS256"}, claims, OctKey.import_key(secret))
