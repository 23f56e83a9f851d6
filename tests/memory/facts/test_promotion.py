import asyncio

import pytest

from memory.facts.promotion import PromotionReport, promote
from memory.facts.store import correct
from memory.settings import MemoryPolicy, MemorySettings
from tests.support.conversations import ago, turn

EVERYTHING = "SELECT facts::text FROM facts UNION ALL SELECT episodes::text FROM episodes ORDER BY 1"


async def run(business, writer=None, consent_required=False, **promotion):
    memory = MemorySettings(MemoryPolicy(promotion=promotion), consent_required=consent_required)
    return await promote(business.database, business.embedder, business.tenant, memory, writer)


async def twice_said(business):
    return [
        await business.episode(turn("I prefer morning appointments."), at=ago(days=2)),
        await business.episode(turn("I prefer appointments in the morning."), at=ago(days=1)),
    ]


async def test_a_cluster_becomes_one_fact_and_promotion_run_twice_adds_nothing(business):
    sources = await twice_said(business)
    reports = await asyncio.gather(run(business), run(business))
    assert sum(report.facts_added for report in reports) == 1
    [fact] = await business.facts()
    assert (fact.text, fact.source_episodes) == ("You prefer appointments in the morning.", sources)
    before = await business.column(EVERYTHING)
    assert await run(business) == PromotionReport()
    assert await business.column(EVERYTHING) == before


async def test_a_request_becomes_a_habit_only_once_repeated(business):
    await business.episode(turn("Can I have a morning appointment?"), at=ago(days=3))
    await run(business)
    assert await business.facts() == []
    await business.episode(turn("I'd like a morning visit"))
    await run(business)
    assert await business.fact_texts() == ["You usually ask for a morning visit."]


async def test_a_habit_does_not_overrule_what_was_stated(business):
    await business.say("I prefer afternoons.", at=ago(days=20))
    await business.history("Customer asked for a morning slot.", "Asked for a morning appointment again.")
    assert (await run(business)).customers == 1
    assert await business.fact_texts() == ["You prefer afternoons."]


async def test_facts_come_from_the_customers_own_words_and_never_from_business(business):
    for _ in range(2):
        await business.episode(
            turn("Hello?", "I prefer mornings."),
            turn("What do you know of me?", "You prefer email. I prefer email.", "recall"),
            turn("I prefer the quote of £2,400."),
            turn("I prefer texts", kind="desk"),
        )
    await run(business)
    assert await business.facts() == []


async def test_the_later_of_two_conflicting_episodes_stands(business):
    await business.history("I prefer mornings.", "I prefer afternoons.", "I prefer mornings.", "I prefer evenings.")
    await run(business)
    assert await business.fact_texts() == ["You prefer evenings."]


async def test_promotion_does_not_undo_an_operators_correction(business):
    conversation = await business.episode(turn("I prefer oat milk."), at=ago(hours=1))
    await business.say("I prefer oat milk.", conversation, at=ago(hours=1))
    [fact] = await business.facts()
    await correct(business.database, business.embedder, business.tenant, "c1", fact.id, "You take it black.")
    await run(business)
    assert await business.fact_texts() == ["You take it black."]


async def test_unconfirmed_old_and_unconsented_episodes_wait_or_are_left(business):
    await business.episode(turn("I prefer email."), confirmed=False)
    await business.episode(turn("I prefer the side gate."), at=ago(days=8))
    await business.episode(turn("I prefer mornings."))
    await run(business, consent_required=True)
    assert await business.facts() == []
    await business.sql(
        "INSERT INTO consents (customer_id, granted, effective, words, channel) VALUES ('c1', true, true, 'ok', 'sms')"
    )
    await run(business, consent_required=True)
    assert await business.fact_texts() == ["You prefer mornings."]
    await run(business, window_days=9)
    assert await business.fact_texts() == ["You prefer mornings.", "You prefer the side gate."]


async def test_archiving_takes_source_episodes_out_of_recall(business):
    await twice_said(business)
    await business.episode(turn("When do you open?"))
    assert (await run(business, archive=True)).episodes_archived == 2
    assert [item.kind for item in await business.search("morning appointments")] == ["fact", "episode"]


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("You like morning visits.", "You like morning visits."),
        ("You like evening visits.", "You prefer appointments in the morning."),
        ("You get a discount on morning visits.", "You prefer appointments in the morning."),
    ],
)
async def test_the_llm_abstracts_a_cluster_but_cannot_change_its_sense(business, written, kept):
    async def writer(instructions, source):
        return written

    await twice_said(business)
    await run(business, writer)
    assert await business.fact_texts() == [kept]


@pytest.mark.parametrize(
    "erasure",
    [
        "DELETE FROM customers",
        "DELETE FROM customers; INSERT INTO customers (id) VALUES ('c1')",
        "UPDATE episodes SET deleted_at = now()",
    ],
)
async def test_a_running_promotion_cannot_bring_erased_data_back(business, erasure):
    async def writer(instructions, source):
        await business.sql(erasure)
        return "You like morning visits."

    await twice_said(business)
    await run(business, writer)
    assert await business.column("SELECT text FROM facts") == []
