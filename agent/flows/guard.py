"""The guardrails on what comes in: a customer's message, and a brain's call of a tool."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agent.flows.hand_off import announce_hand_off, put_through
from agent.flows.yes_no import after
from agent.guardrails import limits
from agent.guardrails.checks import Seen, Stage
from agent.state import Say, Scene


async def urgent(scene: Scene) -> Say | None:
    """Comes before the desk. People are called in once for each rule, however often it is met."""
    visit, state = scene.visit, scene.state
    rules = visit.definition.guardrails.urgent
    if scene.keypad or not (rule := await rules.raised_by(scene.text, visit.memory.embedder)):
        return None
    first = state.first_time(f"urgent {rules.rules.index(rule)}")
    if not first and state.question and state.question.free_text:
        return None
    scene.stopped_by = "urgent"
    if first and rule.transfer_to and visit.channel == "phone":
        return after(rule.say, await put_through(scene, rule.transfer_to))
    if first and rule.transfer_to:
        await announce_hand_off(scene)
    return Say(rule.say)


async def refused_message(scene: Scene) -> Say | None:
    """Comes after the desk, which may take a message for the staff on any subject."""
    visit = scene.visit
    if rule := await visit.definition.guardrails.barred.raised_by(scene.text, visit.memory.embedder):
        scene.stopped_by = "barred"
        return Say(rule.say)
    objection = await first_objection(scene, "message", text=scene.text)
    return Say(objection) if objection else None


async def refused_call(scene: Scene, tool: str, arguments: Mapping[str, Any]) -> str | None:
    limited = scene.visit.definition.guardrails.policy.limits.get(tool, {})
    if refusal := limits.refusal(limited, arguments, scene.now.date()):
        scene.stopped_by = "limits"
        return refusal
    return await first_objection(scene, "tool", tool=tool, arguments=arguments)


async def first_objection(scene: Scene, stage: Stage, **details: Any) -> str | None:
    visit = scene.visit
    for check in visit.definition.guardrails.checks(stage):
        seen = Seen(scene.text, visit.channel, scene.now, visit.identity.decide().customer_id)
        if objection := await check.objection(replace(seen, **details)):
            scene.stopped_by = check.name
            return objection
    return None
