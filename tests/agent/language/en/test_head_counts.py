import pytest

from agent.language.en.numbers import head_count_in
from memory.text.figures import in_figures


@pytest.mark.parametrize(
    ("said", "count"),
    [
        ("me and my wife", 2),
        ("myself and 7 others", 8),
        ("3 adults 2 kids", 5),
        ("a party of two, inside", 2),
        ("just me", 1),
        ("just me and my son", 2),
        ("the two of us plus a baby", 3),
        ("4 including me", 4),
        ("2 couples", 4),
        ("30 in all, but 2 use wheelchairs", 30),
        ("my husband and I would like to eat", 2),
        ("me, my partner and our three children", 5),
        ("me plus three", 4),
        ("I'm coming with two friends", 3),
        ("six people, four adults and two children", 6),
        ("eight people including two toddlers", 8),
        ("four people, sorry, five people", 5),
        ("five people, not four people", 5),
        ("six people and I want a booth", 6),
        ("book me 2 adults", 2),
        ("7 guests, one of us is vegan", 7),
        ("me and the lads, nine of us", 9),
        ("me and the kids", None),
        ("two adults and some children", None),
        ("my wife and I want a table for 6", None),
        ("4 or 5 people", None),
        ("add 2 people", None),
        ("two of us are vegetarian", None),
        ("I need to ask my wife", None),
        ("that suits me", None),
        ("3 bedrooms", None),
    ],
)
def test_people_are_counted(said, count):
    found = head_count_in(in_figures(said))
    assert (found and found.value) == count


def test_the_span_covers_the_whole_group():
    figures = "for 3 adults and 2 kids at 6"
    found = head_count_in(figures)
    assert figures[found.start : found.end] == "3 adults and 2 kids"
