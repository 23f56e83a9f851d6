"""The one way in which a tool is run, whichever brain asks: validated, gated, confirmed, timed, and never twice."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial
from time import monotonic
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agent.brains.protocol import ToolCall
from agent.flows.built_ins import BuiltInContext
from agent.flows.collect_name import missing_introduction
from agent.flows.guard import refused_call
from agent.flows.verification import ask_to_verify
from agent.flows.yes_no import saying, yes_no
from agent.language.en import messages
from agent.reply import Reply
from agent.safe_errors import where
from agent.senders import Notifier
from agent.state import NeedsCustomerInput, Outcome, PendingToolCall, ResumePending, ScriptedReply, TurnContext
from agent.tools.arguments import in_words
from agent.tools.context import Context
from agent.tools.decorator import OutcomeUnknown, Tool, ToolFailed, failure_of
from agent.write_keys import BeforeWrite
from memory.errors import NotVerified, StoreUnavailable
from memory.live.recorder import ConversationRecorder
from memory.live.step_up import TooManyAttempts
from memory.records.store import Record
from memory.text.redaction import CARD, SECURITY_CODE

log = logging.getLogger(__name__)

MAX_RESULT_CHARACTERS = 20_000

Result = TypeVar("Result")


class ToolRunner:
    """For one turn. `done_before` holds the calls of a reply that was cut off before the customer heard of them."""

    def __init__(self, context: TurnContext, tools: Mapping[str, Tool], done_before: tuple[ToolCall, ...] = ()) -> None:
        self._context = context
        self._tools = tools
        self._done_before = done_before
        self._one_at_a_time = asyncio.Lock()
        self.running: asyncio.Task[ToolCall] | None = None
        self.final: ToolCall | None = None
        """The call that ended in a flow's own words. Nothing runs after it."""
        self.before_write: BeforeWrite | None = None

    async def __call__(self, name: str, arguments: Mapping[str, Any]) -> ToolCall:
        return await self.run(PendingToolCall(self._context.text, name, arguments))

    async def run(self, pending_call: PendingToolCall) -> ToolCall:
        """It runs as a task of its own, so that cancelling a brain cannot stop a tool halfway."""
        async with self._one_at_a_time:
            if self.running and not self.running.done():
                await asyncio.wait([self.running])
            if self.final:
                return self.final
            self.running = asyncio.create_task(self._run(pending_call))
            return await asyncio.shield(self.running)

    def question_before(self, pending_call: PendingToolCall) -> ScriptedReply | None:
        """What a flow would ask before it ran this. Nothing is run."""
        try:
            tool = self._tools[pending_call.tool]
            self._check(tool, self._masked(tool, self._validated(tool, pending_call)), pending_call)
        except (KeyError, ValidationError):
            return None
        except NeedsCustomerInput as question:
            return question.say
        return None

    def is_built_in(self, pending_call: PendingToolCall) -> bool:
        return pending_call.tool in self._tools and self._tools[pending_call.tool].built_in

    async def _run(self, pending_call: PendingToolCall) -> ToolCall:
        started_at = monotonic()
        call = await self._attempt(pending_call)
        self._context.call_times.append((call, started_at, monotonic()))
        if call not in self._context.calls:
            self._context.calls.append(call)
        if call.final:
            self.final = call
        return call

    async def _attempt(self, pending_call: PendingToolCall) -> ToolCall:
        context = self._context
        if (tool := self._tools.get(pending_call.tool)) is None:
            return ToolCall(
                pending_call.tool, pending_call.arguments, f"There is no tool called {pending_call.tool}.", "invalid"
            )
        try:
            model = self._validated(tool, pending_call)
        except ValidationError as error:
            return _invalid(pending_call, {".".join(map(str, each["loc"])): each["msg"] for each in error.errors()})
        shown = self._masked(tool, model)
        call = ToolCall(tool.name, shown.model_dump(mode="json", exclude_none=True, warnings=False), "")
        for done in (*self._done_before, *context.calls) if tool.writes else ():
            if (done.name, done.arguments) == (call.name, call.arguments) and done.status in ("done", "failed"):
                return done
        try:
            if tool.refusals and (refused := await _in_time(tool, tool.refusals(dict(model)), writing=False)):
                return _invalid(pending_call, refused)
            if refusal := None if tool.built_in else await refused_call(context, tool.name, dict(shown)):
                return replace(call, result=refusal, status="invalid", final=True)
            self._check(tool, shown, pending_call)
            return replace(call, result=await self._execute(tool, model, pending_call, call))
        except NeedsCustomerInput as question:
            context.state.question = question.say if question.say.then else None
            context.state.pending_call = pending_call if question.deferred and question.say.then else None
            status = "deferred" if question.deferred else "done"
            return ToolCall(call.name, call.arguments, question.say.text, status, final=True)  # type: ignore[arg-type]
        except Exception as error:
            return await self._failed(tool, call, error)

    async def _failed(self, tool: Tool, call: ToolCall, error: Exception) -> ToolCall:
        conversation = self._context.conversation
        if isinstance(error, TooManyAttempts | StoreUnavailable):
            words = messages.STORE_DOWN if isinstance(error, StoreUnavailable) else messages.TOO_MANY_TRIES
            return replace(call, result=words, status="failed", final=True)
        failure = error if isinstance(error, ToolFailed) else ToolFailed(where(error))
        if not (tool.writes and isinstance(failure, OutcomeUnknown)):
            log.error("The tool %s failed: %s", tool.name, failure)
            return replace(call, result=self._context.state.cards.masked(failure.result), status="failed")
        log.error("It is not known whether the tool %s did its work: %s", tool.name, failure)
        await announce_unknown_outcome(
            conversation.notifier, conversation.recorder, conversation.memory.tenant, conversation.channel, tool.name
        )
        return replace(call, result=messages.OUTCOME_UNKNOWN, status="unknown", final=True)

    def _validated(self, tool: Tool, pending_call: PendingToolCall) -> BaseModel:
        arguments = self._context.state.cards.filled_in(tool.arguments, pending_call.arguments)
        return tool.arguments.model_validate(
            arguments, context={"country": self._context.conversation.definition.country}
        )

    def _masked(self, tool: Tool, model: BaseModel) -> BaseModel:
        """As all but the tool itself may see it."""
        return model.model_copy(update=self._context.state.cards.placeholders(tool.arguments, dict(model)))

    async def _commit(self, tool: Tool) -> None:
        """For a write to the records, which a tool may make though it is marked as only reading."""
        await self._context.commit()
        if self.before_write and not tool.writes:
            await self.before_write(tool.name, _nothing)

    def _check(self, tool: Tool, model: BaseModel, pending_call: PendingToolCall) -> None:
        context = self._context
        if tool.verified and context.conversation.identity.verified_pack() is None:
            raise NeedsCustomerInput(ask_to_verify(context))
        if tool.needs_name and (question := missing_introduction(context)):
            raise NeedsCustomerInput(question)
        if tool.confirm and not pending_call.confirmed:
            raise NeedsCustomerInput(
                yes_no(_read_back(tool, model, context.state.cards.ending), _confirmed, saying(None))
            )

    async def _execute(self, tool: Tool, model: BaseModel, pending_call: PendingToolCall, call: ToolCall) -> str:
        context, conversation = self._context, self._context.conversation
        cards, key = context.state.cards, secrets.token_hex(16)
        if tool.writes:
            await context.commit()
            key = await conversation.write_keys.begin(
                call, cards.ending * (CARD in call.arguments.values()), self.before_write
            )
        if tool.verified and conversation.identity.verified_pack() is None:
            raise NeedsCustomerInput(ask_to_verify(context))
        tool_context = Context(
            tenant=conversation.memory.tenant,
            conversation_id=conversation.recorder.id,
            channel=conversation.channel,
            text=pending_call.text,
            now=context.now,
            customer_id=conversation.identity.decide().customer_id,
            name=conversation.name(),
            idempotency_key=key,
            records=_Records(context, partial(self._commit, tool)),
        )
        try:
            given = BuiltInContext(**vars(tool_context), context=context) if tool.built_in else tool_context
            result = await _in_time(tool, tool.call(given, dict(model)), writing=tool.writes)
        except NotVerified:
            # It has begun, and may have done something, so it is not run again unasked.
            raise NeedsCustomerInput(ask_to_verify(context), deferred=not tool.writes) from None
        if isinstance(result, Reply):
            context.attachments.append(result)
        return cards.masked((result.text if isinstance(result, Reply) else result)[:MAX_RESULT_CHARACTERS])


async def announce_unknown_outcome(
    notifier: Notifier, recorder: ConversationRecorder, tenant: str, channel: str, tool: str
) -> None:
    recorder.note("tool_interrupted", tool=tool)
    details = {"tenant": tenant, "conversation": recorder.id, "channel": channel, "tool": tool}
    await notifier.announce({"event": "tool_interrupted"} | details)


async def _in_time(tool: Tool, work: Awaitable[Result], *, writing: bool) -> Result:
    try:
        async with asyncio.timeout(tool.timeout_s) as deadline:
            return await work
    except (NeedsCustomerInput, NotVerified, StoreUnavailable, TooManyAttempts):
        raise
    except Exception as error:
        late = f"it timed out, with a timeout_s of {tool.timeout_s:g}"
        failure = OutcomeUnknown(late) if deadline.expired() else failure_of(error)
    unknown = isinstance(failure, OutcomeUnknown)
    raise ToolFailed(str(failure), failure.result) if unknown and not writing else failure


def _invalid(pending_call: PendingToolCall, refused: Mapping[str, str]) -> ToolCall:
    reasons = "; ".join(f"{name}: {reason}" for name, reason in refused.items())
    return ToolCall(pending_call.tool, pending_call.arguments, reasons, "invalid", refused=refused)


async def _nothing(tx: object) -> None:
    pass


async def _confirmed(context: TurnContext) -> Outcome:
    context.state.pending_call = context.state.pending_call and replace(context.state.pending_call, confirmed=True)
    return ResumePending()


def _read_back(tool: Tool, model: BaseModel, card_ending: str) -> str:
    purpose = tool.description.split("\n")[0].split(". ")[0].rstrip(".")
    details = ", ".join(
        f"the card ending {card_ending}" if value == CARD else _said(name, value)
        for name, value in model
        if value not in (None, SECURITY_CODE)
    )
    return f"Just to check: {purpose[:1].lower()}{purpose[1:]}{f', {details}' if details else ''}. Is that right?"


def _said(name: str, value: object) -> str:
    if isinstance(value, bool):
        return in_words(name) if value else f"no {in_words(name)}"
    if isinstance(value, list):
        return " and ".join(_said(name, each) for each in value)
    day = f"{value:%A} {value.day} {value:%B}" if isinstance(value, date) else ""
    clock = f"at {value.hour % 12 or 12}:{value:%M %p}".lower() if isinstance(value, datetime | time) else ""
    words = in_words(getattr(value, "value", value))
    return f"{day} {clock}".strip() or (f"{in_words(name)} {value}" if any(map(str.isdigit, words)) else words)


class _Records:
    """`ctx.records`. A write waits for the turn's release even in a tool that is not marked as writing."""

    def __init__(self, context: TurnContext, commit: Callable[[], Awaitable[None]]) -> None:
        self._context = context
        self._commit = commit

    async def create(
        self, kind: str, summary: str, *, expires_at: datetime | None = None, fields: Mapping[str, Any] | None = None
    ) -> Record:
        await self._commit()
        record = await self._context.conversation.records.create(kind, summary, expires_at, fields or {})
        self._context.references.append(record.reference)
        self._context.follow_up = True
        return record

    async def list(self, kind: str | None = None) -> list[Record]:
        records = await self._context.conversation.records.list(kind)
        self._context.references += [record.reference for record in records[:5]]
        self._context.recalled |= bool(records)
        return records

    async def update(
        self, reference: str, *, summary: str | None = None, fields: Mapping[str, Any] | None = None
    ) -> Record:
        await self._commit()
        record = await self._context.conversation.records.update(reference, summary, fields or {})
        self._context.references.append(record.reference)
        return record
