import asyncio
import threading
import time

import pytest

from gateway.voice.runtime.scheduler import Need, Scheduler


@pytest.fixture
async def busy():
    """A scheduler whose one worker is taken until the event is set."""
    scheduler, taken, free = Scheduler(1), threading.Event(), threading.Event()
    job = asyncio.create_task(scheduler.run(Need(), lambda: (taken.set(), free.wait())))
    await asyncio.to_thread(taken.wait)
    yield scheduler, free
    free.set()
    await job
    scheduler.close()


async def test_work_is_done_in_the_order_in_which_a_delay_would_be_noticed(busy):
    (scheduler, free), now, done = busy, time.monotonic(), []
    needs = {
        "warming up": Need(),
        "a later sentence": Need(runs_dry_at=now + 600),
        "a waiting caller": Need(waiting_since=now),
        "a caller who has waited longer": Need(waiting_since=now - 1),
        "a reply about to break off": Need(runs_dry_at=now + 900),
    }
    jobs = asyncio.gather(*(scheduler.run(need, lambda name=name: done.append(name)) for name, need in needs.items()))
    await asyncio.sleep(0)
    needs["a reply about to break off"].runs_dry_at = now
    free.set()
    await jobs
    assert done == list(reversed(needs))


async def test_a_job_that_is_given_up_never_runs(busy):
    (scheduler, free), done = busy, []
    job = asyncio.create_task(scheduler.run(Need(waiting_since=0), lambda: done.append("unwanted")))
    await asyncio.sleep(0)
    job.cancel()
    await asyncio.wait([job])
    free.set()
    await scheduler.run(Need(), lambda: done.append("wanted"))
    assert done == ["wanted"]


async def test_a_job_that_fails_fails_only_its_owner(busy):
    scheduler, free = busy
    free.set()
    with pytest.raises(ZeroDivisionError):
        await scheduler.run(Need(), lambda: 1 / 0)
    assert await scheduler.run(Need(), lambda: 2) == 2
