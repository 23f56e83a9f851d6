from memory.admin import export
from memory.conversation_log.store import list_conversations
from tests.support.conversations import turn


async def test_a_conversation_that_is_deleted_during_an_export_is_left_out(business, monkeypatch):
    kept, deleted = [await business.conversation(turn("Hello")) for _ in range(2)]

    async def list_then_delete(*arguments):
        listed = await list_conversations(*arguments)
        await business.sql("DELETE FROM conversations WHERE id = %s", deleted)
        return listed

    monkeypatch.setattr(export, "list_conversations", list_then_delete)
    async with business.database.tenant(business.tenant) as tx:
        exported = await export.export_customer(tx, "c1")
    assert [conversation["id"] for conversation in exported["conversations"]] == [kept]
