"""Telling the business's own systems what has happened, by signed webhook."""

import json
from collections.abc import Mapping
from typing import Any

import httpx2

from adapters import provider_http
from adapters.signatures import signature

SIGNATURE_HEADER = "X-Sameline-Signature"


class EventWebhook:
    def __init__(self, client: httpx2.AsyncClient, url: str, secret: str, setting: str = "EVENTS_URL") -> None:
        self._client = client
        self._url = provider_http.checked_url(setting, url)
        self._secret = secret
        self._who = f"SAMELINE_{setting}"

    async def __call__(self, event: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> None:
        body = json.dumps(event).encode()
        signed = {
            "Content-Type": "application/json",
            SIGNATURE_HEADER: signature(self._secret, body),
            **(headers or {}),
        }
        response = await provider_http.call(self._client, self._who, "POST", self._url, content=body, headers=signed)
        if not response.is_success:
            raise provider_http.refusal(self._who, response)
