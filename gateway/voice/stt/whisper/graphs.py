"""Whisper's two halves as ONNX graphs that take and give their attention keys and values.

That is what lets speech be encoded as it arrives, and silence and prompts be worked out once. Keys are laid out as
[head, channel, position] and values as [head, position, channel].
"""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from gateway.voice.runtime.onnx import quantize
from gateway.voice.stt.whisper.weights import HEAD_WIDTH, Weights


def encoder_graph(weights: Weights) -> bytes:
    """In: `mel`, `positions`, `bias`, and the other frames' `keys<n>`, `values<n>`.

    Out: these frames' keys and values for each encoder layer, then for each decoder layer. `mel` holds two columns for
    each frame, with two more before and one after.
    """
    graph = _Graph(weights)
    x = graph.input("mel")
    for name, stride in (("conv1", 1), ("conv2", 2)):
        kernel, bias = (graph.constant(weights.floats(f"encoder/{name}/{part}")) for part in ("weight", "bias"))
        x = graph.node("Gelu", graph.node("Conv", x, kernel, bias, strides=[stride]))
    x = graph.node("Transpose", graph.node("Squeeze", x, graph.constant(np.array([0]))))
    x = graph.add_positions(x, "encoder")
    bias = graph.input("bias")
    for layer in range(weights.layers("encoder")):
        x = graph.feed_forward(graph.self_attention(x, "encoder", layer, bias), f"encoder/layer_{layer}/ffn")
    x = graph.norm(x, "encoder/layer_norm")
    for layer in range(weights.layers("decoder")):
        keys, values = graph.split(graph.linear(x, f"decoder/layer_{layer}/attention/linear_1"), 2)
        graph.outputs += [graph.heads(keys, as_keys=True), graph.heads(values)]
    return graph.serialize()


def decoder_graph(weights: Weights) -> bytes:
    """In: `tokens`, `positions`, `bias`, earlier tokens' `keys<n>`, `values<n>`, and the sound's `sound_keys<n>`,
    `sound_values<n>`, `sound_bias`. Out: all tokens' keys and values for each layer, then for the `wanted` ones their
    attention to the sound, head by head, and their logits.
    """
    graph = _Graph(weights)
    tokens = graph.input("tokens", TensorProto.INT64)
    table, scales = quantize(weights.floats("decoder/embeddings/weight"))
    rows = graph.node("Cast", graph.node("Gather", graph.constant(table), tokens), to=TensorProto.FLOAT)
    x = graph.node("Mul", rows, graph.node("Gather", graph.constant(scales[:, None]), tokens))
    x = graph.add_positions(x, "decoder")
    bias, sound_bias = graph.input("bias"), graph.input("sound_bias")
    wanted = graph.input("wanted", TensorProto.INT64)
    attention = []
    for layer in range(weights.layers("decoder")):
        x = graph.self_attention(x, "decoder", layer, bias)
        name = f"decoder/layer_{layer}/attention"
        queries = graph.linear(graph.norm(x, f"{name}/layer_norm"), f"{name}/linear_0")
        sound = graph.input(f"sound_keys{layer}"), graph.input(f"sound_values{layer}")
        mixed, shares = graph.attend(queries, *sound, sound_bias)
        attention.append(graph.node("Gather", shares, wanted, axis=1))
        x = graph.node("Add", x, graph.linear(mixed, f"{name}/linear_2"))
        x = graph.feed_forward(x, f"decoder/layer_{layer}/ffn")
    graph.outputs.append(graph.node("Concat", *attention, axis=0))
    last = graph.node("Gather", x, wanted)
    graph.outputs.append(graph.linear(graph.norm(last, "decoder/layer_norm"), "decoder/projection"))
    return graph.serialize()


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self.outputs: list[str] = []
        self._weights = weights
        self._width = len(weights.floats("encoder/layer_norm/gamma"))
        self._names = (f"t{number}" for number in itertools.count())
        self._model = helper.make_model(
            helper.make_graph([], "whisper", [], []),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=10,
        )

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._model.graph.input.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = next(self._names)
        self._model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = next(self._names)
        self._model.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def split(self, x: str, parts: int) -> list[str]:
        names = [next(self._names) for _ in range(parts)]
        self._model.graph.node.append(helper.make_node("Split", [x], names, axis=1, num_outputs=parts))
        return names

    def add_positions(self, x: str, stack: str) -> str:
        table = self.constant(self._weights.floats(f"{stack}/position_encodings/encodings"))
        return self.node("Add", x, self.node("Gather", table, self.input("positions", TensorProto.INT64)))

    def norm(self, x: str, name: str) -> str:
        gamma, beta = (self.constant(self._weights.floats(f"{name}/{part}")) for part in ("gamma", "beta"))
        return self.node("LayerNormalization", x, gamma, beta)

    def linear(self, x: str, name: str) -> str:
        """Each row is brought to one scale first: a few frames are far louder than the rest, and would drown them."""
        matrix, scales = quantize(self._weights.floats(f"{name}/weight"))
        peak = self.node("ReduceMax", self.node("Abs", x), self.constant(np.array([1])))
        peak = self.node("Add", peak, self.constant(np.array(1e-8, np.float32)))
        factors = self.node("Div", x, peak), self.constant(matrix.T), self.constant(scales)
        y = self.node("Mul", self.node("DynamicQuantizeMatMul", *factors, domain="com.microsoft"), peak)
        if f"{name}/bias" not in self._weights:
            return y
        return self.node("Add", y, self.constant(self._weights.floats(f"{name}/bias")))

    def heads(self, x: str, as_keys: bool = False) -> str:
        apart = self.node("Reshape", x, self.constant(np.array([0, -1, HEAD_WIDTH])))
        return self.node("Transpose", apart, perm=[1, 2, 0] if as_keys else [1, 0, 2])

    def attend(self, queries: str, keys: str, values: str, bias: str) -> tuple[str, str]:
        queries = self.node("Mul", self.heads(queries), self.constant(np.array(HEAD_WIDTH**-0.5, np.float32)))
        shares = self.node("Softmax", self.node("Add", self.node("MatMul", queries, keys), bias))
        mixed = self.node("Transpose", self.node("MatMul", shares, values), perm=[1, 0, 2])
        return self.node("Reshape", mixed, self.constant(np.array([-1, self._width]))), shares

    def self_attention(self, x: str, stack: str, layer: int, bias: str) -> str:
        name = f"{stack}/layer_{layer}/self_attention"
        queries, keys, values = self.split(self.linear(self.norm(x, f"{name}/layer_norm"), f"{name}/linear_0"), 3)
        keys, values = self.heads(keys, as_keys=True), self.heads(values)
        all_keys = self.node("Concat", self.input(f"keys{layer}"), keys, axis=2)
        all_values = self.node("Concat", self.input(f"values{layer}"), values, axis=1)
        self.outputs += [keys, values] if stack == "encoder" else [all_keys, all_values]
        mixed, _ = self.attend(queries, all_keys, all_values, bias)
        return self.node("Add", x, self.linear(mixed, f"{name}/linear_1"))

    def feed_forward(self, x: str, name: str) -> str:
        inner = self.node("Gelu", self.linear(self.norm(x, f"{name}/layer_norm"), f"{name}/linear_0"))
        return self.node("Add", x, self.linear(inner, f"{name}/linear_1"))

    def serialize(self) -> bytes:
        self._model.graph.output.extend(helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in self.outputs)
        return bytes(self._model.SerializeToString())
