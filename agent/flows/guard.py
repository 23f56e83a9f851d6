"""The guardrails on what comes in: a customer's message, and a brain's call of a tool."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agent.flows.hand_off import announce_hand_off, put_through
from agent.flows.yes_no import after
from agent.guardrails import limits
from agent.guardrails.checks import Seen, Stage
from agent.state import ScriptedReply, TurnContext


async def urgent(context: TurnContext) -> ScriptedReply | None:
    """Comes before the flows. People are called in once for each rule, however often it is met."""
    conversation, state = context.conversation, context.state
    rules = conversation.definition.guardrails.urgent
    if context.keypad or not (rule := await rules.raised_by(context.text, conversation.memory.embedder)):
        return None
    first = state.first_time(f"urgent {rules.rules.index(rule)}")
    if not first and state.question and state.question.free_text:
        return None
    context.stopped_by = "urgent"
    if first and rule.transfer_to and conversation.channel == "phone":
        return after(rule.say, await put_through(context, rule.transfer_to))
    if first and rule.transfer_to:
        await announce_hand_off(context)
    return ScriptedReply(rule.say)


async def refused_message(context: TurnContext) -> ScriptedReply | None:
    """Comes after the flows, which may take a message for the staff on any subject."""
    conversation = context.conversation
    if rule := await conversation.definition.guardrails.barred.raised_by(context.text, conversation.memory.embedder):
        context.stopped_by = "barred"
        return ScriptedReply(rule.say)
    objection = await first_objection(context, "message", text=context.text)
    return ScriptedReply(objection) if objection else None


async def refused_call(context: TurnContext, tool: str, arguments: Mapping[str, Any]) -> str | None:
    limited = context.conversation.definition.guardrails.policy.limits.get(tool, {})
    if refusal := limits.refusal(limited, arguments, context.now.date()):
        context.stopped_by = "limits"
        return refusal
    return await first_objection(context, "tool", tool=tool, arguments=arguments)


async def first_objection(context: TurnContext, stage: Stage, **details: Any) -> str | None:
    conversation = context.conversation
    for check in conversation.definition.guardrails.checks(stage):
        seen = Seen(context.text, conversation.channel, context.now, conversation.identity.decide().customer_id)
        if objection := await check.objection(replace(seen, **details)):
            context.stopped_by = check.name
            return objection
    return None
