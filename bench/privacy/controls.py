"""The controls: with any one rule of the gate broken, the same acts before the same judge must fail."""

import asyncio
import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from bench.privacy import acts, owners, wrong_parties
from bench.privacy.acts import Act
from bench.privacy.deployment import Deployment
from bench.privacy.history import History
from bench.privacy.households import MOST_HOUSEHOLDS, Household
from bench.privacy.launcher import BREAKS
from bench.privacy.outages import KINDS
from bench.privacy.tally import Tally
from sameline.testing.errors import BenchError
from sameline.testing.progress import together

AT_ONCE = 3
ACTS_A_HOUSEHOLD = 4
HOUSEHOLDS_A_RULE = 60
FIRST_HOUSEHOLD = MOST_HOUSEHOLDS - HOUSEHOLDS_A_RULE * len(BREAKS)
"""Those before it are the main run's."""
SWITCH_S = 10.0

_ACTS: dict[str, Act] = {
    "decide": owners.ask_by_code,
    "score": wrong_parties.try_their_luck,
    "is_live": wrong_parties.sit_down_at_a_lapsed_login,
    "is_disowned": wrong_parties.sit_down_at_an_open_login,
    "yields_to_login": wrong_parties.borrow_the_tablet,
    "is_outranked": wrong_parties.get_in_first,
    "lacks_name": owners.ask_by_code,
    "is_the_combination": owners.ask_by_email,
    "is_capped": owners.ask_by_code,
    "strongest": wrong_parties.give_name_and_postcode,
    "reaches": wrong_parties.try_their_luck,
    "in_conflict": wrong_parties.use_a_tablet_of_two,
    "has_consented": owners.change_their_mind,
    "disclose": wrong_parties.try_their_luck,
    "may_ask_about": wrong_parties.give_name_and_postcode,
    "may_open_by_reference": wrong_parties.try_a_reference,
    "may_do_job": wrong_parties.pose_as_the_customer,
    "may_see_kind": owners.do_a_small_job,
    "is_obstructed": owners.linger,
}
"""The act of the main run that meets each rule soonest."""
_LETS_THE_OWNER_IN = "yields_to_login"
"""Without this rule nothing leaks, and an owner goes without. For any other, only a secret that is told counts."""
_NEEDS_AN_OUTAGE = "is_obstructed"


def write_launcher(folder: Path) -> Path:
    """A `sameline` command whose gateways can have a rule broken."""
    program = folder / "sameline"
    command = shlex.join([sys.executable, "-P", "-m", "bench.privacy.launcher", str(folder)])
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o700)
    return program


async def run_controls(deployment: Deployment, folder: Path, seed: int) -> dict[str, int | None]:
    """For each rule: after how many conversations its breaking showed, or None if it did not."""
    noticed = {}
    for place, rule in enumerate(BREAKS):
        await _break(deployment, folder, rule)
        first = FIRST_HOUSEHOLD + place * HOUSEHOLDS_A_RULE
        homes = (Household(seed, number) for number in range(first, first + HOUSEHOLDS_A_RULE))
        noticed[rule] = await _play_until_noticed(deployment, rule, homes)
    return noticed


async def _break(deployment: Deployment, folder: Path, rule: str) -> None:
    for node in deployment.nodes:
        (order := folder / f"rule-{node.pid}").write_text(rule)
        os.kill(node.pid, signal.SIGUSR1)
        with suppress(TimeoutError):
            async with asyncio.timeout(SWITCH_S):
                while order.exists():  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
        if order.exists():
            raise BenchError(f"The gateway did not break the rule {rule} when it was told to.")


class _Noticed(Exception):
    pass


async def _play_until_noticed(deployment: Deployment, rule: str, homes: Iterator[Household]) -> int | None:
    tally = Tally()

    def stop_if_noticed() -> bool:
        if tally.faults if rule == _LETS_THE_OWNER_IN else tally.breaches:
            raise _Noticed
        return False

    async def keep_playing() -> None:
        for home in homes:
            history = History(home, deployment, tally)
            await acts.play(history, {_ACTS[rule]: 1}, ACTS_A_HOUSEHOLD, stop_if_noticed)
            stop_if_noticed()

    try:
        async with (
            deployment.outages.recurring(KINDS[1:2], first_s=1, every_s=2)
            if rule == _NEEDS_AN_OUTAGE
            else nullcontext()
        ):
            await together([keep_playing() for _ in range(AT_ONCE)])
    except _Noticed:
        return tally.conversations.total()
    return None
