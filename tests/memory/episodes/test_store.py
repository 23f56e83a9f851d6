import asyncio
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from memory.episodes.store import HistoryItem, import_history
from memory.errors import InvalidInput, NotFound
from memory.settings import MemoryPolicy, MemorySettings
from memory.text import llm_wording as writer_module
from tests.support.conversations import ago, turn

HOURS = turn("What time do you open?", "We open at eight. Anything else?")
HOURS_NOTE = 'You asked "What time do you open?" and were told "We open at eight."'
QUOTE = {"name": "get_quote", "arguments": {"boiler": "combi", "bedrooms": 3}, "result": "£2,450", "status": "done"}
TEXTS = "SELECT text FROM episodes ORDER BY at"


def answering(text, seen=None):
    async def writer(instructions, source):
        (seen if seen is not None else []).append(source)
        return text

    return writer


async def quote_call(business):
    conversation = await business.conversation(
        turn("", "Hello, I'm an AI.", "desk"),
        HOURS,
        turn("I'd like a quote", "Of course. Which boiler?"),
        turn("Sam Example", "Thanks, Sam.", "desk"),
        turn(
            "A combi for three bedrooms",
            "That is £2,450, reference 4821-7390.",
            calls=[QUOTE],
            references=["4821-7390"],
        ),
        turn("Thanks, bye!", "Goodbye."),
    )
    await business.sql(
        """INSERT INTO records (customer_id, reference, kind, summary, random_reference, conversation_id)
           VALUES ('c1', '4821-7390', 'quote', '£2,450', true, %s)""",
        conversation,
    )
    return conversation


async def test_an_episode_tells_what_was_asked_answered_and_done_but_holds_no_record(business):
    await business.write(await quote_call(business))
    [episode] = await business.sql(
        "SELECT text, calls, record_references, confirmed, episodes::text AS whole FROM episodes"
    )
    assert episode["text"] == (
        f'{HOURS_NOTE} You said "I\'d like a quote". You said "A combi for three bedrooms". '
        "You asked for a quote (boiler: combi, bedrooms: 3), reference 4821-7390."
    )
    assert episode["calls"] == [{"name": "get_quote", "arguments": QUOTE["arguments"], "status": "done"}]
    assert episode["record_references"] == ["4821-7390"]
    assert "£" not in episode["whole"]


async def test_the_llm_words_the_episode_without_seeing_a_record(business):
    seen = []
    await business.write(await quote_call(business), answering("You asked about hours and got a quote.", seen))
    assert await business.column(TEXTS) == ["You asked about hours and got a quote."]
    assert "combi" in seen[0]
    assert "£" not in seen[0]


async def failing(instructions, source):
    raise ConnectionError


async def stalling(instructions, source):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    "writer", [failing, stalling, answering(""), answering("You were quoted £900."), answering("You " * 999)]
)
async def test_an_llm_that_fails_stalls_or_invents_gives_way_to_the_extract(business, monkeypatch, writer):
    monkeypatch.setattr(writer_module, "DEADLINE_S", 0.05)
    await business.write(await business.conversation(HOURS), writer)
    assert await business.column(TEXTS) == [HOURS_NOTE]


async def test_recalled_text_is_never_learned_again(business):
    lookup = {"name": "look_up", "arguments": {"about": "zebra"}, "result": "zebra", "status": "done"}
    await business.episode(turn("What did we discuss?", "I prefer zebra mornings, you said.", "recall", [lookup]))
    assert await business.column(TEXTS) == ['You asked "What did we discuss?"']
    assert "zebra" not in (await business.column("SELECT episodes::text FROM episodes"))[0]


async def test_next_tuesday_is_dated_from_the_conversation_in_the_tenants_zone(business):
    monday_morning_in_sydney = datetime(2024, 3, 3, 22, tzinfo=UTC)
    conversation = await business.conversation(turn("Can you come next Tuesday?"), at=monday_morning_in_sydney)
    await business.write(conversation, memory=MemorySettings(timezone=ZoneInfo("Australia/Sydney")))
    assert await business.column(TEXTS) == ['You asked "Can you come next Tuesday (12 March 2024)?"']


async def test_cards_and_codes_reach_no_episode(business):
    pay = {"name": "pay", "arguments": {"card": "4111111111111111", "cvv": 737}, "result": "", "status": "failed"}
    await business.episode(turn("Use 4111 1111 1111 1111", calls=[pay]))
    await business.history("My PIN is 7377 for 4111111111111111")
    stored = " ".join(await business.column("SELECT text || calls::text || terms::text FROM episodes"))
    assert "We did not complete your request: pay (cvv: [code], card: [card number])." in stored
    assert "4111" not in stored
    assert "737" not in stored


async def test_a_long_conversation_keeps_what_was_done(business):
    await business.episode(
        *(turn(f"Tell me about topic {n} in some detail?") for n in range(80)), turn("go", calls=[QUOTE])
    )
    [text] = await business.column(TEXTS)
    assert len(text) <= 2400
    assert text.endswith("get quote (boiler: combi, bedrooms: 3).")


async def test_small_talk_and_nobodys_conversations_leave_no_episode(business):
    await business.episode(turn("Hello there"), turn("482913", kind="desk"))
    await business.episode(HOURS, customer=None)
    assert await business.column(TEXTS) == []
    assert await business.column("SELECT summarised_at IS NOT NULL FROM conversations") == [True, True]


@pytest.mark.parametrize(
    ("log_days", "texts"),
    [(90, [f'{HOURS_NOTE} You asked "And on Sundays?"']), (0, [HOURS_NOTE, 'You asked "And on Sundays?"'])],
)
async def test_a_resumed_conversation_loses_nothing_with_the_log_on_or_off(business, log_days, texts):
    memory = MemorySettings(MemoryPolicy(log_days=log_days))
    conversation = await business.conversation(HOURS)
    await business.write(conversation, memory=memory)
    await business.resume(conversation, turn("And on Sundays?"), at=ago(), first=2)
    await business.write(conversation, memory=memory)
    assert await business.column(TEXTS) == texts
    assert await business.column("SELECT count(*) FROM turns") == [2 if log_days else 0]


async def test_an_episode_that_its_owner_disowned_is_not_written_again(business):
    conversation = await business.episode(HOURS, confirmed=False)
    await business.sql("DELETE FROM episodes")
    await business.write(conversation)
    assert await business.column(TEXTS) == []


@pytest.mark.parametrize(
    ("meanwhile", "episodes"),
    [
        ("DELETE FROM customers", []),
        ("DELETE FROM customers; INSERT INTO customers (id) VALUES ('c1')", []),
        ("UPDATE customers SET reset_at = now()", []),
        ("UPDATE conversations SET ended_at = NULL", []),
        ("UPDATE conversations SET confirmed = true", [("c1", True)]),
        ("UPDATE conversations SET customer_id = 'c2'", [("c2", False)]),
    ],
)
async def test_a_running_job_cannot_bring_back_erased_data_or_miss_a_change(business, meanwhile, episodes):
    async def writer(instructions, source):
        await business.sql(meanwhile)
        return "You asked about our hours."

    await business.customer("c2")
    await business.write(await business.conversation(HOURS, confirmed=False), writer)
    assert [
        tuple(row.values()) for row in await business.sql("SELECT customer_id, confirmed FROM episodes")
    ] == episodes


async def test_importing_again_replaces_by_id(business):
    assert await business.history("one", "two") == 2
    assert await business.history("one", "deux", "three") == 3
    assert await business.column(TEXTS) == ["one", "deux", "three"]


async def test_a_bad_import_is_refused_whole(business):
    item = HistoryItem(id=1, at="2020-01-01T10:00", channel="chat", text="hello")
    where = (business.database, business.embedder, business.tenant, "c1")
    with pytest.raises(NotFound):
        await import_history(*where, [item])
    await business.customer()
    with pytest.raises(InvalidInput, match="'1' is given to more than one"):
        await import_history(*where, [item, item])
    with pytest.raises(InvalidInput, match="At most 10,000"):
        await import_history(*where, [item] * 10_001)
    assert await business.column(TEXTS) == []


@pytest.mark.parametrize(
    "fault", [{"text": " "}, {"text": "a\0"}, {"text": "a" * 20_001}, {"at": "0001-01-01"}, {"id": ""}]
)
def test_a_bad_history_item_names_its_field(fault):
    with pytest.raises(ValidationError) as refusal:
        HistoryItem(**{"id": "a", "at": "2020-01-01", "channel": "chat", "text": "hello"} | fault)
    assert refusal.value.errors()[0]["loc"] == tuple(fault)
