"""From the bytes of an e-mail to a message, a report of a bounce, or nothing."""

import hashlib
import re
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import EmailMessage, MIMEPart

import authres  # type: ignore[import-untyped]
import authres.dmarc  # type: ignore[import-untyped]
import webencodings  # type: ignore[import-untyped]

from adapters.messaging.email.words import own_words, text_of_html
from gateway.channel import AccountHandle, InvalidInput
from gateway.channel.messaging import MAX_STORED_CHARACTERS, DeliveryReport, Incoming

MAX_BODY_BYTES = 2 * 2**20
"""Of the text or HTML, quotations included."""
MAX_REFERENCES = 10
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_ROBOT = re.compile(r"(?:mailer-daemon|postmaster|(?:do[-_.]?)?not?[-_.]?reply)(?:[-+].*)?@")
_AUTOMATIC_HEADERS = ("List-Id", "List-Unsubscribe", "X-Autoreply", "X-Autorespond")


def read_mail(raw: bytes, return_path: str, authserv_id: str | None) -> Incoming | DeliveryReport | None:
    """None for mail that a machine sent. Blocks. Raises `InvalidInput`, whose message goes back to the sender."""
    try:
        mail = message_from_bytes(raw, policy=policy.default)
        if mail.get_content_type() == "multipart/report":
            return _bounce(mail)
        if return_path in ("", "<>") or _is_automatic(mail):
            return None
        sender = _sender(mail)
        return None if _ROBOT.match(sender) else _incoming(mail, raw, sender, authserv_id)
    except InvalidInput:
        raise
    except (MessageError, LookupError, AttributeError, TypeError, ValueError, RecursionError):
        # The standard parser lets these out for some broken headers.
        raise InvalidInput("The mail is malformed") from None


def _incoming(mail: EmailMessage, raw: bytes, sender: str, authserv_id: str | None) -> Incoming:
    dmarc = _dmarc_result(mail, sender.rpartition("@")[2], authserv_id)
    if dmarc == "fail":
        raise InvalidInput("The From address failed DMARC")
    own_id = next(iter(_message_ids(mail, "Message-ID")), None)
    earlier = _message_ids(mail, "References") or _message_ids(mail, "In-Reply-To")
    subject = " ".join(str(mail.get("Subject", "")).split())[:200]
    body = mail.get_body(("plain", "html"))
    text = own_words(_text(body)) if body else ""
    if len(text) > MAX_STORED_CHARACTERS:
        raise InvalidInput(f"The text is over the limit of {MAX_STORED_CHARACTERS:,} characters")
    # A logo in a signature has a Content-ID, and is not worth an apology if there are words too.
    others = [part for part in mail.walk() if not part.is_multipart() and part.get_content_maintype() != "text"]
    attachment = any(part.is_attachment() for part in mail.walk()) or any(
        not (text and part["Content-ID"]) for part in others
    )
    references = [*earlier[:1], *earlier[1:][-MAX_REFERENCES:], *filter(None, [own_id])]
    return Incoming(
        own_id or hashlib.sha256(raw).hexdigest(),
        sender,
        text or ("" if earlier else subject),
        (AccountHandle("email", sender),) if dmarc == "pass" else (),
        attachment=attachment,
        route={"subject": subject, "in_reply_to": own_id or "", "references": " ".join(references)},
    )


def _sender(mail: EmailMessage) -> str:
    """Reply-To is never used: nothing vouches for it."""
    addresses = [address for header in mail.get_all("From", []) for address in header.addresses]
    sender = addresses[0].addr_spec.lower() if len(addresses) == 1 else ""
    sender = sender.encode(errors="surrogateescape").decode()
    if not (re.fullmatch(r"[^@\s]{1,64}@[^@\s]{1,190}", sender) and sender.isprintable()) or "=?" in sender:
        raise InvalidInput("From must hold exactly one address")
    return sender


def _is_automatic(mail: EmailMessage) -> bool:
    """RFC 3834, and the older marks."""
    return (
        not str(mail.get("Auto-Submitted", "no")).strip().lower().startswith("no")
        or str(mail.get("Precedence", "")).strip().lower() in ("bulk", "junk", "list", "auto_reply")
        or bool(re.search(r"(?i)\b(?:all|autoreply)\b", str(mail.get("X-Auto-Response-Suppress", ""))))
        or any(header in mail for header in _AUTOMATIC_HEADERS)
    )


def _dmarc_result(mail: EmailMessage, domain: str, authserv_id: str | None) -> str | None:
    """From the top header alone, which is the last server's. Anyone could have written those below it."""
    if not (authserv_id and (headers := _raw(mail, "Authentication-Results"))):
        return None
    try:
        header = authres.FeatureContext(authres.dmarc).parse_value(" ".join(headers[0].split()))
    except authres.AuthResError:
        return None
    results = [each for each in header.results if each.method == "dmarc"]
    if header.authserv_id != authserv_id.lower() or len(results) != 1:
        return None
    return str(results[0].result) if (results[0].header_from or "").lower() == domain else None


def _text(part: MIMEPart) -> str:
    payload = part.get_payload(decode=True)
    if not isinstance(payload, bytes) or len(payload) > MAX_BODY_BYTES:
        raise InvalidInput(f"The text is over the limit of {MAX_BODY_BYTES // 2**20} MiB")
    if (encoding := webencodings.lookup(part.get_content_charset("utf-8"))) is None:
        raise InvalidInput("The charset is not known. Send the mail in UTF-8")
    text: str = webencodings.decode(payload, encoding)[0]
    return text_of_html(text) if part.get_content_subtype() == "html" else text


def _bounce(mail: EmailMessage) -> DeliveryReport | None:
    """RFC 3464. The returned mail's Message-ID holds the id of the reply."""
    statuses = [str(part["Status"]) for part in mail.walk() if str(part["Action"]).strip().lower() == "failed"]
    for part in list(mail.walk())[1:] if statuses else ():
        headers = part.get_content() if part.get_content_type() == "text/rfc822-headers" else ""
        if returned := _message_ids(message_from_bytes(headers.encode(), policy=policy.default) if headers else part):
            status = re.match(r"[\d.]{0,11}", statuses[0])
            return DeliveryReport(
                returned[0][1:].partition("@")[0], f"The mail bounced (status {status and status[0]})"
            )
    return None


def _message_ids(mail: EmailMessage, name: str = "Message-ID") -> list[str]:
    return _MESSAGE_ID.findall(" ".join(_raw(mail, name)))


def _raw(mail: EmailMessage, name: str) -> list[str]:
    """As they came. The parser would decode encoded words, which have no place in these headers."""
    return [str(value) for header, value in mail.raw_items() if header.lower() == name.lower()]
