from pathlib import Path

import pytest

from memory.embeddings.embedder import Embedder

pytest_plugins = ["tests.support.stores", "tests.support.firm"]


@pytest.fixture(scope="session")
def embedder():
    return Embedder()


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
