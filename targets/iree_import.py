"""From ONNX to MLIR's torch dialect, as iree-import-onnx does it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import onnx
import onnx.inliner
import onnx.version_converter
from graftsmith_worker import Job, Unsupported
from iree.compiler import ir
from iree.compiler.extras import onnx_importer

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


def _copy_shapes_into_subgraphs(
    graph: onnx.GraphProto, outer: dict[str, onnx.TensorProto], names: Iterator[str]
) -> None:
    """ONNX infers no type from an outer graph's constant, and the importer takes a value without one for a scalar."""
    shapes = {tensor.name: tensor for tensor in graph.initializer if tensor.data_type == onnx.TensorProto.INT64}
    for node in graph.node:
        for place, name in enumerate(node.input):
            if name in outer:
                copy = graph.initializer.add()
                copy.CopyFrom(outer[name])
                copy.name = node.input[place] = f"{name}:{next(names)}"
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _copy_shapes_into_subgraphs(attribute.g, outer | shapes, names)


def _prepared(data: bytes) -> onnx.ModelProto:
    model = onnx.load_from_string(data)
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    if any(entry.domain in ("", "ai.onnx") and entry.version < OLDEST_OPSET for entry in model.opset_import):
        try:
            model = onnx.version_converter.convert_version(model, OLDEST_OPSET)
        except RuntimeError as error:
            raise Unsupported(f"ONNX cannot upgrade the model to opset {OLDEST_OPSET}: {error}") from None
    _copy_shapes_into_subgraphs(model.graph, {}, map(str, itertools.count()))
    model.graph.name = "main"
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def import_model(data: bytes) -> Imported:
    model = _prepared(data)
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
