"""Whether a trunk answers. For `sameline doctor`."""

import asyncio
import secrets
import socket
import ssl
from contextlib import closing
from urllib.parse import urlsplit

from adapters.phone.sip.settings import SipSettings
from gateway.channel import SetupError

ANSWER_S = 5


async def ping_trunk(settings: SipSettings) -> str:
    """The status with which it answers OPTIONS. Any will do, since many trunks refuse that of a stranger."""
    server, _, transport = (settings.sip_trunk_proxy or settings.sip_trunk or "").partition(";transport=")
    try:
        answer = await asyncio.to_thread(_ask, settings, server, transport or "udp")
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{server} did not answer over {(transport or 'udp').upper()} ({error}). Check SAMELINE_SIP_TRUNK and the "
            "firewall. A trunk that is found only by SRV records needs its host and port written out."
        ) from None
    if not answer.startswith("SIP/2.0 "):
        raise SetupError(f"What answers at {server} does not speak SIP. Check SAMELINE_SIP_TRUNK.")
    return answer.split()[1]


def _ask(settings: SipSettings, server: str, transport: str) -> str:
    address, kind = urlsplit(f"//{server}"), socket.SOCK_DGRAM if transport == "udp" else socket.SOCK_STREAM
    port = address.port or (5061 if transport == "tls" else 5060)
    family, *_, peer = min(socket.getaddrinfo(address.hostname, port, type=kind))
    line = socket.socket(family, kind)
    if transport == "tls":
        line = ssl.create_default_context(cafile=settings.sip_tls_ca).wrap_socket(
            line, server_hostname=address.hostname
        )
    with closing(line):
        line.settimeout(ANSWER_S)
        line.connect(peer)
        (host, own_port, *_), tag = line.getsockname(), secrets.token_hex(8)
        here = f"[{host}]:{own_port}" if ":" in host else f"{host}:{own_port}"
        lines = [
            f"OPTIONS sip:{server} SIP/2.0",
            f"Via: SIP/2.0/{transport.upper()} {here};branch=z9hG4bK{tag};rport",
            f"From: <sip:{settings.sip_trunk_user}@{server}>;tag={tag}",
            f"To: <sip:{server}>",
            *(f"Call-ID: {tag}", "CSeq: 1 OPTIONS", "Max-Forwards: 70", "Content-Length: 0", "", ""),
        ]
        line.sendall("\r\n".join(lines).encode())
        return line.recv(4096).decode(errors="replace")
