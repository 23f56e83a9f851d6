import pytest

from memory.errors import InvalidInput, NotFound
from memory.facts.store import correct
from tests.support.conversations import ago


async def test_a_correction_replaces_the_old_fact(business):
    await business.say("I prefer mornings, and I prefer email.", "v1")
    assert await business.say("Actually I prefer afternoons.", "v2") == ["You prefer afternoons."]
    new, unrelated = await business.facts()
    [old] = [fact for fact in await business.facts(replaced=True) if fact.replaced_at]
    assert (new.replaces, new.source_episodes) == (old.id, ["v2"])
    assert (old.text, unrelated.text) == ("You prefer mornings.", "You prefer email.")


async def test_a_customer_can_change_back(business):
    for part in ("mornings", "afternoons", "mornings"):
        await business.say(f"I prefer {part}.")
    assert await business.fact_texts() == ["You prefer mornings."]


async def test_words_that_arrive_late_do_not_undo_a_correction(business):
    await business.say("I prefer afternoons.")
    assert await business.say("I prefer mornings.", at=ago(days=1)) == []
    assert await business.fact_texts() == ["You prefer afternoons."]


async def test_saying_it_again_adds_a_source(business):
    await business.say("I prefer morning appointments.", "v1")
    await business.say("Mornings are best for me.", "v2")
    assert [fact.source_episodes for fact in await business.facts()] == [["v1", "v2"]]


async def test_words_from_before_a_reset_are_not_kept(business):
    await business.customer()
    await business.sql("UPDATE customers SET reset_at = now()")
    await business.say("I prefer mornings.", at=ago(seconds=1))
    assert await business.facts() == []


async def test_an_operator_corrects_a_fact(business):
    await business.say("I prefer mornings.")
    [old] = await business.facts()
    where = (business.database, business.embedder, business.tenant, "c1", old.id)
    with pytest.raises(InvalidInput):
        await correct(*where, " ")
    new = await correct(*where, "You prefer the first slot of the day.")
    assert await business.facts() == [new]
    assert (new.replaces, new.source_episodes) == (old.id, old.source_episodes)
    with pytest.raises(NotFound):
        await correct(*where, "Once more.")
