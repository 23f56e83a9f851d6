"""A real model's own streams, recorded from llama-server. With LIVE_LLM=1 the model runs, and they are recorded anew.

It is a weak model, so the requests are plain and the clock stands still.
"""

from pathlib import Path
from typing import Literal

from agent.brains.factory import make_brain
from agent.definition.model import Definition
from agent.tools.decorator import tool
from sameline import Retry
from tests.support.brains import Chat
from tests.support.firm import PATIENT
from tests.support.models import small_models
from tests.support.recorded_llm import recorded_llm


@tool(confirm=True)
def book_table(day: Literal["Friday", "Saturday", "Sunday"], people: int) -> str:
    """Book a table."""
    if day == "Sunday":
        raise Retry("day", "Sunday is full.")
    return f"Booked for {people} on {day}."


@tool(writes=False)
def find_parcel(number: str) -> dict:
    """Find where a parcel is."""
    return {"parcel": number, "town": "Thornbury"}


async def test_it_books_with_a_read_back_takes_a_retry_and_answers_from_a_result(embedder, caplog):
    agent = Definition("inn", tools=(book_table, find_parcel))
    async with recorded_llm(Path(__file__).with_name("granite.sse")) as llm:
        brain = make_brain(agent, agent.tools, small_models(embedder), llm.settings(**PATIENT))

        chat = Chat(brain)
        assert (await chat.say("Book a table for 4 people on Sunday")).endswith("Sunday, 4 people. Is that right?")
        assert (await chat.say("Yes")).startswith("Sunday is full.")
        assert (await chat.say("Friday, then")).endswith("Friday, 4 people. Is that right?")
        assert chat.ran == []
        assert "Friday" in await chat.say("Yes")
        assert chat.ran == [("book_table", {"day": "Friday", "people": 4})]
        assert chat.turn.usage.counts["output_tokens"] > 0

        chat = Chat(brain)
        assert "Thornbury" in await chat.say("Where is parcel 4417?")
        assert chat.ran == [("find_parcel", {"number": "4417"})]
    assert "next brain" not in caplog.text
