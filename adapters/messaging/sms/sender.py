import httpx2

from adapters.twilio import api
from adapters.twilio.settings import TwilioSettings
from gateway.channel import SendFailed


class TwilioSmsSender:
    def __init__(self, settings: TwilioSettings, client: httpx2.AsyncClient | None = None) -> None:
        self._client = client
        self._settings = settings

    async def send(self, to: str, text: str, *, subject: str = "") -> None:
        if not self._settings.twilio_number:
            raise SendFailed("set SAMELINE_TWILIO_NUMBER to send texts", permanent=True)
        fields = {"To": to, "From": self._settings.twilio_number, "Body": text}
        await api.post(self._settings, "Messages", fields, self._client)
