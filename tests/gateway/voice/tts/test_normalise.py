import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from piper.phonemize_espeak import EspeakPhonemizer

from gateway.voice.tts.normalise import spoken_form
from tests.support.spoken_forms import SAID

FRAGMENTS = [*"0139£¥.,:/-@ A²٣½*#km", "31", "2026", "pm", "Feb", "www.", "on ", "GBP", "hr", "9" * 20]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("£2,450", "two thousand four hundred and fifty pounds"),
        ("$1.05", "one dollar and five cents"),
        ("£0.99", "ninety-nine pence"),
        ("€1.5m", "one point five million euros"),
        ("2026-03-11", "the eleventh of March, twenty twenty-six"),
        ("on 3rd March", "on the third of March"),
        ("03/04/2026", "the third of April, twenty twenty-six"),
        ("at 14:05", "at two oh five P M"),
        ("9am-5pm", "nine eigh M to five P M"),
        ("Q7K-42X", "Q seven K, four two X"),
        ("LS1 4AP", "L S one, four eigh P"),
        ("07700 900123", "zero seven seven zero zero, nine zero zero, one two three"),
        ("code 482177.", "code four eight two, one seven seven."),
        ("jo.b_2@example.co.uk", "jo dot B underscore two at example dot co dot U K"),
        ("https://example.com/pay?id=8f3a", "example dot com"),
        ("a 24kW boiler, 10% off", "a 24 kilowatt boiler, 10 percent off"),
        ("**Yes** 👍 see [our prices](https://example.com)", "Yes see our prices"),
    ],
)
def test_prices_dates_references_postcodes_and_addresses_are_spoken_whole_and_naturally(written, said):
    assert spoken_form(written, "en", "GB") == said


def test_amounts_units_rates_days_abbreviations_codes_and_symbols_are_said_as_people_say_them():
    assert {written: spoken_form(written, "en", "GB") for written in SAID} == SAID


def test_the_phonemiser_is_left_no_symbol_to_name():
    phonemiser = EspeakPhonemizer()

    def sounds(text):
        return re.sub("[ˈˌ ]", "", "".join(itertools.chain(*phonemiser.phonemize("en-us", text))))

    names = [sounds(name) for name in ("slash", "asterisk", "tilde", "colon", "symbol", "arrow", "dash")]
    assert any(name in sounds("£45/hr") for name in names)
    assert [text for text in SAID if any(name in sounds(spoken_form(text, "en", "GB")) for name in names)] == []
    assert sounds(spoken_form("Flat A is 13A", "en", "GB")).startswith(sounds("flat") + "eɪ")


def test_the_hash_key_has_the_name_that_the_country_gives_it():
    assert spoken_form("Press #.", "en", "US") == "Press pound."


def test_a_date_is_read_as_the_agents_country_writes_it():
    assert spoken_form("03/04/2026", "en", "US") == "March fourth, twenty twenty-six"


def test_in_another_language_no_english_is_added():
    assert spoken_form("**12,50 €**, Code 482177", "de", "DE") == "12,50 €, Code 4 8 2, 1 7 7"
    assert spoken_form("⭐ Taste * für 2*3 m", "de", "DE") == "Taste * für 2 × 3 m"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_any_text_can_be_said(text):
    said = spoken_form(text, "en", "GB")
    assert any(map(str.isalnum, said)) == any(map(str.isalnum, text)) or set("@*#") & set(text)
