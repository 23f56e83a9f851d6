"""Which senders are the operator's own trunk or PBX."""

import asyncio
import hmac
import logging
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

from adapters.phone.sip.invite import SECRET_HEADER, Invite
from adapters.phone.sip.settings import SipSettings

log = logging.getLogger(__name__)

_REFRESH_S = 60
_LOOKUP_DEADLINE_S = 5


class Trust:
    def __init__(self, settings: SipSettings) -> None:
        self._secret = settings.sip_secret.get_secret_value().encode() if settings.sip_secret else None
        self._networks: dict[str, list[IPv4Network | IPv6Network]] = {}
        self._names: list[str] = []
        for sender in settings.sip_trusted_senders:
            try:
                self._networks[sender] = [ip_network(sender, strict=False)]
            except ValueError:
                self._names.append(sender)

    @property
    def is_empty(self) -> bool:
        return not (self._secret or self._networks or self._names)

    def covers(self, invite: Invite) -> bool:
        if self._secret and hmac.compare_digest(invite.headers.get(SECRET_HEADER, "").encode(), self._secret):
            return True
        sender = ip_address(invite.sender)
        return any(sender in network for networks in self._networks.values() for network in networks)

    async def look_up(self) -> None:
        await asyncio.gather(*map(self._look_up, self._names))

    async def keep_fresh(self) -> None:
        while self._names:
            await asyncio.sleep(_REFRESH_S)
            await self.look_up()

    async def _look_up(self, name: str) -> None:
        try:
            found = await asyncio.wait_for(asyncio.get_running_loop().getaddrinfo(name, None), _LOOKUP_DEADLINE_S)
        except (OSError, UnicodeError):
            log.warning("The trusted SIP sender %s could not be looked up; any addresses it had still count", name)
        else:
            self._networks[name] = [ip_network(entry[4][0]) for entry in found]
