from datetime import date, time
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from agent.language.en.digits import digits_in
from agent.language.en.emails import email_in
from agent.language.en.numbers import numbers_in
from agent.language.en.phones import phone_in
from agent.language.en.postcodes import postcode_in
from agent.language.en.times import times_in
from agent.language.en.yes_no import yes_or_no
from memory.text.dates import Calendar, dates_in
from memory.text.figures import in_figures

WEDNESDAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("said", "digits"),
    [
        ("four eight two, one double 7", "482177"),
        ("4-8-2-1-7-7.", "482177"),
        ("four-eight-two-one-seven-seven", "482177"),
        ("482,177", "482177"),
        ("forty-eight twenty-one seventy-seven", "482177"),
        ("twenty, one", "201"),
        ("oh seven seven double oh", "07700"),
        ("zero zero one", "001"),
        ("triple 9 oh 1", "99901"),
        ("Oh, it's 482177.", "482177"),
        ("One moment, the one you sent is 482 177", "482177"),
        ("one second... 482177", "482177"),
        ("For 8 to 1, um, 7 ate", "482178"),
        ("the code for me is 482177 too", "482177"),
        ("４８２", "482"),
        ("oh", "0"),
        ("one", "1"),
        ("I want to go for it", ""),
    ],
)
def test_digits(said, digits):
    assert digits_in(said) == digits


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("0123456789", min_size=2, max_size=11), st.sampled_from([" ", ", ", "-", ". "]))
def test_any_code_said_digit_by_digit_comes_back(code, between):
    assert digits_in(between.join(num2words(digit) for digit in code)) == code


@pytest.mark.parametrize(
    "said",
    [
        "Yes.", "yeah sure", "yes, that was me", "That’s right", "go ahead", "Um, okay.",
        "no problem", "Uh-huh.", "sure, why not", "I do", "ok thanks", "yes please", "Yep.", "Mm-hmm.",
        "I don't mind", "that's fine", "Yes, no problem.", "That is correct.",
    ],
)  # fmt: skip
def test_yes(said):
    assert yes_or_no(said) is True


@pytest.mark.parametrize(
    "said",
    [
        "No.", "no thanks", "Nope", "that's not right", "that wasn't me", "absolutely not", "No, make that Tuesday",
        "I don't think so", "please don't", "not really", "I'd rather not", "I do not consent", "No, that's fine.",
    ],
)  # fmt: skip
def test_no(said):
    assert yes_or_no(said) is False


@pytest.mark.parametrize(
    "said",
    [
        "", "I'm not sure", "maybe", "no idea", "yesterday", "nothing works", "yes, but make it Tuesday",
        "yeah, no", "yes, wait, no", "okay so what does it cost", "Right, what do you keep?", "is that right?",
        "I do need a visit", "please call me", "no hot water", "good morning", "yes, I don't know", "No, sorry, yes",
        "yes, that was me and I'd like to book", "Yep, can you text it?",
    ],
)  # fmt: skip
def test_doubt_is_neither_yes_nor_no(said):
    assert yes_or_no(said) is None


@pytest.mark.parametrize(
    ("said", "country", "postcode"),
    [
        ("S W one A, one A A", "GB", "SW1A 1AA"),
        ("sierra whiskey one alpha one alpha alpha", "GB", "SW1A 1AA"),
        ("LS1-4AP.", "GB", "LS1 4AP"),
        ("It's ls14ap thanks", "GB", "LS1 4AP"),
        ("L.S. twelve, for a pea", "GB", "LS12 4AP"),
        ("it's a S1 4AP", "GB", "S1 4AP"),
        ("A B one two C D", "GB", "AB1 2CD"),
        ("M for mother, one, one, double A", "GB", "M1 1AA"),
        ("oh X one oh B B", "GB", "OX1 0BB"),
        ("S double you one A one A A", "GB", "SW1A 1AA"),
        ("LS1 4AP, no sorry, LS2 7EY", "GB", "LS2 7EY"),
        ("Jo Bloggs, 12 High Street, YO1 7HH", "GB", "YO1 7HH"),
        ("ZZ9 9ZZ", "GB", "ZZ9 9ZZ"),
        ("LS1", "GB", None),
        ("come at 10 am", "GB", None),
        ("nine oh two one oh", "US", "90210"),
        ("12 Main Street, 02134-1234", "US", "02134"),
        ("k one a oh b one", "CA", "K1A 0B1"),
    ],
)
def test_postcodes(said, country, postcode):
    assert postcode_in(said, country) == postcode


@pytest.mark.parametrize(
    ("said", "address"),
    [
        ("It's Jo.Smith+gas@Example.com.", "jo.smith+gas@example.com"),
        ("my email is jo dot smith at example dot co dot uk thanks", "jo.smith@example.co.uk"),
        ("Jo.Smith at example.com.", "jo.smith@example.com"),
        ("jo dot smith@example.com", "jo.smith@example.com"),
        ("J-O-E underscore eighty four at ex ample dot com", "joe_84@example.com"),
        ("you can reach me at a double n at example dot org", "ann@example.org"),
        ("I'm at home. Come at ten.", None),
        ("jo@example", None),
    ],
)
def test_email_addresses(said, address):
    assert email_in(said) == address


@pytest.mark.parametrize(
    ("said", "country", "number"),
    [
        ("oh seven seven double oh, nine hundred, one two three", "GB", "+447700900123"),
        ("It's 07700 900123.", "GB", "+447700900123"),
        ("0-7-7-0-0-9-0-0-1-2-3", "GB", "+447700900123"),
        ("plus four four 7700 900123", "US", "+447700900123"),
        ("+44 (0) 7700 900123", "GB", "+447700900123"),
        ("I have 3 bedrooms, ring me on 07700 900123", "GB", "+447700900123"),
        ("(202) 555-0123", "US", "+12025550123"),
        ("482177", "GB", None),
    ],
)
def test_phone_numbers(said, country, number):
    assert phone_in(said, country) == number


@pytest.mark.parametrize(
    ("said", "values"),
    [
        ("a three-bedroom house", ["3"]),
        ("a hundred and five", ["105"]),
        ("£1,250.50", ["1250.50"]),
        ("two and a half", ["2.5"]),
        ("twelve pounds fifty", ["12.5"]),
        ("a couple, or half a dozen", ["2", "6"]),
        ("minus five", ["-5"]),
        ("point five", ["0.5"]),
        ("one point oh five", ["1.05"]),
        ("at that point five people left", ["5"]),
        ("2.5 thousand", ["2500"]),
        ("£1.2m, or half a million", ["1200000", "500000"]),
        ("2 million 300 thousand", ["2300000"]),
        ("a grand and a half", ["1500"]),
        ("a couple of hundred quid", ["200"]),
        ("two and a quarter, or 2½", ["2.25", "2.5"]),
        ("an hour and a half", ["1.5"]),
        ("ten pounds and five pence", ["10.05"]),
        ("a pound fifty or fifty p", ["1.5", "0.5"]),
        ("two fifty quid", ["250"]),
        ("two fifty", ["2", "50"]),
        ("ten pounds, five times", ["10", "5"]),
        ("two 100 watt bulbs", ["2", "100"]),
        ("three nights and half board", ["3"]),
        ("a grand piano", []),
        ("the large one please", []),
        ("on the third at 10:30", []),
    ],
)
def test_numbers(said, values):
    assert [found.value for found in numbers_in(in_figures(said))] == [Decimal(value) for value in values]


@pytest.mark.parametrize(
    ("said", "day"),
    [
        ("tomorrow morning", "2026-03-12"),
        ("the day after tomorrow", "2026-03-13"),
        ("this afternoon", "2026-03-11"),
        ("Friday", "2026-03-13"),
        ("Wednesday", "2026-03-18"),
        ("next Friday", "2026-03-20"),
        ("Monday next week", "2026-03-16"),
        ("a week on Friday", "2026-03-20"),
        ("in two weeks", "2026-03-25"),
        ("the twenty-first", "2026-03-21"),
        ("the 3rd", "2026-04-03"),
        ("Tuesday the 17th", "2026-03-17"),
        ("the third of January", "2027-01-03"),
        ("May 3rd, 2027", "2027-05-03"),
        ("4 July nineteen eighty four", "1984-07-04"),
        ("3/4", "2026-04-03"),
        ("03.04.26", "2026-04-03"),
        ("2026-04-03", "2026-04-03"),
        ("31st of June", None),
        ("Monday the 17th", None),
        ("may I have a second", None),
    ],
)
def test_dates(said, day):
    found = dates_in(in_figures(said), Calendar(WEDNESDAY, "GB"))
    assert [one.value.isoformat() for one in found] == ([day] if day else [])


def test_the_country_orders_day_and_month_and_the_past_can_be_asked_for():
    assert dates_in("3/4/2026", Calendar(WEDNESDAY, "US"))[0].value == date(2026, 3, 4)
    assert dates_in("monday", Calendar(WEDNESDAY, "GB", past=True))[0].value == date(2026, 3, 9)
    assert dates_in("1/2/30", Calendar(WEDNESDAY, "GB", past=True))[0].value == date(1930, 2, 1)


@pytest.mark.parametrize(
    ("said", "moment"),
    [
        ("3 p.m.", "15:00"),
        ("3.30pm", "15:30"),
        ("at three thirty", "15:30"),
        ("at 330", "15:30"),
        ("nine oh five am", "09:05"),
        ("half past two", "14:30"),
        ("half nine", "09:30"),
        ("quarter to one", "12:45"),
        ("twenty-five past ten", "10:25"),
        ("eight o'clock in the evening", "20:00"),
        ("tomorrow morning at 7", "07:00"),
        ("07:15", "07:15"),
        ("19:45", "19:45"),
        ("12 am", "00:00"),
        ("noon", "12:00"),
        ("for 4 people", None),
        ("at 25:00", None),
    ],
)
def test_times(said, moment):
    assert [found.value for found in times_in(in_figures(said))] == ([time.fromisoformat(moment)] if moment else [])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.text()
    | st.lists(
        st.sampled_from(
            [
                "oh",
                "double",
                "99999",
                "0",
                "at",
                "dot",
                "the",
                "31st",
                "of",
                "feb",
                "in",
                "weeks",
                "half",
                "to",
                "+",
                "a",
            ]
        )
    ).map(" ".join)
)
def test_no_text_makes_a_reader_raise(text):
    figures = in_figures(text)
    for found in (*numbers_in(figures), *times_in(figures, asked=True), *dates_in(figures, Calendar(WEDNESDAY, "GB"))):
        assert 0 <= found.start < found.end <= len(figures)
    assert set(digits_in(text)) <= set("0123456789")
    assert yes_or_no(text) in (True, False, None)
    assert all(
        value is None or value.strip() for value in (postcode_in(text, "GB"), email_in(text), phone_in(text, "GB"))
    )
