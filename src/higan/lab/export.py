"""From a PyTorch network to the folder that the base install runs, and back."""

import hashlib
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnx_ir.passes import common as onnx_ir_passes
from torch import Tensor, nn

from higan.files import write_file
from higan.lab.networks import Network
from higan.lab.networks.base import GraphSpec
from higan.models import CARD_FILE, Model

HALF_PRECISION_FROM = 2_000_000  # parameters
PREFIX = "network."  # of the names under which the files hold the network's weights


def export(network: Network, folder: Path, facts: dict[str, Any]) -> None:
    """Write the network's graphs, then the card with `facts` on it."""
    folder.mkdir(exist_ok=True)
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    parameters = sum(parameter.numel() for parameter in network.parameters())
    graphs = {}
    for name, graph in network.graphs().items():
        traced = _trace(network, graph)
        if parameters >= HALF_PRECISION_FROM:
            _store_in_half_precision(traced.graph)
        data = traced.SerializeToString()
        write_file(folder / f"{name}.onnx", data, force=True)
        graphs[name] = {"sha256": hashlib.sha256(data).hexdigest(), "halo": graph.halo}
    card = {"kind": network.kind, "multiple": network.multiple, "parameters": parameters, "graphs": graphs}
    write_file(folder / CARD_FILE, json.dumps(card | facts, indent=1).encode() + b"\n", force=True)


def exported_weights(model: Model) -> dict[str, Tensor]:
    """The state dict within a model's ONNX files, so that shipped weights are stored only once."""
    stored = (tensor for graph in model.graphs.values() for tensor in onnx.load(graph.path).graph.initializer)
    return {
        tensor.name.removeprefix(PREFIX): torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in stored
        if tensor.name.startswith(PREFIX)
    }


class _Traceable(nn.Module):
    def __init__(self, network: nn.Module, graph: GraphSpec) -> None:
        super().__init__()
        self.network, self.function = network, graph.function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.function(*inputs)


def _trace(network: nn.Module, graph: GraphSpec) -> onnx.ModelProto:
    free = torch.export.Dim.AUTO
    # Heights and widths are free: axes 1 and 2 of pixels, and 2 and 3 of a latent.
    shapes = tuple(
        None if example.ndim < 4 else dict.fromkeys((1, 2) if example.shape[3] <= 3 else (2, 3), free)
        for example in graph.examples.values()
    )
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # Unoptimised, the graph keeps each weight under its name. ONNX Runtime optimises on loading.
        program = torch.onnx.export(
            _Traceable(network, graph).eval(),
            tuple(graph.examples.values()),
            input_names=list(graph.examples),
            dynamic_shapes=(shapes,),
            opset_version=20,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    onnx_ir_passes.RemoveUnusedNodesPass()(program.model)
    onnx_ir_passes.ClearMetadataAndDocStringPass()(program.model)  # stack traces name the trainer's folders
    traced: onnx.ModelProto = program.model_proto
    del traced.graph.value_info[:]
    return traced


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """Halve the file. The arithmetic stays in float32."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            halved = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(halved, tensor.name))
            widened = f"{tensor.name}:float32"
            for node in graph.node:
                node.input[:] = [widened if name == tensor.name else name for name in node.input]
            cast = helper.make_node("Cast", [tensor.name], [widened], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
