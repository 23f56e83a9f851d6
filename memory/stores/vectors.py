"""Embeddings as query parameters."""

from pgvector import HalfVector

from memory.embeddings.embedder import Vectors


def halfvec(vector: Vectors) -> str:
    """Text for a `%s::halfvec` parameter. Half precision keeps an episode's vector inside its row."""
    return str(HalfVector(vector).to_text())
