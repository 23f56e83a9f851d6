"""The Media Streams messages that Twilio sends, cut down to the fields that we use."""

from pydantic import Base64Bytes, BaseModel, Field, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from gateway.channel import InvalidInput

MAX_MESSAGE_CHARS = 64 * 1024


class Start(BaseModel):
    stream_sid: str = Field(default="", alias="streamSid", max_length=64)
    call_sid: str = Field(default="", alias="callSid", pattern=r"^[\w-]{0,64}$")
    parameters: dict[str, str] = Field(default_factory=dict, alias="customParameters")


class Media(BaseModel):
    payload: Base64Bytes
    track: str = "inbound"


class Dtmf(BaseModel):
    digit: str


class StreamMessage(BaseModel):
    event: str
    stream_sid: str = Field(default="", alias="streamSid", max_length=64)
    start: Start | None = None
    media: Media | None = None
    dtmf: Dtmf | None = None


async def receive(socket: WebSocket) -> StreamMessage:
    """Raises `InvalidInput` or `WebSocketDisconnect`."""
    received = await socket.receive()
    if received["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    text = received.get("text")
    if text is None or len(text) > MAX_MESSAGE_CHARS:
        raise InvalidInput(f"A message must be text of at most {MAX_MESSAGE_CHARS} characters")
    try:
        message = StreamMessage.model_validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][:2])) or "message"
        raise InvalidInput(f"Malformed {place}: {problem['type']}") from None
    if message.event in ("start", "media", "dtmf") and getattr(message, message.event) is None:
        raise InvalidInput(f"Malformed {message.event}: missing")
    return message
