"""As much of SIP's syntax (RFC 3261) as a caller needs."""

import re
from dataclasses import dataclass

COMPACT_NAMES = {"v": "via", "f": "from", "t": "to", "i": "call-id", "m": "contact"}


@dataclass(frozen=True)
class SipMessage:
    first_line: str
    headers: list[tuple[str, str]]
    sdp: str = ""

    @classmethod
    def parse(cls, datagram: bytes) -> "SipMessage":
        head, _, body = datagram.decode(errors="replace").partition("\r\n\r\n")
        first_line, *lines = head.split("\r\n")
        fields = [(name.strip(), value.strip()) for name, _, value in (line.partition(":") for line in lines)]
        return cls(first_line, [(COMPACT_NAMES.get(name, name), value) for name, value in fields], body)

    def encode(self) -> bytes:
        content = [("Content-Type", "application/sdp")] if self.sdp else []
        headers = [*self.headers, *content, ("Content-Length", str(len(self.sdp)))]
        return "\r\n".join([self.first_line, *(f"{name}: {value}" for name, value in headers), "", self.sdp]).encode()

    @property
    def status(self) -> int | None:
        """None for a request."""
        return int(self.first_line.split()[1]) if self.first_line.startswith("SIP/2.0 ") else None

    @property
    def method(self) -> str:
        """The request's method, or that of the request which this answers."""
        return self.header("cseq").rpartition(" ")[2]

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key.lower() == name]

    def header(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def uris(self, name: str) -> list[str]:
        return [uri for value in self.all(name) for uri in re.findall("<([^>]*)>", value) or [value]]

    def response(self, status: str, headers: list[tuple[str, str]] | None = None, sdp: str = "") -> "SipMessage":
        echoed = ("via", "record-route", "from", "to", "call-id", "cseq")
        copied = [(name, value) for name, value in self.headers if name.lower() in echoed]
        return SipMessage(f"SIP/2.0 {status}", copied + (headers or []), sdp)
