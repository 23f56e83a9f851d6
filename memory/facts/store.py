"""Facts: how one customer likes to be served, with the episodes that they came from and what they replaced."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from enum import Enum, auto

from memory.customers.audit import audit
from memory.customers.change_notices import touch
from memory.customers.consent import refused_in
from memory.embeddings.embedder import Embedder, Vectors
from memory.errors import InvalidInput, NotFound
from memory.facts.preferences import HABIT, preference_in, wishes_in
from memory.facts.statements import statements
from memory.facts.topics import agree, conflict, stance
from memory.settings import MemorySettings
from memory.stores.database import Database, Transaction
from memory.stores.vectors import halfvec
from memory.text.redaction import redact

__all__ = ["Candidate", "Fact", "Outcome", "correct", "keep", "list_facts", "preference_in", "remember"]

MAX_CHARACTERS = 500
MAX_LIVE_FACTS = 200


@dataclass(frozen=True)
class Fact:
    id: str
    text: str
    created_at: datetime
    said_at: datetime
    source_episodes: list[str]
    replaces: str | None
    replaced_at: datetime | None


@dataclass(frozen=True)
class Candidate:
    text: str
    vector: Vectors
    said_at: datetime
    source_episodes: Sequence[str]
    stated: bool = True


class Outcome(Enum):
    ADDED = auto()
    REPLACED = auto()
    KNOWN = auto()
    DROPPED = auto()
    """Something said later, or said outright, goes against it; or the customer has too many facts."""


async def list_facts(tx: Transaction, customer_id: str, replaced: bool = False) -> list[Fact]:
    """Newest first. With `replaced`, also those that a correction has retired."""
    found = await tx.execute(
        f"""SELECT {", ".join(field.name for field in fields(Fact))} FROM facts
            WHERE customer_id = %s AND deleted_at IS NULL AND (replaced_at IS NULL OR %s) ORDER BY said_at DESC, id""",
        (customer_id, replaced),
    )
    return [Fact(**row) for row in await found.fetchall()]


async def remember(
    database: Database,
    embedder: Embedder,
    tenant: str,
    tenant_memory: MemorySettings,
    customer_id: str,
    words: str,
    conversation_id: str | None,
    said_at: datetime,
) -> list[str]:
    """Keep at once the preferences that a verified, consenting customer's words state. Returns those that stand."""
    texts = [each["text"] for each in statements(wishes_in(words), said_at, tenant_memory) if each["stated"]]
    if not texts:
        return []
    vectors = await embedder.embed(texts)
    async with database.tenant(tenant) as tx:
        if not await touch(tx, tenant, customer_id):
            return []
        reset = await tx.execute("SELECT FROM customers WHERE id = %s AND reset_at >= %s", (customer_id, said_at))
        if reset.rowcount or await refused_in(tx, customer_id, None, None):
            return []
        sources = [conversation_id] if conversation_id else []
        return [
            text
            for text, vector in zip(texts, vectors, strict=True)
            if await keep(tx, customer_id, Candidate(text, vector, said_at, sources)) is not Outcome.DROPPED
        ]


async def correct(
    database: Database, embedder: Embedder, tenant: str, customer_id: str, fact_id: str, text: str
) -> Fact:
    """An operator's wording takes the place of a live fact."""
    text = redact(" ".join(text.replace("\0", " ").split()))
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise InvalidInput(f"A fact's text must have from 1 to {MAX_CHARACTERS} characters.")
    [vector] = await embedder.embed([text])
    async with database.tenant(tenant) as tx:
        await touch(tx, tenant, customer_id)
        old = next((fact for fact in await list_facts(tx, customer_id) if fact.id == fact_id), None)
        if old is None:
            raise NotFound(f"The customer {customer_id!r} has no current fact {fact_id!r}.")
        await audit(tx, "fact_corrected", customer_id, fact=fact_id)
        return await _insert(tx, customer_id, Candidate(text, vector, datetime.now(UTC), old.source_episodes), [old])


async def keep(tx: Transaction, customer_id: str, candidate: Candidate) -> Outcome:
    """Add it to the customer's facts, or to the sources of one that says the same. The caller holds their lock."""
    position = stance(candidate.text)
    facts = await list_facts(tx, customer_id, replaced=True)
    same = [fact for fact in facts if agree(position, stance(fact.text))]
    if known := next((fact for fact in same if fact.replaced_at is None), None):
        await tx.execute(
            "UPDATE facts SET source_episodes = %s, said_at = greatest(said_at, %s) WHERE customer_id = %s AND id = %s",
            (
                list(dict.fromkeys([*known.source_episodes, *candidate.source_episodes])),
                candidate.said_at,
                customer_id,
                known.id,
            ),
        )
        return Outcome.KNOWN
    live = [fact for fact in facts if fact.replaced_at is None]
    opposed = [fact for fact in live if conflict(position, stance(fact.text))]
    if (
        any(fact.replaced_at and fact.replaced_at >= candidate.said_at for fact in same)
        or any(fact.said_at > candidate.said_at for fact in opposed)
        or (not candidate.stated and any(not fact.text.startswith(HABIT) for fact in opposed))
        or len(live) - len(opposed) >= MAX_LIVE_FACTS
    ):
        return Outcome.DROPPED
    await _insert(tx, customer_id, candidate, opposed)
    return Outcome.REPLACED if opposed else Outcome.ADDED


async def _insert(tx: Transaction, customer_id: str, candidate: Candidate, replaced: Sequence[Fact]) -> Fact:
    await tx.execute(
        "UPDATE facts SET replaced_at = %s WHERE customer_id = %s AND id = ANY(%s)",
        (candidate.said_at, customer_id, [fact.id for fact in replaced]),
    )
    fact = Fact(
        id=f"fact-{secrets.token_hex(8)}",
        text=candidate.text,
        created_at=datetime.now(UTC),
        said_at=candidate.said_at,
        source_episodes=list(candidate.source_episodes),
        replaces=replaced[0].id if replaced else None,
        replaced_at=None,
    )
    await tx.execute(
        """INSERT INTO facts (customer_id, id, text, created_at, said_at, source_episodes, replaces, embedding)
           VALUES (%(customer)s, %(id)s, %(text)s, %(created_at)s, %(said_at)s, %(source_episodes)s, %(replaces)s,
                   %(embedding)s::halfvec)""",
        vars(fact) | {"customer": customer_id, "embedding": halfvec(candidate.vector)},
    )
    return fact
