import pytest

from agent.language.en.parts_of_day import part_of_day_in
from memory.text.figures import in_figures


@pytest.mark.parametrize(
    ("said", "part"),
    [
        ("first thing", "morning"),
        ("10 am", "morning"),
        ("wed am", "morning"),
        ("before 12", "morning"),
        ("as early as you can", "morning"),
        ("my boiler isn't working can you come in the morning", "morning"),
        ("thursday pm", "afternoon"),
        ("after lunch", "afternoon"),
        ("after 3", "afternoon"),
        ("between 2 and 4", "afternoon"),
        ("can't do mornings, afternoon please", "afternoon"),
        ("change it from morning to afternoon", "afternoon"),
        ("morning, no wait, afternoon", "afternoon"),
        ("5 in the evening", "evening"),
        ("after work", "evening"),
        ("I am free", None),
        ("good morning", None),
        ("Morning, I need a repair", None),
        ("it broke this morning", None),
        ("mornings are no good", None),
        ("morning or afternoon", None),
        ("after 10", None),
        ("early next week", None),
    ],
)
def test_the_part_of_the_day_that_is_wanted(said, part):
    found = part_of_day_in(in_figures(said))
    assert (found and found.value) == part
