"""What a browser sends on the chat socket, and the fields in which it is sent what was said."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from gateway.channel import Caption, Clue, Device, Gateway, Refused, Reply, Request, TranscriptLine


class Credentials(BaseModel):
    token: str | None = None
    device: str | None = Field(None, min_length=16, max_length=200)

    def clues(self, gateway: Gateway, tenant: str) -> tuple[Clue, ...]:
        """Raises `Refused` for a token that is not good."""
        device = (Device(self.device),) if self.device else ()
        return (*device, gateway.check_session(tenant, self.token)) if self.token else device


class Hello(Credentials):
    type: Literal["hello"]
    conversation: str | None = Field(None, pattern=r"^[\w-]{1,64}$")
    extended: bool = False
    key: str | None = Field(None, pattern=r"^[\w-]{1,64}$")


class ChatMessage(BaseModel):
    type: Literal["message"]
    text: str
    request: Request | None = None


class EndChat(BaseModel):
    type: Literal["end"]


class CallOffer(BaseModel):
    """With no offer, the audio goes over the socket itself."""

    type: Literal["call"]
    sdp: str | None = None


class IceCandidate(BaseModel):
    type: Literal["candidate"]
    candidate: str = Field(max_length=1000)


class HangUp(BaseModel):
    type: Literal["hang_up"]


Incoming = Hello | ChatMessage | EndChat | CallOffer | IceCandidate | HangUp
_PLAIN: TypeAdapter[Incoming] = TypeAdapter(Annotated[Hello | ChatMessage | EndChat, Field(discriminator="type")])
_EXTENDED: TypeAdapter[Incoming] = TypeAdapter(Annotated[Incoming, Field(discriminator="type")])


def parse(data: str | bytes, extended: bool) -> Incoming:
    """Raises `Refused`."""
    try:
        return (_EXTENDED if extended else _PLAIN).validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
    if len(first["loc"]) > 1:
        raise Refused(f"In a {first['loc'][0]}, {first['loc'][1]} is wrong: {first['msg']}.")
    more = ', "call", "candidate", "hang_up"' if extended else ""
    raise Refused(f'Each message must be a JSON object whose "type" is "hello", "message"{more} or "end".')


def reply_fields(reply: Reply) -> dict[str, Any]:
    return {key: value for key, value in asdict(reply).items() if value or key == "text"}


def line_fields(transcript_line: TranscriptLine) -> dict[str, Any]:
    return {"by": transcript_line.by, **reply_fields(transcript_line.reply), "expects": transcript_line.expects}


def caption_fields(caption: Caption) -> dict[str, Any]:
    return {"number": caption.number, "final": caption.final, **line_fields(caption.transcript_line)}
