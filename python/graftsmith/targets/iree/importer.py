"""From ONNX to MLIR's torch dialect, as iree-import-onnx does it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import onnx
import onnx.inliner
import onnx.version_converter
from iree.compiler import ir
from iree.compiler.extras import onnx_importer

from graftsmith_worker import Job, Unsupported

# Many operators have no lowering in older opsets, and IREE's manual says to upgrade models to this one.
OLDEST_OPSET = 17


@dataclass
class Imported:
    mlir: str  # its entry point is `main`
    inputs: list[str]
    outputs: list[str]
    dtypes: list[str]  # NumPy's names for those of the outputs

    def arguments(self, job: Job) -> list[Any]:
        feeds = job.feeds()
        return [feeds[name] for name in self.inputs]


def _subgraphs(graph: onnx.GraphProto) -> list[onnx.GraphProto]:
    return [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]


def _expose_shapes(graph: onnx.GraphProto, outer: dict[str, onnx.TensorProto], numbers: Iterator[int]) -> None:
    """ONNX's inference reads no constant of an outer graph or behind an Identity, so their readers get a copy."""
    shapes = {tensor.name: tensor for tensor in graph.initializer if tensor.data_type == onnx.TensorProto.INT64}
    hidden = dict(outer)
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in (known := hidden | shapes):
            hidden[node.output[0]] = known[node.input[0]]
        for place, name in enumerate(node.input):
            if name in hidden:
                copy = graph.initializer.add()
                copy.CopyFrom(hidden[name])
                copy.name = node.input[place] = f"{name}:{next(numbers)}"
    for subgraph in _subgraphs(graph):
        _expose_shapes(subgraph, hidden | shapes, numbers)


def _check_ranks(graph: onnx.GraphProto) -> None:
    """The importer takes a tensor whose rank ONNX cannot infer for a scalar, and what follows is not the model."""
    for value in (*graph.value_info, *graph.output):
        if value.type.HasField("tensor_type") and not value.type.tensor_type.HasField("shape"):
            raise Unsupported(f"IREE's importer needs the rank of '{value.name}', which ONNX cannot infer")
    for subgraph in _subgraphs(graph):
        _check_ranks(subgraph)


def _prepared(data: bytes) -> onnx.ModelProto:
    model = onnx.load_from_string(data)
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    if any(entry.domain in ("", "ai.onnx") and entry.version < OLDEST_OPSET for entry in model.opset_import):
        try:
            model = onnx.version_converter.convert_version(model, OLDEST_OPSET)
        except RuntimeError as error:
            raise Unsupported(f"ONNX cannot upgrade the model to opset {OLDEST_OPSET}: {error}") from None
    _expose_shapes(model.graph, {}, itertools.count())
    model.graph.name = "main"
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def import_model(data: bytes) -> Imported:
    model = _prepared(data)
    _check_ranks(model.graph)
    context = ir.Context()
    context.enable_multithreading(False)
    try:
        info = onnx_importer.ModelInfo(model)
        module = info.create_module(context=context).operation
        onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    except onnx_importer.OnnxImportError as error:
        raise Unsupported(f"IREE's importer: {error}") from None
    outputs = model.graph.output
    elements = [output.type.tensor_type.elem_type for output in outputs]
    dtypes = [onnx.helper.tensor_dtype_to_np_dtype(element).name if element else "" for element in elements]
    return Imported(module.get_asm(), list(info.main_graph.input_map), [output.name for output in outputs], dtypes)
