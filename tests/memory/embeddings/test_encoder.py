import numpy as np

from memory.embeddings.encoder import Encoder
from tests.support.models import small_models

TEXTS = ["Hi", "The kettle has stopped working since the storm last week.", "Where can I park?"]


async def test_texts_that_run_together_do_not_change_each_other(embedder):
    encoder = small_models(embedder).routing
    alone = np.array([await encoder.embed_question(text) for text in TEXTS])
    assert np.vecdot(encoder.encode(TEXTS), alone).min() > 0.99


def test_a_model_built_from_safetensors_agrees_with_its_published_onnx_export(embedder):
    built = Encoder("sentence-transformers/all-MiniLM-L6-v2")
    assert np.vecdot(built.encode(TEXTS), embedder.encode(TEXTS)).min() > 0.98  # The rest is rounding.
