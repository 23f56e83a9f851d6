"""The browser's settings."""

import re
from ipaddress import ip_address
from typing import Self

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://(?:(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(?::\d{1,5})?")
_SERVER = r"[\w.-]+(:\d{1,5})?"


def listed(text: str) -> list[str]:
    return text.replace(",", " ").split()


def plain_origin(origin: str) -> str:
    """As a browser spells it: in lower case, with no slash and no default port."""
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin.lower().rstrip("/"))


class BrowserSettings(BaseModel):
    allowed_origins: str = Field(
        default="",
        description="Sites that may use the widget and the sockets, with commas between: https://example.com, "
        "https://*.example.com, or * for any. The gateway's own pages always may.",
    )
    stun_url: str | None = Field(
        default=None, pattern=rf"^stun:{_SERVER}$", description="stun:host[:port], for a gateway behind NAT."
    )
    turn_url: str | None = Field(
        default=None,
        pattern=rf"^(turn:{_SERVER}(\?transport=(udp|tcp))?|turns:{_SERVER}(\?transport=tcp)?)$",
        description="A relay for audio: turn:host[:port][?transport=tcp], or turns:host[:port].",
    )
    turn_secret: SecretStr | None = Field(
        default=None, description="The relay's shared secret, from which each visitor gets a password that expires."
    )
    turn_username: str | None = Field(default=None, description="For a relay with a fixed login. Visitors can read it.")
    turn_password: SecretStr | None = Field(default=None, description="The fixed login's password.")
    webrtc_addresses: str = Field(
        default="", description="This machine's addresses that audio may use, with commas between. Unset: all."
    )
    public_url: str | None = Field(
        default=None, description="The address at which providers reach the gateway, and which they sign."
    )

    @field_validator("allowed_origins")
    @classmethod
    def _origins(cls, text: str) -> str:
        origins = [plain_origin(origin) for origin in listed(text)]
        if wrong := [origin for origin in origins if not _ORIGIN.fullmatch(origin)]:
            raise ValueError(f"{wrong[0]} is not an origin such as https://example.com, with no path")
        return ",".join(origins)

    @field_validator("webrtc_addresses")
    @classmethod
    def _addresses(cls, text: str) -> str:
        return ",".join(str(ip_address(address)) for address in listed(text))

    @model_validator(mode="after")
    def _relay_has_a_login(self) -> Self:
        if self.turn_url and not (self.turn_secret or (self.turn_username and self.turn_password)):
            raise ValueError("TURN_URL needs TURN_SECRET, or TURN_USERNAME and TURN_PASSWORD, beside it")
        return self
