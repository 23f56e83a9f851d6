from datetime import UTC, datetime

from memory.customers.clues import Session
from memory.live.identity import Identity
from memory.recall.excerpts import excerpts
from memory.recall.memory_block import compose_block
from memory.recall.search import Item

NOW = datetime(2030, 1, 1, tzinfo=UTC)
CHATTER = " ".join(f'You said "Shelf {number} in the cellar was dusted."' for number in range(20))
PUPPY = 'You said "Our puppy chewed the cable. It sparks."'
DONE = "You asked for a visit, reference 4821-7730."
LONG = Item("e1", "episode", f"{CHATTER} {PUPPY} {DONE}", NOW, "phone", ("4821-7730",))


def test_a_long_episode_is_cut_to_what_bears_on_the_question_and_its_records(embedder):
    short = Item("e2", "episode", f"{PUPPY} {CHATTER[:43]}", NOW)
    found = excerpts([short, LONG], "What did my dog do to the wire?", embedder.words)
    assert [item.text for item in found] == [short.text, f"{PUPPY} {DONE}"]


def test_a_question_about_no_one_part_leaves_it_whole(embedder):
    for question in ("What did we discuss?", ""):
        assert excerpts([LONG], question, embedder.words) == [LONG]


def test_an_episode_that_the_block_must_shorten_keeps_its_record():
    block = compose_block([LONG], [], NOW, tokens=200)
    assert block.text.endswith(f"... {DONE}")
    assert len(block.text.encode()) <= 600


async def test_a_customers_only_episode_is_searched_if_it_is_long(make_firm):
    firm = await make_firm()
    await firm.add(history=False)
    await firm.history(f"{CHATTER} {PUPPY}")
    identity = Identity(firm.memory, [Session("c1", 2**33)])
    await identity.settle(60, "What did my dog do to the wire?", "web_chat")
    block = identity.disclose(identity.decide()).block
    identity.close()
    assert block.endswith(f": {PUPPY}")
