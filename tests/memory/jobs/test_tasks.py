import asyncio
import os
import signal
from contextlib import asynccontextmanager, suppress

from memory.errors import StoreUnavailable
from memory.jobs import tasks as jobs_module
from memory.jobs.tasks import Jobs
from memory.queues.job_queue import JobQueue
from memory.stores.opening import open_stores
from memory.stores.settings import StoreSettings
from tests.support.conversations import NO_CONSENT_NEEDED, Business, ago, turn
from tests.support.waiting import until

QUESTION = turn("When do you open?")


class ConnectedJobs(Jobs):
    @asynccontextmanager
    async def running(self):
        async with self._queue.connected(), super().running():
            yield


def jobs_of(stores, business, writer=None):
    tenants = {business.tenant: NO_CONSENT_NEEDED}
    return ConnectedJobs(JobQueue(stores.database), business.embedder, tenants, {business.tenant: writer})


async def queued(business):
    return await business.column("SELECT args FROM procrastinate_jobs WHERE args->>'tenant' = %s", business.tenant)


async def written(business):
    return await until(lambda: business.column("SELECT id FROM episodes"))


async def drained(business):
    async def empty():
        return not await queued(business)

    await until(empty)


async def test_a_job_holds_ids_alone_waits_for_a_worker_and_is_deleted_when_done(stores, business):
    conversation = await business.conversation(QUESTION)
    for _ in range(2):
        await jobs_of(stores, business).conversation_ended(business.tenant, conversation)
    assert await queued(business) == [{"tenant": business.tenant, "conversation_id": conversation}]
    async with jobs_of(stores, business).running():
        assert await written(business) == [conversation]
        await drained(business)


async def test_a_conversation_lost_in_a_crash_gets_its_episode_and_a_live_one_is_left(stores, business):
    lost, live = [await business.conversation(QUESTION) for _ in range(2)]
    await business.sql("UPDATE conversations SET ended_at = NULL")
    await business.sql("UPDATE conversations SET seen_at = %s WHERE id = %s", ago(seconds=100), lost)
    async with jobs_of(stores, business).running():
        assert await written(business) == [lost]
    assert await business.column("SELECT id FROM conversations WHERE ended_at IS NULL") == [live]


async def test_a_job_that_died_with_its_node_is_done_again(stores, business):
    conversation = await business.conversation(QUESTION)
    await jobs_of(stores, business).conversation_ended(business.tenant, conversation)
    await business.sql("UPDATE procrastinate_jobs SET status = 'doing' WHERE args->>'tenant' = %s", business.tenant)
    async with jobs_of(stores, business).running():
        assert await written(business) == [conversation]
        await drained(business)


async def test_stopping_does_not_wait_for_the_llm_or_lose_the_episode(stores, business, monkeypatch):
    monkeypatch.setattr(jobs_module, "STOP_S", 0.05)
    asked = asyncio.Event()

    async def stalling(instructions, source):
        asked.set()
        await asyncio.Event().wait()

    conversation = await business.conversation(QUESTION)
    async with jobs_of(stores, business, stalling).running():
        await asked.wait()
    assert await business.column("SELECT id FROM episodes") == []
    async with jobs_of(stores, business).running():
        assert await written(business) == [conversation]


async def test_a_missed_night_is_made_up_once(stores, business):
    await business.history("I prefer mornings.", "An old note.")
    await business.sql("UPDATE episodes SET created_at = %s WHERE id = 'e1'", ago(days=91))
    async with jobs_of(stores, business).running():
        await until(business.facts)
        await drained(business)
    assert await business.column("SELECT id FROM episodes") == ["e0"]

    await business.history("I prefer email.")
    jobs = jobs_of(stores, business)
    async with jobs.running():
        await jobs.sweep()
        await drained(business)
    assert await business.fact_texts() == ["You prefer mornings."]


async def test_a_failed_job_logs_none_of_the_customers_words(stores, business, monkeypatch, caplog):
    words = "my secret words"

    async def failing(*_):
        raise ValueError(words)

    async def logged():
        return "ValueError" in caplog.text

    monkeypatch.setattr(jobs_module, "write_episode", failing)
    await business.conversation(QUESTION)
    async with jobs_of(stores, business).running():
        await until(logged)
    assert words not in caplog.text


async def test_the_worker_goes_on_after_postgres_is_killed(tmp_path, embedder, tenant):
    async with open_stores(tmp_path, StoreSettings()) as stores:
        business = Business(stores.database, embedder, tenant)
        jobs = jobs_of(stores, business)
        [started] = await business.column("SELECT pg_postmaster_start_time()")

        async def restarted():
            with suppress(StoreUnavailable):
                return await business.column("SELECT pg_postmaster_start_time()") != [started]

        async with jobs.running():
            await until(lambda: business.column("SELECT id FROM procrastinate_workers"))
            os.kill(int((tmp_path / "postgres/cluster/postmaster.pid").read_text().split()[0]), signal.SIGKILL)
            await until(restarted)
            conversation = await business.conversation(QUESTION)
            await jobs.conversation_ended(tenant, conversation)
            assert await written(business) == [conversation]
