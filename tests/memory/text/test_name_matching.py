import pytest

from memory.text.name_matching import could_be_name, fits_name, is_name, sounds_the_same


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


@pytest.mark.parametrize(
    ("given", "stored", "whole", "fits"),
    [
        ("Bob Wood", "Ann & Bob Wood", True, True),
        ("Ann Wood", "Wood, Ann and Bob", True, True),
        ("Ann Lee", "Ann Lee & Bob Wood", True, True),
        ("Ann Wood", "Ann Lee & Bob Wood", False, False),
        ("Mrs Wood", "Mr & Mrs Wood", True, True),
        ("Bob Wood", "Mr and Mrs Wood", False, True),
        ("Tom Wood", "Ann & Bob Wood", False, False),
        ("John Smith", "Mr J Smith", False, True),
        ("John Smith", "SMITH, J.P.", False, True),
        ("Mrs Jane Smith", "Mr J Smith", False, False),
        ("Kate Smith", "Mr J Smith", False, False),
        ("John Smith Sr", "John Smith Jr", False, False),
        ("Jean-Paul Martin", "Jean-Pierre Martin", False, False),
        ("Paul Jones", "Paula Jones", False, False),
        ("Smith", "Mr J Smith", False, False),
    ],
)
def test_names_as_lists_hold_them(given, stored, whole, fits):
    assert (is_name(given, stored), fits_name(given, stored)) == (whole, fits)


def test_only_names_that_no_ear_could_tell_apart_sound_the_same():
    assert sounds_the_same("Jayne Smyth", "Jane Smith")
    assert sounds_the_same("Jon Clark", "John Clarck")
    assert not any(sounds_the_same(*pair) for pair in (("Maria Rossi", "Mario Rossi"), ("Paul Lee", "Paula Lee")))
