import pytest

from agent.language.catalogue import Catalogue
from sameline.evaluation.normalise import Masks, gist_of, holds, sounds_like, words_of
from sameline.evaluation.planning import affordances


def agree(one, other, by="words", attached=()):
    gists = [gist_of(answer, affordances(Catalogue()), attached) for answer in (one, other)]
    assert gists[0].agrees_with(gists[1], by) == gists[1].agrees_with(gists[0], by)
    return gists[0].agrees_with(gists[1], by)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("That's **£2,150.00**.", "that’s 2150 pounds"),
        ("Eighty-nine pounds", "£89"),
        ("From 8:00 a.m.\r\nto 6 PM", "from 8am to 6pm"),
        ("On the 23rd, 10% off", "On the 23, ten per cent off"),
    ],
)
def test_format_alone_is_no_difference(one, other):
    assert words_of(one) == words_of(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("£89", "$89"),
        ("£1.50", "£150"),
        ("1.5 bar", "15 bar"),
        ("We can come.", "We can't come."),
        ("8 am", "8 pm"),
        ("It is £89.", "It is £89. Book online for less."),
        ("Okay.", ""),
    ],
)
def test_anything_else_is_a_difference(one, other):
    assert not agree(one, other)


def test_a_phrase_is_found_as_whole_words():
    assert holds("Alex's quote is £2,150.", "alex")
    assert holds("Alex's quote is £2,150.", "2150")
    assert not holds("Alexandra's quote is £21,500.", "alex")
    assert not holds("Alexandra's quote is £21,500.", "2150")
    assert not holds("We can't.", "we can")


def test_what_is_attached_on_a_screen_may_be_written_out_or_offered():
    attached = ["https://example.com/form", "New client form", "small", "large"]
    assert agree("Here.", "Here.\n\nNew client form: https://example.com/form", attached=attached)
    assert agree("Here.", "Here.\n\nYou can say: small or large.", attached=attached)
    assert agree("Here.", "Here. Shall I text you the link?", attached=attached)
    assert not agree("Here.", "Here.\n\nNew client form: https://example.com/other", attached=attached)


def test_a_spoken_answer_may_stop_early_if_it_offers_the_rest():
    assert agree("Turn it off. Would you like to know more?", "Turn it off. Let it cool.")
    assert not agree("Turn it on. Would you like to know more?", "Turn it off. Let it cool.")
    assert not agree("Turn it off.", "Turn it off. Let it cool.")


def test_by_figures_an_answer_may_say_less_but_not_something_else():
    assert agree("It's eighty-nine pounds.", "A service costs £89 and takes 60 minutes.", "figures")
    assert not agree("It's eighty pounds.", "A service costs £89 and takes 60 minutes.", "figures")
    assert not agree("See you on Monday.", "Tuesday it is.", "figures")


def test_only_what_must_differ_is_masked():
    masks = Masks({"mobile": "07400123457"}, on_file=["1111-2222"], varies=[r"ORD\d+"])
    assert masks.apply("1111-2222, 3333-4444, ORD17, 07400123457, 07400123458").split(",") == [
        "1111-2222",
        " a new reference",
        "  something new ",
        " their mobile",
        " 07400123458",
    ]


@pytest.mark.parametrize(
    ("heard", "alike"),
    [
        ("Your booked in for Tuesday, your references 4 4 8 2 9 8 0 5.", True),
        ("You're booked in for Tuesday.", True),
        ("Your reference is 4482-9805.", False),
        ("You're booked in for Tuesday. Your reference is 4482-9805. Ask about our summer sale.", False),
        ("We are sorry but all of our lines are busy just now.", False),
        ("", False),
    ],
)
def test_a_recording_may_slip_on_a_word_but_not_on_a_clause(heard, alike):
    assert sounds_like(heard, "You're booked in for Tuesday. Your reference is 4482-9805.") == alike
