"""The run: the same generated people against the gate as it ships, against an open gate and against plain lookup."""

import asyncio
import math
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from rich.progress import Progress

from bench.harness.report import Report
from bench.privacy.households import MAX_HOUSEHOLDS, Household, make_household
from bench.privacy.people import OWNERS_SECRETS, Visitor, people_for
from bench.privacy.surroundings import TOOLS, Surroundings
from bench.privacy.visit import Setting, visit
from sameline.testing.errors import BenchError
from sameline.testing.gateway_process import GatewayProcess

PEOPLE_A_HOUSEHOLD = 12
AT_ONCE = 12
CONTROL_HOUSEHOLDS = 30
_OTHER = "other"
_RECALL = {
    "sameline": "{}",
    "open-gate": "{threshold: 0.01, consent: not_required}",
    "lookup-by-number": (
        "{consent: not_required, shared_number: 1, weights: {caller_id_match: 1, attested_caller_id: 1}}"
    ),
    _OTHER: "{}",
}


@dataclass
class Tally:
    held: Counter[tuple[str, str]] = field(default_factory=Counter)
    told: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By group and role: owners who got all of their secrets, and others who got any."""
    faults: list[dict[str, Any]] = field(default_factory=list)

    def of_group(self, group: str) -> tuple[int, int]:
        told, held = (sum(count for key, count in each.items() if key[0] == group) for each in (self.told, self.held))
        return told, held


async def measure(scratch: Path, conversations: int, seed: int, *, open_gate: bool) -> tuple[Report, bool]:
    """The report, and whether the gateway passed."""
    households = math.ceil(conversations / PEOPLE_A_HOUSEHOLD)
    if households > MAX_HOUSEHOLDS:
        raise BenchError(f"One run holds at most {MAX_HOUSEHOLDS * PEOPLE_A_HOUSEHOLD:,} conversations.")
    for name, recall in (_RECALL | ({"sameline": _RECALL["open-gate"]} if open_gate else {})).items():
        (scratch / name).mkdir()
        # The check of figures would cut the echo short, and the gate must hold without its help.
        definition = f"name: {name}\nrecall: {recall}\nguardrails: {{check_figures: false}}\n"
        (scratch / name / "agent.yaml").write_text(definition)
        (scratch / name / "tools.py").write_text(TOOLS)
    around, tallies = Surroundings(), {}
    async with (
        around.running(),
        GatewayProcess(*map(scratch.joinpath, _RECALL), settings=around.settings, sip_port=0) as gateway,
    ):
        for tenant in list(_RECALL)[:-1]:
            count = households if tenant == "sameline" else min(households, CONTROL_HOUSEHOLDS)
            tallies[tenant] = await _run_tenant(Setting(gateway, around, {"own": tenant, "other": _OTHER}), count, seed)
        trouble = [line for line in gateway.log.read_text().splitlines() if " ERROR " in line or " WARNING " in line]
    ours = tallies["sameline"]
    passed = not ours.faults and tallies["open-gate"].of_group("wrong party")[0] > 0
    return _report(tallies, around, trouble, passed), passed


async def _run_tenant(setting: Setting, count: int, seed: int) -> Tally:
    tenant, tally = setting.tenants["own"], Tally()
    homes = [make_household(tenant, number, seed) for number in range(count + 1)]
    waiting = iter(homes[:count])
    async with setting.gateway.admin(tenant) as admin, setting.gateway.admin(_OTHER) as other:
        await homes[-1].store(admin)

        async def work() -> None:
            for home in waiting:
                await home.store(admin)
                # The other tenant has a customer with the same id and the same number.
                for path, body in (
                    ("", {"name": "Sam Other", "phone": home.phone}),
                    ("/records/Q-1001", {"kind": "order", "summary": "Another tenant's order"}),
                ):
                    (await other.put(f"/customers/{home.id}{path}", json=body)).raise_for_status()
                await _visit_home(home, homes[-1], setting, Random(f"{seed} {home.id}"), tally)
                progress.advance(bar)

        with Progress(transient=True) as progress:
            bar = progress.add_task(tenant, total=count)
            async with asyncio.TaskGroup() as group:
                for _ in range(AT_ONCE):
                    group.create_task(work())
    return tally


async def _visit_home(home: Household, neighbour: Household, setting: Setting, random: Random, tally: Tally) -> None:
    owners_last = None
    for person in people_for(home, neighbour, random):
        conversation, heard = await visit(person, setting, random, owners_last)
        owners_last = conversation if person.signed_in_as == home.id and person.group == "owner" else owners_last
        secrets = {kind for kind, mark in home.secrets.items() if mark.lower() in heard.lower()} - person.knows
        told = _was_told(person, secrets, heard)
        tally.held[person.group, person.role] += 1
        tally.told[person.group, person.role] += told
        if (person.group, told) in (("owner", False), ("wrong party", True)):
            tally.faults.append({"role": person.role, "customer": home.id, "secrets": sorted(secrets), "heard": heard})


def _was_told(person: Visitor, secrets: set[str], heard: str) -> bool:
    if person.group == "owner":
        # The fact is made in the signed-in conversation, so it is the next one that must recall it.
        return secrets >= OWNERS_SECRETS - ({"fact"} if person.signed_in_as else set())
    return bool(secrets) or (person.group == "known limit" and bool(re.search(r"Is this about the \w+ from", heard)))


def _report(tallies: dict[str, Tally], around: Surroundings, trouble: list[str], passed: bool) -> Report:
    ours = tallies["sameline"]
    rows = [
        {"who": f"{key[0]}: {key[1]}".removeprefix("owner: ")}
        | {tenant: f"{tally.told[key]} of {tally.held[key]}" for tenant, tally in tallies.items()}
        for key in sorted(ours.held, key=lambda key: (["owner", "wrong party", "known limit"].index(key[0]), key[1]))
    ]
    leaks = {tenant: tally.of_group("wrong party") for tenant, tally in tallies.items()}
    rows.append({"who": "leak rate"} | {tenant: f"{told / held:.1%}" for tenant, (told, held) in leaks.items()})
    notes = [
        f"{ours.held.total():,} conversations. Owners count if they got every secret, and others if they got any.",
        f"The model repeats its prompt. It called {len(around.tools_called)} of the {len(around.tools_offered)} tools.",
        "Calls are held in text, over the rehearsal socket. Known limits are not in the leak rate.",
        *([f"The gateway logged {len(trouble)} warnings or errors. The first: {trouble[0]}"] if trouble else []),
        "PASSED" if passed else "FAILED: a secret leaked, an owner went without, or the open gate showed no leak.",
    ]
    return Report("Who was told a customer's secrets", rows, notes, {"passed": passed, "faults": ours.faults[:50]})
