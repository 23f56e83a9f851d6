"""What a run is told of the agent and of the gateway's ways, since it imports neither."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from sameline.evaluation.scenario import ChannelName, Scenario

Comparison = Literal["words", "figures"]


@dataclass(frozen=True)
class Case:
    """A scenario, and where it is written."""

    scenario: Scenario
    file: str
    line: int


@dataclass(frozen=True)
class Affordances:
    """The gateway's own sentences that depend on what a channel can do."""

    alike: Sequence[Sequence[str]] = ()
    """Within a group, one stands for another."""
    offers: Sequence[str] = ()
    """Questions that only some channels ask. The customer says no to each, and goes on."""
    more: str | None = None
    """The question that ends the first part of a long answer. A spoken part is shorter than a written one."""


@dataclass(frozen=True)
class Plan:
    folder: Path
    tenant: str
    country: str
    timezone: ZoneInfo
    greeting: str
    affordances: Affordances
    cases: Sequence[Case]
    channels: Sequence[ChannelName]
    compare: Comparison
    settings: Mapping[str, str]
    """The user's models and engines, named without `SAMELINE_`."""
    whisper: Path | None
    """The model that listens to the recordings, if there are to be calls."""
    jobs: int

    def channels_of(self, case: Case) -> list[ChannelName]:
        return [channel for channel in self.channels if channel in case.scenario.channels]
