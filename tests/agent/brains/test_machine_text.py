import pytest

from agent.brains.machine_text import MachineTextFilter

CALL = '{"name": "book_table", "arguments": {"note": "a } \\" ]"}}'


def sifted(text, size):
    sifting = MachineTextFilter(["book_table", "order"])
    said = "".join(sifting.add(text[at : at + size]) for at in range(0, len(text), size)) + sifting.end()
    return " ".join(said.split()), sifting.wrote_a_call


@pytest.mark.parametrize(
    ("text", "said", "is_call"),
    [
        ("<thinking>They want a table.</thinking>For how many?", "For how many?", False),
        ("Yes. <reasoning>never closed", "Yes.", False),
        ("[THINK]Hm.[/THINK]Yes.", "Yes.", False),
        ("Thought: I should ask.\nFor how many?", "For how many?", False),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.", "Yes.", False),
        ("Yes.<|im_end|>", "Yes.", False),
        ("<result>\nIt is booked.\n</result>", "It is booked.", False),
        ("<situation>It is Monday.</situation> Hello.", "Hello.", False),
        ('Here: {"payment": "pm_1", "items": [1]} and no more.', "Here: and no more.", False),
        ("Here: [{'id': 1}]", "Here:", False),
        ('Here: {"payment": "pm_', "Here:", False),
        (f"One moment. <tool_call>\n{CALL}\n</tool_call>", "One moment.", True),
        (f"{CALL} Done.", "Done.", True),
        (f"```json\n{CALL}\n```", "", True),
        (f"[TOOL_CALLS][{CALL}]", "", True),
        (f"<|python_tag|>{CALL}", "", True),
        ("<｜tool▁calls▁begin｜>book_table", "", True),
        ("<function=book_table><parameter=people>2</parameter></function>", "", True),
        ('<function_calls><invoke name="order"></invoke></function_calls>Okay.', "Okay.", True),
        ('Okay. functions.book_table(people=2, note="(x")', "Okay.", True),
        ('[book_table(people=2), order(drink="latte")]', "", True),
        ('Action: order\nAction Input: {"drink": "latte"}', "", True),
        ("I'll use `book_table` for that.", "I'll use book table for that.", False),
    ],
)
def test_nothing_for_machines_is_said_however_the_stream_is_cut(text, said, is_call):
    assert {sifted(text, size) for size in (1, 2, 3, 7, 1000)} == {(said, is_call)}


@pytest.mark.parametrize(
    "text",
    [
        "Dogs <5 kg, and 3 < 4 > 2.",
        "See [our menu](https://example.com/order) or <https://example.com>, or write to <jo@example.com>.",
        "Your order (a latte) is ready. Pay with [card number].",
        "Thoughtful of you. Tools are provided [1], in order",
    ],
)
def test_ordinary_words_are_left_alone(text):
    assert {sifted(text, size) for size in (1, 2, 1000)} == {(text, False)}


def test_ordinary_words_are_not_held_back():
    assert MachineTextFilter(["order"]).add("We open at eight.") == "We open at eight."
