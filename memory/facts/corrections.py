"""Keeping a fact that was corrected or removed from coming back by way of the episodes in which it was said."""

import re
from dataclasses import dataclass
from datetime import datetime

from memory.facts.topics import Stance, stance
from memory.stores.database import Transaction
from memory.text.sentences import sentences_of

MAX_RETIRED = 200
_OF_A_PREFERENCE = re.compile(r"\b(?:prefer|rather|like|best|better|suit|always|never|usually|from now on)", re.I)


@dataclass(frozen=True)
class Retired:
    stance: Stance
    source_episodes: list[str]
    replaced_at: datetime


async def retired_facts(tx: Transaction, customer_id: str) -> list[Retired]:
    found = await tx.execute(
        """SELECT text, source_episodes, replaced_at FROM facts
           WHERE customer_id = %s AND replaced_at IS NOT NULL ORDER BY replaced_at DESC LIMIT %s""",
        (customer_id, MAX_RETIRED),
    )
    return [Retired(stance(row["text"]), row["source_episodes"], row["replaced_at"]) for row in await found.fetchall()]


def without_retired(episode_id: str, at: datetime, text: str, retired: list[Retired]) -> str:
    """An episode's text, less each sentence that states a fact which has been retired since."""
    ids = {episode_id, episode_id.rpartition(".")[0]}
    later = [(fact.stance, bool(ids & set(fact.source_episodes))) for fact in retired if fact.replaced_at > at]
    if not later:
        return text
    return "".join(each for each in sentences_of(text) if not any(_states(each, *fact) for fact in later)).strip()


def _states(sentence: str, fact: Stance, is_source: bool) -> bool:
    if not (is_source or _OF_A_PREFERENCE.search(sentence)):
        return False
    said = stance(sentence)
    if not fact.has_topic:
        return set(fact.words) - {"not", "we", "are"} <= {*said.words, *said.rejected_words}
    if is_source:
        return bool((fact.wanted or fact.refused) & (said.wanted | said.refused))
    return bool(fact.wanted & said.wanted if fact.wanted else fact.refused & said.refused)
