"""The tools that every agent has. None takes an argument: each reads the customer's own words."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from pydantic import create_model

from agent.dialogue.commands import DropAll
from agent.dialogue.effects import Close
from agent.dialogue.lines import line
from agent.flows import data_rights, recall
from agent.flows.hand_off import hand_off
from agent.language.en.built_in_examples import EXAMPLES
from agent.reply import End
from agent.tools.context import Context
from agent.tools.decorator import Tool
from agent.turn_context import Commands, Scripted, TurnContext

Handler = Callable[[TurnContext], Awaitable[str | Commands]]


@dataclass(frozen=True)
class BuiltInContext(Context):
    """What a built-in tool gets in place of a plain `Context`."""

    context: TurnContext


async def verify(context: TurnContext) -> Commands:
    """Verify who the customer is. Use it when they ask to, or want anything personal and are not yet verified."""
    recall.verified_pack(context)
    return [*[line("already_verified")] * (not context.resuming), Close("how_can_i_help", follow_up=context.resuming)]


async def end_conversation(context: TurnContext) -> Commands:
    """Say goodbye and end the conversation, once the customer has finished."""
    context.action = End()
    return [DropAll(), line("goodbye")]


_HANDLERS: tuple[Handler, ...] = (
    recall.look_up_records,
    recall.recall_conversations,
    verify,
    data_rights.give_consent,
    data_rights.withdraw_consent,
    data_rights.show_consent,
    data_rights.link_device,
    data_rights.reset_memory,
    data_rights.forget_me,
    data_rights.export_my_data,
    data_rights.change_contact,
    hand_off,
    end_conversation,
)


def built_in_tools() -> tuple[Tool, ...]:
    return tuple(_as_tool(handler, EXAMPLES[handler.__name__]) for handler in _HANDLERS)


def _as_tool(handler: Handler, examples: tuple[str, ...]) -> Tool:
    async def call(tool_context: Context, arguments: Mapping[str, Any]) -> str:
        result = await handler(cast(BuiltInContext, tool_context).context)
        if isinstance(result, list):
            raise Scripted(result, deferred=False)
        return result

    name = handler.__name__
    return Tool(name, inspect.getdoc(handler) or name, create_model(name), call, examples, built_in=True)
