"""A checkpoint of the BERT family as an 8-bit ONNX graph, made from its safetensors without PyTorch.

Texts are laid end to end in one row, so nothing is padded. `bias` keeps each text's tokens from attending to another's.
"""

import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from memory.errors import SetupError


@dataclass(frozen=True)
class _Names:
    """What a family calls the parts of a layer."""

    layer: str = "encoder.layer"
    attention: tuple[str, ...] = ("attention.self.query", "attention.self.key", "attention.self.value")
    mixed: str = "attention.output.dense"
    mixed_norm: str = "attention.output.LayerNorm"
    inner: str = "intermediate.dense"
    outer: str = "output.dense"
    outer_norm: str = "output.LayerNorm"
    first_position: int = 0


_FAMILIES = {
    "bert": _Names(),
    "roberta": _Names(first_position=2),
    "mpnet": _Names(
        attention=("attention.attn.q", "attention.attn.k", "attention.attn.v"),
        mixed="attention.attn.o",
        mixed_norm="attention.LayerNorm",
        first_position=2,
    ),
    "distilbert": _Names(
        layer="transformer.layer",
        attention=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        mixed="attention.out_lin",
        mixed_norm="sa_layer_norm",
        inner="ffn.lin1",
        outer="ffn.lin2",
        outer_norm="output_layer_norm",
    ),
}
_DOMAIN = "com.microsoft"
_FARTHEST = 128
"""MPNet tells no greater distances between tokens apart."""


def bert_graph(folder: Path) -> bytes:
    """In: `tokens`, `types`, `positions`, `bias`. Out: a row for each token, or for each text if the model classifies.

    A token's row holds its logits as an answer's start and end if the model answers questions, and else its vector.
    """
    try:
        config = json.loads((folder / "config.json").read_text())
        with safe_open(folder / "model.safetensors", "numpy") as weights:
            return _Graph(config, weights).build()
    except (LookupError, TypeError, ValueError, SafetensorError) as error:
        raise SetupError(
            f"The model in {folder} could not be read ({error!r}). Name one of these kinds, with weights in "
            f"16-bit or 32-bit floats: {', '.join(_FAMILIES)}."
        ) from error


class _Graph:
    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self._family = _FAMILIES[config["model_type"]]
        if (activation := config.get("hidden_act") or config["activation"]) != "gelu":
            raise ValueError(activation)
        self._heads = config.get("num_attention_heads") or config["n_heads"]
        self._layers = config.get("num_hidden_layers") or config["n_layers"]
        self._width = config.get("hidden_size") or config["dim"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        self._weights = weights
        self._keys = {key.removeprefix(f"{config['model_type']}."): key for key in weights.keys()}  # noqa: SIM118
        self._names = (f"t{number}" for number in itertools.count())
        self._model = helper.make_model(
            helper.make_graph([], "bert", [], []),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_DOMAIN, 1)],
            ir_version=10,
        )

    def build(self) -> bytes:
        tokens, types, positions = (self._input(name, TensorProto.INT64) for name in ("tokens", "types", "positions"))
        bias = self._input("bias", TensorProto.FLOAT)
        x = self._rows(self._floats("embeddings.word_embeddings.weight"), tokens)
        places = self._floats("embeddings.position_embeddings.weight")[self._family.first_position :]
        x = self._node("Add", x, self._node("Gather", self._constant(places), positions))
        if (name := "embeddings.token_type_embeddings.weight") in self._keys:
            x = self._node("Add", x, self._node("Gather", self._constant(self._floats(name)), types))
        x = self._norm(x, "embeddings.LayerNorm")
        if (name := "encoder.relative_attention_bias.weight") in self._keys:
            bias = self._node("Add", bias, self._by_distance(self._floats(name), positions))
        for layer in range(self._layers):
            x = self._layer(x, f"{self._family.layer}.{layer}", bias)
        self._model.graph.output.append(
            helper.make_tensor_value_info(self._head(x, positions), TensorProto.FLOAT, None)
        )
        return bytes(self._model.SerializeToString())

    def _layer(self, x: str, layer: str, bias: str) -> str:
        names, head_width = self._family, self._width // self._heads
        apart = self._constant(np.array([0, self._heads, head_width]))
        queries, keys, values = (
            self._node("Transpose", self._node("Reshape", self._linear(x, f"{layer}.{name}"), apart), perm=order)
            for name, order in zip(names.attention, ([1, 0, 2], [1, 2, 0], [1, 0, 2]), strict=True)
        )
        scores = self._node("FusedMatMul", queries, keys, alpha=head_width**-0.5, domain=_DOMAIN)
        mixed = self._node("MatMul", self._node("Softmax", self._node("Add", scores, bias)), values)
        mixed = self._node("Reshape", self._node("Transpose", mixed, perm=[1, 0, 2]), self._constant(np.array([0, -1])))
        x = self._norm(
            self._node("Add", x, self._linear(mixed, f"{layer}.{names.mixed}")), f"{layer}.{names.mixed_norm}"
        )
        outer = self._linear(self._node("Gelu", self._linear(x, f"{layer}.{names.inner}")), f"{layer}.{names.outer}")
        return self._norm(self._node("Add", x, outer), f"{layer}.{names.outer_norm}")

    def _head(self, x: str, positions: str) -> str:
        if "qa_outputs.weight" in self._keys:
            return self._linear(x, "qa_outputs")
        for pooler, classifier in (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj")):
            if {f"{pooler}.weight", f"{classifier}.weight"} <= self._keys.keys():
                firsts = self._node("Compress", x, self._node("Equal", positions, self._constant(np.array(0))), axis=0)
                return self._linear(self._node("Tanh", self._linear(firsts, pooler)), classifier)
        return x

    def _by_distance(self, table: NDArray[np.float32], positions: str) -> str:
        """MPNet's bias for each head. Near distances have a row of `table` each, and far ones share on a log scale."""
        offsets = np.arange(-_FARTHEST, _FARTHEST + 1)
        half, exact = len(table) // 2, len(table) // 4
        far = exact * (1 + np.log2(np.maximum(abs(offsets), exact) / exact) / np.log2(_FARTHEST / exact))
        rows = np.where(abs(offsets) < exact, abs(offsets), np.minimum(far.astype(int), half - 1)) + half * (
            offsets > 0
        )
        low, high = self._constant(np.array(-_FARTHEST)), self._constant(np.array(_FARTHEST))
        between = self._node("Sub", positions, self._node("Unsqueeze", positions, self._constant(np.array([1]))))
        index = self._node("Add", self._node("Clip", between, low, high), high)
        return self._node("Gather", self._constant(table[rows].T), index, axis=1)

    def _rows(self, table: NDArray[np.float32], index: str) -> str:
        rounded, scales = _rounded(table, largest=127)
        rows = self._node("Cast", self._node("Gather", self._constant(rounded), index), to=TensorProto.FLOAT)
        return self._node("Mul", rows, self._node("Gather", self._constant(scales[:, None]), index))

    def _linear(self, x: str, name: str) -> str:
        """The weights use only 7 bits, since with 8 the sums overflow on processors without VNNI.

        Each row of `x` is brought to one scale first: a few tokens have far larger values, and would drown the rest.
        """
        rounded, scales = _rounded(self._floats(f"{name}.weight"), largest=63)
        peak = self._node("ReduceMax", self._node("Abs", x), self._constant(np.array([1])))
        factors = self._node("Div", x, peak), self._constant(rounded.T), self._constant(scales)
        y = self._node("Mul", self._node("DynamicQuantizeMatMul", *factors, domain=_DOMAIN), peak)
        return self._node("Add", y, self._constant(self._floats(f"{name}.bias")))

    def _norm(self, x: str, name: str) -> str:
        gain, bias = (self._constant(self._floats(f"{name}.{part}")) for part in ("weight", "bias"))
        return self._node("LayerNormalization", x, gain, bias, epsilon=self._epsilon)

    def _floats(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(self._keys[name]), np.float32)

    def _input(self, name: str, kind: int) -> str:
        self._model.graph.input.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def _constant(self, array: NDArray[Any]) -> str:
        name = next(self._names)
        self._model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = next(self._names)
        self._model.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name


def _rounded(matrix: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """With each row's scale."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / largest
    return np.round(matrix / scales[:, None]).astype(np.int8), scales
