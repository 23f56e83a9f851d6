from memory.facts.promotion import promote
from tests.support.conversations import NO_CONSENT_NEEDED

HISTORY = [
    {"id": "a", "at": "2024-05-06T10:00:00Z", "channel": "phone", "text": "You asked about a leaking tap."},
    {"id": 2, "at": "2024-06-01", "channel": "email", "text": "You were sent an invoice for a new boiler."},
]


async def test_imported_history_is_searchable_on_return_best_first(north):
    await north.customer()
    assert await north.call("POST", "/customers/c1/episodes", HISTORY) == {"imported": 2}
    [best] = await north.items("/customers/c1/memory", q="dripping faucet", k=1)
    assert best.items() >= {"id": "a", "kind": "episode", "text": HISTORY[0]["text"]}.items()
    assert await north.ids("/customers/c1/memory") == ["2", "a"]
    await north.call("GET", "/customers/c1/memory", expected=422, k=0)
    await north.call("GET", "/customers/nobody/memory", expected=404, q="tap")


async def test_one_bad_episode_is_named_and_none_is_imported(north):
    await north.customer()
    refused = await north.call("POST", "/customers/c1/episodes", [HISTORY[0], HISTORY[1] | {"at": "soon"}], 422)
    assert refused["detail"].startswith("body.1.at")
    assert "more than one" in (await north.call("POST", "/customers/c1/episodes", HISTORY * 2, 422))["detail"]
    assert await north.items("/customers/c1/memory") == []


async def test_a_fact_shows_its_source_and_can_be_corrected_and_removed_for_good(north, embedder):
    await north.remembered_customer()
    conversation = await north.talk(north.chat("c1"), "Show me the brochure", "I prefer mornings.")
    [fact] = await north.items("/customers/c1/facts")
    assert [(each["conversation_id"], each["channel"]) for each in fact["sources"]] == [(conversation, "web_chat")]

    await north.call("PUT", f"/customers/c1/facts/{fact['id']}", {"text": " "}, 422)
    corrected = await north.call("PUT", f"/customers/c1/facts/{fact['id']}", {"text": "You prefer evenings."})
    assert (corrected["replaces"], await north.ids("/customers/c1/facts")) == (fact["id"], [corrected["id"]])
    await north.call("DELETE", f"/customers/c1/facts/{fact['id']}", expected=404)
    await north.call("DELETE", f"/customers/c1/facts/{corrected['id']}")
    await promote(north.stores.database, embedder, "north", NO_CONSENT_NEEDED, None)
    assert await north.ids("/customers/c1/facts") == []
    assert len(await north.ids("/customers/c1/facts", replaced=True)) == 2
    events = [each["event"] for each in await north.items("/audit", customer="c1", gate=False)]
    assert events[:2] == ["fact_removed", "fact_corrected"]
    assert "gate" not in events


async def test_reset_clears_memory_and_blocks_and_leaves_records(north):
    await north.remembered_customer()
    await north.call("PUT", "/customers/c1/records/r", {"kind": "quote", "summary": "A tap"})
    conversation = await north.talk(north.chat("c1"), "Show me the brochure")
    assert await north.call("DELETE", "/customers/c1/memory") == {"reset": True}
    assert await north.items("/customers/c1/memory", q="tap") == []
    assert {turn["memory_block"] for turn in (await north.get(f"/conversations/{conversation}"))["turns"]} == {""}
    assert len(await north.items("/customers/c1/records")) == 1
    assert "leaking" not in str(await north.items("/customers/c1/timeline"))
