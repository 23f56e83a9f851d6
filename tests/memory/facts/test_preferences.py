import pytest

from memory.facts.preferences import preference_in, wishes_in_history
from memory.facts.topics import agree, conflict, stance


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        ("I prefer morning appointments.", "You prefer morning appointments."),
        ("Actually, I’d prefer afternoons from now on, thanks", "You prefer afternoons."),
        ("my boiler is leaking and i prefer oat milk in my tea", "You prefer oat milk in your tea."),
        ("I'd rather you texted me", "You would rather we texted you."),
        ("Please always text me instead of calling.", "You prefer us to text you instead of calling."),
        ("Text me, not email", "You prefer us to text you, not email."),
        ("Could you email me in future?", "You prefer us to email you."),
        ("Please don't call me before 9am", "You prefer us not to call you before 9am."),
        ("Please call me Sam.", "You like to be called Sam."),
        ("Call me Dr. Okafor", "You like to be called Dr. Okafor."),
        ("Mornings work best for me.", "You prefer mornings."),
        ("The best way to reach me is by email.", "You prefer contact by email."),
        ("Remember that I like to be contacted by text", "You like to be contacted by text."),
        ("I'm hard of hearing", "You are hard of hearing."),
    ],
)
def test_a_stated_preference_is_worded_for_the_customer(words, fact):
    assert preference_in(words) == fact


@pytest.mark.parametrize(
    "words",
    [
        "Do you prefer card or cash?",
        "What did I say I prefer?",
        "My wife prefers mornings.",
        "I'd prefer a combi",
        "I'd prefer Tuesday morning",
        "Book a morning instead of an afternoon",
        "I'd prefer tomorrow morning",
        "I prefer the second one",
        "I prefer not to say",
        "Please text me the link",
        "Can you call me back?",
        "Call me Tuesday",
        "I'd like a morning appointment",
        "I like it",
        "I need to change my email",
        "I prefer the quote of £2,400",
        "I prefer my 50% discount",
        "I prefer calls on 07700 900123",
        "I prefer to pay with 4111 1111 1111 1111",
        "From now on I always want a refund by text",
    ],
)
def test_questions_single_requests_and_business_facts_are_no_preference(words):
    assert preference_in(words) is None


def test_imported_history_gives_the_customers_lines_and_notes_but_not_the_agents():
    history = "Customer prefers email.\nAgent: I prefer mornings.\nI prefer evenings.\nSam: I prefer the side gate."
    assert [wish.text for wish in wishes_in_history(history)] == ["You prefer email.", "You prefer the side gate."]


@pytest.mark.parametrize(
    ("one", "other", "relation"),
    [
        ("mornings", "afternoons", "conflict"),
        ("texts", "email", "conflict"),
        ("texts to calls", "calls to texts", "conflict"),
        ("to be called in the morning", "to be called in the evening", "conflict"),
        ("phone calls", "us not to call you", "conflict"),
        ("us not to call you before 9", "us not to call you before 10", "conflict"),
        ("to be called Sam", "to be called Samuel", "conflict"),
        ("oat milk", "soy milk", "conflict"),
        ("tea", "coffee instead of tea", "conflict"),
        ("morning appointments", "appointments in the morning", "agree"),
        ("texts", "us to text you instead of calling", "agree"),
        ("mornings", "email", None),
        ("to be called Sam", "email", None),
        ("morning appointments", "calls in the evening", None),
        ("phone calls", "us not to call you before 9", None),
        ("us not to text you", "us not to email you", None),
        ("oat milk", "a window seat", None),
    ],
)
def test_two_preferences_agree_conflict_or_stand_side_by_side(one, other, relation):
    pair = [stance(f"You prefer {each}.") for each in (one, other)]
    for first, second in (pair, pair[::-1]):
        assert (agree(first, second), conflict(first, second)) == (relation == "agree", relation == "conflict")
