"""From a PyTorch network to an ONNX graph."""

import copy
import logging
import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch
from torch import nn

from mien.geometry import Crop
from mien.models.writing import halve_weights


def to_onnx(network: nn.Module, outputs: Sequence[str], crop: Crop | None) -> onnx.ModelProto:
    """A graph for any number of crops or, with no `crop`, for one RGBX picture of any size."""
    shape = (2, crop.height, crop.width, 3) if crop else (1, 128, 160, 4)
    sides = None if crop else {1: torch.export.Dim.DYNAMIC, 2: torch.export.Dim.DYNAMIC}
    example = torch.zeros(shape, dtype=torch.uint8)
    model = export(copy.deepcopy(network), example, "pixels", outputs, sides)
    if crop:
        halve_weights(model.graph)
    return model


def export(
    network: nn.Module,
    example: torch.Tensor,
    name: str,
    outputs: Sequence[str],
    free: Mapping[int, object] | None = None,
) -> onnx.ModelProto:
    """A graph whose input `name` is like `example`, but for the `free` axes or the first."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network.cpu().to(memory_format=torch.contiguous_format).eval(),
            (example,),
            input_names=[name],
            output_names=list(outputs),
            dynamic_shapes=(free or {0: torch.export.Dim("batch")},),
            opset_version=18,
            verbose=False,
        )
    assert program
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # The exporter's notes hold stack traces, with the paths of the machine that ran it.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    return model
