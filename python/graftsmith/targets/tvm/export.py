"""Writes the functions of a Relax module as models in Relax's forms (docs/reference/relax.md), for mining.

Symbolic sizes become small numbers, which the miner frees again. In an entry function, the result of what the language
lacks, such as a call of a TIR function, becomes an input.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx
import tvm
from onnx import helper
from tvm import relax, tirx

from graftsmith.targets.tvm import ops as tvm_ops
from graftsmith.targets.tvm.ops import Expr
from graftsmith_worker import Unsupported

OPSET, IR_VERSION = 17, 8
SIZES = (4, 8, 12, 16)
LARGEST_WEIGHT = 1 << 20  # elements
FUNCTION_ATTRIBUTES = ("Composite", "Codegen", "Primitive")


@dataclass
class Scope:
    names: dict[Any, Any] = field(default_factory=dict)  # of each variable; or the local function that it is
    sizes: dict[Any, int] = field(default_factory=dict)
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    callers: tuple[Any, ...] = ()
    block: int = 1  # the `__dataflow` of new nodes

    def inner(self) -> Scope:
        return Scope(dict(self.names), dict(self.sizes), [], self.callers)

    def size(self, dim: Any) -> int:
        if not isinstance(dim, tirx.IntImm):
            analyzer = tvm.sym.Analyzer()
            for variable in tirx.analysis.undefined_vars(dim):
                size = self.sizes.setdefault(variable, SIZES[len(self.sizes) % len(SIZES)])
                analyzer.bind(variable, tirx.IntImm("int64", size))
            dim = analyzer.simplify(dim)
        return int(tvm_ops.number(dim))

    def match(self, formal: Any, actual: Any, outer: Scope) -> None:
        """Gives the new symbolic sizes of a type the numbers that they have in another."""
        for new, old in zip(dims_of(formal) or (), dims_of(actual) or (), strict=False):
            if isinstance(new, tirx.Var) and new not in self.sizes:
                self.sizes[new] = outer.size(old)


def dims_of(ty: Any) -> Any:
    if isinstance(ty, relax.TensorType) and ty.shape is not None:
        ty = ty.shape.ty
    return ty.values if isinstance(ty, relax.ShapeType) else None


def attributes_of(function: Any) -> dict[str, Any]:
    return {name: tvm_ops.literal(function.attrs[name]) for name in FUNCTION_ATTRIBUTES if name in function.attrs}


def attribute(name: str, value: Any) -> onnx.AttributeProto:
    return helper.make_attribute(name, value, attr_type=onnx.AttributeProto.INTS if value == [] else None)


def untyped(names: list[str]) -> list[onnx.ValueInfoProto]:
    return [onnx.ValueInfoProto(name=name) for name in names]


def first_dtype(function: Any) -> str:
    exprs: list[Expr] = []
    relax.analysis.post_order_visit(function, exprs.append)
    return next((str(e.ty.dtype) for e in exprs if isinstance(e.ty, relax.TensorType) and e.ty.dtype), "float32")


def reads(nodes: Any) -> set[str]:
    inner = [attribute.g.node for node in nodes for attribute in node.attribute if attribute.HasField("g")]
    return {name for node in nodes for name in node.input}.union(*map(reads, inner))


def without_unread_tuples(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    read = reads(nodes)
    kept = [node for node in nodes if node.op_type != "tuple" or node.output[0] in read]
    return nodes if len(kept) == len(nodes) else without_unread_tuples(kept)


class Exporter:
    def __init__(self, module: Any, entry: Any) -> None:
        self.module, self.entry = module, entry
        self.usual_dtype = first_dtype(entry)  # for a tensor whose type has none
        self.numbers = itertools.count()
        self.inputs: list[onnx.ValueInfoProto] = []
        self.functions: list[onnx.FunctionProto] = []
        self.instances: dict[tuple[Any, ...], tuple[str, str]] = {}
        self.domains = {""}

    def name(self, stem: str = "v") -> str:
        return f"{stem}{next(self.numbers)}"

    def node(self, scope: Scope, op: str, inputs: list[str], **attrs: Any) -> str:
        domain, _, op_type = op.rpartition(".")
        self.domains.add(domain)
        node = helper.make_node(op_type, inputs, [self.name()], domain=domain)
        attrs |= {} if scope.block == 1 or not domain else {"__dataflow": scope.block}
        node.attribute.extend(attribute(name, value) for name, value in attrs.items())
        scope.nodes.append(node)
        return str(node.output[0])

    def constant(self, scope: Scope, array: Any) -> str:
        if array.dtype.name not in tvm_ops.DTYPE_NUMBERS:
            raise Unsupported(f"the language has no dtype {array.dtype}")
        return self.node(scope, "Constant", [], value=onnx.numpy_helper.from_array(array))

    def source(self, scope: Scope, ty: Any, weight: bool = False) -> str:
        """A value of that type from outside. Without a rank, it is a matrix."""
        if isinstance(ty, relax.TupleType):
            return self.node(scope, "relax.tuple", [self.source(scope, item, weight) for item in ty.fields])
        if not isinstance(ty, relax.TensorType | relax.ShapeType):
            raise Unsupported(f"the language has no type {ty}")
        dims = dims_of(ty)
        shape = [SIZES[0]] * (ty.ndim if ty.ndim >= 0 else 2) if dims is None else [scope.size(dim) for dim in dims]
        if isinstance(ty, relax.ShapeType):
            return self.constant(scope, np.array(shape, "int64"))
        dtype = self.usual_dtype if ty.dtype is None else str(ty.dtype)
        if dtype not in tvm_ops.DTYPE_NUMBERS:
            raise Unsupported(f"the language has no dtype {dtype}")
        if weight and "float" in dtype and np.prod(shape) <= LARGEST_WEIGHT:
            return self.constant(scope, np.random.default_rng(len(scope.nodes)).uniform(0.25, 1, shape).astype(dtype))
        self.inputs.append(helper.make_tensor_value_info(self.name("x"), tvm_ops.DTYPE_NUMBERS[dtype], shape))
        return str(self.inputs[-1].name)

    def value(self, scope: Scope, expr: Expr) -> str:
        if isinstance(expr, relax.Var) and isinstance(scope.names.get(expr), str):
            return str(scope.names[expr])
        if isinstance(expr, tvm.ir.GenericConst) and isinstance(expr.ty, relax.TensorType):
            return self.constant(scope, expr.value.numpy())
        if isinstance(expr, relax.ShapeExpr):
            return self.constant(scope, np.array([scope.size(dim) for dim in expr.values], "int64"))
        if isinstance(expr, relax.Tuple):
            return self.node(scope, "relax.tuple", self.values(scope, expr.fields))
        if isinstance(expr, relax.TupleGetItem):
            return self.node(scope, "relax.tuple_item", [self.value(scope, expr.tuple_value)], index=expr.index)
        if isinstance(expr, relax.If):
            arms = {"then_branch": expr.true_branch, "else_branch": expr.false_branch}
            graphs = {name: self.graph(scope.inner(), [], arm) for name, arm in arms.items()}
            return self.node(scope, "If", [self.value(scope, expr.cond)], **graphs)
        if isinstance(expr, relax.Call):
            return self.call(scope, expr)
        if isinstance(expr, relax.SeqExpr):
            return self.body(scope, expr)
        raise Unsupported(f"the language has no {type(expr).__name__}")

    def values(self, scope: Scope, exprs: Any) -> list[str]:
        return [self.value(scope, expr) for expr in exprs]

    def call(self, scope: Scope, call: Any) -> str:
        if isinstance(call.op, tvm.ir.Op):
            op, inputs, attrs = tvm_ops.take_apart(call)
            return self.node(scope, op, self.values(scope, inputs), **attrs)
        local = not isinstance(call.op, relax.GlobalVar)
        function = scope.names.get(call.op) if local else self.module[call.op]
        if not isinstance(function, relax.Function) or any(function.same_as(caller) for caller in scope.callers):
            raise Unsupported("the language has only calls of known Relax functions, without recursion")
        arguments = self.values(scope, call.args)
        inner = replace(scope.inner() if local else Scope(), callers=(*scope.callers, function))
        for parameter, argument in zip(function.params, call.args, strict=True):
            inner.match(parameter.ty, argument.ty, scope)
        if local:
            body = self.graph(inner, function.params, function.body)
            return self.node(scope, "relax.closure", arguments, body=body, **attributes_of(function))
        key = (call.op.name_hint, *inner.sizes.values())
        if key not in self.instances:
            self.instances[key] = self.function(inner, function)
        return self.node(scope, ".".join(self.instances[key]), arguments)

    def function(self, scope: Scope, function: Any) -> tuple[str, str]:
        graph = self.graph(scope, function.params, function.body)
        domain = "public" if "global_symbol" in function.attrs else "private"
        inputs, outputs = ([value.name for value in values] for values in (graph.input, graph.output))
        own = [attribute(name, value) for name, value in attributes_of(function).items()]
        self.functions.append(helper.make_function(domain, graph.name, inputs, outputs, graph.node, [], None, own))
        return domain, graph.name

    def graph(self, scope: Scope, parameters: Any, body: Expr) -> onnx.GraphProto:
        inputs = [self.name("p") for _ in parameters]
        scope.names.update(zip(parameters, inputs, strict=True))
        result = self.made_here(scope, self.value(scope, body))
        return helper.make_graph(scope.nodes, self.name("f"), untyped(inputs), untyped([result]))

    def made_here(self, scope: Scope, name: str) -> str:
        return name if any(name in node.output for node in scope.nodes) else self.node(scope, "relax.alias", [name])

    def bindings(self, scope: Scope, body: Any) -> Iterator[Any]:
        dataflow = itertools.count(1)
        for block in body.blocks:
            scope.block = next(dataflow) if isinstance(block, relax.DataflowBlock) else 0
            yield from block.bindings

    def bind(self, scope: Scope, binding: Any) -> None:
        value = scope.names.get(binding.value, binding.value) if isinstance(binding.value, relax.Var) else binding.value
        if isinstance(value, relax.Function):
            scope.names[binding.var] = value
            return
        name = self.value(scope, binding.value)
        if isinstance(binding, relax.MatchCast):
            scope.match(binding.ty, binding.value.ty, scope)
        if isinstance(binding, relax.MatchCast) and isinstance(binding.ty, relax.TensorType):
            name = self.node(scope, "relax.match_cast", [name])
        elif isinstance(binding.value, relax.Var | tvm.ir.GenericConst):
            name = self.node(scope, "relax.alias", [name])
        scope.names[binding.var] = name

    def body(self, scope: Scope, body: Any) -> str:
        for binding in self.bindings(scope, body):
            self.bind(scope, binding)
        return self.value(scope, body.body)

    def results(self, scope: Scope, name: str, ty: Any) -> list[str]:
        """A model's outputs are tensors, so a tuple is taken apart."""
        if not isinstance(ty, relax.TupleType):
            return [name]
        maker = next(node for node in scope.nodes if name in node.output)
        if maker.op_type == "tuple":
            items = list(maker.input)
        else:
            items = [self.node(scope, "relax.tuple_item", [name], index=index) for index in range(len(ty.fields))]
        return [
            leaf for item, item_ty in zip(items, ty.fields, strict=True) for leaf in self.results(scope, item, item_ty)
        ]

    def model(self) -> onnx.ModelProto | None:
        """None if nothing of the function can be written."""
        entry = self.entry
        scope = Scope(callers=(entry,))
        inputs = int(entry.attrs["num_input"]) if "num_input" in entry.attrs else len(entry.params)
        for position, parameter in enumerate(entry.params):
            with suppress(Unsupported):
                scope.names[parameter] = self.source(scope, parameter.ty, weight=position >= inputs)
        results = []
        for binding in self.bindings(scope, entry.body):
            try:
                self.bind(scope, binding)
            except Unsupported:
                read = [variable for variable in relax.analysis.free_vars(binding.value) if variable in scope.names]
                results += [(scope.names[variable], variable.ty) for variable in read]
                with suppress(Unsupported):
                    scope.names[binding.var] = self.source(scope, binding.var.ty)
        with suppress(Unsupported):
            results.append((self.value(scope, entry.body.body), entry.body.body.ty))
        leaves = [leaf for name, ty in results if isinstance(name, str) for leaf in self.results(scope, name, ty)]
        made = {name for node in scope.nodes if node.op_type != "Constant" for name in node.output}
        outputs = [name for name in dict.fromkeys(leaves) if name in made]
        if not outputs:
            return None
        opsets = [helper.make_opsetid(domain, 1 if domain else OPSET) for domain in sorted(self.domains)]
        for function in self.functions:
            function.opset_import.extend(opsets)
        graph = helper.make_graph(without_unread_tuples(scope.nodes), "main", self.inputs, untyped(outputs))
        return helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets, functions=self.functions)


def models(module: Any) -> Iterator[onnx.ModelProto]:
    """One for each Relax function that no other calls."""
    functions = [(name, item) for name, item in module.functions_items() if isinstance(item, relax.Function)]
    called = {
        callee.name_hint
        for name, function in functions
        for callee in relax.analysis.all_global_vars(function)
        if callee.name_hint != name.name_hint
    }
    for name, function in functions:
        if name.name_hint not in called and (model := Exporter(module, function).model()):
            yield model
