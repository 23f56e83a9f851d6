from pathlib import Path

import numpy as np
import pytest

from memory.embeddings.embedder import DIMENSIONS, Embedder
from sameline.testing import gateway_process

pytest_plugins = ["tests.support.stores", "tests.support.firm"]

# Dozens of gateways are started, and each would spend seconds loading a model that few of them use.
_environment = gateway_process.environment
gateway_process.environment = lambda settings: _environment({"SECOND_WHISPER_MODEL": "none", **settings})


class RememberingEmbedder(Embedder):
    """Each of the tests' several hundred agents would otherwise embed the same built-in examples anew."""

    def __init__(self):
        super().__init__()
        self._known = {}

    def encode(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, super().encode(new), strict=True))
        return np.array([self._known[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)


@pytest.fixture(scope="session")
def embedder():
    return RememberingEmbedder()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a gateway or models go to one worker, and start first. The others go a file at a time."""
    shared = {
        "end_to_end": "story",
        "browser": "browser",
        "gateway/voice": "voice",
        "sameline/console": "admin",
        "sameline/admin": "admin",
    }

    def place(item):
        return item.path.relative_to(Path(__file__).parent).with_suffix("").as_posix()

    def sharing(item):
        return next((group for folder, group in shared.items() if place(item).startswith(folder)), None)

    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(sharing(item) or place(item)))
    items.sort(key=lambda item: not sharing(item))
