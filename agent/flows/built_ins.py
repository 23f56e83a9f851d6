"""The tools that every agent has. None takes an argument: each reads the customer's own words."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from pydantic import create_model

from agent.flows import data_rights, recall
from agent.flows.hand_off import hand_off
from agent.language.en import messages
from agent.reply import End
from agent.state import NeedsCustomerInput, ScriptedReply, TurnContext
from agent.tools.context import Context
from agent.tools.decorator import Tool

Handler = Callable[[TurnContext], Awaitable[str | ScriptedReply]]


@dataclass(frozen=True)
class BuiltInContext(Context):
    """What a built-in tool gets in place of a plain `Context`."""

    context: TurnContext


async def verify(context: TurnContext) -> str:
    """Verify who the customer is. Use it when they ask to, or want anything personal and are not yet verified."""
    recall.verified_pack(context)
    return messages.HOW_CAN_I_HELP if context.resuming else f"You're verified. {messages.HOW_CAN_I_HELP}"


async def end_conversation(context: TurnContext) -> ScriptedReply:
    """Say goodbye and end the conversation, once the customer has finished."""
    context.action = End()
    return ScriptedReply(messages.GOODBYE)


_EXAMPLES: dict[Handler, tuple[str, ...]] = {
    recall.look_up_records: (
        "What was my quote?",
        "Can you remind me of the quote you gave me?",
        "How much did you quote me?",
        "I'm calling about my quote from Monday",
        "What's my reference?",
        "Look up reference 4482-9805",
        "My reference number is 7310-2256",
        "Look up my existing booking",
        "When is my appointment?",
        "What did I order last time?",
        "Any news on my ticket?",
        "What records do you have on file for me?",
    ),
    recall.recall_conversations: (
        "What did we discuss?",
        "What did we talk about last time?",
        "What was said on my last call?",
        "What did we discuss about that?",
        "What did you tell me about it when we spoke?",
        "Remind me what I asked you before",
        "What did I tell you earlier this week?",
        "Do you remember our conversation?",
        "What do you remember about me?",
        "Do you remember me?",
        "What are my preferences?",
    ),
    verify: ("Verify me", "I'd like to verify my identity", "Send me a verification code", "How do I prove who I am?"),
    data_rights.give_consent: ("You can remember me", "I agree to be remembered", "I give my consent"),
    data_rights.withdraw_consent: ("Stop remembering me", "I withdraw my consent", "I don't want to be remembered"),
    data_rights.show_consent: ("Have I given consent?", "Did I agree to be remembered?", "What have I consented to?"),
    data_rights.link_device: ("Remember this device", "Trust this browser", "Recognise me on this computer next time"),
    data_rights.reset_memory: ("Reset your memory of me", "Clear our conversation history", "Reset my memory"),
    data_rights.forget_me: ("Forget me", "Delete all my personal data", "Erase everything you know about me"),
    data_rights.export_my_data: (
        "Send me a copy of my data",
        "Export my personal data",
        "I want all the data you hold on me",
    ),
    data_rights.change_contact: ("Change my mobile number", "I have a new phone number", "Update my e-mail address"),
    hand_off: (
        "I want to speak to a person",
        "Can I talk to a human?",
        "Can I speak to a member of staff?",
        "Put me through to someone",
        "Transfer me to a member of staff",
        "Operator please",
        "Can I leave a message?",
    ),
    end_conversation: ("Goodbye", "Bye", "That's all, thanks", "No, that's everything", "Thanks, bye for now"),
}


def built_in_tools() -> tuple[Tool, ...]:
    return tuple(_as_tool(handler, examples) for handler, examples in _EXAMPLES.items())


def _as_tool(handler: Handler, examples: tuple[str, ...]) -> Tool:
    async def call(tool_context: Context, arguments: Mapping[str, Any]) -> str:
        result = await handler(cast(BuiltInContext, tool_context).context)
        if isinstance(result, ScriptedReply):
            raise NeedsCustomerInput(result, deferred=False)
        return result

    name = handler.__name__
    return Tool(name, inspect.getdoc(handler) or name, create_model(name), call, examples, built_in=True)
