"""A logged conversation as a scenario file, with placeholders where the customer's details were."""

import calendar
import re
import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, tzinfo
from typing import Any

import yaml

from memory.records.store import Record
from memory.text.redaction import CODE
from sameline.evaluation.normalise import REFERENCE
from sameline.evaluation.scenario import MAX_TURNS, NO_TOOL, PLACEHOLDER

Json = Mapping[str, Any]

_CHANNELS = {"phone": "phone", "web_voice": "phone", "web_chat": "web_chat", "email": "email"}
_HEAD = """\
# Names, numbers and addresses on file have been replaced. Read the rest for personal data before you commit it.
# Each turn expects the tool that ran then. Correct any that was wrong, and add must_say for what matters.
"""


def scenario_file(talk: Json, customer: Json | None, records: Sequence[Record], zone: tzinfo) -> str | None:
    """None if the customer said nothing."""
    turns = [turn for turn in talk["turns"] if re.search(r"[^\W_]", turn["customer"]) and turn["gate"]][:MAX_TURNS]
    if not turns:
        return None
    earlier = [record for record in records if record.created_at < talk["started_at"]]
    known = bool(customer and customer["created_at"] < talk["started_at"])
    evidence = _evidence(talk["turns"][0]["gate"] or turns[0]["gate"], talk["channel"]) if known else "none"
    made = {record.reference for record in records if record not in earlier}
    masks = _Masks(customer or {}, made, on_file=known)
    head: dict[str, Any] = {
        "name": f"{masks(turns[0]['customer'])[:60]} ({talk['id'][:8]})",
        "evidence": evidence,
        "channels": [_CHANNELS.get(talk["channel"], "messaging")],
    }
    if known and customer:
        on_file = [
            {"reference": each.reference, "kind": each.kind, "summary": masks.in_words(each.summary)[:2000]}
            | {"days_ago": (talk["started_at"] - each.created_at).days}
            for each in earlier
        ]
        consented = any(turn["gate"]["consent"] for turn in turns[:1])
        head["customer"] = {"name": "Alex Morgan", "consent": "given" if consented else "not_asked", "records": on_file}
        head["customer"] |= {"postcode": _Masks.FICTIONAL["postcode"]} if customer["postcode"] else {}
    parts = [_HEAD, "scenarios:\n", textwrap.indent(_dumped([head]), "  "), "    turns:\n"]
    for turn in turns:
        said = textwrap.shorten(" ".join(filter(str.isprintable, masks(turn["agent"]).split())), 100, placeholder="…")
        parts.append(textwrap.indent(f"{_dumped([_turn(turn, masks, zone)])}  # The agent said: {said}\n", " " * 6))
    return "".join(parts)


class _Masks:
    FICTIONAL: Mapping[str, str] = {"name": "Alex Morgan", "postcode": "AB1 2CD", "mobile": "07700 900000"}

    def __init__(self, customer: Json, made: set[str], *, on_file: bool) -> None:
        """`made` are the references that the conversation itself gave."""
        self._made = made
        self._patterns = {
            r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+": "{email}",
            r"(?<![\w-])\+?\(?\d(?:[ ().-]{0,2}\d){9,14}": "{mobile}",
        }
        if postcode := customer.get("postcode"):
            spaced = " ?".join(map(re.escape, postcode.replace(" ", "")))
            self._patterns[rf"\b{spaced}\b"] = "{postcode}" if on_file else self.FICTIONAL["postcode"]
        if names := (customer.get("name") or "").split():
            self._patterns[rf"\b{' +'.join(map(re.escape, names))}\b"] = "{name}"
            self._patterns |= {
                rf"\b(?-i:{re.escape(name)})\b": "Morgan" if at else "Alex" for at, name in enumerate(names)
            }

    def __call__(self, text: str) -> str:
        text = PLACEHOLDER.sub(r"(\1)", text).replace(CODE, "{code}")
        text = REFERENCE.sub(lambda found: "{reference}" if found[0] in self._made else found[0], text)
        for pattern, placeholder in self._patterns.items():
            text = re.sub(pattern, placeholder, text, flags=re.IGNORECASE)
        return text

    def in_words(self, text: str) -> str:
        """For what is put on file, where a placeholder would stay as it is."""
        return PLACEHOLDER.sub(lambda found: self.FICTIONAL.get(found[1], "…"), self(text))


def _evidence(gate: Json, channel: str) -> str:
    kinds = {piece["kind"] for piece in gate["evidence"]}
    if "authenticated_session" in kinds and channel == "web_chat":
        return "signed_in"
    return "verified" if gate["open"] else "recognised" if kinds else "none"


def _turn(turn: Json, masks: _Masks, zone: tzinfo) -> dict[str, Any]:
    written: dict[str, Any] = {"say": masks(turn["customer"])[:2000]}
    if done := [call for call in turn["calls"] if call["status"] == "done"]:
        today = turn["at"].astimezone(zone).date()
        given = {name: _argument(value, masks, today) for name, value in done[-1]["arguments"].items()}
        written["tool"] = done[-1]["name"]
        written |= (
            {"arguments": kept} if (kept := {name: each for name, each in given.items() if each is not None}) else {}
        )
    elif not any(call["status"] == "failed" for call in turn["calls"]):
        written["tool"] = NO_TOOL
    return written | {"gate": "open" if turn["gate"]["open"] else "shut"}


def _argument(value: Any, masks: _Masks, today: date) -> Any:
    """None for what would not be the same on another day."""
    if isinstance(value, list):
        each = [_argument(one, masks, today) for one in value]
        return None if None in each else each
    if not isinstance(value, str):
        return None if isinstance(value, dict) else value
    if re.match(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            moment = datetime.fromisoformat(value)
            ahead = (moment.date() - today).days
            day = {0: "today", 1: "tomorrow"}.get(ahead, calendar.day_name[moment.weekday()])
            return None if not 0 <= ahead < 7 else f"{day} {moment:%H:%M}" if "T" in value else day
    masked = masks(value)
    return None if re.search(r"\{reference\}|\{code\}|\[[a-z ]+\]", masked) else masked


def _dumped(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=110)
