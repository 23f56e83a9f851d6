"""Who is calling, and which number they dialled, as an INVITE tells it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from adapters.phone.caller_id import caller_id
from gateway.channel import CallerId

SECRET_HEADER = "X-Sameline-Secret"
COMPACT_NAMES = {"f": "From", "t": "To"}
HEADERS = ("From", "To", "P-Asserted-Identity", "Privacy", "P-Attestation-Indicator", SECRET_HEADER)

_DISPLAY_NAME = re.compile(r'"(?:[^"\\]|\\.)*"')
_USER = re.compile(r"\s*(?:sips?:([^@;]*)[^@]*@|tel:([^;]*))", re.IGNORECASE)
_VERSTAT = re.compile(r";\s*verstat=([\w-]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Invite:
    sender: str
    """The address that the packet came from."""
    headers: Mapping[str, str]

    @property
    def dialled(self) -> str:
        return _user(self.headers.get("To", ""))

    def caller(self, *, trusted: bool) -> CallerId | None:
        """Anyone can write an asserted identity or a STIR/SHAKEN result, so only a trusted sender's are read."""
        if re.search(r"\b(id|user)\b", self.headers.get("Privacy", ""), re.IGNORECASE):
            return None
        if not trusted:
            return caller_id(_user(self.headers.get("From", "")))
        # The result is read from the header that gives the number: it vouches for no other.
        for name in ("P-Asserted-Identity", "From"):
            header = self.headers.get(name, "")
            if caller_id(_user(header)):
                return caller_id(_user(header), self._verstat(header))
        return None

    def _verstat(self, header: str) -> str:
        found = _VERSTAT.search(_first_address(header))
        if not found:
            return ""
        # A bare "passed" says that the signature is good, whichever level was signed.
        level = self.headers.get("P-Attestation-Indicator", "").strip()
        return f"{found[1]}-{level}" if found[1].lower() == "tn-validation-passed" else found[1]


def _first_address(header: str) -> str:
    """The URI and its parameters, without the display name, which is the caller's to choose."""
    before, bracket, after = _DISPLAY_NAME.sub("", header).partition("<")
    return (after if bracket else before).split(",")[0]


def _user(header: str) -> str:
    found = _USER.match(_first_address(header).partition(">")[0])
    return unquote(found[1] or found[2] or "") if found else ""
