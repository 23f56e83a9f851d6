import pytest

from memory.embeddings.embedder import Embedder

pytest_plugins = ["tests.support.stores", "tests.support.firm"]


@pytest.fixture(scope="session")
def embedder():
    return Embedder()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a gateway or models go to one worker, and start first. The others go a file at a time."""
    shared = {"end_to_end": "story", "browser": "browser", "voice": "voice", "console": "admin", "admin": "admin"}
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            folder = item.path.parent.name
            item.add_marker(pytest.mark.xdist_group(shared.get(folder, f"{folder}-{item.path.stem}")))
    items.sort(key=lambda item: item.path.parent.name not in shared)
