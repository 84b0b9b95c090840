"""Committees as an ONNX graph, and back."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from mien.geometry import Array
from mien.methods.pixel_boost.committee import Committee
from mien.methods.pixel_boost.comparisons import BOUNDS, LUMA, LUMA_SCALE, PIXELS, SIDE
from mien.methods.targets import OUTPUT
from mien.models.card import OutputHead

_PARTS = ("first", "second", "kinds")


def to_graph(
    heads: Sequence[OutputHead], committees: Sequence[Committee], mean_face: Array
) -> onnx.ModelProto:
    graph = _Graph()
    planes = graph.add("Transpose", graph.add("Reshape", "pixels", np.array([-1, len(LUMA)])))
    # With 8 bits of level and 16 of weight, float32 is exact.
    shares = (LUMA[:, None] / LUMA_SCALE).astype(np.float32)
    weighted = graph.add("Mul", graph.add("Cast", planes, to=TensorProto.FLOAT), shares)
    luma = graph.add("ReduceSum", weighted, np.array([0]))
    grey = graph.add("Floor", graph.add("Add", luma, np.array(0.5, np.float32)))
    pixels = graph.add("Transpose", graph.add("Reshape", grey, np.array([-1, PIXELS])))
    logits = [
        _add_logits(graph, pixels, committee, number, len(head.labels))
        for number, (head, committee) in enumerate(zip(heads, committees, strict=True))
    ]
    graph.nodes.append(helper.make_node("Concat", logits, [OUTPUT], axis=1))
    columns = sum(len(head.labels) for head in heads)
    whole = helper.make_graph(
        graph.nodes,
        "pixel-boost",
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, ("batch", SIDE, SIDE, 3))],
        [helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ("batch", columns))],
        graph.constants,
    )
    # What the graph does not need, but a shorter committee and the picture of the pairs do.
    notes = {"priors": [part.priors.tolist() for part in committees], "mean": mean_face.tolist()}
    whole.doc_string = json.dumps(notes)
    return helper.make_model_gen_version(whole, opset_imports=[helper.make_opsetid("", 18)])


def from_graph(content: bytes) -> tuple[list[Committee], Array]:
    """The committees and the mean face."""
    graph = onnx.load_from_string(content).graph
    notes = json.loads(graph.doc_string)
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    committees = [
        Committee(
            np.stack([arrays[f"{number}.{part}"] for part in _PARTS], axis=2).astype(np.int16),
            arrays[f"{number}.votes"][:, 0],
            np.array(priors, np.int32),
        )
        for number, priors in enumerate(notes["priors"])
    ]
    return committees, np.array(notes["mean"], np.uint8)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: Array, name: str = "") -> str:
        name = name or f"constant {len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """The name of the new node's output."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        output = f"{operator} {len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output


def _add_logits(graph: _Graph, pixels: str, committee: Committee, number: int, columns: int) -> str:
    first, second, kinds = (
        graph.constant(committee.comparisons[:, :, index].astype(np.int32), f"{number}.{part}")
        for index, part in enumerate(_PARTS)
    )
    low, high = BOUNDS.T[:, :, None].astype(np.float32)
    gap = graph.add("Sub", graph.add("Gather", pixels, first), graph.add("Gather", pixels, second))
    off_centre = graph.add("Sub", gap, graph.add("Gather", (low + high) / 2, kinds))
    radius = graph.add("Gather", (high - low) / 2, kinds)
    holds = graph.add("LessOrEqual", graph.add("Abs", off_centre), radius)
    # Sums of votes can outgrow float32, and must be exact for C and Python to agree with them.
    votes = graph.constant(committee.votes[:, None], f"{number}.votes")
    votes, holds = (graph.add("Cast", part, to=TensorProto.DOUBLE) for part in (votes, holds))
    held = graph.add("Transpose", graph.add("Flatten", graph.add("MatMul", votes, holds), axis=1))
    scores = graph.add("Add", graph.add("Add", held, held), committee.offsets + 0.5)
    logits = graph.add("MatMul", scores, committee.spread(columns))
    return graph.add("Cast", logits, to=TensorProto.FLOAT)
