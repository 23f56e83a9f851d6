"""Many open chats on one node, and how long a turn takes among them."""

import asyncio
import contextlib
import gc
import random
import resource
import time

from bench.faults.agent import ASK_TICKET, QUESTION, write_agent
from bench.harness.agents import TENANT
from bench.harness.figures import percentile
from bench.harness.report import MEMORY_NOTE, Report
from bench.harness.targets import Rig
from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.gateway_process import GatewayProcess
from sameline.testing.progress import together, work_through

OPENING_AT_ONCE = 10
SETTLE_S = 3
_OPENINGS = ("Hi.", "Hello again.", "Quick question:", "One more thing.", "Sorry,", "Good morning.", "By the way,")
_ENDINGS = ("", "Thanks.", "I forget.", "Just checking.", "My sister wants to know.", "No rush.", "Cheers.")


async def many_chats(rig: Rig, chats: int, rate: float, seconds: int) -> Report:
    """A turn's clock starts when it is due, so a slow gateway cannot slow the load down and hide it."""
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    agent, chance = write_agent(rig.scratch / "agent", rig.scratch / "requests"), random.Random(0)
    async with (
        GatewayProcess(agent, settings=rig.settings, sip_port=0) as gateway,
        gateway.admin(TENANT) as admin,
        contextlib.AsyncExitStack() as stack,
    ):

        async def open_chat(number: int) -> ChatVisitor:
            """Every other one is a signed-in customer, with a record."""
            if signed_in := number % 2:
                for path, body in (
                    ("", {"name": "Sam Fictional"}),
                    ("/consent", {"words": "Yes."}),
                    ("/records/T1", {"kind": "ticket", "summary": "A broken hinge"}),
                ):
                    (await admin.put(f"/customers/c{number}{path}", json=body)).raise_for_status()
            token = gateway.session_token(TENANT, f"c{number}") if signed_in else None
            return await stack.enter_async_context(ChatVisitor(gateway.chat_url(TENANT), token))

        visitors = await work_through("opening chats", range(chats), [open_chat] * OPENING_AT_ONCE)
        # The callers' own garbage collection would stall them for 0.3 s, and be counted against the gateway.
        gc.freeze()
        stack.callback(gc.unfreeze)
        await asyncio.sleep(SETTLE_S)
        busy = [asyncio.Lock() for _ in visitors]

        async def turn(number: int, due_at: float) -> tuple[float, bool]:
            question, answer = (ASK_TICKET, "hinge") if number % 4 == 1 else (QUESTION, "nine")
            async with busy[number]:
                reply = await visitors[number].say(f"{chance.choice(_OPENINGS)} {question} {chance.choice(_ENDINGS)}")
            return (time.monotonic() - due_at) * 1000, answer in reply

        before, turns = await asyncio.to_thread(gateway.usage), []
        start_s = due_at = time.monotonic()
        for _ in range(round(rate * seconds)):
            due_at += chance.expovariate(rate)
            await asyncio.sleep(due_at - time.monotonic())
            turns.append(asyncio.create_task(turn(chance.randrange(chats), due_at)))
        outcomes, took_s = await together(turns), time.monotonic() - start_s
        after = await asyncio.to_thread(gateway.usage)
    row = {
        "chats": chats,
        "turns": len(outcomes),
        "right_answer": sum(right for _, right in outcomes),
        **{f"p{rank}_ms": percentile([took for took, _ in outcomes], rank) for rank in (50, 95, 99)},
        "cores_used": round((after.cpu_s - before.cpu_s) / took_s, 2),
        "memory_mb": after.memory_mb,
    }
    return Report(f"Open chats on one node, at {rate:g} turns a second", [row], [MEMORY_NOTE])
