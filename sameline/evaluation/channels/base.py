"""One customer's conversation on one channel, from outside the gateway."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

import httpx2

from sameline.evaluation.admin import POLL_S, Admin, LoggedTurn, Person
from sameline.evaluation.fake_providers import Carriers
from sameline.evaluation.plan import Plan
from sameline.evaluation.scenario import Scenario
from sameline.evaluation.transcript import Gate, ObservedCall, ObservedTurn, Recording
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import GatewayProcess

REPLY_S = 120
ENDED = "The agent had already ended the conversation."


@dataclass(frozen=True)
class RunResources:
    """What all the conversations of a run share."""

    plan: Plan
    gateway: GatewayProcess
    admin: Admin
    carriers: Carriers
    http: httpx2.AsyncClient


class ChannelConversation(ABC):
    def __init__(self, stage: RunResources, person: Person, scenario: Scenario) -> None:
        self.greeting = ""
        self._stage = stage
        self._person = person
        self._scenario = scenario
        self._known = scenario.evidence != "none"
        """They come from the number or address that is on file. Otherwise the channel tells nothing of them."""
        self.conversation = ""
        self._turns_read = 1
        """The first is the greeting."""

    @abstractmethod
    def connected(self, lines: Sequence[str]) -> AbstractAsyncContextManager[None]:
        """`lines` are those that are already known to be coming."""

    @abstractmethod
    async def say(self, text: str) -> ObservedTurn:
        """Raises `BenchError` or `TimeoutError` if there is no answer."""

    async def _new_turns(self) -> list[LoggedTurn]:
        """A turn is logged once its reply has been delivered, so this waits for one."""
        async with asyncio.timeout(REPLY_S):
            while True:
                if new := (await self._stage.admin.conversation(self.conversation))["turns"][self._turns_read :]:
                    return list(new)
                await asyncio.sleep(POLL_S)

    async def _check_still_open(self) -> None:
        if (await self._stage.admin.conversation(self.conversation))["ended_at"]:
            raise BenchError(ENDED)

    def _exchange(
        self,
        said: str,
        answer: str,
        turns: list[LoggedTurn],
        attached: Sequence[str] = (),
        recording: Recording | None = None,
    ) -> ObservedTurn:
        """A caller who pauses may be given several turns for one line."""
        self._turns_read += len(turns)
        decision = turns[-1]["gate"]
        gate = Gate(
            *(decision["open"], decision["reason"], decision["confidence"]),
            evidence=tuple(dict.fromkeys(piece["kind"] for piece in decision["evidence"])),
            memory_shown=bool(decision["shown"]["memory"]),
            records_shown=any(turn["gate"]["shown"]["records"] for turn in turns),
        )
        calls = [
            ObservedCall(call["name"], call["arguments"], call["status"]) for turn in turns for call in turn["calls"]
        ]
        understood = " / ".join(turn["customer"] for turn in turns if turn["customer"])
        return ObservedTurn(said, understood, answer, tuple(calls), gate, tuple(attached), recording)
