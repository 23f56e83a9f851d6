import pytest

from agent.language.en.postcodes import postcode_from, postcode_in


@pytest.mark.parametrize(
    ("said", "postcode"),
    [
        ("it's ls14ap thanks", "LS1 4AP"),
        ("S W one A, one A A", "SW1A 1AA"),
        ("S O one six, seven double B", "SO16 7BB"),
        ("my postcode is L 1 8 J Q", "L1 8JQ"),
        ("it is E 1 6 A N", "E1 6AN"),
        ("o x 4 v d said", "OX4 5DZ"),
        ("and G 7 to are D", None),  # NG7 or G7
        ("D and 7 to are D", "DN7 2RD"),
        ("Y O 1 7 age age", "YO1 7HH"),
        ("brave oh, sorry, bravo siera 8 1 tangos hotels", "BS8 1TH"),
        ("C S for Frederick 10 1 e p", "CF10 1EP"),
        ("mango 1 4 biscuit tiger", None),
        ("m 1 4 biscuit t", None),  # B, or "whisky"
        ("m 1 4 button t", "M1 4BT"),
        ("r g 1 1 o t", "RG1 1LT"),
        ("L S one four A P, no, L S two seven E Y", "LS2 7EY"),
        ("twelve High Street, Y O one seven H H", "YO1 7HH"),
        ("L S 1 4 A P and the boiler is leaking", "LS1 4AP"),
        ("ZZ9 9ZZ", "ZZ9 9ZZ"),
        ("L S 1 4", None),
        ("q l s 1 4 a p w", None),
        ("L S 1 4 A P, no, L S 2", None),
        ("I don't know it", None),
        ("I moved in on November 10th", None),
        ("there will be 14 people in all", None),
        ("why do you want it", None),
        ("hang on one second please", None),
    ],
)
def test_a_postcode_that_was_asked_for(said, postcode):
    assert postcode_in(said, "GB", asked=True) == postcode


@pytest.mark.parametrize("said", ["it would be for two, see you", "can I see a 2 for a tea", "be 4 to be a pain"])
def test_a_sentence_that_sounds_like_letters_is_no_postcode(said):
    assert postcode_in(said, "GB") is None


def test_part_of_a_longer_spelling_is_no_postcode():
    assert postcode_in("q x s 1 4 a p", "GB") is None


@pytest.mark.parametrize(
    ("tries", "postcode"),
    [
        (["k t 1 2 b", "k t 1 b w"], "KT1 2BW"),
        (["g u 2 7", "7 x h"], None),  # GU2 or GU27
        (["k t 1 2 b", "I don't know"], None),
        (["s m 4 5 d x", "s n 4 5 d x"], "SN4 5DX"),
        ([], None),
    ],
)
def test_tries_are_put_together(tries, postcode):
    assert postcode_from(tries, "GB") == postcode


def test_only_the_last_try_counts_where_codes_are_digits():
    assert postcode_from(["nine oh two", "one oh one one eight"], "US") == "10118"
