"""What only the customer can say: that a conversation was theirs, that we may remember, that a device is their own."""

from functools import partial

from agent.flows.yes_no import after, saying, yes_no
from agent.language.en import messages, statements
from agent.state import Outcome, Resume, Say, Scene
from memory.customers.change_notices import touch
from memory.customers.consent import record_consent
from memory.customers.profiles import add_identifier
from memory.evidence import LINK_LIFE, Kind
from memory.live.ownership import settle_ownership
from memory.recall.pack import Pack, Unconfirmed
from memory.text.redaction import redact
from memory.text.relative_days import on_day

_MOST_WORDS_KEPT = 500


def talk_of(channel: str | None) -> str:
    return {"phone": "call", "web_voice": "call", "web_chat": "chat"}.get(channel or "", "conversation")


def follow_up(scene: Scene) -> Say | None:
    """The next question that is worth asking unbidden. None is asked twice."""
    visit, state = scene.visit, scene.state
    required = visit.memory.recall.consent == "required"
    if (pack := visit.identity.verified_pack()) is None:
        can_be_proved = visit.own("phone", "email") or visit.identity.mobile
        new_caller = required and visit.journal.introduced and can_be_proved and not scene.recalled
        return consent_question() if new_caller and state.first_time("consent") else None
    earlier = next((each for each in _unconfirmed(scene, pack) if each.id == state.mentioned), None)
    if earlier and state.first_time(f"own {earlier.id}"):
        return _ownership_question(earlier, f"Was that {talk_of(earlier.channel)} yours?")
    if required and pack.consent is None and state.first_time("consent"):
        return consent_question()
    kinds = {piece.kind for piece in visit.identity.evidence if piece.customer_id == pack.customer_id}
    known = kinds & {Kind.AUTHENTICATED_SESSION, Kind.CONSENTED_LINK}
    if visit.identity.decide().may_remember and not known and state.first_time("link"):
        return link_question(scene)
    return None


def before_records(scene: Scene, pack: Pack) -> Say | None:
    """A conversation under a name like theirs may hold the very record that they are asking for."""
    for earlier in _unconfirmed(scene, pack):
        if not earlier.filed and scene.state.first_time(f"own {earlier.id}"):
            return _was_it_you(earlier, scene)
    return None


def _was_it_you(earlier: Unconfirmed, scene: Scene) -> Say:
    scene.state.mentioned = earlier.id
    question = f"I have a {talk_of(earlier.channel)} {on_day(earlier.at, scene.now)}. Was that you?"
    return _ownership_question(earlier, question)


def before_recall(scene: Scene, pack: Pack) -> Say | None:
    """What must be settled before earlier conversations can be spoken of."""
    state, earlier = scene.state, _meant(scene, pack)
    if earlier and not (scene.resuming and "settled" in state.asked) and state.first_time(f"own again {earlier.id}"):
        return _was_it_you(earlier, scene)
    if not scene.visit.identity.decide().may_remember:
        state.asked |= {"consent"}
        return consent_question()
    return None


def consent_question() -> Say:
    return yes_no(messages.MAY_REMEMBER, partial(set_consent, True), partial(set_consent, False))


def link_question(scene: Scene) -> Say | None:
    """A caller ID can be forged, so a number is never linked."""
    if not scene.visit.own("device", "handle"):
        return None
    question = messages.RECOGNISE_DEVICE if scene.visit.own("device") else messages.RECOGNISE_ACCOUNT
    return yes_no(question, _link, saying(Say(f"{messages.OKAY} {messages.ANYTHING_ELSE}")))


def note_preference(scene: Scene) -> Say:
    """The journal keeps it, if the gate allows."""
    scene.preference = True
    return Say(messages.NOTED if scene.visit.identity.decide().may_remember else messages.NOT_NOTED)


async def take_statements(scene: Scene) -> Outcome:
    """Ownership and consent that a verified customer states in so many words, asked or not."""
    pack = scene.visit.identity.verified_pack()
    theirs, consents = statements.ownership_stated(scene.text), statements.consent_stated(scene.text)
    earlier = _meant(scene, pack) if pack and theirs is not None else None
    if earlier and theirs is not None:
        return await _settle(earlier, theirs, scene)
    return await set_consent(consents, scene) if pack and consents is not None else None


async def set_consent(granted: bool, scene: Scene) -> Outcome:
    await _record_consent(granted, scene)
    if scene.visit.identity.verified_pack() is None:
        return Say(f"{messages.WILL_REMEMBER_ONCE_VERIFIED if granted else messages.OKAY} {messages.ANYTHING_ELSE}")
    if not granted:
        return Say(f"{messages.WONT_REMEMBER} {messages.ANYTHING_ELSE}")
    return _go_on(messages.WILL_REMEMBER, scene)


async def _record_consent(granted: bool, scene: Scene) -> None:
    """Below the threshold it counts later, and only for someone of whom nothing is proved yet."""
    visit = scene.visit
    await scene.commit()
    scene.state.asked |= {"consent"}
    owner = await visit.journal.owner()
    verified = visit.identity.decide().customer_id == owner
    on_file = visit.identity.packs.get(owner)
    visit.journal.note("consent", granted=granted, effective=verified)
    if not verified and on_file and on_file.established:
        return
    async with visit.memory.transaction() as tx:
        if await touch(tx, visit.memory.tenant, owner):
            await record_consent(
                tx,
                owner,
                granted=granted,
                words=redact(scene.text)[:_MOST_WORDS_KEPT],
                channel=visit.channel,
                conversation_id=visit.journal.id,
                effective=verified,
            )
    await visit.identity.reload()


def _unconfirmed(scene: Scene, pack: Pack) -> list[Unconfirmed]:
    return [each for each in pack.unconfirmed if each.id != scene.visit.journal.id]


def _meant(scene: Scene, pack: Pack) -> Unconfirmed | None:
    """The one just spoken of; or else the latest of the kind named, and for choice one that left a record."""
    with_records = {head.conversation_id for head in pack.records}
    return max(
        _unconfirmed(scene, pack),
        key=lambda each: (
            each.id == scene.state.mentioned,
            statements.names_kind(scene.text, talk_of(each.channel)),
            each.id in with_records,
            each.at,
        ),
        default=None,
    )


def _ownership_question(earlier: Unconfirmed, text: str) -> Say:
    return yes_no(text, partial(_settle, earlier, True), partial(_settle, earlier, False))


async def own(earlier: Unconfirmed, theirs: bool, scene: Scene) -> bool:
    """Record whether it was theirs. False if the gate has shut since they were asked."""
    visit, memory = scene.visit, scene.visit.memory
    await scene.commit()
    if (customer_id := visit.identity.decide().customer_id) is None:
        return False
    async with memory.transaction() as tx:
        await settle_ownership(tx, memory.stores.redis, memory.tenant, customer_id, earlier.id, theirs)
    scene.state.asked |= {"settled"}
    visit.journal.note("ownership", conversation=earlier.id, theirs=theirs)
    await visit.identity.reload()
    return True


async def _settle(earlier: Unconfirmed, theirs: bool, scene: Scene) -> Outcome:
    if not await own(earlier, theirs, scene):
        return Resume()
    if (consents := statements.consent_stated(scene.text)) is not None:
        return await set_consent(consents, scene)
    return _go_on(messages.NOT_THEIRS if earlier.filed and not theirs else messages.THANKS, scene)


async def _link(scene: Scene) -> Outcome:
    visit = scene.visit
    await scene.commit()
    if (customer_id := visit.identity.decide().customer_id) is None:
        return Say(messages.CANNOT_VERIFY)
    await visit.journal.owner()
    async with visit.memory.transaction() as tx:
        if await touch(tx, visit.memory.tenant, customer_id):
            for identifier in visit.identity.identifiers:
                if identifier.kind in ("device", "handle"):
                    await add_identifier(tx, customer_id, identifier, proved=False, linked_until=scene.now + LINK_LIFE)
    visit.journal.note("linked")
    return Say(f"{messages.LINKED} {messages.ANYTHING_ELSE}")


def _go_on(lead: str, scene: Scene) -> Outcome:
    if scene.state.errand:
        return Resume(lead)
    return after(lead, follow_up(scene) or Say(messages.ANYTHING_ELSE))
