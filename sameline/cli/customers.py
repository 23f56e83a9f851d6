"""`sameline customers`, `memory` and `crm`. They go straight to the stores, so the gateway need not be running."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from typer import Argument, Option

from memory.errors import NotFound, SetupError
from sameline.cli.options import DEFAULT_DATA, Data, TenantName

if TYPE_CHECKING:
    from memory.admin.customer_import import ImportReport
    from memory.settings import MemorySettings
    from memory.stores.opening import Stores
    from sameline.data_folder import DataFolder, Served

T = TypeVar("T")

customers = typer.Typer(help="Import, export and forget customers.", no_args_is_help=True)
memory = typer.Typer(help="Reset a customer's memory, or promote episodes to facts.", no_args_is_help=True)
crm = typer.Typer(help="The link between customers and your CRM's contacts.", no_args_is_help=True)

CustomerId = Annotated[str, Argument(metavar="ID", help="The customer's id.")]
AgentDir = Annotated[Path | None, Option("--agent", help="The agent's folder, if it was never served from --data.")]


@customers.command("import")
def import_file(
    file: Annotated[Path, Argument(help="A CSV or xlsx file with a header row.")],
    data: Data = DEFAULT_DATA,
    tenant: TenantName = None,
    agent: AgentDir = None,
) -> None:
    """Add or update customers. Good rows are stored even if others are bad; the exit status is then 1."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    from memory.admin.customer_import import import_customers

    async def store(stores: "Stores", name: str, memory_settings: "MemorySettings") -> "ImportReport":
        with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as bar:
            task = bar.add_task(f"Importing {escape(file.name)}", total=None)

            def show(done: int, total: int) -> None:
                bar.update(task, completed=done, total=total)

            return await import_customers(stores.database, name, memory_settings.country, file, show)

    report = _on_stores(data, tenant, agent, store, may_create=True)
    for row in report.bad_rows:
        print(f"{file}, line {row.line}: {row.reason}", file=sys.stderr)
    for detail in report.absent:
        print(f"{file}: no row gave a customer's {detail}. If a column holds it, head it `{detail}`.", file=sys.stderr)
    print(
        f"{report.created} created, {report.updated} updated, {report.unchanged} unchanged, {len(report.bad_rows)} bad."
    )
    raise typer.Exit(bool(report.bad_rows))


@customers.command()
def export(
    customer_id: CustomerId, data: Data = DEFAULT_DATA, tenant: TenantName = None, agent: AgentDir = None
) -> None:
    """Print all that is held on a customer, as JSON."""
    from pydantic_core import to_json

    from memory.admin.export import export_customer

    async def read(stores: "Stores", name: str, _: "MemorySettings") -> bytes:
        async with stores.database.tenant(name) as tx:
            return to_json(await export_customer(tx, customer_id), indent=2)

    typer.echo(_on_stores(data, tenant, agent, read))


@customers.command()
def forget(
    customer_id: CustomerId, data: Data = DEFAULT_DATA, tenant: TenantName = None, agent: AgentDir = None
) -> None:
    """Remove a customer and all that derives from them, for good."""
    from memory.admin import erasure

    async def erase(stores: "Stores", name: str, _: "MemorySettings") -> None:
        async with stores.database.tenant(name) as tx:
            await erasure.forget(tx, stores.redis, name, customer_id)

    _on_stores(data, tenant, agent, erase)
    print(f"Forgot {customer_id}.")


@memory.command()
def reset(
    user: Annotated[str, Option(metavar="ID", help="The customer's id.")],
    data: Data = DEFAULT_DATA,
    tenant: TenantName = None,
    agent: AgentDir = None,
) -> None:
    """Take a customer's episodes and facts out of recall. Their records stay."""
    from memory.admin.erasure import reset_memory

    async def clear(stores: "Stores", name: str, _: "MemorySettings") -> None:
        async with stores.database.tenant(name) as tx:
            await reset_memory(tx, stores.redis, name, user)

    _on_stores(data, tenant, agent, clear)
    print(f"Reset the memory of {user}.")


@memory.command()
def promote(data: Data = DEFAULT_DATA, tenant: TenantName = None, agent: AgentDir = None) -> None:
    """Turn recent episodes into facts now, as the nightly job does."""
    from agent.brains.factory import make_writer
    from memory.embeddings.embedder import Embedder
    from memory.facts import promotion
    from sameline.settings import load_settings

    settings = load_settings()
    embedder = Embedder(settings.embedding_model)
    report = _on_stores(
        data,
        tenant,
        agent,
        lambda stores, name, memory_settings: promotion.promote(
            stores.database, embedder, name, memory_settings, make_writer(settings.for_tenant(name))
        ),
        may_create=True,
    )
    print(
        f"{report.customers} customers: {report.facts_added} facts added, {report.facts_replaced} replaced, "
        f"{report.episodes_archived} episodes archived."
    )


@crm.command()
def unlink(data: Data = DEFAULT_DATA, tenant: TenantName = None, agent: AgentDir = None) -> None:
    """Before changing or leaving a CRM, with the gateway stopped. No customer or contact is deleted."""
    from memory.crm.links import unlink_all
    from memory.customers.audit import audit

    async def part(stores: "Stores", name: str, _: "MemorySettings") -> int:
        async with stores.database.tenant(name) as tx:
            await audit(tx, "crm_unlinked")
            return await unlink_all(tx)

    print(f"Unlinked {_on_stores(data, tenant, agent, part)} contacts.")


def _on_stores(
    data: Path,
    tenant: str | None,
    agent: Path | None,
    work: Callable[["Stores", str, "MemorySettings"], Awaitable[T]],
    *,
    may_create: bool = False,
) -> T:
    from memory.customers.audit import acting_as
    from memory.stores.opening import open_stores
    from sameline.data_folder import DataFolder
    from sameline.settings import load_settings

    settings = load_settings()
    if not (may_create or settings.database_url or data.expanduser().is_dir()):
        raise SetupError(
            f"There is no data folder at {data.expanduser().absolute()}. "
            "Run this where you run `sameline serve`, or give --data."
        )
    folder = DataFolder(data)
    name, served = _choose_tenant(folder, tenant, agent)

    async def run() -> T:
        async with open_stores(folder.path, settings) as stores:
            try:
                return await work(stores, name, served.memory_settings())
            except NotFound as error:
                raise NotFound(f"{error} The tenant is {name}.") from None

    with acting_as("command line"):
        return asyncio.run(run())


def _choose_tenant(folder: "DataFolder", tenant: str | None, agent: Path | None) -> tuple[str, "Served"]:
    from agent.definition.model import load_definition
    from sameline.data_folder import Served

    given = load_definition(agent) if agent else None
    known = {given.name: Served.of(given)} if given else folder.served()
    if known:
        name = tenant or next(iter(known))
        if name not in known or (tenant is None and len(known) > 1):
            raise SetupError(f"Choose --tenant from {', '.join(known)}, or give the agent's folder with --agent.")
        return name, known[name]

    from sameline.server.main import STARTER

    starter = load_definition(STARTER)
    name = tenant or starter.name
    if name == starter.name:
        served, guess = Served.of(starter), f"this is for the starter agent, {name}"
    else:
        served, guess = Served(), f"{name} gets the default settings, with British numbers"
    print(f"No agent has been served from {folder.path}, so {guess}. See --agent.", file=sys.stderr)
    return name, served
