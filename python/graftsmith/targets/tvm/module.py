"""Builds a Relax module from a model: functions, closures, branches, tuples and dataflow blocks."""

from __future__ import annotations

import keyword
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
import onnx
import onnx.inliner
import tvm
import tvm_ffi
from tvm import relax, tirx

from graftsmith.targets.tvm import ops as tvm_ops
from graftsmith.targets.tvm.from_onnx import CONVERTERS, Expr, Node, constant, reshaped
from graftsmith.targets.tvm.values import (
    Elements,
    Scope,
    Value,
    attributes_of,
    attributes_read,
    captured,
    constant_of,
    elements_of,
    key_of,
    known,
    not_known,
    op_of,
)
from graftsmith_worker import Unsupported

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
            if tvm_ffi.structural_equal(old, dim):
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


class ModuleBuilder:
    def __init__(self) -> None:
        self.builder = relax.BlockBuilder()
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

    def bind(self, expr: Expr, name: str, leaves_block: bool = False, shape: Elements = not_known) -> Expr:
        """Relax cannot lower what reads a tensor without a shape. Such a one is cast to `shape`, or to new sizes."""
        expr = self.builder.normalize(expr)
        ty = expr.ty
        if isinstance(ty, relax.TensorType) and ty.ndim >= 0 and not isinstance(ty.shape, relax.ShapeExpr):
            sizes = self.sizes(shape, ty.ndim)
            expr = self.builder.match_cast(self.builder.emit(expr), relax.TensorType(sizes, ty.dtype))
        # A type may name a shape value, but none that is private to a block.
        leaves_block |= isinstance(ty, relax.ShapeType) and self.builder.current_block_is_dataflow()
        return (self.builder.emit_output if leaves_block else self.builder.emit)(expr, identifier(name))

    def node(self, node: onnx.NodeProto, scope: Scope, leaving: set[str]) -> None:
        attrs = attributes_of(node.attribute, scope.attributes)
        attrs.pop("__dataflow", None)
        if op_of(node) == "Constant":
            array = constant_of(attrs)
            scope.values[node.output[0]] = Value(constant(array), known(array))
            return
        inputs = [scope.values[name] if name else Value(None, not_known) for name in node.input]
        expr = self.expression(node, attrs, inputs, scope)
        elements = elements_of(node, inputs, scope)
        shape = inputs[SHAPE_OPERANDS[op_of(node)]].elements if op_of(node) in SHAPE_OPERANDS else not_known
        several = len(node.output) > 1 and isinstance((expr := self.builder.normalize(expr)).ty, relax.TupleType)
        whole = self.builder.emit(expr) if several else None
        for index, name in enumerate(node.output):
            if name and index and not several:
                raise Unsupported(f"Relax has only the first output of {op_of(node)}")
            if name:
                bound = self.bind(relax.TupleGetItem(whole, index) if several else expr, name, name in leaving, shape)
                scope.values[name] = Value(bound, elements[index])

    def expression(self, node: onnx.NodeProto, attrs: dict[str, Any], inputs: list[Value], scope: Scope) -> Expr:
        op, exprs = op_of(node), [value.expr for value in inputs]
        if function := scope.functions.get(key_of(node)):
            return self.call(function, attrs, inputs, scope)
        if op == "If":
            condition = self.builder.emit(reshaped(exprs[0], [])) if exprs[0].ty.ndim else exprs[0]
            return relax.If(condition, *(self.branch(attrs[arm], scope) for arm in ("then_branch", "else_branch")))
        if op == "relax.closure":
            return self.closure(attrs, inputs, scope)
        if op in SHAPE_OPERANDS:
            exprs[SHAPE_OPERANDS[op]] = self.shape_operand(inputs[SHAPE_OPERANDS[op]], op)
        if tvm_ops.is_relax(node.domain):
            return tvm_ops.build(self.builder, op, exprs, attrs)
        if op not in CONVERTERS:
            raise Unsupported(f"no Relax expression is known for {op}")
        if op != "Identity":
            exprs = [None if expr is None else self.tensor(expr) for expr in exprs]
        return CONVERTERS[op](
            Node(self.builder, op, scope.opset, exprs, attrs, len(node.output), lambda index: inputs[index].elements())
        )

    def shape_operand(self, value: Value, op: str) -> Expr:
        """LegalizeOps needs the sizes spelt out. Only a reshape can do without, as the virtual machine has one."""
        expr = value.expr
        if isinstance(expr, tvm.ir.GenericConst):
            return expr
        if not isinstance(expr.ty, relax.ShapeType):
            expr = self.bind(relax.op.tensor_to_shape(expr), "shape")
        if expr.ty.values is None and op != "relax.reshape":
            expr = self.builder.match_cast(expr, relax.ShapeType(self.sizes(value.elements, expr.ty.ndim)))
        return expr if expr.ty.values is None else relax.ShapeExpr(expr.ty.values)

    def sizes(self, shape: Elements, rank: int) -> list[Any]:
        """New symbols only if need be, since Relax cannot broadcast them with the sizes that they equal."""
        try:
            return list(shape().tolist())
        except Unsupported:
            return [tirx.Var(self.builder.get_unique_name("size"), "int64") for _ in range(rank)]

    def closure(self, attrs: dict[str, Any], arguments: list[Value], scope: Scope) -> Expr:
        body = attrs.pop("body")
        parameters = {
            formal.name: Value(relax.Var(identifier(formal.name), argument.expr.ty), argument.elements)
            for formal, argument in zip(body.input, arguments, strict=True)
        }
        function = self.function(body, parameters, scope.inner(), attrs)
        return relax.Call(self.builder.emit(function, identifier(body.name)), [value.expr for value in arguments])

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

    def call(self, function: onnx.FunctionProto, attrs: dict[str, Any], arguments: list[Value], caller: Scope) -> Expr:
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
                return not_known() if isinstance(array, list) or array.dtype == object else array

            return Value(None if ty is None else relax.Var(identifier(name), ty), elements)

        parameters = {formal[0]: parameter(*formal) for formal in zip(function.input, types, arguments, strict=True)}
        name, read = unique(function.name, self.function_names), attributes_read(function.node)
        own = {key: value for key, value in attrs.items() if key not in read and isinstance(value, int | str)}
        own |= {"global_symbol": name} if function.domain == "public" else {}
        scope = caller.of_function(function, attrs)
        variable = self.builder.add_func(self.function(function, parameters, scope, own), name)
        if not specialised:
            self.instances[key] = variable
        return relax.Call(variable, given)


def declared_type(
    value: onnx.ValueInfoProto, shape: Sequence[int] | None, symbols: dict[str, Any], sizes: dict[str, int]
) -> Any:
    """Without a stored input, `shape` is None."""
    tensor = value.type.tensor_type
    if tensor.elem_type not in tvm_ops.DTYPES or (shape is None and not tensor.HasField("shape")):
        raise Unsupported(f"Relax has no type for the input '{value.name}'")
    dims = [] if tensor.HasField("shape") else list(shape or ())
    for axis, dim in enumerate(tensor.shape.dim):
        if dim.HasField("dim_value"):
            dims.append(dim.dim_value)
            continue
        name = dim.dim_param or f"{value.name}_{axis}"
        if name not in symbols:
            symbols[name] = tirx.Var(unique(name, {symbol.name for symbol in symbols.values()}), "int64")
        if shape is not None:
            sizes[symbols[name].name] = shape[axis]
        dims.append(symbols[name])
    return relax.TensorType(dims, tvm_ops.DTYPES[tensor.elem_type])


def build(
    model: onnx.ModelProto,
    shapes: Mapping[str, Sequence[int]],
    weights_as_parameters: bool = False,
    feeds: Callable[[], dict[str, Any]] = dict,
) -> Built:
    """`feeds` is called only where Relax needs as an attribute what the model has as an input. That is built in."""
    feeds = cache(feeds)

    def fed(name: str) -> Elements:
        return (lambda: feeds()[name]) if name in shapes else not_known

    graph, maker = model.graph, ModuleBuilder()
    stored = {tensor.name: tensor for tensor in graph.initializer if tensor.name not in shapes}
    inputs = [value for value in graph.input if value.name not in stored]
    built = Built(None, [value.name for value in inputs], [value.name for value in graph.output])
    parameters: dict[str, Value] = {}
    symbols: dict[str, Any] = {}
    names: set[str] = set()
    for value in inputs:
        ty = declared_type(value, shapes.get(value.name), symbols, built.sizes)
        variable = relax.Var(unique(value.name, names), ty)
        parameters[value.name] = Value(variable, fed(value.name))
    attrs: dict[str, Any] = {"global_symbol": "main"}
    if weights_as_parameters:
        attrs["num_input"] = len(inputs)
        for name, array in ((name, onnx.numpy_helper.to_array(tensor)) for name, tensor in stored.items()):
            if array.dtype.kind == "f" and array.ndim:
                variable = relax.Var(unique(name, names), relax.TensorType(array.shape, array.dtype.name))
                parameters[name], built.weights[variable.name] = Value(variable, known(array)), array
    maker.builder.add_func(maker.function(graph, parameters, Scope.of_model(model), attrs), "main")
    built.module = maker.builder.get()
    return built


def import_with_frontend(model: onnx.ModelProto, shapes: Mapping[str, Sequence[int]]) -> Built:
    """Through TVM's own importer, which knows no `relax.*` operator. Symbolic sizes stay symbolic."""
    from tvm.relax.frontend.onnx import from_onnx

    stored = {tensor.name for tensor in model.graph.initializer}
    inputs = [value.name for value in model.graph.input if value.name not in stored]
    unranked = [value.name for value in model.graph.input if not value.type.tensor_type.HasField("shape")]
    try:
        module = from_onnx(
            onnx.inliner.inline_local_functions(model) if model.functions else model,
            shape_dict={name: list(shapes[name]) for name in unranked if name in shapes},
        )
    except (NotImplementedError, tvm.error.OpNotImplemented) as error:
        raise Unsupported(error) from None
    return Built(module, inputs, [value.name for value in model.graph.output])
