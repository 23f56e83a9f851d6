import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from memory.errors import InvalidInput
from memory.recall.search import latest

HISTORY = [
    "The boiler makes a knocking noise at night.",
    "Asked what time the office opens on Saturdays.",
    "Wants a smart thermostat fitted in the hall.",
    "The engineer replaced part ZX81 under the sink.",
]


@pytest.mark.parametrize(
    ("question", "best"),
    [("loud banging from my heating", "e0"), ("weekend opening hours", "e1"), ("zx81", "e3"), ("thermostats?", "e2")],
)
async def test_meaning_and_exact_words_both_find_an_episode(business, question, best):
    await business.history(*HISTORY, start=datetime(2019, 1, 1, tzinfo=UTC))
    assert [item.id for item in await business.search(question, k=1, channel="phone")] == [best]


async def test_an_answer_is_found_through_the_question_before_it(business):
    chat = [*HISTORY, "Which colour should the radiator be?", "Anthracite.", *HISTORY]
    await business.history(*chat, apart=timedelta(seconds=20), customer="one sitting")
    await business.history(*chat, apart=timedelta(days=1), customer="days apart")

    async def rank_of_answer(customer):
        return [item.id for item in await business.search("what colour radiator did I pick", customer)].index("e5")

    assert await rank_of_answer("one sitting") < await rank_of_answer("days apart")


async def test_a_month_in_the_question_picks_between_like_episodes(business):
    await business.history(
        *["The boiler was serviced."] * 3, start=datetime(2024, 3, 5, tzinfo=UTC), apart=timedelta(31)
    )
    assert (await business.search("the service in April 2024"))[0].id == "e1"


async def test_a_day_in_the_question_picks_within_its_month(business):
    await business.history(
        *["The boiler was serviced."] * 3, start=datetime(2024, 3, 5, tzinfo=UTC), apart=timedelta(9)
    )
    assert (await business.search("the service on the 13th of March 2024"))[0].id == "e1"


async def test_a_transcripts_speaker_and_a_time_that_was_asked_for_count(business):
    chat = ["Ann: Bob fixed my tap.", "Bob: Ann fixed my tap.", "Bob: Ann fixed my tap last week.", "Ann: Fine."]
    await business.history(*chat[:2], chat[3], customer="who")
    await business.history(chat[2], chat[1], chat[3], customer="when")
    assert [(await business.search(f"What did {name} say of the tap?", "who"))[0].id for name in ("Ann", "Bob")] == [
        "e0",
        "e1",
    ]
    assert (await business.search("When was the tap fixed?", "when"))[0].id == "e0"


async def test_more_results_than_the_shortlist_holds_can_be_asked_for(business):
    await business.history(*(f"Shelf {number} was dusted." for number in range(70)))
    assert len(await business.search("shelves", k=60)) == 60


async def test_episodes_and_facts_take_turns(business):
    await business.history(*HISTORY)
    await business.say("I prefer morning appointments. Please call me Sam.")
    found = await business.search("when do I like appointments", k=5)
    assert [item.kind for item in found] == ["fact", "episode", "fact", "episode", "episode"]
    assert found[0].text == "You prefer morning appointments."


async def test_only_confirmed_and_live_memory_is_found(business):
    await business.history(*HISTORY)
    await business.say("I prefer mornings. Please call me Sam.")
    await business.say("I prefer afternoons.")
    await business.sql("UPDATE episodes SET confirmed = false WHERE id = 'e0'")
    await business.sql("UPDATE episodes SET deleted_at = now() WHERE id = 'e1'")
    await business.sql("UPDATE episodes SET archived_at = now() WHERE id = 'e2'")
    await business.sql("UPDATE facts SET deleted_at = now() WHERE text ~ 'Sam'")
    live = [HISTORY[3], "You prefer afternoons."]
    assert sorted(item.text for item in await business.search("boiler")) == live
    async with business.database.tenant(business.tenant) as tx:
        assert [item.text for item in await latest(tx, "c1")] == live


async def test_latest_is_newest_first_even_within_one_second(business):
    await business.history(*HISTORY, apart=timedelta(0))
    async with business.database.tenant(business.tenant) as tx:
        assert [item.id for item in await latest(tx, "c1", episodes=3)] == ["e3", "e2", "e1"]


async def test_no_search_returns_another_customers_or_tenants_memory(business):
    owners = [(replace(business, tenant=f"{business.tenant}-{t}"), f"c{c}") for t in range(3) for c in range(2)]
    for tenant, customer in owners:
        await tenant.history(f"secret of {tenant.tenant} {customer}", customer=customer)
    found = await asyncio.gather(*(tenant.search("secret", customer) for tenant, customer in owners * 8))
    assert [[item.text for item in items] for items in found] == [[f"secret of {t.tenant} {c}"] for t, c in owners * 8]
    assert await business.search("secret") == []


@pytest.mark.parametrize(
    "question",
    [
        "",
        "the",
        "it's a:b & !(c | \\d') <-> %s",
        "\0",
        "x.com/a'b?q=\\",
        "in may 0000",
        " ".join(f"w{n}" for n in range(9000)),
    ],
    ids=range(7),
)
async def test_any_question_is_only_text(business, question):
    await business.history(*HISTORY)
    assert len(await business.search(question)) == len(HISTORY)


async def test_k_is_bounded(business):
    with pytest.raises(InvalidInput, match="from 1 to"):
        await business.search("boiler", k=0)
