import pytest

from agent.language.en.addresses import address_in


@pytest.mark.parametrize(
    ("said", "address"),
    [
        ("it's flat two, fourteen Mill Lane, Leeds, L S one four A B please", "Flat 2, 14 Mill Lane, Leeds, LS1 4AB"),
        ("14 mill lane leeds ls1 4ab", "14 Mill Lane, Leeds, LS1 4AB"),
        ("I live at twenty two B Baker Street in London", "22B Baker Street, London"),
        ("number one four two High Street", "142 High Street"),
        ("Can you come to 9 St Mary's Road tomorrow at 3?", "9 St Mary's Road"),
        ("7 Park Road, York and the postcode is YO1 7HH, thanks", "7 Park Road, York, YO1 7HH"),
        ("3 McAdam Close\nStoke-on-Trent\nST4 2DE", "3 McAdam Close, Stoke-on-Trent, ST4 2DE"),
        ("12 Oak Avenue, no sorry, 21 Oak Avenue", "21 Oak Avenue"),
        ("We're at 5 Green Lane. The boiler is leaking.", "5 Green Lane"),
        ("12 Seven Sisters Road", "12 Seven Sisters Road"),
        ("12 Oak Avenue or 3 Elm Road", None),
        ("a 3 bedroom house near the park", None),
        ("it's a 10 minute drive", None),
    ],
)
def test_an_address_is_found_unasked(said, address):
    assert address_in(said, "GB") == address


@pytest.mark.parametrize(
    ("said", "address"),
    [
        ("Rose Cottage, Church Lane, Otley", "Rose Cottage, Church Lane, Otley"),
        ("yeah it's 4 The Maltings, Ely", "4 The Maltings, Ely"),
        ("12 Kingsway", "12 Kingsway"),
        ("hang on one second", None),
        ("it's The Old Rectory, Bray", "The Old Rectory, Bray"),
        ("I drive a 2015 Fiesta", None),
        ("give me 2 minutes", None),
        ("why do you need my address", None),
        ("I don't know", None),
        ("LS1 4AB", None),
    ],
)
def test_an_address_that_was_asked_for_needs_no_word_for_a_street(said, address):
    assert address_in(said, "GB", asked=True) == address


def test_a_long_house_number_is_no_zip_code():
    assert address_in("I live at 12345 Sunset Boulevard", "US") == "12345 Sunset Boulevard"
    assert address_in("350 Fifth Avenue, New York, NY 10118", "US") == "350 Fifth Avenue, New York, NY, 10118"
