"""A softphone that shares no code with the gateway's SIP stack: one outgoing call, over UDP."""

import asyncio
import contextlib
import itertools
import re
import secrets
import socket
from collections.abc import Mapping

from sameline.testing.callers.audio import Audio
from sameline.testing.callers.call import DEFAULT_CALLER, Call, CallRefused
from sameline.testing.callers.rtp import Network, RtpStream
from sameline.testing.callers.sip_message import SipMessage
from sameline.testing.errors import BenchError

RESEND_S = 0.5
BYE_TIMEOUT_S = 4


class SipCaller(Call, asyncio.DatagramProtocol):
    """Dials a `sip:NAME@HOST:PORT` address. A `caller` of None withholds the number.

    `headers` adds to the INVITE. Without `mark_keys`, key presses lack the RTP marker bit, as from some gateways.
    It cannot be transferred: a REFER is noted in `requests` and declined.
    """

    def __init__(
        self,
        uri: str,
        caller: str | None = DEFAULT_CALLER,
        *,
        network: Network | None = None,
        headers: Mapping[str, str] | None = None,
        mark_keys: bool = True,
    ):
        super().__init__()
        if not (address := re.fullmatch(r"sip:(?:[^@]+@)?([\w.-]+)(?::(\d+))?", uri)):
            raise BenchError(f"{uri} is not a SIP address such as sip:cafe@127.0.0.1:5060.")
        self.requests: list[SipMessage] = []
        """What the far end has asked of this phone."""
        self._server = (address[1], int(address[2] or 5060))
        self._target, self._to, self._caller = uri, f"<{uri}>", caller
        self._extra_headers = list((headers or {}).items())
        self._call_id, self._tag = secrets.token_hex(12), secrets.token_hex(6)
        self._routes: list[tuple[str, str]] = []
        self._rtp = RtpStream(self.ear, network or Network(), mark_keys)
        self._socket: asyncio.DatagramTransport | None = None
        self._host = self._local = self._offer = ""
        self._ack: SipMessage | None = None
        self._answered = False
        self._outcomes: dict[str, asyncio.Future[SipMessage]] = {}

    async def _connect(self) -> None:
        loop = asyncio.get_running_loop()
        self._socket, _ = await loop.create_datagram_endpoint(
            lambda: self, remote_addr=self._server, family=socket.AF_INET
        )
        self._host, port = self._socket.get_extra_info("sockname")
        self._local = f"{self._host}:{port}"
        self._offer = await self._rtp.open(self._host)
        invite = self._request("INVITE", 1, [self._contact, *self._extra_headers], self._offer)
        answer = await self._transact(invite)
        self._to = answer.header("to")
        if answer.status != 200:
            self._transmit(self._request("ACK", 1, via=invite.header("via")))
            raise CallRefused(f"{self._target} answered {answer.first_line}", answer.status)
        self._answered = True
        self._target = next(iter(answer.uris("contact")), self._target)
        self._routes = [("Route", f"<{uri}>") for uri in reversed(answer.uris("record-route"))]
        self._ack = self._request("ACK", 1)
        self._transmit(self._ack)
        self._rtp.aim(answer.sdp)

    async def _send(self, frame: Audio) -> None:
        self._rtp.send(frame)

    async def _press(self, key: str) -> None:
        await asyncio.sleep(self._rtp.press(key))

    async def _disconnect(self) -> None:
        try:
            if self._answered and not self.ended.is_set():
                with contextlib.suppress(OSError):
                    await asyncio.wait_for(self._transact(self._request("BYE", 2)), BYE_TIMEOUT_S)
        finally:
            self._rtp.close()
            if self._socket:
                self._socket.close()

    def datagram_received(self, data: bytes, addr: object) -> None:
        message = SipMessage.parse(data)
        if message.header("call-id") != self._call_id:
            return
        if message.status is None:
            self._serve(message)
        elif message.status >= 200 and (outcome := self._outcomes.get(message.method)):
            if not outcome.done():
                outcome.set_result(message)
            elif message.method == "INVITE" and self._ack:
                self._transmit(self._ack)

    def error_received(self, exc: Exception) -> None:
        for outcome in self._outcomes.values():
            if not outcome.done():
                outcome.set_exception(exc)

    def _serve(self, request: SipMessage) -> None:
        self.requests.append(request)
        match request.method:
            case "ACK":
                pass
            case "BYE":
                self._transmit(request.response("200 OK"))
                self.ended.set()
            case "INVITE":
                if request.sdp:
                    self._rtp.aim(request.sdp)
                self._transmit(request.response("200 OK", [self._contact], self._offer))
            case "OPTIONS":
                self._transmit(request.response("200 OK"))
            case _:
                self._transmit(request.response("501 Not Implemented"))

    async def _transact(self, request: SipMessage) -> SipMessage:
        """Send until there is a final response."""
        outcome = self._outcomes[request.method] = asyncio.Future[SipMessage]()
        for attempt in itertools.count():
            self._transmit(request)
            await asyncio.wait([outcome], timeout=RESEND_S * 2**attempt)
            if outcome.done():
                break
        return outcome.result()

    @property
    def _contact(self) -> tuple[str, str]:
        return "Contact", f"<sip:caller@{self._local}>"

    def _request(
        self, method: str, number: int, headers: list[tuple[str, str]] | None = None, sdp: str = "", via: str = ""
    ) -> SipMessage:
        caller = f"<sip:{self._caller}@{self._host}>" if self._caller else "Anonymous <sip:anonymous@anonymous.invalid>"
        common = [
            ("Via", via or f"SIP/2.0/UDP {self._local};branch=z9hG4bK{secrets.token_hex(8)};rport"),
            ("Max-Forwards", "70"),
            ("From", f"{caller};tag={self._tag}"),
            ("To", self._to),
            ("Call-ID", self._call_id),
            ("CSeq", f"{number} {method}"),
        ]
        return SipMessage(f"{method} {self._target} SIP/2.0", common + self._routes + (headers or []), sdp)

    def _transmit(self, message: SipMessage) -> None:
        assert self._socket
        self._socket.sendto(message.encode())
