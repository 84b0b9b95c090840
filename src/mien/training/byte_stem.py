"""Rewriting the start of the int8 detector, which saves 0.4 of its 15.8 ms on an AVX2 core."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from mien.geometry import Array

# The first convolution reads so many neighbouring pixels as one, with all their channels.
_GROUP = 4
_PER_CHANNEL_INPUTS = (4, 5, 8)
_TO_PLANES, _TO_PIXELS = (0, 3, 1, 2), (0, 2, 3, 1)


def rewrite_stem(graph: onnx.GraphProto) -> None:
    """Feed the picture's bytes straight to a first convolution that is deep enough to be quick."""
    *entry, stem = (
        next(node for node in graph.node if node.op_type == kind)
        for kind in ("Transpose", "Cast", "QuantizeLinear", "QLinearConv")
    )
    stored = {tensor.name: tensor for tensor in graph.initializer}

    def read(index: int) -> Array:
        return numpy_helper.to_array(stored[stem.input[index]])

    def write(index: int, values: Array) -> None:
        graph.initializer.remove(stored[stem.input[index]])
        graph.initializer.append(numpy_helper.from_array(values, stem.input[index]))

    filters, channels = read(3).shape[:2]
    write(3, _grouped(read(3)))
    for index in _PER_CHANNEL_INPUTS:
        write(index, np.tile(read(index), _GROUP // 2))
    for name, depth in (("stem.deep", _GROUP * channels), ("stem.shallow", filters)):
        graph.initializer.append(numpy_helper.from_array(np.array([0, 0, -1, depth]), name))

    inputs = ["stem.planes", *stem.input[1:]]
    # ONNX Runtime keeps int8 channels last, so these transposes cancel out as it loads.
    start = [
        helper.make_node("Reshape", ["pixels", "stem.deep"], ["stem.groups"]),
        helper.make_node("Transpose", ["stem.groups"], ["stem.planes"], perm=_TO_PLANES),
        helper.make_node("QLinearConv", inputs, ["stem.sums"], strides=(2, 1), pads=(1, 1, 1, 0)),
        helper.make_node("Transpose", ["stem.sums"], ["stem.pairs"], perm=_TO_PIXELS),
        helper.make_node("Reshape", ["stem.pairs", "stem.shallow"], ["stem.cells"]),
        helper.make_node("Transpose", ["stem.cells"], stem.output, perm=_TO_PLANES),
    ]
    for node in (*entry, stem):
        graph.node.remove(node)
    for node in reversed(start):
        graph.node.insert(0, node)


def _grouped(kernel: Array) -> Array:
    """A 3 x 3 kernel of stride 2, as one over two groups of pixels that gives a group's outputs."""
    filters, channels = kernel.shape[:2]
    wide = np.zeros((_GROUP // 2, filters, 3, 2 * _GROUP, channels), kernel.dtype)
    for index, part in enumerate(wide):
        centre = _GROUP + 2 * index
        part[:, :, centre - 1 : centre + 2] = kernel.transpose(_TO_PIXELS)
    return wide.reshape(-1, 3, 2, _GROUP * channels).transpose(_TO_PLANES)
