import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from gateway.voice.runtime import scheduler
from sameline.server import readiness
from tests.support.waiting import until


async def test_a_node_whose_speech_workers_are_all_stuck_is_not_ready(monkeypatch):
    monkeypatch.setattr(scheduler, "STALLED_S", 0.05)
    jobs, release = scheduler.Scheduler(1), threading.Event()
    parts = {"speech": lambda: not jobs.is_stalled}
    assert await readiness.faults(parts) == []
    stuck = asyncio.create_task(jobs.run(scheduler.Need(), release.wait))
    assert await until(lambda: readiness.faults(parts)) == ["speech"]
    release.set()
    await stuck
    assert await readiness.faults(parts) == []
    jobs.close()


def test_a_node_with_no_thread_to_spare_is_not_ready(monkeypatch):
    monkeypatch.setattr(readiness, "THREAD_S", 0.05)
    release = threading.Event()

    async def faults():
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(1))
        loop.run_in_executor(None, release.wait)
        try:
            return await readiness.faults({})
        finally:
            release.set()

    with ThreadPoolExecutor(1) as apart:
        assert apart.submit(asyncio.run, faults()).result() == ["threads"]
