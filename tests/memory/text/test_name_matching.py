import pytest

from memory.text.name_matching import could_be_name, is_name


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("kathrin mac donald", "Kathrin MacDonald"),
        ("Jose Garcia", "García, José"),
        ("Mrs Anne-Marie ONeill", "Anne Marie O’Neill"),
        ("Ms Ann Wood", "Mrs Ann Wood"),
        ("Alex Patel", "Dr. Alex Patel"),
        ("Mister Patel", "Mr Patel"),
        ("John Smith Junior", "Smith, John, Jr."),
        ("Jane Smith", "Jane"),
    ],
)
def test_one_name_may_be_written_in_several_ways(given, stored):
    assert is_name(given, stored)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Maria Rossi", "Mario Rossi"),
        ("Paula Jones", "Paul Jones"),
        ("Jean-Paul Martin", "Jean-Pierre Martin"),
        ("John Paul Smith", "John Smith"),
        ("Ana Garcia Lopez", "Ana Garcia Ruiz"),
        ("John Smith Jr", "John Smith"),
        ("John Smith (Sr)", "John Smith Jr"),
        ("John Smith III", "John Smith II"),
        ("Mrs Patel", "Mr Patel"),
        ("Miss Patel", "Mrs Patel"),
        ("Ms Patel", "Mrs Patel"),
        ("Patel", "Mr Patel"),
        ("Mrs Alex Patel", "Mr Alex Patel"),
        ("Jon Smyth", "John Smith"),
        ("Smith", "Daniel Smith"),
        ("", "Daniel Smith"),
    ],
)
def test_any_other_difference_tells_two_people_apart(one, other):
    assert not is_name(one, other)
    assert not is_name(other, one)


@pytest.mark.parametrize(
    ("heard", "stored"),
    [
        ("jon smyth", "John Smith"),
        ("Stephen Clark", "Steven Clarke"),
        ("James Smith", "Jane Smith"),
        ("Helen Cotta", "Helen Carter"),
        ("Muhammad Kan", "Mohammed Khan"),
        ("Mrs Ann O'Neil", "Anne Marie O’Neill"),
    ],
)
def test_a_misheard_name_is_a_reason_to_ask_and_no_more(heard, stored):
    assert could_be_name(heard, stored)
    assert not is_name(heard, stored)


@pytest.mark.parametrize("heard", ["Tom Smith", "John Smith", "Jane Walker", "Mr Jane Smith"])
def test_another_name_is_not_even_that(heard):
    assert not could_be_name(heard, "Mrs Jane Smith")
