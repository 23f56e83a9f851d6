"""One-time codes, and the limits that bound guessing without letting a stranger lock the owner out.

Each number or address has an allowance of short codes. Once that is used up, by anyone, its code is too long to guess
and is sent at most once in its life, so whoever holds the phone always has one that works.
"""

import hashlib
import hmac
import secrets
import string
from dataclasses import dataclass

from memory.customers import attempt_limits
from memory.customers.attempt_limits import PER_PERSON, Allowances, Limit
from memory.customers.identifiers import Identifier
from memory.recall.pack import long_code_key, redis_faults
from memory.stores.database import Transaction
from memory.tenant import TenantMemory

CODE_DIGITS = 6
LONG_CODE_DIGITS = 12
CODE_LIFE_S = 600
SHORT_CODES = Limit(8, 20)
"""Sends, and wrong guesses, for one address. Those who come from it have this allowance apart from everyone else."""


@dataclass(frozen=True)
class Challenge:
    address: Identifier
    from_address: bool
    """The conversation comes from that address, or from a device on which its owner was once verified."""
    digits: int
    sends: list[int]
    """The attempts to give back if it is passed."""


class Codes:
    """For one conversation."""

    def __init__(self, memory: TenantMemory, conversation_id: str, source: str) -> None:
        self._memory = memory
        self._source = hashlib.sha256(source.encode()).hexdigest()[:16] if source else ""
        self._short_key = f"sameline:{memory.tenant}:code:{conversation_id}"
        self._salt = secrets.token_hex(16)

    async def challenge(self, tx: Transaction, address: Identifier, from_address: bool, sends: list[int]) -> Challenge:
        sending, guessing = (self._allowances(kind, address, from_address) for kind in ("send", "guess"))
        short = await attempt_limits.take_all(tx, sending, with_room_in=guessing)
        return Challenge(address, from_address, CODE_DIGITS if short else LONG_CODE_DIGITS, sends + (short or []))

    async def issue(self, challenge: Challenge) -> str | None:
        """The code to send. None if a long one has been sent, and is still good."""
        redis, once = self._memory.stores.redis, challenge.digits == LONG_CODE_DIGITS
        # No payment card begins with 7, 8 or 9, so a long code is never masked as part of one.
        first = secrets.choice("789" if once else string.digits)
        code = first + "".join(secrets.choice(string.digits) for _ in range(challenge.digits - 1))
        stored = _digest(secrets.token_hex(16) if once else self._salt, code)
        with redis_faults():
            kept = await redis.set(self._key(challenge), stored if once else stored[32:], ex=CODE_LIFE_S, nx=once)
        return code if kept else None

    async def count_guess(self, tx: Transaction, challenge: Challenge) -> list[int] | None:
        """None if the allowance is used up, so that a short code can no longer be checked."""
        if challenge.digits == LONG_CODE_DIGITS:
            return []
        return await attempt_limits.take_all(tx, self._allowances("guess", challenge.address, challenge.from_address))

    async def redeem(self, challenge: Challenge, code: str) -> bool:
        redis, key = self._memory.stores.redis, self._key(challenge)
        with redis_faults():
            stored = str(await redis.get(key))
            # A short code's salt stays on this node, since a million guesses at its digest would find it.
            stored = stored if challenge.digits == LONG_CODE_DIGITS else self._salt + stored
            return hmac.compare_digest(stored, _digest(stored[:32], code)) and bool(await redis.delete(key))

    def _key(self, challenge: Challenge) -> str:
        is_short = challenge.digits == CODE_DIGITS
        return self._short_key if is_short else long_code_key(self._memory.tenant, challenge.address.value)

    def _allowances(self, kind: str, address: Identifier, from_address: bool) -> Allowances:
        if from_address:
            return {(f"{kind} by holder", address.value): SHORT_CODES}
        one_source = {(f"{kind} from {self._source}", address.value): PER_PERSON} if self._source else {}
        return {(f"{kind} by anyone", address.value): SHORT_CODES} | one_source


def _digest(salt: str, code: str) -> str:
    """The salt, of 32 characters, and then the code's hash."""
    return salt + hmac.new(salt.encode(), code.encode(), hashlib.sha256).hexdigest()
