import functools

import pytest

from gateway.voice.models import SpeechModels
from gateway.voice.settings import SpeechSettings
from sameline.testing.callers.audio import to_float
from sameline.testing.callers.voice import CallerVoice


@pytest.fixture(scope="session")
async def speech():
    loaded = await SpeechModels.load(SpeechSettings(idle_prompt_s=120))
    yield loaded
    await loaded.close()


@pytest.fixture(scope="session")
def spoken():
    """Text as a caller says it, down a phone line, in another voice than the agent's."""
    say = functools.cache(CallerVoice().say)
    return lambda text, rate=8000: to_float(say(text), rate)
