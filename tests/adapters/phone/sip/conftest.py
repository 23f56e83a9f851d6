import pytest

from tests.support.phone import ScriptedGateway


@pytest.fixture
def gateway():
    return ScriptedGateway()
