from memory.jobs import retention
from memory.jobs.retention import apply_retention
from memory.settings import MemoryPolicy
from tests.support.conversations import ago, turn


async def retain(business, **policy):
    await apply_retention(business.database, business.tenant, MemoryPolicy(**policy))


async def test_the_log_expires_apart_from_episodes(business, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    for _ in range(3):
        await business.episode(turn("An old question?"), at=ago(days=31))
    recent = await business.episode(turn("A recent question?"), at=ago(days=29))
    owed = await business.conversation(turn("Not yet summarised?"), at=ago(days=40))
    await retain(business, log_days=30)
    assert set(await business.column("SELECT id FROM conversations")) == {recent, owed}
    assert set(await business.column("SELECT conversation_id FROM turns")) == {recent, owed}
    assert await business.column("SELECT count(*) FROM episodes") == [4]


async def test_turning_the_log_off_removes_the_words_already_kept(business):
    conversation = await business.episode(turn("A question?"))
    await retain(business, log_days=0)
    assert await business.column("SELECT number FROM turns") == []
    assert await business.column("SELECT id FROM conversations") == [conversation]


async def test_episodes_expire_from_when_they_were_written_and_facts_outlive_them(business):
    await business.history("expired", "reset long ago", "reset today", "years old, imported today", start=ago(days=900))
    await business.say("I prefer mornings.", at=ago(days=400))
    await business.say("I prefer afternoons.", at=ago(days=300))
    await business.sql("UPDATE episodes SET created_at = %s WHERE id = 'e0'", ago(days=91))
    await business.sql("UPDATE episodes SET deleted_at = %s WHERE id = 'e1'", ago(days=31))
    await business.sql("UPDATE episodes SET deleted_at = now() WHERE id = 'e2'")
    await business.sql(
        "INSERT INTO attempts (kind, subject, at) VALUES ('a', 'old', %s), ('a', 'new', now())", ago(days=31)
    )
    revision = await business.column("SELECT revision FROM customers")
    await retain(business)
    assert await business.column("SELECT id FROM episodes ORDER BY id") == ["e2", "e3"]
    assert await business.column("SELECT text FROM facts") == ["You prefer afternoons."]
    assert await business.column("SELECT subject FROM attempts") == ["new"]
    assert await business.column("SELECT revision FROM customers") != revision
