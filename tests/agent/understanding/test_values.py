import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.dialogue.commands import Clarify, SetValue
from agent.language.en.when import When
from agent.understanding.values import Setting
from tests.agent.understanding.businesses import (
    FRI,
    MON,
    NOW,
    SAT,
    SUN,
    THU,
    TUE,
    ask,
    call_back,
    cancel_visit,
    check,
    doubt,
    haircut,
    hotel,
    hours,
    maybe,
    move_visit,
    out,
    pay,
    pizza,
    quote,
    reader_of,
    register,
    table,
    train,
    vet,
    visit,
)

READ_BACK = {"correcting": True, "known": {"day": FRI, "time": "17:15:00", "people": 2}}
TOPPED = {"correcting": True, "known": {"kind": "margherita", "size": "small", "toppings": ["olives", "onion"]}}
TIMES = [("08:00:00", "8 am"), ("10:30:00", "10:30 am"), ("14:00:00", "2 pm")]
THREE_TIMES = {"asked": "time", "offers": {"time": TIMES}}
ONE_TIME = {"asked": "time", "offers": {"time": TIMES[1:2]}}
NEXT_WEEK = {"asked": "day", "offers": {"day": [(MON, "Monday 9 March"), ("2026-03-13", "Friday 13 March")]}}
DIARY = [
    ("a", "Monday 9 March at 9 am with Rosa"),
    ("b", "Monday 9 March at 3 pm with Tom"),
    ("c", "Tuesday 10 March at 10:30 am with Rosa"),
]
SLOTS = {"asked": "slot", "offers": {"slot": DIARY}}
VISITS = [("V-1", "the boiler repair on Friday 6 March"), ("V-2", "the boiler service on Tuesday 10 March")]
BOOKED = {"offers": {"visit": VISITS}}


def cases(*rows):
    return pytest.mark.parametrize(("business", "setting", "said", "expected"), rows, ids=[row[2] for row in rows])


@cases(
    (table, {}, "a table for 5 at 6", {"people": 5, "time": maybe("18:00:00")}),
    (table, {"asked": "people"}, "30 in all, but 2 use wheelchairs", {"people": 30}),
    (quote, {}, "quote for a combi, 3 bedroom 2 bathroom house", {"boiler": "combi", "bedrooms": 3}),
    (quote, {}, "it's a 2 bathroom, 4 bed semi", {"bedrooms": 4}),
    (quote, {"asked": "bedrooms"}, "we've got 2 bathrooms and 3 double bedrooms", {"bedrooms": 3}),
    (quote, {"asked": "bedrooms"}, "three, and two bathrooms", {"bedrooms": 3}),
    (quote, {"asked": "bedrooms"}, "3 or 4", {"bedrooms": ask(3, 4)}),
    (quote, {"asked": "bedrooms"}, "four, no sorry, five", {"bedrooms": 5}),
    (quote, {}, "I live at number 12 and have 2 kids", {}),
    (quote, {}, "my boiler is 15 years old, I need a quote", {}),
    (table, {"asked": "people"}, "me and my wife", {"people": 2}),
    (table, {"asked": "people"}, "myself and 7 others", {"people": 8}),
    (table, {"asked": "people"}, "3 adults 2 kids", {"people": 5}),
    (table, {"asked": "people"}, "a party of two, inside", {"people": 2, "outside": False}),
    (table, {"asked": "people"}, "about 8", {"people": 8}),
    (table, {"asked": "people"}, "For.", {"people": 4}),
    (table, {"asked": "people"}, "six of us, one is in a wheelchair", {"people": 6}),
    (table, {"asked": "people"}, "we were 6 but now it's 4", {"people": maybe(4)}),
    (table, {"asked": "time"}, "eight thirty in the evening for three", {"time": "20:30:00", "people": 3}),
    (table, {"asked": "time"}, "it's for 4 people", {"people": 4}),
    (table, {"asked": "day"}, "actually make it three", {"people": 3}),
    (table, {}, "a table for my daughter's 18th birthday, she has 2 dogs", {}),
    (table, {}, "Friday, 7pm, 4", {"day": FRI, "time": "19:00:00", "people": 4}),
    (pizza, {}, "two small 4 cheese pizzas", {"kind": "four cheese", "size": "small", "count": 2}),
    (pizza, {}, "3 pizzas in 20 minutes please", {"count": 3}),
    (
        train,
        {},
        "to Bath from York for 1 child and 2 adults",
        {"origin": "York", "destination": "Bath", "adults": 2, "children": 1},
    ),
    (train, {}, "two adults and three kids to Leeds", {"destination": "Leeds", "adults": 2, "children": 3}),
    (hotel, {}, "a double for me and my husband", {"room": "double", "guests": 2}),
    (pay, {"asked": "amount"}, "ten pounds and five pence", {"amount": 10.05}),
    (pay, {"asked": "amount"}, "2.5 thousand", {"amount": 2500}),
    (pay, {}, "I want to pay £45.50 off account 482177", {"amount": 45.5, "account": "482177"}),
    (table, {"asked": "people"}, "between 8 and 10", {"people": ask(8, 10)}),
    (table, {"asked": "people"}, "one second", {}),
    (table, {"asked": "people"}, "she turns 9 and there will be 12", {"people": doubt(12)}),
    (train, {}, "2 tickets to Leeds", {"destination": "Leeds", "adults": 2}),
)
async def test_numbers_go_to_what_they_count(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (quote, {}, "I'm a regular customer and want a quote", {"boiler": doubt("regular")}),
    (quote, {}, "upgrade to a combi from a system boiler", {"boiler": maybe("combi")}),
    (quote, {}, "I'm done with combis, get me a system", {"boiler": ask("combi", "system")}),
    (quote, {"asked": "boiler"}, "which is better, combi or system?", {}),
    (quote, {}, "swap my old system boiler for a combi, 3 bed", {"boiler": "combi", "bedrooms": 3}),
    (quote, {}, "I've got a regular boiler and I'd like a combi", {"boiler": maybe("combi")}),
    (quote, {}, "I want a system boiler to replace the combi", {"boiler": "system"}),
    (quote, {}, "how much to replace my old system boiler?", {}),
    (quote, {}, "How much is a combi for a 3 bed house?", {"boiler": "combi", "bedrooms": 3}),
    (quote, {"asked": "boiler"}, "combi or system, I'm not sure", {"boiler": ask("combi", "system")}),
    (quote, {"asked": "boiler"}, "not a combi", {"boiler": out("combi")}),
    (quote, {"asked": "boiler"}, "I don't want a system one, a combi please", {"boiler": "combi"}),
    (quote, {"asked": "boiler"}, "what's a combi?", {}),
    (quote, {"asked": "boiler"}, "are combis noisy?", {}),
    (quote, {"asked": "boiler"}, "combie", {"boiler": "combi"}),
    (quote, {"asked": "boiler"}, "the last one", {"boiler": "regular"}),
    (quote, {"asked": "boiler"}, "anything but a regular", {"boiler": out("regular")}),
    (visit, {"asked": "job"}, "it's broken", {"job": doubt("repair")}),
    (visit, {"asked": "job"}, "purple", {}),
    (visit, {"asked": "job"}, "hang on a second", {}),
    (visit, {"asked": "job"}, "not a service, a repair", {"job": "repair"}),
    (visit, {"asked": "day"}, "thursday pm", {"day": THU, "slot": "afternoon"}),
    (visit, {}, "a service tomorrow, first thing", {"job": "service", "day": THU, "slot": "morning"}),
    (visit, {"asked": "slot"}, "10 am", {"slot": "morning"}),
    (visit, {"asked": "slot"}, "I don't mind", {"slot": "morning"}),
    (visit, {"asked": "slot"}, "I can't do mornings", {"slot": out("morning")}),
    (visit, {}, "Good morning, I need a repair", {"job": "repair"}),
    (pizza, {}, "a large peperoni, no sorry, small", {"kind": "pepperoni", "size": "small"}),
    (pizza, {"asked": "size"}, "Lodge.", {"size": doubt("large")}),
    (pizza, {"asked": "size"}, "tiny", {"size": doubt("small")}),
    (vet, {}, "my cat was bitten by a dog", {"animal": ask("cat", "dog")}),
)
async def test_the_wanted_choice_is_told_from_the_others(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (pizza, {"asked": "toppings"}, "everything except olives", {"toppings": ["ham", "onion", "mushrooms"]}),
    (pizza, {"asked": "toppings"}, "ham, I won't be long", {"toppings": ["ham"]}),
    (pizza, {"asked": "toppings"}, "olives and mushroom but no ham", {"toppings": ["olives", "mushrooms"]}),
    (pizza, {"asked": "toppings"}, "the lot", {"toppings": ["olives", "ham", "onion", "mushrooms"]}),
    (pizza, {"asked": "toppings"}, "all of them apart from ham and onions", {"toppings": ["olives", "mushrooms"]}),
    (pizza, {"asked": "toppings"}, "no thanks", {"toppings": None}),
    (pizza, {"asked": "toppings"}, "none", {"toppings": None}),
    (pizza, {"asked": "toppings"}, "I'm allergic to mushrooms", {"toppings": out("mushrooms")}),
    (pizza, TOPPED, "no onions", {"toppings": ["olives"]}),
    (pizza, TOPPED, "and add ham", {"toppings": ["olives", "onion", "ham"]}),
    (pizza, TOPPED, "ham instead of the onion", {"toppings": ["olives", "ham"]}),
    (pizza, TOPPED, "just mushrooms", {"toppings": ["mushrooms"]}),
    (pizza, TOPPED, "can you take the olives off", {"toppings": ["onion"]}),
    (pizza, TOPPED, "swap the olives for mushrooms", {"toppings": ["onion", "mushrooms"]}),
    (pizza, TOPPED, "mushrooms too please", {"toppings": ["olives", "onion", "mushrooms"]}),
)
async def test_a_list_is_given_added_to_and_taken_from(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (train, {}, "a ticket to York from Leeds", {"origin": "Leeds", "destination": "York"}),
    (train, {}, "Leeds to Bath please", {"origin": "Leeds", "destination": "Bath"}),
    (train, {}, "I need to get to Edinburgh", {"destination": "Edinburgh"}),
    (train, {}, "I'm leaving York and arriving in Bath", {"origin": "York", "destination": "Bath"}),
    (train, {}, "a York ticket", {"origin": doubt("York")}),
    (train, {"asked": "destination", "known": {"origin": "York"}}, "Bath", {"destination": "Bath"}),
    (train, {"asked": "origin"}, "I'm going to Bath", {"destination": "Bath"}),
    (train, {"asked": "origin"}, "York or Leeds", {"origin": ask("York", "Leeds")}),
    (
        train,
        {"correcting": True, "known": {"origin": "York", "destination": "Bath"}},
        "not Bath, Leeds",
        {"destination": maybe("Leeds")},
    ),
    (hotel, {}, "a room until 14 March", {"check_out": "2026-03-14"}),
    (hotel, {}, "from the 10th to the 14th of March", {"check_in": TUE, "check_out": "2026-03-14"}),
    (hotel, {}, "checking out Sunday, arriving Friday", {"check_in": FRI, "check_out": SUN}),
    (hotel, {"asked": "check_out", "known": {"check_in": "2026-05-10"}}, "the 14th", {"check_out": "2026-05-14"}),
    (hotel, {}, "arriving 10 May, leaving the 14th", {"check_in": "2026-05-10", "check_out": "2026-05-14"}),
    (
        hotel,
        {},
        "a suite on 10 May for 3 nights",
        {"room": "suite", "check_in": "2026-05-10", "check_out": "2026-05-13"},
    ),
    (hotel, {"asked": "check_out", "known": {"check_in": "2026-05-10"}}, "two nights", {"check_out": "2026-05-12"}),
    (
        train,
        {"correcting": True, "known": {"origin": "York", "destination": "Bath"}},
        "the other way round",
        {"origin": doubt("Bath"), "destination": doubt("York")},
    ),
)
async def test_arguments_of_one_type_are_told_apart(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (visit, {}, "my boiler broke yesterday, I need a repair", {"job": "repair"}),
    (visit, {}, "no heating since Monday, can someone come tomorrow", {"day": THU}),
    (
        visit,
        {},
        "it stopped working this morning can you send someone Friday afternoon",
        {"day": FRI, "slot": "afternoon"},
    ),
    (table, {"asked": "time"}, "I finish at 5 so 6", {"time": "18:00:00"}),
    (table, {"asked": "time"}, "as early as you can", {"time": ask("09:00:00", "10:00:00", "11:00:00")}),
    (
        haircut,
        {},
        "a haircut next week, mornings",
        {"when": When(first_day=MON, last_day="2026-03-15", latest="11:59").model_dump(mode="json")},
    ),
    (table, {"asked": "day"}, "I can't do Friday", {"day": out(FRI)}),
    (table, {"asked": "day"}, "Monday or Tuesday", {"day": ask(MON, TUE)}),
    (table, {"asked": "day"}, "Friday's no good, Saturday please", {"day": SAT}),
    (table, {"asked": "day"}, "not Monday or Tuesday", {"day": out(MON, TUE)}),
    (table, {"asked": "day"}, "I'm away on Friday so Sunday", {"day": SUN}),
    (table, {"asked": "day"}, "sometime next week", {"day": ask(MON, TUE, "2026-03-11", "2026-03-12", "2026-03-13")}),
    (table, {"asked": "day"}, "31 June", {"day": ask()}),
    (table, {"asked": "day"}, "are you open on Sunday?", {}),
    (table, {"asked": "day"}, "can you do Sunday?", {"day": SUN}),
    (table, {"asked": "day"}, "why not Saturday", {"day": SAT}),
    (table, {"asked": "day"}, "Thursday doesn't work for me", {"day": out(THU)}),
    (table, {"asked": "day"}, "the weekend", {"day": ask(SAT, SUN)}),
    (table, {"asked": "time"}, "is 7 pm available?", {"time": "19:00:00"}),
    (table, {"asked": "time"}, "quarter to 5pm", {"time": "16:45:00"}),
    (table, {"asked": "time"}, "the 7pm one please", {"time": "19:00:00"}),
    (table, {"asked": "time"}, "sometime in the afternoon", {"time": ask("14:00:00", "15:00:00", "16:00:00")}),
    (table, {"asked": "time"}, "does the kitchen close at 9pm?", {}),
    (table, {"asked": "time"}, "6 or 7 pm", {"time": ask("18:00:00", "19:00:00")}),
    (table, {}, "are you open on Sunday?", {}),
    (hours, {}, "are you open on Sunday?", {"day": SUN}),
    (
        call_back,
        {},
        "ring me on 07700 900123 tomorrow at 2pm",
        dict(phone="+447700900123", when=THU, **{"when time": "14:00:00"}),
    ),
)
async def test_a_day_or_time_is_set_ruled_out_or_asked_about(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (table, READ_BACK, "right, I meant Saturday", {"day": SAT}),
    (table, READ_BACK, "yes, could you make it Sunday?", {"day": doubt(SUN)}),
    (table, READ_BACK, "Yes. Are they open on Sunday?", {}),
    (table, READ_BACK, "yes, what's their phone number", {}),
    (table, READ_BACK, "that's the one", {}),
    (table, READ_BACK, "yes thanks, have a good weekend", {}),
    (table, READ_BACK, "Yes. One more question, is there parking for 2 cars?", {}),
    (table, READ_BACK, "Perfect, thanks for your help today", {}),
    (table, READ_BACK, "yes, do you have live music at weekends?", {}),
    (table, READ_BACK, "Please, make it at 7:15 pm. The restaurant is the one on Hill Road.", {"time": "19:15:00"}),
    (table, READ_BACK, "push that back a day", {"day": maybe(SAT)}),
    (table, READ_BACK, "half an hour later", {"time": "17:45:00"}),
    (table, READ_BACK, "yes but can we do it later?", {"time": ask()}),
    (table, READ_BACK, "no, the day is wrong", {"day": ask()}),
    (table, READ_BACK, "can I change the number of people?", {"people": ask()}),
    (table, READ_BACK, "no, make it 6", {"time": doubt("18:00:00")}),
    (table, READ_BACK, "no, it's for 3", {"people": 3}),
    (table, READ_BACK, "it's 5 people, not 2", {"people": 5}),
    (table, READ_BACK, "change it from Friday to Monday", {"day": MON}),
    (table, READ_BACK, "two more people are coming", {"people": doubt(4)}),
    (table, READ_BACK, "yes, can we sit outside?", {"outside": doubt(True)}),
    (table, READ_BACK, "not Friday", {"day": out(FRI)}),
    (
        visit,
        {"correcting": True, "known": {"job": "repair", "day": FRI, "slot": "morning"}},
        "sorry, can you make that the afternoon",
        {"slot": "afternoon"},
    ),
)
async def test_a_correction_changes_a_value_and_an_aside_does_not(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (table, THREE_TIMES, "the second one", {"time": "10:30:00"}),
    (table, THREE_TIMES, "the 10:30", {"time": "10:30:00"}),
    (table, THREE_TIMES, "half ten", {"time": "10:30:00"}),
    (table, THREE_TIMES, "the earliest", {"time": "08:00:00"}),
    (table, THREE_TIMES, "the afternoon one", {"time": "14:00:00"}),
    (table, THREE_TIMES, "in the morning", {"time": ask("08:00:00", "10:30:00")}),
    (table, THREE_TIMES, "two o'clock", {"time": "14:00:00"}),
    (table, THREE_TIMES, "none of those", {"time": out("08:00:00", "10:30:00", "14:00:00")}),
    (table, THREE_TIMES, "could you do 4pm?", {"time": "16:00:00"}),
    (table, THREE_TIMES, "yes", {}),
    (table, THREE_TIMES, "not the first one", {"time": out("08:00:00")}),
    (table, THREE_TIMES, "I'll take the last, and make it 6 people", {"time": "14:00:00", "people": 6}),
    (table, ONE_TIME, "yes that works", {"time": "10:30:00"}),
    (table, ONE_TIME, "no", {"time": out("10:30:00")}),
    (table, ONE_TIME, "ok, I'll think about it", {}),
    (table, ONE_TIME, "yes but 11am would be better", {"time": "11:00:00"}),
    (table, NEXT_WEEK, "the Friday", {"day": "2026-03-13"}),
    (table, NEXT_WEEK, "the first", {"day": MON}),
    (table, NEXT_WEEK, "the later one", {"day": "2026-03-13"}),
    (table, NEXT_WEEK, "neither", {"day": out(MON, "2026-03-13")}),
    (
        quote,
        {"asked": "boiler", "offers": {"boiler": [("system", "system"), ("combi", "combi")]}},
        "the second",
        {"boiler": "combi"},
    ),
    (haircut, SLOTS, "the Tuesday one", {"slot": "c"}),
    (haircut, SLOTS, "Monday", {"slot": ask("a", "b")}),
    (haircut, SLOTS, "Monday afternoon", {"slot": "b"}),
    (haircut, SLOTS, "the one with Rosa", {"slot": ask("a", "c")}),
    (haircut, SLOTS, "Rosa on Monday please", {"slot": "a"}),
    (haircut, SLOTS, "the ten thirty", {"slot": "c"}),
    (haircut, SLOTS, "is Rosa any good with curls?", {}),
    (haircut, SLOTS, "anything later?", {"slot": out("a", "b", "c")}),
    (haircut, SLOTS, "either", {"slot": "a"}),
)
async def test_an_offer_is_picked_as_people_pick(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (cancel_visit, BOOKED, "I don't need the repair any more", {"visit": doubt("V-1")}),
    (cancel_visit, BOOKED, "cancel the service, not the repair", {"visit": "V-2"}),
    (cancel_visit, BOOKED, "cancel v2", {"visit": "V-2"}),
    (
        cancel_visit,
        dict(correcting=True, known={"visit": "V-1"}, **BOOKED),
        "yes, is my service still on Tuesday?",
        {},
    ),
    (cancel_visit, BOOKED, "cancel the repair", {"visit": "V-1"}),
    (cancel_visit, BOOKED, "please cancel my appointment", {}),
    (cancel_visit, BOOKED, "I need to cancel Tuesday's visit", {"visit": "V-2"}),
    (cancel_visit, BOOKED, "cancel the service but keep the repair", {"visit": maybe("V-2")}),
    (cancel_visit, BOOKED, "cancel my survey", {"visit": ask()}),
    (cancel_visit, BOOKED, "cancel the repair on Tuesday", {"visit": ask()}),
    (cancel_visit, {"offers": {"visit": VISITS[1:]}}, "cancel the repair", {"visit": ask()}),
    (cancel_visit, {"offers": {"visit": VISITS[1:]}}, "cancel the boiler repair", {"visit": ask()}),
    (cancel_visit, {"offers": {"visit": VISITS[1:]}}, "cancel my visit on Friday", {"visit": ask()}),
    (cancel_visit, dict(asked="visit", **BOOKED), "not the repair, the other one", {"visit": "V-2"}),
    (cancel_visit, dict(asked="visit", **BOOKED), "the one on the 6th", {"visit": "V-1"}),
    (cancel_visit, dict(asked="visit", **BOOKED), "the one to fix it", {"visit": doubt("V-1")}),
    (move_visit, BOOKED, "move the Tuesday one to Friday", {"visit": "V-2", "day": FRI}),
    (move_visit, BOOKED, "can you move my repair to Tuesday", {"visit": "V-1", "day": TUE}),
    (move_visit, BOOKED, "move my visit to Friday", {"day": FRI}),
    (move_visit, {}, "move my Tuesday appointment", {}),
    (move_visit, dict(asked="day", known={"visit": "V-1"}, **BOOKED), "Tuesday", {"day": TUE}),
)
async def test_a_record_is_picked_only_if_it_is_the_one_named(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


@cases(
    (vet, {"asked": "problem"}, "the cat scratched him on Monday", {}),
    (vet, {"asked": "problem"}, "no appetite since Monday", {}),
    (vet, {"asked": "problem"}, "actually, make it Friday", {"day": FRI}),
    (vet, {"asked": "name"}, "It's April Friday", {"name": "April Friday"}),
    (
        vet,
        {},
        "my name is Jo Bloggs and my rabbit needs a check on Friday",
        {"name": "Jo Bloggs", "animal": "rabbit", "day": FRI},
    ),
    (vet, {}, "the problem is a sore paw", {"problem": "a sore paw"}),
    (vet, {"asked": "notes"}, "no, that's all", {"notes": None}),
    (vet, {"asked": "notes"}, "no other dogs nearby please", {}),
    (vet, {"asked": "notes"}, "he hasn't had any jabs", {}),
    (register, {"asked": "born"}, "25th of the 12th 1985", {"born": "1985-12-25"}),
    (register, {"asked": "born"}, "the third of May", {}),
    (register, {}, "I was born on 3 May 1985, can I come on Friday?", {"born": "1985-05-03", "day": FRI}),
    (
        register,
        {"asked": "address"},
        "12 High Street, Leeds LS1 4AP",
        {"address": "12 High Street, Leeds, LS1 4AP", "postcode": "LS1 4AP"},
    ),
    (register, {"asked": "postcode"}, "L S one, four A P", {"postcode": "LS1 4AP"}),
    (pay, {"asked": "account"}, "four eight two, one double seven", {"account": "482177"}),
    (pay, {"asked": "card"}, "it's [card number]", {"card": "[card number]"}),
    (call_back, {"asked": "urgent"}, "yes, the kitchen is flooding", {"urgent": True}),
    (call_back, {"asked": "urgent"}, "not really", {"urgent": False}),
    (call_back, {}, "ring me back, it's not urgent", {"urgent": False}),
)
async def test_details_and_free_text(embedder, business, setting, said, expected):
    await check(embedder, business, setting, said, expected)


def test_mentioned_gives_the_strength_of_a_choice(embedder):
    assert reader_of(quote, embedder).mentioned("a combi for a 3 bed", NOW) == {"boiler": 5.0, "bedrooms": 0.0}
    assert reader_of(quote, embedder).mentioned("when do you open?", NOW) == {}


@pytest.mark.parametrize(
    ("name", "said", "value"),
    [("name", "It's Jo Bloggs, thanks", "Jo Bloggs"), ("problem", "It's a sore paw.", "It's a sore paw.")],
)
def test_a_short_answer_loses_its_lead_in_and_prose_is_kept_whole(embedder, name, said, value):
    assert reader_of(vet, embedder).free_text(said, name) == SetValue(name, value)


async def test_earlier_tries_complete_a_postcode(embedder):
    reader, last = reader_of(register, embedder), "L S 1 A P"
    assert await reader.read(last, Setting(NOW, asked="postcode")) == []
    tries = ["L S 1 4 A"]
    found = await reader.read(last, Setting(NOW, asked="postcode", tries=tries))
    assert found == [SetValue("postcode", "LS1 4AP", doubt=True)]


WORDS = re.findall(r"\S+", "not no or the first 1 2 10:30 Friday repair service Rosa later to from yes , ? · ²")


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=10).map(" ".join), st.booleans())
def test_an_argument_with_choices_only_ever_takes_an_offered_value(embedder, said, asked):
    setting = Setting(NOW, asked="visit" if asked else None, **BOOKED)
    for command in asyncio.run(reader_of(move_visit, embedder).read(said, setting)):
        if command.name == "visit":
            assert set(command.candidates if isinstance(command, Clarify) else [command.value]) <= {"V-1", "V-2"}
