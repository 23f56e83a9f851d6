"""Which sites' pages may reach a tenant. It holds browsers back; any other client can say what it likes, or nothing."""

from fnmatch import fnmatchcase

from starlette.requests import HTTPConnection

from adapters.web.settings import BrowserSettings, listed, plain_origin
from gateway.channel import Refused


def check_origin(request: HTTPConnection, settings: BrowserSettings) -> None:
    """Raises `Refused`."""
    if (sent := request.headers.get("origin")) is None:
        return
    origin, host = plain_origin(sent), request.headers.get("host", "")
    # Behind a proxy that ends TLS, a request does not show its own scheme.
    own = [f"http://{host}", f"https://{host}", "/".join((settings.public_url or "").split("/")[:3])]
    allowed = listed(settings.allowed_origins)
    if origin in allowed or origin in map(plain_origin, filter(None, own)):
        return
    if not any(fnmatchcase(origin, pattern) for pattern in allowed if "*" in pattern):
        raise Refused(f"The origin {sent[:200]} is not allowed. Add it to SAMELINE_ALLOWED_ORIGINS.")
