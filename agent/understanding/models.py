"""The small models that understanding runs on. A node has one of each, whatever the number of its agents."""

from memory.embeddings.embedder import Embedder


class SmallModels:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
