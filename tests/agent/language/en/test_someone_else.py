import pytest

from agent.language.en.someone_else import is_for_someone_else, name_introduced, own_part, says_not_to_be

WENDY = ["Wendy", "Wood"]


@pytest.mark.parametrize(
    "text",
    [
        *("I'm not Wendy", "this isn't mrs wood", "no, not Wendy.", "Who is Wendy?", "It's her husband actually"),
        *(
            "Wendy isn't here",
            "Wendy is my wife",
            "this is Wendy's laptop",
            "I'm not the account holder",
            "wrong person",
        ),
        "this is Bob, Wendy's son",
    ],
)
def test_ways_of_being_someone_else(text):
    assert says_not_to_be(text, WENDY)


@pytest.mark.parametrize(
    "text",
    [
        "I'm not sure",
        "It's not Wendy's fault",
        "my husband isn't here",
        "You sent the wrong person yesterday",
        "I'm Wendy",
    ],
)
def test_what_the_customer_might_say_themselves(text):
    assert not says_not_to_be(text, WENDY)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("this is frank", "Frank"),
        ("I'm Dave, when's my visit?", "Dave"),
        ("Ngozi Wood here", "Ngozi Wood"),
        ("hi im ngozi wood", "Ngozi Wood"),
        ("i'm stuck", None),
        ("This is Worcester Bosch", None),
        ("it's cold here", None),
        ("I'm Mark's landlord", None),
    ],
)
def test_introductions_that_are_not_written_like_names(text, name):
    assert name_introduced(text, ["Wood"]) == name


def test_another_persons_name_is_left_out():
    assert own_part("Ann Wood, but it's for my son Tom Wood") == "Ann Wood, "
    assert all(map(is_for_someone_else, ("It's for Doris Day", "my little girl, Lily", "Her name is Lily")))
