"""Rounding an ONNX model's weight matrices to 8 bits, in blocks with a scale each.

MiniLM then takes a third less time for a question, and its vectors keep a cosine of 0.999 to the original's. Unlike
ONNX Runtime's dynamic quantisation, a text's vector does not depend on what else is in its batch.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

BLOCK = 128
_IN_INTEGERS = 4
_DOMAIN = "com.microsoft"


def in_eight_bits(path: Path) -> bytes:
    """Return the model at `path`, serialised, with each constant matrix of a MatMul rounded."""
    model = onnx.load(path)
    weights = {each.name: each for each in model.graph.initializer}
    uses = [name for node in model.graph.node for name in node.input]
    for node in model.graph.node:
        if node.op_type != "MatMul" or (name := node.input[1]) not in weights or uses.count(name) > 1:
            continue
        matrix = numpy_helper.to_array(weights[name])
        if matrix.ndim != 2 or matrix.dtype != np.float32 or len(matrix) % BLOCK:
            continue
        rows, columns = matrix.shape
        blocks = matrix.T.reshape(columns, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        rounded = (np.round(blocks / scales[..., None]) + 128).astype(np.uint8)
        weights[name].CopyFrom(numpy_helper.from_array(rounded, name))
        model.graph.initializer.append(numpy_helper.from_array(scales.astype(np.float32), f"{name}.scales"))
        shape = {"K": rows, "N": columns, "bits": 8, "block_size": BLOCK, "accuracy_level": _IN_INTEGERS}
        inputs = [node.input[0], name, f"{name}.scales"]
        node.CopyFrom(helper.make_node("MatMulNBits", inputs, list(node.output), None, None, _DOMAIN, None, **shape))
    model.opset_import.append(helper.make_opsetid(_DOMAIN, 1))
    return bytes(model.SerializeToString())
