import numpy as np


async def test_a_question_that_was_just_asked_is_not_worked_out_again(embedder, monkeypatch):
    first = await embedder.embed_question("Is the lift working today?")
    monkeypatch.setattr(embedder, "encode", None)
    assert np.array_equal(await embedder.embed_question("Is the lift working today?"), first)
