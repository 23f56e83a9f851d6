"""The small models that the settings name."""

from agent.understanding.models import SmallModels
from memory.embeddings.embedder import Embedder
from sameline.settings import Settings


def load_small_models(settings: Settings) -> SmallModels:
    """Blocks while those that every agent needs are loaded."""
    models = SmallModels(Embedder(settings.embedding_model), settings.span_model, settings.routing_model)
    models.routing  # noqa: B018
    return models
