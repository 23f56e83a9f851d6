"""`sameline backup`, `restore` and `move`."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memory.errors import SetupError
from sameline.cli.options import DEFAULT_DATA, Data

if TYPE_CHECKING:
    from memory.stores.settings import StoreSettings

Replace = Annotated[bool, Option("--replace", help="Discard whatever Sameline has stored in that database.")]


def backup(
    file: Annotated[Path, Argument(help="The file to write, such as monday.sql.gz.")], data: Data = DEFAULT_DATA
) -> None:
    """Copy every tenant's data to one file. The gateway may be running."""
    from memory.stores.backup import back_up
    from sameline.settings import load_settings

    settings = load_settings()
    if not settings.database_url:
        _require_database_in(data)
    asyncio.run(_with_database(data, settings, partial(back_up, file=file.expanduser())))
    print(f"Wrote {file}. It holds personal data, and is not encrypted.")


def restore(
    file: Annotated[Path, Argument(help="A file that `sameline backup` wrote.")],
    data: Data = DEFAULT_DATA,
    replace: Replace = False,
) -> None:
    """Load a backup, whole or not at all. Stop the gateway first."""
    from memory.stores import backup
    from sameline.settings import load_settings

    settings = load_settings()
    asyncio.run(_with_database(data, settings, partial(backup.restore, file=file.expanduser(), replace=replace)))
    asyncio.run(_make_ready(data, settings))
    print(f"Restored {file}. Anyone who was forgotten since it was made must be forgotten again.")


def move(data: Data = DEFAULT_DATA, replace: Replace = False) -> None:
    """Copy the embedded Postgres to the one at SAMELINE_DATABASE_URL. Stop the gateway first."""
    from memory.stores import backup
    from memory.stores.settings import StoreSettings
    from sameline.settings import load_settings

    settings = load_settings()
    if not settings.database_url:
        raise SetupError("Set SAMELINE_DATABASE_URL to the database to move to.")
    _require_database_in(data)
    copy = partial(backup.move, to_url=settings.database_url, replace=replace)
    asyncio.run(_with_database(data, StoreSettings(), copy))
    asyncio.run(_make_ready(data, settings))
    print(f"Moved. The old copy is still in {data / 'postgres'}: delete it once the gateway runs well.")


def _require_database_in(data: Path) -> None:
    if not (data.expanduser() / "postgres" / "cluster").is_dir():
        raise SetupError(f"There is no database in {data.expanduser().absolute()}. Give the gateway's --data.")


async def _with_database(data: Path, settings: "StoreSettings", work: Callable[[str], None]) -> None:
    """As it is: nothing is migrated."""
    from memory.stores.embedded import using
    from memory.stores.embedded_postgres import EmbeddedPostgres
    from sameline.data_folder import DataFolder

    if settings.database_url:
        return work(settings.database_url)
    async with using(EmbeddedPostgres(DataFolder(data).path.resolve())) as url:
        return work(url)


async def _make_ready(data: Path, settings: "StoreSettings") -> None:
    """Migrate it, and drop what Redis holds of the data that it replaced."""
    from memory.recall.pack import redis_faults
    from memory.stores.opening import open_stores
    from sameline.data_folder import DataFolder

    async with open_stores(DataFolder(data).path, settings) as stores:
        with redis_faults():
            async for key in stores.redis.scan_iter("sameline:*", count=1000):
                await stores.redis.delete(key)
