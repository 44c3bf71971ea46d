"""What the builder of Relax knows of a model's names: their scope, and on demand their elements.

ONNX has inputs where Relax has attributes, such as the axes of a sum. Such an input is computed here, by ONNX's
evaluator, from the constants and the stored inputs.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from graftsmith.targets.tvm.from_onnx import CONVERTERS, Expr, dims_of
from graftsmith_worker import Unsupported

Elements = Callable[[], Any]  # gives an array, in which a symbolic size is an object; for a tuple, a list of `Value`s
KEEP_ELEMENTS = {"Identity", "relax.alias", "relax.match_cast", "relax.shape_to_tensor", "relax.tensor_to_shape"}


@dataclass
class Value:
    expr: Expr
    elements: Elements


@dataclass
class Scope:
    values: ChainMap[str, Value]
    opset: int
    attributes: dict[str, Any]  # of the function, for its `@name`s
    functions: dict[tuple[str, str, str], onnx.FunctionProto]

    @staticmethod
    def of_model(model: onnx.ModelProto) -> Scope:
        functions = {(function.domain, function.name, function.overload): function for function in model.functions}
        return Scope(ChainMap(), opset_of(model, onnx.defs.onnx_opset_version()), {}, functions)

    def of_function(self, function: onnx.FunctionProto, attributes: dict[str, Any]) -> Scope:
        return Scope(ChainMap(), opset_of(function, self.opset), attributes, self.functions)

    def inner(self) -> Scope:
        return replace(self, values=self.values.new_child())


def not_known() -> Any:
    raise Unsupported("Relax needs at compile time a value that is computed at run time")


def known(array: Any) -> Elements:
    return lambda: array


def op_of(node: onnx.NodeProto) -> str:
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def key_of(call: onnx.NodeProto) -> tuple[str, str, str]:
    return call.domain, call.op_type, call.overload


def opset_of(owner: onnx.ModelProto | onnx.FunctionProto, default: int) -> int:
    return next((opset.version for opset in owner.opset_import if opset.domain in ("", "ai.onnx")), default)


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return value.decode() if isinstance(value, bytes) else value


def attributes_of(protos: Sequence[onnx.AttributeProto], outer: dict[str, Any]) -> dict[str, Any]:
    return {
        proto.name: outer[proto.ref_attr_name] if proto.ref_attr_name else plain(onnx.helper.get_attribute_value(proto))
        for proto in protos
        if not proto.ref_attr_name or proto.ref_attr_name in outer
    }


def constant_of(attrs: dict[str, Any]) -> Any:
    ((form, value),) = attrs.items()
    return np.asarray(value, "float32" if form.startswith("value_float") else None)


def subgraphs(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.GraphProto]:
    for node in nodes:
        for graph in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            yield graph
            yield from subgraphs(graph.node)


def captured(nodes: Sequence[onnx.NodeProto]) -> set[str]:
    """At least the names that the subgraphs of these nodes read from outside."""
    graphs = list(subgraphs(nodes))
    return {name for graph in graphs for node in graph.node for name in node.input} | {
        output.name for graph in graphs for output in graph.output
    }


def attributes_read(nodes: Sequence[onnx.NodeProto]) -> set[str]:
    every = [*nodes, *(node for graph in subgraphs(nodes) for node in graph.node)]
    return {attribute.ref_attr_name for node in every for attribute in node.attribute}


def results_of(body: onnx.GraphProto | onnx.FunctionProto, arguments: list[Value], scope: Scope) -> list[Elements]:
    def names(declared: Sequence[Any]) -> list[str]:
        return [item if isinstance(item, str) else item.name for item in declared]

    scope.values.update(zip(names(body.input), arguments, strict=False))
    for tensor in getattr(body, "initializer", ()):
        scope.values[tensor.name] = Value(None, known(plain(tensor)))
    for node in body.node:
        inputs = [scope.values.get(name, Value(None, not_known)) for name in node.input]
        for name, elements in zip(node.output, elements_of(node, inputs, scope), strict=True):
            scope.values[name] = Value(None, elements)
    return [scope.values[name].elements for name in names(body.output)]


def evaluated(node: onnx.NodeProto, inputs: list[Value], opset: int) -> list[Any]:
    feeds = {name: value.elements() for name, value in zip(node.input, inputs, strict=True) if name}
    graph = onnx.helper.make_function("", "value", list(feeds), node.output, [node], [])
    graph.opset_import.add(domain="", version=opset)
    try:
        return [np.asarray(result) for result in ReferenceEvaluator(graph).run(None, feeds, attributes={})]
    except Exception:  # It has few operators for symbolic sizes.
        return not_known()


def elements_of(node: onnx.NodeProto, inputs: list[Value], scope: Scope) -> list[Elements]:
    """For each output of the node. Nothing is computed before it is asked for."""

    @cache
    def outputs() -> list[Elements]:
        op, attrs = op_of(node), attributes_of(node.attribute, scope.attributes)
        if function := scope.functions.get(key_of(node)):
            attrs = attributes_of(function.attribute_proto, {}) | attrs
            return results_of(function, inputs, scope.of_function(function, attrs))
        if op == "relax.closure":
            return results_of(attrs["body"], inputs, scope.inner())
        if op == "Constant":
            return [known(constant_of(attrs))]
        if op in KEEP_ELEMENTS:
            return [inputs[0].elements]
        if op == "relax.tuple":
            return [known(inputs)]
        if op == "relax.tuple_item":
            return [inputs[0].elements()[attrs["index"]].elements]
        if op in ("Shape", "relax.shape_of"):
            dims = inputs[0].elements().shape if inputs[0].expr is None else dims_of(inputs[0].expr)
            sizes = dims[attrs.get("start") : attrs.get("end")]
            return [known(np.array(sizes, "int64" if all(isinstance(size, int) for size in sizes) else object))]
        if op in ("relax.reshape", "relax.broadcast_to"):
            array, sizes = inputs[0].elements(), inputs[1].elements()
            move = np.reshape if op == "relax.reshape" else np.broadcast_to
            return not_known() if sizes.dtype == object else [known(move(array, sizes.tolist()))]
        if op not in CONVERTERS or any(attribute.ref_attr_name for attribute in node.attribute):
            not_known()
        return [known(array) for array in evaluated(node, inputs, scope.opset)]

    return [partial(lambda index: outputs()[index](), index) for index in range(len(node.output))]
