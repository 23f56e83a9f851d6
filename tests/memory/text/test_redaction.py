import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.text.redaction import redact


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("use 4111111111111111 please", "use [card number] please"),
        ("it's 4111 1111 1111 1111.", "it's [card number]."),
        ("5555-5555-5555-4444", "[card number]"),
        ("Amex 3782 822463 10005", "Amex [card number]"),
        ("4242, 4242, um, 4242, and 4242", "[card number]"),
        ("4 2 4 2 4 2 4 2 4 2 4 2 4 2 4 2", "[card number]"),
        ("four two four two " * 4 + "thanks", "[card number] thanks"),
        ("forty-two forty two " * 4 + "thanks", "[card number] thanks"),
        ("four triple one double one double one 1111 1111", "[card number]"),
        ("my card number is 411 111 111 111 112", "my card number is [card number]"),
        ("4111 1111 1111 1112", "[card number]"),
        ("4111 1111 1111 1111 12 28 737", "[card number]"),
        ("4111111111111111 12/28 737", "[card number] 12/28 [code]"),
        ("call 07700 900123, 4111 1111 1111 1111", "call 07700 900123, [card number]"),
        ("5555-5555 5555-4444", "[card number]"),
        ("5555/5555/5555/4444, Security: 737", "[card number], Security: [code]"),
        ("CVV: 737", "CVV: [code]"),
        ("the three digits on the back are 737", "the three digits on the back are [code]"),
        ("the security code is seven three seven", "the security code is [code]"),
        ("My PIN is 1234.", "My PIN is [code]."),
        ("the code you sent me is 482 913", "the code you sent me is [code]"),
        ("482913 is the code", "[code] is the code"),
        ("482913", "[code]"),
        ("It's 4-8-2-9-1-3.", "It's [code]."),
        ("four eight two, nine one three", "[code]"),
    ],
)
def test_cards_and_codes_are_removed(text, stored):
    assert redact(text) == stored


@pytest.mark.parametrize(
    "text",
    [
        "call me on 07700 900123 or +44 7700 900456",
        "07700 900123, 07700 900457",
        "0044 7700 900123",
        "+49 301 2345 67897",
        "oh seven seven double oh nine double oh one two three",
        "it was £2,450.00, or 2450 pounds",
        "£125000",
        "2450.00",
        "my post code is 90210 and my zip code is 10001",
        "SW1A 1AA",
        "4821-7390",
        "quotes 4821-7390 and 1234-5678",
        "quotes 4242-4242 and 4242-4242",
        "my reference code is 4821-7390",
        "the boiler shows error code 133",
        "one of the three bedrooms, on 2026-03-04 at 10:30",
    ],
)
def test_other_numbers_stay(text):
    assert redact(text) == text


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["code ", "4111", "one ", "double ", "ſix ", "٣", " ", "-", "+", "é", "card "])))
def test_a_card_is_found_whatever_comes_before_it(parts):
    assert "5555555555554444" not in redact("".join(parts) + " 5555555555554444")
