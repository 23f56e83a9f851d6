"""Running a checkpoint of the BERT family, from the hub or a folder, with ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from memory.embeddings.download import fetch_model
from memory.embeddings.model_cache import built_once

_THREADS = 2
"""A turn is waiting, and on a call the recogniser has just finished with both cores."""
_APART = np.float32(-1e9)


class Bert:
    """Making one blocks while the model loads, and the first time while it is downloaded and built."""

    def __init__(self, model: str, max_tokens: int) -> None:
        folder = fetch_model(model, ["config.json", "tokenizer.json", "model.safetensors"])
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.enable_truncation(max_tokens)
        self.tokenizer.no_padding()
        code = [Path(__file__).with_name("bert_graph.py")]
        self.weights, self.code = folder / "model.safetensors", code
        built = built_once("bert", self.weights, code, lambda: _graph(folder))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _THREADS
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(built, options, providers=["CPUExecutionProvider"])

    def run(self, encodings: Sequence[Encoding]) -> NDArray[np.float32]:
        """Blocks. The rows of `bert_graph`, for one text after another."""
        texts = np.repeat(np.arange(len(encodings)), [len(encoding) for encoding in encodings])
        feed = {
            "tokens": np.concatenate([encoding.ids for encoding in encodings]),
            "types": np.concatenate([encoding.type_ids for encoding in encodings]),
            "positions": np.concatenate([np.arange(len(encoding)) for encoding in encodings]),
            "bias": (texts[:, None] != texts) * _APART,
        }
        return np.asarray(self._session.run(None, feed)[0], np.float32)


def _graph(folder: Path) -> bytes:
    from memory.embeddings.bert_graph import bert_graph

    return bert_graph(folder)
