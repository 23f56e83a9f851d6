"""Finding a path for the audio: the servers that help, our own addresses, and which of the visitor's are tried."""

import base64
import hashlib
import hmac
import time
from ipaddress import ip_address
from typing import Any

from aioice import Candidate
from aiortc import RTCIceCandidate, RTCIceGatherer
from aiortc.sdp import candidate_from_sdp

from adapters.web.settings import BrowserSettings, listed

TURN_LOGIN_S = 12 * 3600
GATHER_S = 2
"""A STUN or TURN server that is down delays a call by this much."""


def ice_servers(settings: BrowserSettings) -> list[dict[str, Any]]:
    """As `RTCPeerConnection` takes them. A shared secret gives the login that coturn's `use-auth-secret` checks."""
    servers: list[dict[str, Any]] = [{"urls": settings.stun_url}] if settings.stun_url else []
    if settings.turn_url and settings.turn_secret:
        username = f"{int(time.time()) + TURN_LOGIN_S}:sameline"
        digest = hmac.digest(settings.turn_secret.get_secret_value().encode(), username.encode(), hashlib.sha1)
        servers.append(
            {"urls": settings.turn_url, "username": username, "credential": base64.b64encode(digest).decode()}
        )
    elif settings.turn_url and settings.turn_password:
        password = settings.turn_password.get_secret_value()
        servers.append({"urls": settings.turn_url, "username": settings.turn_username, "credential": password})
    return servers


def use_addresses(gatherer: RTCIceGatherer, settings: BrowserSettings) -> None:
    """aioice takes every address but loopback, and has no setting for it. A machine with no network has no other."""
    connection = gatherer._connection
    gather = connection.get_component_candidates

    async def gather_chosen(component: int, addresses: list[str], timeout: int = GATHER_S) -> list[Candidate]:
        return await gather(component, listed(settings.webrtc_addresses) or addresses or ["127.0.0.1"], timeout)

    connection.get_component_candidates = gather_chosen  # type: ignore[method-assign]


def worth_trying(line: str, settings: BrowserSettings) -> RTCIceCandidate | None:
    """A visitor names these addresses, so none inside the gateway's own network is ever sent to.

    A visitor who can reach the gateway is found by their own checks. Only to open a NAT or a relay must it send first.
    """
    try:
        candidate = candidate_from_sdp(line.removeprefix("a=").removeprefix("candidate:"))
        address = ip_address(candidate.ip)
    except (AssertionError, ValueError):
        return None
    public = address.is_global and not address.is_multicast and 1024 <= candidate.port <= 65535
    return candidate if public and (settings.stun_url or settings.turn_url) else None
