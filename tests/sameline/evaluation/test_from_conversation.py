from datetime import UTC, datetime, timedelta

import yaml

from memory.records.store import Record
from sameline.evaluation.from_conversation import scenario_file
from sameline.evaluation.scenario import ScenarioFile

NOW = datetime(2026, 3, 11, 10, tzinfo=UTC)  # a Wednesday
CUSTOMER = {"name": "Maya Ellison", "postcode": "LS1 4AP", "created_at": NOW - timedelta(9)}
RECORDS = [
    Record("1111-2222", "quote", "a boiler for Maya", NOW - timedelta(2)),
    Record("3333-4444", "visit", "a", NOW),
]


def turn(customer, agent="", *calls, is_open=False):
    gate = {"open": is_open, "evidence": [{"kind": "caller_id_match"}], "consent": True}
    return {"customer": customer, "agent": agent, "calls": calls, "gate": gate, "at": NOW}


def saved(*turns):
    talk = {"id": "0123456789", "channel": "phone", "started_at": NOW, "turns": [turn("", "Hello"), *turns]}
    return scenario_file(talk, CUSTOMER, RECORDS, UTC)


def test_a_conversation_becomes_a_scenario_with_none_of_the_customers_details():
    arguments = {"day": "2026-03-13", "until": "2026-05-01", "phone": "+447700900123", "people": 2}
    text = saved(
        turn("I'm maya ellison, ls14ap, 07700 900123 or maya@example.org: {odd}", "Thanks,\nMaya. # Code?"),
        turn("[code]", "It is 3333-4444.", {"name": "book", "arguments": arguments, "status": "done"}, is_open=True),
        turn("Move 3333-4444, and what of 1111-2222?"),
    )
    [scenario] = ScenarioFile.model_validate(yaml.safe_load(text)).scenarios
    assert not any(detail in text.lower() for detail in ("maya", "ellison", "ls1", "900123"))
    assert (scenario.evidence, scenario.channels) == ("recognised", ("phone",))
    assert [(each.reference, each.days_ago) for each in scenario.customer.records] == [("1111-2222", 2)]
    assert [(each.say, each.tool, each.gate) for each in scenario.turns] == [
        ("I'm {name}, {postcode}, {mobile} or {email}: (odd)", "none", "shut"),
        ("{code}", "book", "open"),
        ("Move {reference}, and what of 1111-2222?", "none", "shut"),
    ]
    assert scenario.turns[1].arguments == {"day": "Friday", "phone": "{mobile}", "people": 2}


def test_a_conversation_in_which_nothing_was_said_gives_none():
    assert saved() is None
