"""Which CRM a tenant has, if any."""

from typing import Self

import httpx2
from pydantic import BaseModel, Field, SecretStr

from memory.crm.contract import Crm
from memory.crm.hubspot import HubSpot
from memory.crm.tryton import Tryton
from memory.errors import SetupError


class CrmSettings(BaseModel):
    hubspot_token: SecretStr | None = None
    hubspot_base_url: str = Field("https://api.hubapi.com", pattern="^https?://")
    tryton_url: str | None = Field(None, pattern="^https?://[^/]+/.")
    tryton_user: str | None = None
    tryton_password: SecretStr | None = None
    crm_poll_s: float = Field(60, gt=0)

    def shares_crm_with(self, other: Self) -> bool:
        return bool(
            (self.hubspot_token and self.hubspot_token == other.hubspot_token)
            or (self.tryton_url and self.tryton_url == other.tryton_url)
        )

    def connector(self, client: httpx2.AsyncClient) -> Crm | None:
        if self.hubspot_token and self.tryton_url:
            raise SetupError("SAMELINE_HUBSPOT_TOKEN and SAMELINE_TRYTON_URL are both set. A tenant has one CRM.")
        if self.hubspot_token:
            return HubSpot(client, self.hubspot_base_url, self.hubspot_token.get_secret_value())
        if not self.tryton_url:
            return None
        if not (self.tryton_user and self.tryton_password):
            raise SetupError("SAMELINE_TRYTON_URL needs SAMELINE_TRYTON_USER and SAMELINE_TRYTON_PASSWORD.")
        return Tryton(client, self.tryton_url, self.tryton_user, self.tryton_password.get_secret_value())
