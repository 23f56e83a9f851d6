"""Customers and logged conversations, put straight into Postgres for the tests of what is made from them."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from psycopg.types.json import Jsonb

from memory.embeddings.embedder import Embedder
from memory.episodes.store import HistoryItem, import_history, write_episode
from memory.facts.store import list_facts, remember
from memory.recall.search import search
from memory.settings import MemorySettings
from memory.stores.database import Database

NO_CONSENT_NEEDED = MemorySettings(consent_required=False)


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def turn(customer, agent="Noted.", kind="talk", calls=(), references=()):
    return customer, agent, kind, Jsonb(list(calls)), list(references)


@dataclass
class Business:
    """One tenant. Unless a test says otherwise, its customer is `c1`."""

    database: Database
    embedder: Embedder
    tenant: str

    async def sql(self, statement, *values):
        async with self.database.tenant(self.tenant) as tx:
            cursor = await tx.execute(statement, values or None)
            return await cursor.fetchall() if cursor.description else None

    async def column(self, statement, *values):
        return [next(iter(row.values())) for row in await self.sql(statement, *values)]

    async def customer(self, customer="c1"):
        await self.sql("INSERT INTO customers (id) VALUES (%s) ON CONFLICT DO NOTHING", customer)

    async def conversation(self, *turns, customer="c1", at=None, confirmed=True):
        """One that has ended, and has no episode yet."""
        conversation, at = secrets.token_hex(6), at or ago(minutes=5)
        if customer:
            await self.customer(customer)
        await self.sql(
            """INSERT INTO conversations (id, channel, customer_id, confirmed, started_at)
               VALUES (%s, 'phone', %s, %s, %s)""",
            *(conversation, customer, confirmed, at),
        )
        await self.resume(conversation, *turns, at=at, first=1)
        return conversation

    async def resume(self, conversation, *turns, at, first):
        for number, values in enumerate(turns, first):
            await self.sql(
                """INSERT INTO turns (conversation_id, number, at,
                                      customer_text, agent_text, kind, calls, record_references)
                   VALUES (%s, %s, %s, %s, %s, %s, %s, %s)""",
                *(conversation, number, at + timedelta(seconds=number), *values),
            )
        await self.sql("UPDATE conversations SET ended_at = %s, summarised_at = NULL WHERE id = %s", at, conversation)

    async def write(self, conversation, writer=None, memory=NO_CONSENT_NEEDED):
        await write_episode(self.database, self.embedder, self.tenant, memory, conversation, writer)

    async def episode(self, *turns, **options):
        conversation = await self.conversation(*turns, **options)
        await self.write(conversation)
        return conversation

    async def history(self, *texts, customer="c1", start=None, apart=timedelta(days=1)):
        """Imported as e0, e1 and so on."""
        await self.customer(customer)
        start = start or ago(hours=1) - apart * len(texts)
        items = [
            HistoryItem(id=f"e{n}", at=start + apart * n, channel="chat", text=text) for n, text in enumerate(texts)
        ]
        return await import_history(self.database, self.embedder, self.tenant, customer, items)

    async def say(self, words, conversation="v1", at=None):
        await self.customer()
        return await remember(
            self.database, self.embedder, self.tenant, NO_CONSENT_NEEDED, "c1", words, conversation, at or ago()
        )

    async def facts(self, **options):
        async with self.database.tenant(self.tenant) as tx:
            return await list_facts(tx, "c1", **options)

    async def fact_texts(self):
        return [fact.text for fact in await self.facts()]

    async def search(self, question, customer="c1", **options):
        return await search(self.database, self.embedder, self.tenant, customer, question, **options)
