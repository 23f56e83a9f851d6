"""The parts that need no store and no clock."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.messaging.burst import LONGEST_WAITS, Burst
from gateway.messaging.reactions import Reaction, reaction_in
from gateway.messaging.splitting import parts_of


def test_each_message_prolongs_a_burst_but_not_for_ever():
    burst = Burst.begun(100, wait_s=2)
    assert (burst.over_at, burst.joined(101.5).over_at) == (102, 103.5)
    for at in range(101, 120):
        burst = burst.joined(at)
    assert burst.over_at == 108


def test_a_reply_is_cut_between_sentences_and_never_in_a_link():
    assert parts_of("One two three. Four five six seven.", 24) == ["One two three.", "Four five six seven."]
    assert parts_of("See https://example.com/a/b now", 25) == ["See", "https://example.com/a/b", "now"]


@settings(derandomize=True, deadline=None)
@given(st.text("ab. \n🙂é"), st.integers(2, 30))
def test_parts_fit_and_lose_only_spaces(text, limit):
    parts = parts_of(text, limit)
    assert all(0 < len(part.encode("utf-16-le")) <= limit * 2 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 50)), st.integers(0, 10))
def test_a_burst_waits_for_each_message_in_any_order_but_never_past_its_cap(times, wait_s):
    burst = Burst.begun(0, wait_s)
    for at in times:
        before, burst = burst, burst.joined(at)
        assert before.over_at <= burst.over_at <= wait_s * LONGEST_WAITS
        assert burst.over_at >= min(at + wait_s, wait_s * LONGEST_WAITS)


@pytest.mark.parametrize(
    ("text", "reaction"),
    [
        ("Disliked “Two\nlines”", Reaction("Two lines", False)),
        ("Reacted 👍🏽 to “Hi”", Reaction("Hi", True)),
        ("\u200b❤️\u200b to “\u200aHi\u200a”", Reaction("Hi", None)),
        ("Removed a like from “Hi”", Reaction("Hi", None)),
        ("Removed a question mark from “Hi”", Reaction("Hi", None)),
        ('Removed \u200c👍\u200c from "Hi"', Reaction("Hi", None)),
        ("Liked the latte, can I have another?", None),
        ("Loved “the special”, one more please", None),
        ('Change it to "Friday"', None),
    ],
)
def test_a_reaction_is_told_from_a_message(text, reaction):
    assert reaction_in(text) == reaction
