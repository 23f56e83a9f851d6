from datetime import time

import pytest

from agent.language.en.times import times_in, unread_time_words
from memory.text.figures import in_figures


def read(said, **context):
    """The times, with "?" after one in doubt."""
    return " ".join(f"{one.value:%H:%M}" + "?" * one.doubt for one in times_in(in_figures(said), **context))


@pytest.mark.parametrize(
    ("said", "times"),
    [
        ("quarter to 5pm", "16:45"),
        ("quarter to 12 pm", "11:45"),
        ("quarter to midnight", "23:45"),
        ("twenty-five to eight tonight", "19:35"),
        ("ten to five", "16:50"),
        ("12 at night", "00:00"),
        ("two in the morning", "02:00"),
        ("the 7pm one please", "19:00"),
        ("a table for 5 at 6", "18:00"),
        ("a table for two ten pm", "22:00"),
        ("book it for six in the evening", "18:00"),
        ("evening 5:30", "17:30"),
        ("Friday night 8", "20:00"),
        ("12.30 pm", "12:30"),
        ("one o clock", "13:00"),
        ("1800 hours", "18:00"),
        ("dinner at 8", "20:00"),
        ("I work in the morning, so at 5", "17:00"),
        ("8 or 9 pm", "20:00 21:00"),
        ("between 2 and 4", "14:00 16:00"),
        ("9-11am", "09:00 11:00"),
        ("7pm to 9", "19:00 21:00"),
        ("at 8", "08:00?"),
        ("book for seven thirty", "19:30?"),
        ("after 3", "15:00?"),
        ("a table for 4 in the evening", "16:00?"),
    ],
)
def test_times_are_read_with_nothing_left_over(said, times):
    assert read(said) == read(said, asked=True) == times
    assert not unread_time_words(in_figures(said), times_in(in_figures(said)))


@pytest.mark.parametrize(
    "said",
    [
        "a table for 2 tonight",
        "five to six people",
        "change it from 2 to 4 people",
        "around four of us",
        "it's for 5 people, not 6",
        "no more than 4",
        "just for two please",
        "good morning, 2 tickets",
        "the second one",
        "that one",
        "one moment",
        "at one point",
        "at 12 High Street",
        "the pressure is at 1 bar",
        "it costs 12.50",
        "fitted before 2012",
        "call me at 020 7946 0000",
        "on 3 May",
        "10.03.2027",
    ],
)
def test_other_numbers_are_no_times_even_when_one_was_asked_for(said):
    assert read(said) == read(said, asked=True) == ""


@pytest.mark.parametrize(
    ("said", "moment"),
    [
        ("3", "15:00"),
        ("how about three?", "15:00"),
        ("1130", "11:30"),
        ("one please", "13:00"),
        ("5, for 4", "17:00"),
        ("for 5", "17:00?"),
    ],
)
def test_a_bare_number_is_a_time_only_as_an_answer(said, moment):
    assert (read(said), read(said, asked=True)) == ("", moment)


@pytest.mark.parametrize(
    ("said", "moment"),
    [
        ("an hour later", "20:00"),
        ("half an hour earlier", "18:30"),
        ("an hour and a half later", "20:30"),
        ("push it back 20 minutes", "19:20"),
        ("make it 8", "20:00"),
        ("make it 2", "14:00"),
        ("make it 11", "11:00?"),
        ("make it 10:45", "10:45?"),
        ("make it half past", "19:30"),
        ("same time tomorrow", "19:00"),
        ("no, in the morning", "07:00?"),
        ("make it for 4", ""),
        ("six hours later", ""),
    ],
)
def test_a_correction_starts_from_the_time_that_it_corrects(said, moment):
    assert read(said, current=time(19)) == moment


@pytest.mark.parametrize(
    "said",
    ["25:00", "7:75", "13am", "7pm in the morning", "an hour later", "after lunch", "thursday pm", "a bit later"],
)
def test_what_names_no_one_time_is_left_unread(said):
    assert read(said) == ""
    assert unread_time_words(in_figures(said), [])
