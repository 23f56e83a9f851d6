"""A gateway in this process with every messaging channel on, wired as in `sameline serve` but for speech."""

import asyncio
import contextlib
import secrets
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated, Literal
from unittest import mock

import httpx2
import pytest

from agent.definition.model import load_definition
from sameline import Ask, Card, Context, File, Link, Reply, tool
from sameline.data_folder import DataFolder
from sameline.server import wiring
from sameline.server.app import make_app
from sameline.settings import Settings
from tests.support.conversations import Business
from tests.support.models import small_models
from tests.support.programs import free_port
from tests.support.providers import Providers
from tests.support.waiting import until

GREETING = "Hello, I'm an AI assistant."
HOURS, ASK_HOURS = "We open at nine.", "When do you open?"
ASK_ECHO, ASK_STORY = "Read my message back", "Tell me the long story"
ASK_CHECK_CARD = "Is this payment card valid"
STORY = " ".join(f"Part {number} of the story 🙂." for number in range(400))


class Shop:
    """An agent, and all that its tools have done. While `hold` is an event, an order waits for it."""

    def __init__(self, folder, stores, embedder, providers):
        self.tenant, self.orders, self.hold = f"t{secrets.token_hex(6)}", [], None
        self.folder, self.stores, self.embedder, self.providers = folder, stores, embedder, providers
        self.sql = Business(stores.database, embedder, self.tenant).sql
        (folder / "faq.csv").write_text(f"question,answer\n{ASK_HOURS},{HOURS}\n")
        (folder / "agent.yaml").write_text(f"name: {self.tenant}\nknowledge: [faq.csv]\n")
        self.definition = replace(load_definition(folder), tools=self._tools())

    def _tools(self):
        @tool(examples=["I'd like a latte", "Can I order a coffee?"], writes=True)
        async def order(ctx: Context, drink: Annotated[Literal["latte", "mocha"], Ask("Latte or mocha?")]) -> str:
            """Order a drink."""
            self.orders.append((ctx.conversation_id, drink))
            if self.hold:
                await self.hold.wait()
            return f"One {drink} coming up."

        @tool(examples=["Book a table", "I want to reserve a table"], writes=True, confirm=True, needs_name=True)
        async def book(ctx: Context) -> str:
            """Book a table."""
            booking = await ctx.records.create("booking", "A table for two", expires_at=ctx.now + timedelta(days=30))
            return f"Booked for {ctx.name}. Your reference is {booking.reference}."

        @tool(examples=[ASK_ECHO, f"{ASK_ECHO} 1 {ASK_ECHO} 2"], writes=False)
        async def echo(ctx: Context) -> str:
            """Read a message back."""
            return f"You wrote: {ctx.text}"

        @tool(examples=[ASK_STORY], writes=False)
        async def story() -> str:
            """Tell the story."""
            return STORY

        @tool(examples=["Show me the brochure"], writes=False)
        async def brochure() -> Reply:
            """Show the brochure."""
            return Reply(
                "Here it is.",
                cards=(Card("Spring range", "Ten new blends", "https://example.com/spring"),),
                links=(Link("https://example.com/terms", "Terms"),),
                files=(File("https://example.com/b.pdf", "brochure.pdf"),),
            )

        @tool(examples=[f"{ASK_CHECK_CARD} [card number]"], writes=False)
        async def check_card(card_number: str = "") -> str:
            """Check a card."""
            return f"It is {'good' if card_number.endswith('4242') else 'missing'}."

        return order, book, echo, story, brochure, check_card

    @contextlib.asynccontextmanager
    async def node(self, **settings):
        """A voice note's bytes stand for its words."""
        mail_port = free_port()
        defaults = {"sip_port": 0, "burst_wait_s": 0, "admin_token": "admin", "smtp_listen_port": mail_port}
        chosen = Settings(_env_file=None, **(self.providers.settings | defaults | settings))
        stand_ins = {
            "open_stores": lambda *_: contextlib.nullcontext(self.stores),
            "load_small_models": lambda _: small_models(self.embedder),
            "transcribe": mock.AsyncMock(side_effect=lambda speech, agent, sound: sound.decode()),
        }
        async with contextlib.AsyncExitStack() as stack:
            with mock.patch.multiple(wiring, **stand_ins):
                running = wiring.running(
                    [self.definition], chosen, DataFolder(self.folder), "127.0.0.1", no_speech(), demo=False
                )
                system = await stack.enter_async_context(running)
            http = httpx2.AsyncClient(
                transport=httpx2.ASGITransport(make_app(system)),
                base_url=f"http://127.0.0.1/v1/{self.tenant}",
                headers={"Authorization": "Bearer admin"},
            )
            yield Gateway(self.tenant, self, self.providers, system, await stack.enter_async_context(http), mail_port)


@dataclass
class Gateway:
    tenant: str
    shop: Shop
    providers: Providers
    system: wiring.System
    http: httpx2.AsyncClient
    mail_port: int

    async def replies(self, to, status):
        """The outbox's rows for a recipient, once one has this status."""

        async def found():
            items = (await self.http.get("/admin/outbox", params={"status": status, "limit": 1000})).json()["items"]
            return [item for item in items if item["to"] == to]

        return await until(found)

    async def thread(self, sender):
        return next(iter(await self.shop.sql("SELECT * FROM threads WHERE sender = %s", sender)), None)


@pytest.fixture(scope="module")
async def providers():
    async with Providers().serving() as serving:
        yield serving


@pytest.fixture
def shop(tmp_path, stores, embedder, providers):
    return Shop(tmp_path, stores, embedder, providers)


@pytest.fixture(scope="module")
async def gateway(tmp_path_factory, stores, embedder, providers):
    """For tests that keep apart by sender."""
    async with Shop(tmp_path_factory.mktemp("shop"), stores, embedder, providers).node() as running:
        yield running


def no_speech():
    return asyncio.ensure_future(asyncio.sleep(0, mock.AsyncMock()))
