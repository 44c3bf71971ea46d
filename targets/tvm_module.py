"""Builds a Relax module from a model: functions, closures, branches, tuples and dataflow blocks (docs/relax.md)."""

from __future__ import annotations

import keyword
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
import onnx
import tvm
import tvm_ops
from graftsmith_worker import Unsupported
from onnx.reference import ReferenceEvaluator
from tvm import relax, tirx
from tvm_onnx import CONVERTERS, Expr, Node, constant, dims_of, reshaped

KEEP_ELEMENTS = {"Identity", "relax.alias", "relax.match_cast", "relax.shape_to_tensor", "relax.tensor_to_shape"}
SHAPE_OPERANDS = {  # that are the shape of the result
    **dict.fromkeys(("relax.full", "relax.ones", "relax.zeros"), 0),
    **dict.fromkeys(("relax.broadcast_to", "relax.collapse_sum_to", "relax.reshape"), 1),
}


@dataclass
class Built:
    module: Any
    inputs: list[str]  # the model's names for the parameters of `main`, which the weights follow
    outputs: list[str]
    weights: dict[str, Any] = field(default_factory=dict)  # by the parameter's name
    sizes: dict[str, int] = field(default_factory=dict)  # of the symbolic dimensions, for the stored inputs


@dataclass
class Value:
    expr: Expr
    elements: Callable[[], Any]  # Asked only where Relax has an attribute for what ONNX has as an input.


@dataclass
class Scope:
    values: ChainMap[str, Value]
    opset: int
    attributes: dict[str, Any]  # of the function, for its `@name`s

    def inner(self) -> Scope:
        return Scope(self.values.new_child(), self.opset, self.attributes)


def not_known() -> Any:
    raise Unsupported("Relax needs at compile time a value that is computed at run time")


def known(array: Any) -> Callable[[], Any]:
    return lambda: array


def op_of(node: onnx.NodeProto) -> str:
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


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


def identifier(name: str) -> str:
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    return name if name[:1].isalpha() and not keyword.iskeyword(name) else f"v_{name}"


def unique(name: str, taken: set[str]) -> str:
    name = stem = identifier(name)
    while name in taken:
        name = f"{stem}_{len(taken)}" if name == stem else name + "_"
    taken.add(name)
    return name


def own_symbols(ty: Any, symbols: list[tuple[Any, Any]]) -> Any:
    """The type for a parameter: a global function cannot name the sizes of its caller. `symbols` pairs old and new."""

    def own(dim: Any) -> Any:
        if isinstance(dim, tirx.IntImm):
            return dim
        for old, new in symbols:
            if tirx.analysis.expr_deep_equal(old, dim):
                return new
        symbols.append((dim, tirx.Var(f"n{len(symbols)}", "int64")))
        return symbols[-1][1]

    if isinstance(ty, relax.TupleType):
        return relax.TupleType([own_symbols(item, symbols) for item in ty.fields])
    if isinstance(ty, relax.ShapeType) and ty.values is not None:
        return relax.ShapeType([own(dim) for dim in ty.values])
    if isinstance(ty, relax.TensorType) and isinstance(ty.shape, relax.ShapeExpr):
        return relax.TensorType([own(dim) for dim in ty.shape.values], ty.dtype)
    return ty


def computed(node: onnx.NodeProto, attrs: dict[str, Any], inputs: list[Value], opset: int) -> Callable[[], list[Any]]:
    """Gives the elements of the node's outputs. Symbolic sizes are objects in an array."""

    def compute() -> list[Any]:
        op = op_of(node)
        if op in KEEP_ELEMENTS:
            return [inputs[0].elements()]
        if op in ("Shape", "relax.shape_of"):
            sizes = dims_of(inputs[0].expr)[attrs.get("start") : attrs.get("end")]
            return [np.array(sizes, "int64" if all(isinstance(size, int) for size in sizes) else object)]
        if op not in CONVERTERS or any(attribute.ref_attr_name for attribute in node.attribute):
            not_known()
        feeds = {name: value.elements() for name, value in zip(node.input, inputs, strict=True) if name}
        try:
            graph = onnx.helper.make_function("", "value", list(feeds), node.output, [node], [])
            graph.opset_import.add(domain="", version=opset)
            return [np.asarray(result) for result in ReferenceEvaluator(graph).run(None, feeds, attributes={})]
        except Exception:
            return not_known()

    return cache(compute)


class ModuleBuilder:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.builder = relax.BlockBuilder()
        self.opset = opset_of(model, 21)
        self.functions = {(function.domain, function.name, function.overload): function for function in model.functions}
        self.instances: dict[str, Any] = {}
        self.function_names = {"main"}

    def result(self, graph: onnx.GraphProto | onnx.FunctionProto, scope: Scope, main: bool = False) -> Expr:
        """The body of a function or of a branch."""
        names = [output if isinstance(output, str) else output.name for output in graph.output]
        for tensor in getattr(graph, "initializer", ()):
            if tensor.name not in scope.values.maps[0]:
                array = onnx.numpy_helper.to_array(tensor)
                scope.values[tensor.name] = Value(constant(array), known(array))
        blocks = list(self.blocks(graph.node, scope, set(names)))
        self.builder._begin_binding_block()
        results = [scope.values[name].expr for name in names]
        results = [tvm_ops.as_tensor(self.builder, result) for result in results] if main else results
        result = self.builder.normalize(results[0] if len(results) == 1 else relax.Tuple(results))
        result = self.builder.emit(result) if isinstance(result, relax.Call) else result
        return self.builder.normalize(relax.SeqExpr([*blocks, self.builder._end_block()], result))

    def blocks(self, nodes: Sequence[onnx.NodeProto], scope: Scope, results: set[str]) -> Iterator[Any]:
        def block_number(node: onnx.NodeProto) -> int:
            given = next((attribute.i for attribute in node.attribute if attribute.name == "__dataflow"), 1)
            return 0 if op_of(node) == "If" else given

        runs = [(number, list(run)) for number, run in groupby(nodes, block_number)]
        visible = results | captured(nodes)
        for place, (number, run) in enumerate(runs):
            later = {name for _, others in runs[place + 1 :] for node in others for name in node.input}
            (self.builder._begin_dataflow_block if number else self.builder._begin_binding_block)()
            for node in run:
                self.node(node, scope, visible | later if number else set())
            yield self.builder._end_block()

    def bind(self, expr: Expr, name: str, leaves_block: bool, shape: Callable[[], Any]) -> Expr:
        """Relax cannot lower what reads a tensor without a shape. Such a one is cast to `shape`, or to new sizes."""
        expr = self.builder.normalize(expr)
        ty = expr.ty
        if isinstance(ty, relax.TensorType) and ty.ndim >= 0 and not isinstance(ty.shape, relax.ShapeExpr):
            try:
                sizes = shape().tolist()
            except Unsupported:
                sizes = [tirx.Var(self.builder.get_unique_name("size"), "int64") for _ in range(ty.ndim)]
            expr = self.builder.match_cast(self.builder.emit(expr), relax.TensorType(sizes, ty.dtype))
        return (self.builder.emit_output if leaves_block else self.builder.emit)(expr, identifier(name))

    def node(self, node: onnx.NodeProto, scope: Scope, leaving: set[str]) -> None:
        attrs = attributes_of(node.attribute, scope.attributes)
        attrs.pop("__dataflow", None)
        if op_of(node) == "Constant":
            ((form, value),) = attrs.items()
            array = np.asarray(value, "float32" if form.startswith("value_float") else None)
            scope.values[node.output[0]] = Value(constant(array), known(array))
            return
        inputs = [scope.values[name] if name else Value(None, not_known) for name in node.input]
        expr = self.expression(node, attrs, inputs, scope)
        elements = computed(node, attrs, inputs, scope.opset)
        shape = inputs[SHAPE_OPERANDS[op_of(node)]].elements if op_of(node) in SHAPE_OPERANDS else not_known
        several = len(node.output) > 1 and isinstance((expr := self.builder.normalize(expr)).ty, relax.TupleType)
        whole = self.builder.emit(expr) if several else None
        for index, name in enumerate(node.output):
            if name and index and not several:
                raise Unsupported(f"Relax has only the first output of {op_of(node)}")
            if name:
                bound = self.bind(relax.TupleGetItem(whole, index) if several else expr, name, name in leaving, shape)
                scope.values[name] = Value(bound, lambda index=index: elements()[index])  # type: ignore[misc]

    def expression(self, node: onnx.NodeProto, attrs: dict[str, Any], inputs: list[Value], scope: Scope) -> Expr:
        op, exprs = op_of(node), [value.expr for value in inputs]
        if function := self.functions.get((node.domain, node.op_type, node.overload)):
            return self.call(function, attrs, inputs)
        if op == "If":
            condition = self.builder.emit(reshaped(exprs[0], [])) if exprs[0].ty.ndim else exprs[0]
            return relax.If(condition, *(self.branch(attrs[arm], scope) for arm in ("then_branch", "else_branch")))
        if op == "relax.closure":
            body = attrs.pop("body")
            parameters = {
                formal.name: Value(relax.Var(identifier(formal.name), value.expr.ty), value.elements)
                for formal, value in zip(body.input, inputs, strict=True)
            }
            closure = self.function(body, parameters, scope.inner(), attrs)
            return relax.Call(self.builder.emit(closure, identifier(body.name)), exprs)
        if tvm_ops.is_relax(node.domain):
            return tvm_ops.build(self.builder, op, exprs, attrs)
        if op not in CONVERTERS:
            raise Unsupported(f"no Relax expression is known for {op}")
        if op != "Identity":
            exprs = [None if expr is None else self.tensor(expr) for expr in exprs]
        return CONVERTERS[op](
            Node(self.builder, op, scope.opset, exprs, attrs, len(node.output), lambda index: inputs[index].elements())
        )

    def tensor(self, expr: Expr) -> Expr:
        return self.builder.normalize(tvm_ops.as_tensor(self.builder, expr))

    def branch(self, graph: onnx.GraphProto, scope: Scope) -> Expr:
        self.builder.begin_scope([var.expr for var in scope.values.values() if isinstance(var.expr, relax.Var)])
        body = self.result(graph, scope.inner())
        self.builder.end_scope()
        return body

    def function(self, graph: Any, parameters: dict[str, Value], scope: Scope, attrs: dict[str, Any]) -> Any:
        variables = [value.expr for value in parameters.values() if value.expr is not None]
        scope.values.update(parameters)
        self.builder.begin_scope(variables)
        body = self.result(graph, scope, main=attrs.get("global_symbol") == "main")
        self.builder.end_scope()
        return relax.Function(variables, body, attrs=tvm.ir.make_node("ir.DictAttrs", **attrs))

    def call(self, function: onnx.FunctionProto, attrs: dict[str, Any], arguments: list[Value]) -> Expr:
        """Calls with equal types and attributes share a function, unless the elements of an argument went into it."""
        arguments = arguments + [Value(None, not_known)] * (len(function.input) - len(arguments))
        given = [argument.expr for argument in arguments if argument.expr is not None]
        attrs = attributes_of(function.attribute_proto, {}) | attrs
        symbols: list[tuple[Any, Any]] = []
        types = [None if argument.expr is None else own_symbols(argument.expr.ty, symbols) for argument in arguments]
        exact = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in attrs.items()}
        key = repr((function.domain, function.name, function.overload, exact, [str(ty) for ty in types]))
        if key in self.instances:
            return relax.Call(self.instances[key], given)
        specialised = False

        def parameter(name: str, ty: Any, argument: Value) -> Value:
            def elements() -> Any:
                nonlocal specialised
                specialised = True
                array = argument.elements()
                return not_known() if array.dtype == object else array

            return Value(None if ty is None else relax.Var(identifier(name), ty), elements)

        parameters = {formal[0]: parameter(*formal) for formal in zip(function.input, types, arguments, strict=True)}
        name, read = unique(function.name, self.function_names), attributes_read(function.node)
        own = {key: value for key, value in attrs.items() if key not in read and isinstance(value, int | str)}
        own |= {"global_symbol": name} if function.domain == "public" else {}
        scope = Scope(ChainMap(), opset_of(function, self.opset), attrs)
        variable = self.builder.add_func(self.function(function, parameters, scope, own), name)
        if not specialised:
            self.instances[key] = variable
        return relax.Call(variable, given)


def declared_type(value: onnx.ValueInfoProto, array: Any, symbols: dict[str, Any], sizes: dict[str, int]) -> Any:
    """Without a stored input, `array` is None."""
    tensor = value.type.tensor_type
    if tensor.elem_type not in tvm_ops.DTYPES or (array is None and not tensor.HasField("shape")):
        raise Unsupported(f"Relax has no type for the input '{value.name}'")
    dims = [] if tensor.HasField("shape") else list(array.shape)
    for axis, dim in enumerate(tensor.shape.dim):
        if dim.HasField("dim_value"):
            dims.append(dim.dim_value)
            continue
        name = dim.dim_param or f"{value.name}_{axis}"
        if name not in symbols:
            symbols[name] = tirx.Var(unique(name, {symbol.name for symbol in symbols.values()}), "int64")
        if array is not None:
            sizes[symbols[name].name] = array.shape[axis]
        dims.append(symbols[name])
    return relax.TensorType(dims, tvm_ops.DTYPES[tensor.elem_type])


def build(model: onnx.ModelProto, feeds: dict[str, Any], weights_as_parameters: bool = False) -> Built:
    """Where Relax needs as an attribute what the model has as an input, the value in `feeds` is built in."""
    graph, maker = model.graph, ModuleBuilder(model)
    stored = {tensor.name: tensor for tensor in graph.initializer if tensor.name not in feeds}
    inputs = [value for value in graph.input if value.name not in stored]
    built = Built(None, [value.name for value in inputs], [value.name for value in graph.output])
    parameters: dict[str, Value] = {}
    symbols: dict[str, Any] = {}
    names: set[str] = set()
    for value in inputs:
        array = feeds.get(value.name)
        variable = relax.Var(unique(value.name, names), declared_type(value, array, symbols, built.sizes))
        parameters[value.name] = Value(variable, not_known if array is None else known(array))
    attrs: dict[str, Any] = {"global_symbol": "main"}
    if weights_as_parameters:
        attrs["num_input"] = len(inputs)
        for name, array in ((name, onnx.numpy_helper.to_array(tensor)) for name, tensor in stored.items()):
            if array.dtype.kind == "f" and array.ndim:
                variable = relax.Var(unique(name, names), relax.TensorType(array.shape, array.dtype.name))
                parameters[name], built.weights[variable.name] = Value(variable, known(array)), array
    maker.builder.add_func(maker.function(graph, parameters, Scope(ChainMap(), maker.opset, {}), attrs), "main")
    built.module = maker.builder.get()
    return built


def import_with_frontend(model: onnx.ModelProto, feeds: dict[str, Any]) -> Built:
    """Through TVM's own importer, which knows neither local functions nor `relax.*` operators."""
    from tvm.relax.frontend.onnx import from_onnx

    stored = {tensor.name for tensor in model.graph.initializer}
    inputs = [value.name for value in model.graph.input if value.name not in stored]
    try:
        module = from_onnx(model, shape_dict={name: list(feeds[name].shape) for name in inputs if name in feeds})
    except (NotImplementedError, tvm.error.OpNotImplemented) as error:
        raise Unsupported(error) from None
    return Built(module, inputs, [value.name for value in model.graph.output])
