"""The `sha256=` signature, which the plain webhook, events and WhatsApp all use."""

import hmac

from fastapi import HTTPException, Request


def signature(secret: str, body: bytes) -> str:
    return f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"


def require_header(request: Request, header: str, expected: str, setting: str) -> None:
    if not hmac.compare_digest(request.headers.get(header, "").encode(), expected.encode()):
        raise HTTPException(403, f"{header} is missing or does not match: check SAMELINE_{setting.upper()}")
