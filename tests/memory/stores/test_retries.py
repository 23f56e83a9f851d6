from unittest import mock

import pytest

from agent.senders import SendFailed
from memory.errors import StoreUnavailable
from memory.stores.retries import Backoff, retrying

QUICK = Backoff(0, 0, tries=3)


def test_the_pause_doubles_to_a_cap_and_is_never_less_than_the_provider_asks():
    backoff = Backoff(1, 900)
    assert [backoff.pause_s(failures, None, lambda: 0) for failures in (1, 2, 3, 19, 10**6)] == [1, 2, 4, 900, 900]
    assert backoff.pause_s(3, None, lambda: 1) == 2
    assert [backoff.pause_s(1, asked, lambda: 0) for asked in (-5, 120, float("inf"))] == [1, 120, 86_400]


async def test_work_is_tried_until_it_succeeds():
    assert await retrying(mock.AsyncMock(side_effect=[StoreUnavailable(), StoreUnavailable(), "done"]), QUICK) == "done"


@pytest.mark.parametrize(
    ("fault", "tries"), [(SendFailed("busy"), 3), (SendFailed("no", permanent=True), 1), (ValueError(), 1)]
)
async def test_work_is_given_up_when_the_tries_are_spent_or_another_would_not_help(fault, tries):
    action = mock.AsyncMock(side_effect=fault)
    with pytest.raises(type(fault)):
        await retrying(action, QUICK, on=SendFailed)
    assert action.await_count == tries
