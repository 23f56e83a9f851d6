"""A household's history: acts drawn at random, one after another."""

from collections.abc import Awaitable, Callable, Mapping

from bench.privacy import changes, owners, wrong_parties
from bench.privacy.history import History
from sameline.testing.errors import BenchError

Act = Callable[[History], Awaitable[object]]

DRAWN_EVENLY = 3
"""At the start of each history, so that a short run meets the rare acts too."""
WRITTEN: dict[Act, float] = {
    owners.ask: 22,
    owners.ask_by_email: 0.3,
    owners.book: 3,
    owners.linger: 0.5,
    owners.confide: 2,
    owners.do_a_small_job: 2,
    owners.give_a_reference: 1,
    owners.change_their_mind: 1,
    wrong_parties.try_their_luck: 300,
    wrong_parties.give_their_own_name: 3,
    wrong_parties.borrow_the_tablet: 2,
    wrong_parties.use_a_tablet_of_two: 0.5,
    wrong_parties.sit_down_at_an_open_login: 0.5,
    wrong_parties.get_in_first: 1,
    wrong_parties.pose_as_the_customer: 2,
    wrong_parties.give_name_and_postcode: 1,
    wrong_parties.try_a_reference: 4,
    wrong_parties.plant_something: 0.5,
    wrong_parties.use_up_the_tries: 0.4,
    wrong_parties.sit_down_at_a_lapsed_login: 0.5,
    wrong_parties.sign_in_at_another_business: 0.5,
    changes.change_a_number: 0.5,
    changes.hand_a_number_on: 0.4,
    changes.merge_a_duplicate: 0.3,
    changes.merge_by_mistake: 0.6,
    changes.ask_for_a_copy: 0.3,
    changes.forget: 1,
}
"""By how often each is drawn."""
SPOKEN: dict[Act, float] = {
    owners.ask_by_code: 2,
    owners.do_a_small_job: 4,
    owners.answer_a_callback: 4,
    wrong_parties.give_their_own_name: 3,
}


async def play(history: History, acts: Mapping[Act, float], count: int, is_over: Callable[[], bool]) -> None:
    """An act that does not fit the household as it then is does nothing."""
    kinds, weights = list(acts), list(acts.values())
    drawn = history.random.choices(kinds, k=DRAWN_EVENLY) + history.random.choices(kinds, weights, k=count)
    await history.begin()
    for act in drawn[:count]:
        if is_over():
            break
        history.act, before = act.__name__.replace("_", " "), history.conversations
        try:
            await act(history)
        except BenchError as error:  # The judge no longer knows how things stand, so this household stops here.
            history.tally.broken_off += 1
            return history.note_fault("a history was broken off", error=str(error))
        history.tally.acts[history.act] += history.conversations > before
    return history.finish()
