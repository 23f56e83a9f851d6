"""Stepping up in mid-conversation: codes, name and postcode, and references.

What a check returns never depends on whether the customer exists, unless the check was passed.
"""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, replace

from memory import gate
from memory.customers import attempt_limits
from memory.customers.attempt_limits import PER_PERSON, PER_SOURCE
from memory.customers.change_notices import touch
from memory.customers.consent import give_effect
from memory.customers.identifiers import Identifier
from memory.customers.profiles import Holder, add_identifier, holders_of, names_at
from memory.evidence import PROOF_LIFE, Evidence, Kind
from memory.live.evidence_lookup import doubt_in, evidence_for
from memory.live.identity import ClaimedName, Identity
from memory.live.recorder import ConversationRecorder
from memory.recall.pack import redis_faults
from memory.records.store import owner_of_reference
from memory.stores.database import Transaction
from memory.tenant import TenantMemory
from memory.text.name_matching import could_be_name, is_name

CODE_DIGITS = 6
CODE_LIFE_S = 600


class TooManyAttempts(Exception):
    """This conversation, source, number or address is at its limit."""


@dataclass(frozen=True)
class _Challenge:
    address: Identifier
    claim: ClaimedName
    holder: Holder | None
    sends: list[int]


class StepUp:
    def __init__(self, memory: TenantMemory, identity: Identity, recorder: ConversationRecorder, source: str) -> None:
        self._memory = memory
        self._identity = identity
        self._recorder = recorder
        self._limits = {f"conversation:{recorder.id}": attempt_limits.Limit(8, 15)}
        if source and memory.limit_sources:
            self._limits[f"source:{source}"] = PER_SOURCE
        self._code_key = f"sameline:{memory.tenant}:code:{recorder.id}"
        self._salt = secrets.token_bytes(16)
        self._challenge: _Challenge | None = None
        self._passed: _Challenge | None = None

    @property
    def awaits_code(self) -> bool:
        return self._challenge is not None

    @property
    def like_name(self) -> Holder | None:
        """The customer whose code was passed under a name that only sounds like theirs. It counts for nothing yet."""
        return self._passed.holder if self._passed else None

    async def make_code(self, claim: ClaimedName, address: Identifier) -> str | None:
        """The code to send there, or None if there is nobody of that name at that address. It replaces any other."""
        self._passed = None
        await self._recorder.flush()
        async with self._memory.transaction() as tx:
            sends = await self._take(tx, "send", address.value)
            holders = await holders_of(tx, address)
            holder = _holder_named(claim, holders)
            if holder and (
                own := await attempt_limits.take(tx, "send", {f"customer:{holder.customer_id}": PER_PERSON})
            ):
                sends += own
            else:
                holder = None
        for each in holders:
            self._identity.involve(each.customer_id)
        self._challenge = _Challenge(address, claim, holder, sends)
        code = f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
        with redis_faults():
            await self._memory.stores.redis.set(self._code_key, self._digest(code), ex=CODE_LIFE_S)
        self._recorder.note("code_requested", medium=address.kind, sent=holder is not None)
        return code if holder else None

    async def check_code(self, code: str) -> bool:
        if (challenge := self._challenge) is None:
            return False
        async with self._memory.transaction() as tx:
            guesses = await self._take(tx, "guess", challenge.address.value)
            own = challenge.holder and await attempt_limits.take(
                tx, "guess", {f"customer:{challenge.holder.customer_id}": PER_PERSON}
            )
        with redis_faults():
            right = hmac.compare_digest(str(await self._memory.stores.redis.get(self._code_key)), self._digest(code))
            used = right and bool(await self._memory.stores.redis.delete(self._code_key))
        evidence = await self._accept(challenge, [*guesses, *own]) if own and used else None
        self._recorder.note("code_checked", passed=evidence is not None)
        if evidence:
            self._challenge, self._passed = None, challenge
            await self._identity.prove(evidence)
            if challenge.holder and is_name(challenge.claim.name, challenge.holder.name):
                await self.accept_name()
        return evidence is not None

    async def accept_name(self) -> None:
        """Whoever passed the code is the customer. That proves the address, and a typed name mends a misheard one."""
        passed, self._passed = self._passed, None
        if passed is None or passed.holder is None:
            return
        customer_id, address = passed.holder.customer_id, passed.address
        async with self._memory.transaction() as tx:
            await touch(tx, self._memory.tenant, customer_id)
            holders = await holders_of(tx, address)
            holder = next((holder for holder in holders if holder.customer_id == customer_id), None)
            # A number that is proved for someone else stays theirs alone, or a newcomer could lock them out.
            if holder and not holder.proved and doubt_in(address, holder, holders) is None:
                await add_identifier(tx, customer_id, address, proved=True)
                await give_effect(tx, customer_id)
            if not passed.claim.spoken:
                await tx.execute(
                    "UPDATE customers SET name = %s, name_heard = false WHERE id = %s AND name_heard",
                    (passed.claim.name, customer_id),
                )
        self._identity.accept_name(customer_id)
        await self._identity.reload()

    async def check_postcode(self, name: str, postcode: str) -> None:
        """It says nothing of the outcome, which on its own is too weak to be worth telling a guesser."""
        async with self._memory.transaction() as tx:
            guesses = await self._take(tx, "guess", f"name:{name.casefold()}")
            matches = [who for who, stored in (await names_at(tx, postcode)).items() if is_name(name, stored)]
            if matches:
                await attempt_limits.give_back(tx, guesses)
        self._recorder.note("postcode_checked", passed=bool(matches))
        for customer_id in matches[:3]:
            await self._identity.prove(Evidence(Kind.NAME_AND_POSTCODE, customer_id, self._memory.now() + PROOF_LIFE))

    async def check_reference(self, key: str) -> tuple[str, str] | None:
        """The owner and the reference of the record that these words open, if they open one."""
        owners = list(gate.may_open_by_reference(self._identity.decide()))
        async with self._memory.transaction() as tx:
            guesses = await self._take(tx, "guess")
            own = await attempt_limits.take(tx, "reference", {f"customer:{owner}": PER_PERSON for owner in owners})
            opened = await owner_of_reference(tx, owners, key) if own else None
            if own and opened:
                await attempt_limits.give_back(tx, guesses + own)
        self._recorder.note("reference_checked", passed=opened is not None)
        if opened:
            self._identity.told_of.add(opened[0])
        return opened

    async def _accept(self, challenge: _Challenge, guesses: list[int]) -> Evidence | None:
        address, customer_id = challenge.address, challenge.holder and challenge.holder.customer_id
        async with self._memory.transaction() as tx:
            holders = await holders_of(tx, address)
            holder = next((holder for holder in holders if holder.customer_id == customer_id), None)
            if holder is None:
                return None
            await attempt_limits.give_back(tx, guesses + challenge.sends)
        kind = Kind.ONE_TIME_CODE if address.kind == "phone" else Kind.EMAILED_CODE
        doubt = doubt_in(address, replace(holder, proved=True), holders)
        return evidence_for(holder, kind, self._memory.now() + PROOF_LIFE, doubt)

    async def _take(self, tx: Transaction, kind: str, *subjects: str) -> list[int]:
        taken = await attempt_limits.take(tx, kind, self._limits | dict.fromkeys(subjects, PER_PERSON))
        if taken is None:
            self._recorder.note("limit_reached", kind=kind)
            raise TooManyAttempts
        return taken

    def _digest(self, code: str) -> str:
        return hmac.new(self._salt, code.encode(), hashlib.sha256).hexdigest()


def _holder_named(claim: ClaimedName, holders: list[Holder]) -> Holder | None:
    """By the whole name; or else by one that sounds like it, if speech recognition spelled either."""
    named = [holder for holder in holders if is_name(claim.name, holder.name)]
    alike = [
        holder
        for holder in holders
        if (claim.spoken or holder.name_heard) and " " in claim.name and could_be_name(claim.name, holder.name)
    ]
    # A caller who was misheard the same way before has left a stand-in with that very spelling.
    proved_first = [holder for holder in alike if holder.proved and claim.spoken and all(h.name_heard for h in named)]
    return next(iter([*(holder for holder in named if holder.proved), *proved_first, *named, *alike]), None)
