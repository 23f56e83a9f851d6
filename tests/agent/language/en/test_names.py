import pytest

from agent.language.en.names import name_given


@pytest.mark.parametrize(
    "said",
    [
        "do you offer finance",
        "Do you offer finance",
        "hang on a second",
        "hold on",
        "one moment",
        "how much is it",
        "cancel that",
        "can I speak to someone",
        "Will it take long",
        "may I ask why",
        "book boiler service",
        "Change the day",
        "the boiler is leaking",
        "kitchen tap is leaking",
        "an engineer",
        "maybe later",
        "I'm afraid not",
    ],
)
def test_a_question_or_request_is_no_name(said):
    assert name_given(said, asked=True) is None


@pytest.mark.parametrize(
    "name",
    ["Will Do", "May Hope", "An Nguyen", "Can Yilmaz", "Hang Tran", "Do Van Hung", "Siobhán O'Neill", "Good Luck"],
)
def test_a_name_may_be_made_of_ordinary_words(name):
    assert name_given(name, asked=True) == name
    assert name_given(f"My name is {name}.", asked=False) == name


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("will speaking", "Will"),
        ("it's priya and I need a plumber", "Priya"),
        ("Tom Reed on the second floor", "Tom Reed"),
        ("Jo Patel can you call me", "Jo Patel"),
        ("k a TH r y n", "Kathryn"),
        ("mike echo golf space lima double echo", "Meg Lee"),
        ("B for ball, E, double N", "Benn"),
        ("Victor Romeo", "Victor Romeo"),
        ("J R R Tolkien", "Jrr Tolkien"),
    ],
)
def test_a_name_is_taken_from_the_words_around_it_or_from_its_letters(said, name):
    assert name_given(said, asked=True) == name


def test_its_introduces_a_name_only_loosely():
    assert name_given("It's Worcester Bosch", asked=False) == "Worcester Bosch"
    assert name_given("It's Worcester Bosch", asked=False, loosely=False) is None
    assert name_given("Hi, this is Ana Costa", asked=False, loosely=False) == "Ana Costa"
