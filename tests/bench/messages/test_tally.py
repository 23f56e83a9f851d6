import random

from bench.messages.run import with_duplicates
from bench.messages.tally import CUT_OFF, Delivered, Message, tally
from tests.support import messages


def test_every_kind_of_fault_is_counted():
    replies = [
        ("a", "s", "Logged: m1", ["m1"]),
        ("a", "s", "Logged: m1", ["m1"]),
        ("b", "s", "Logged: m0", ["m0"]),
        ("c", "s", messages.CUT_OFF, ["m2"]),
        ("d", "s", "Logged: m2", ["m2"]),
        ("e", "s", "Sorry?", ["m3"]),
        ("f", "someone else", "Logged: m4", ["m4"]),
    ]
    counts = tally([Message(n, "s") for n in range(6)], [Delivered(*each, 0) for each in replies], "m0\nm1\nm2\nm2")
    assert CUT_OFF in messages.CUT_OFF
    assert counts == {
        "messages": 6,
        "replies": 6,
        "unanswered": 3,
        "answered_twice": 1,
        "out_of_order": 1,
        "tool_ran_for": 3,
        "tool_ran_twice": 1,
        "told_of_cut_off": 1,
        "of_which_tool_had_run": 1,
        "replies_sent_twice": 1,
    }


def test_duplicates_are_the_asked_share_of_posts_and_never_come_first():
    messages = [Message(number, "s") for number in range(800)]
    posts = with_duplicates(messages, 0.2, random.Random(1))
    assert (len(posts), list(dict.fromkeys(posts))) == (1000, messages)
