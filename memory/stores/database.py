"""Postgres, one tenant at a time."""

import asyncio
import os
import socket
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg import sql
from psycopg.pq import TransactionStatus
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from memory.errors import StoreUnavailable
from memory.stores.retries import retrying

SCHEMA = "sameline"
APP_ROLE = "sameline_app"
TENANT_SETTING = "sameline.tenant"

POOL_SIZE = 10
POOL_WAITERS = 2000
POOL_WAIT_S = 3.0
CONNECT_S = 5
STATEMENT_S = 10.0
SILENCE_S = STATEMENT_S + 2
LISTEN_PING_S = 1.0
REFUSAL_S = 2.0
"""How long after it refused a write Postgres counts as down. Writers that wait try again sooner than this."""

Transaction = psycopg.AsyncConnection[DictRow]
Result = TypeVar("Result")

_REFUSALS = (
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.InsufficientResources,
    psycopg.errors.DiskFull,
    psycopg.errors.OutOfMemory,
    psycopg.errors.IoError,
)
"""Postgres answers, and cannot store anything."""
OUTAGES = (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout, *_REFUSALS)
"""The faults that are the server's and not the statement's, so that the same work may succeed later."""

SEARCH_PATH = f"""concat_ws(', ', '{SCHEMA}',
    (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'), 'public')"""
"""In SQL. A managed server may keep pgvector in a schema that is on no default path."""

# A login that could bypass row-level security gives that up before it does anything else.
_SESSION = f"""
    SELECT set_config('role', '{APP_ROLE}', false) FROM pg_roles
    WHERE rolname = current_user AND (rolsuper OR rolbypassrls);
    SELECT set_config('search_path', {SEARCH_PATH}, false);
    SET statement_timeout = {round(STATEMENT_S * 1000)};
    SET idle_in_transaction_session_timeout = '60s';
    SET timezone = 'UTC';
    SET jit = off
"""


class _Connection(psycopg.AsyncConnection[DictRow]):
    """Hangs up on a silent server. A frozen or unreachable one cannot enforce its own statement timeout."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.opened_at = time.monotonic()

    async def wait(self, *args: Any, **kwargs: Any) -> Any:
        watchdog = asyncio.get_running_loop().call_later(SILENCE_S, self._hang_up)
        try:
            return await super().wait(*args, **kwargs)
        finally:
            watchdog.cancel()

    def _hang_up(self) -> None:
        with suppress(OSError, psycopg.OperationalError), socket.socket(fileno=os.dup(self.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)


def _is_read_only(connection: Transaction) -> bool:
    """The server reports both settings unasked, so this costs no round trip."""
    return "on" in map(connection.info.parameter_status, ("default_transaction_read_only", "in_hot_standby"))


class _Pool(AsyncConnectionPool[Transaction]):
    """Uses a read-only connection only while it is new. An older one stays so when the database is writable again."""

    async def getconn(self, timeout: float | None = None) -> Transaction:
        asked_at = time.monotonic()
        while True:
            connection = await super().getconn(timeout)
            assert isinstance(connection, _Connection)
            if connection.closed or not _is_read_only(connection) or connection.opened_at >= asked_at:
                return connection
            await connection.close()
            await self._putconn(connection, from_getconn=True)


async def _configure(connection: Transaction) -> None:
    await connection.execute(_SESSION)
    await connection.commit()


def connection_pool(url: str, size: int, **options: Any) -> AsyncConnectionPool[Transaction]:
    """An unopened pool of connections that cannot bypass row-level security."""
    return _Pool(
        url,
        connection_class=_Connection,
        kwargs={"row_factory": dict_row, "connect_timeout": CONNECT_S, "client_encoding": "utf8"},
        configure=options.pop("configure", _configure),
        min_size=1,
        max_size=size,
        max_waiting=POOL_WAITERS,
        timeout=POOL_WAIT_S,
        # The pool's own retries back off for minutes. Giving up early lets the next caller try at once.
        reconnect_timeout=1,
        open=False,
        **options,
    )


async def _configure_autocommit(connection: Transaction) -> None:
    await connection.set_autocommit(True)
    await _configure(connection)


class Database:
    def __init__(self, url: str, connections: int = POOL_SIZE) -> None:
        self.url = url
        self._pool = connection_pool(url, connections, configure=_configure_autocommit)
        self._refused_at = -REFUSAL_S

    @property
    def refuses_writes(self) -> bool:
        """A write has just failed because Postgres is read-only or full."""
        return time.monotonic() - self._refused_at < REFUSAL_S

    async def open(self) -> None:
        await self._pool.open()

    async def close(self) -> None:
        await self._pool.close()

    @asynccontextmanager
    async def tenant(self, name: str) -> AsyncIterator[Transaction]:
        """One transaction that sees and writes this tenant's rows alone. It commits unless the block raises."""
        try:
            connection = await self._begin(name)
            try:
                yield connection
                await connection.commit()
            finally:
                await self._release(connection)
        except OUTAGES as error:
            if isinstance(error, _REFUSALS):
                self._refused_at = time.monotonic()
            raise _unavailable(error) from error

    async def through_outage(self, name: str, work: Callable[[Transaction], Awaitable[Result]]) -> Result:
        """Run `work` in one of this tenant's transactions, again and again until one commits."""

        async def attempt() -> Result:
            async with self.tenant(name) as tx:
                return await work(tx)

        return await retrying(attempt)

    async def listen(self, channel: str, alive: Callable[[], None] = lambda: None) -> AsyncGenerator[str | None]:
        """None once listening has begun, then each payload. It ends only by raising StoreUnavailable.

        `alive` is called each time that the server answers. One that is read-only counts as unavailable.
        """
        try:
            async with await _Connection.connect(
                self.url, autocommit=True, row_factory=dict_row, connect_timeout=CONNECT_S
            ) as connection:

                async def ask(statement: sql.SQL | sql.Composed) -> None:
                    await connection.execute(statement)
                    if _is_read_only(connection):
                        raise StoreUnavailable("Postgres is read-only.")
                    alive()

                await ask(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
                yield None
                while True:
                    for notice in [each async for each in connection.notifies(timeout=LISTEN_PING_S, stop_after=1)]:
                        yield notice.payload
                    await ask(sql.SQL("SELECT 1"))
        except OUTAGES as error:
            raise _unavailable(error) from error

    async def _begin(self, tenant: str) -> Transaction:
        """One round trip, which also finds the connections that a restart of Postgres left dead in the pool."""
        begin = sql.SQL(f"BEGIN; SET LOCAL {TENANT_SETTING} = {{}}").format(tenant)
        give_up_at = asyncio.get_running_loop().time() + POOL_WAIT_S
        while True:
            connection = await self._pool.getconn()
            try:
                await connection.execute(begin, prepare=False)
            except BaseException as error:
                await self._release(connection)
                if not isinstance(error, psycopg.OperationalError) or asyncio.get_running_loop().time() > give_up_at:
                    raise
            else:
                return connection

    async def _release(self, connection: Transaction) -> None:
        try:
            if connection.pgconn.transaction_status != TransactionStatus.IDLE:
                with suppress(psycopg.Error):
                    await connection.rollback()
        finally:
            await self._pool.putconn(connection)


def _unavailable(error: psycopg.Error) -> StoreUnavailable:
    fault = "cannot be written to" if isinstance(error, _REFUSALS) else "did not answer"
    return StoreUnavailable(f"Postgres {fault} ({type(error).__name__}).")
