"""Settings that are valid, and still a mistake: a misspelt name, or a secret that could be guessed."""

import os
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from urllib.parse import urlsplit

from dotenv import dotenv_values

from sameline.addresses import is_loopback
from sameline.settings import Settings, tenant_prefix

SHORTEST_SECRET = 16
FEWEST_DIFFERENT = 5
MAKE_ONE = "Make one with `openssl rand -hex 32`."
_CHOSEN_SECRETS = ("admin_token", "session_secret", "webhook_secret", "telegram_secret_token", "sip_secret")
"""Those that the operator makes up. A provider's own cannot be changed."""
_PLACEHOLDER = re.compile(
    r"(?:change|replace|me|this|your|my|super|very|admin|secret|password|token|key|here|[\W\d_])+", re.I
)


def unknown_names(tenants: Sequence[str]) -> list[str]:
    known = [
        prefix + field.upper()
        for prefix in ("SAMELINE_", *map(tenant_prefix, tenants))
        for field in Settings.model_fields
    ]
    given = {name.upper() for name in (*os.environ, *dotenv_values(".env"))} - {"SAMELINE_DATA", *known}
    return [
        f"{name} is not a setting, and is ignored."
        + "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1, 0.85))
        for name in sorted(given)
        if name.startswith("SAMELINE_")
    ]


def is_public(own: Mapping[str, Settings], host: str) -> bool:
    """`own` has each tenant's settings."""
    hosts = [urlsplit(each.public_url).hostname for each in own.values() if each.public_url]
    hosts += [each.sip_host for each in own.values() if each.sip_host and each.sip_port]
    return not all(map(is_loopback, [host, *hosts]))


def weak_secrets(settings: Settings, own: Mapping[str, Settings]) -> list[str]:
    found = {}
    for prefix, each in (("SAMELINE_", settings), *((tenant_prefix(name), each) for name, each in own.items())):
        for field in _CHOSEN_SECRETS:
            secret = getattr(each, field)
            inherited = prefix != "SAMELINE_" and secret == getattr(settings, field)
            if secret and not inherited and (fault := _weakness(secret.get_secret_value())):
                found[prefix + field.upper()] = fault
    return [f"{name} {fault}." for name, fault in found.items()]


def _weakness(secret: str) -> str | None:
    if len(secret) < SHORTEST_SECRET:
        return f"has fewer than {SHORTEST_SECRET} characters"
    if len(set(secret)) < FEWEST_DIFFERENT or _PLACEHOLDER.fullmatch(secret):
        return "is easy to guess"
    return None
