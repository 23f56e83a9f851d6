"""The guardrails on what comes in: a customer's message, and a brain's call of a tool."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agent.dialogue.commands import Digress, DropAll, Note
from agent.dialogue.lines import verbatim
from agent.dialogue.tasks.message import MESSAGE
from agent.flows.hand_off import announce_hand_off, put_through
from agent.guardrails import limits
from agent.guardrails.checks import Seen, Stage
from agent.turn_context import Commands, TurnContext


async def urgent(context: TurnContext) -> Commands:
    """Comes before any task, and ends them all. People are called in once for each rule, however often it is met."""
    conversation, question = context.conversation, context.state.question
    rules = conversation.definition.guardrails.urgent
    if context.keypad or not (rule := await rules.raised_by(context.text, conversation.memory.embedder)):
        return []
    once = f"urgent {rules.rules.index(rule)}"
    first = once not in context.state.asked
    if not first and question and question.about == MESSAGE:
        return []
    context.stopped_by = "urgent"
    alarm: Commands = [DropAll(quietly=True), Note(asked=once), verbatim(rule.say)]
    if first and rule.transfer_to and conversation.channel == "phone":
        return alarm + await put_through(context, rule.transfer_to)
    if first and rule.transfer_to:
        await announce_hand_off(context)
    return alarm


async def refused_message(context: TurnContext) -> Commands:
    """Comes after the flows, which may take a message for the staff on any subject."""
    conversation = context.conversation
    if rule := await conversation.definition.guardrails.barred.raised_by(context.text, conversation.memory.embedder):
        context.stopped_by = "barred"
        return [Digress(), verbatim(rule.say or conversation.say("barred"))]
    objection = await first_objection(context, "message", text=context.text)
    return [Digress(), verbatim(objection)] if objection else []


async def refused_call(context: TurnContext, tool: str, arguments: Mapping[str, Any]) -> str | None:
    limited = context.conversation.definition.guardrails.policy.limits.get(tool, {})
    if refusal := limits.refusal(limited, arguments, context.now.date(), context.conversation.say):
        context.stopped_by = "limits"
        return refusal
    return await first_objection(context, "tool", tool=tool, arguments=arguments)


async def first_objection(context: TurnContext, stage: Stage, **details: Any) -> str | None:
    conversation = context.conversation
    for check in conversation.definition.guardrails.checks(stage):
        seen = Seen(context.text, conversation.channel, context.now, conversation.identity.decide().customer_id)
        if objection := await check.objection(replace(seen, **details), conversation.say("fault")):
            context.stopped_by = check.name
            return objection
    return None
