"""Writes an ONNX model as lines of plain PyTorch, and runs each in eager mode as it goes.

So it knows every value, and writes as literals those that PyTorch wants as Python numbers: shapes, axes, an If's
condition, a Loop's length. The lines hold for the inputs at hand, as a trace does. Every name in them is made here;
text from the model enters only through `repr`.
"""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import onnx
import torch
from onnx import numpy_helper

from graftsmith.targets.inductor import sizes
from graftsmith.targets.inductor.mutation import Line
from graftsmith.targets.inductor.usage import Usage
from graftsmith_worker import Tensor, Unsupported

DTYPES = {"float": torch.float32, "double": torch.float64} | {
    name: getattr(torch, name) for name in ("float16", "bfloat16", "int8", "int16", "int32", "int64", "uint8", "bool")
}
ONNX_NAMES = {dtype: name for name, dtype in DTYPES.items()}
LONGEST_LOOP = 64
LONGEST_SHAPE = 12


def dtype_named(name: str) -> Any:
    if name not in DTYPES:
        raise Unsupported(f"{name} tensors are not translated to PyTorch")
    return DTYPES[name]


def dtype_numbered(number: int) -> Any:
    return dtype_named(onnx.TensorProto.DataType.Name(number).lower())


def _from_bytes(data: bytes, dtype: Any, shape: Sequence[int]) -> Any:
    if not data:
        return torch.empty(list(shape), dtype=dtype)
    return torch.frombuffer(bytearray(data), dtype=dtype).reshape(list(shape)).clone()


def to_torch(tensor: Tensor) -> Any:
    return _from_bytes(tensor.data or b"", dtype_named(tensor.dtype), tensor.shape)


def from_proto(tensor: onnx.TensorProto) -> Any:
    dtype = dtype_numbered(tensor.data_type)
    return _from_bytes(numpy_helper.to_array(tensor).tobytes(), dtype, tensor.dims)


def from_torch(name: str, tensor: Any) -> Tensor:
    dense = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.detach().reshape(-1))
    dtype = ONNX_NAMES.get(tensor.dtype) or str(tensor.dtype).removeprefix("torch.")
    return Tensor(name, dtype, list(tensor.shape), dense.view(torch.uint8).numpy().tobytes())


@dataclass(eq=False)
class Value:
    """A tensor of the model. It formats as the expression that stands for it."""

    expression: str
    tensor: Any
    constant: bool = False
    dynamic: bool = False  # Its sizes are written as expressions.
    sizes: list[int] | None = None  # its elements, if they follow from such sizes

    def __str__(self) -> str:
        return self.expression

    __repr__ = __str__

    @property
    def shape(self) -> list[int]:
        if not self.dynamic:
            return list(self.tensor.shape)
        return [sizes.Size(size, f"{self}.size({axis})") for axis, size in enumerate(self.tensor.shape)]

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> Any:
        return self.tensor.dtype

    @property
    def is_float(self) -> bool:
        return bool(self.tensor.is_floating_point())

    def items(self) -> list[Any]:
        return list(self.sizes or self.tensor.reshape(-1).tolist())

    def item(self) -> Any:
        return self.sizes[0] if self.sizes else self.tensor.item()

    @property
    def is_number(self) -> bool:
        """A constant scalar is a Python number, as in a user's code: many of Inductor's patterns match only those."""
        return self.constant and self.rank == 0 and self.dtype != torch.bool

    def operand(self) -> str:
        return repr(self.item()) if self.is_number else self.expression


@dataclass
class Node:
    """One node, as a translator sees it."""

    op: str
    opset: int
    inputs: list[Value | None]
    attributes: dict[str, Any]
    outputs: list[bool]  # whether each is wanted
    let: Callable[[str], Value]  # writes a line, and runs it
    usage: Usage

    def __getitem__(self, index: int) -> Value:
        value = self.given(index)
        if value is None:
            raise ValueError(f"{self.op} lacks input {index}")
        return value

    def given(self, index: int) -> Value | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def get(self, name: str, default: Any = None) -> Any:
        value = self.attributes.get(name, default)
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def numbers(self, name: str, index: int, default: Any = None) -> Any:
        """A list that is an attribute in older opsets, and an input in newer ones."""
        value = self.given(index)
        return value.items() if value else self.get(name, default)

    def require(self, condition: object, what: str) -> None:
        if not condition:
            raise Unsupported(f"{self.op} is not translated to PyTorch {what}")


# An expression for each output, or for the only one.
Translator = Callable[[Node], "str | Value | Sequence[str | Value]"]
Scope = MutableMapping[str, Value]


@dataclass
class Writer:
    model: onnx.ModelProto
    translators: dict[str, Translator]
    usage: Usage
    lines: list[Line] = field(default_factory=list)
    holder: Any = field(default_factory=lambda: type("Constants", (), {})())
    namespace: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.namespace |= {"torch": torch, "F": torch.nn.functional, "inf": math.inf, "nan": math.nan}
        self.namespace["self"] = self.holder
        self.functions = {(f.domain, f.name, f.overload): f for f in self.model.functions}
        self.opset = next((entry.version for entry in self.model.opset_import if entry.domain in ("", "ai.onnx")), 0)

    def let(self, expression: str) -> Value:
        name = f"v{len(self.lines)}"
        try:
            self.namespace[name] = eval(expression, self.namespace)
        except NotImplementedError as error:
            raise Unsupported(error) from None
        self.lines.append(Line(name, expression))
        return Value(name, self.namespace[name], dynamic=bool(self.usage.dynamic))

    def constant(self, tensor: Any) -> Value:
        name = f"c{len(vars(self.holder))}"
        setattr(self.holder, name, tensor)
        return Value(f"self.{name}", tensor, constant=True)

    def graph(
        self, graph: onnx.GraphProto, outer: Scope, inputs: Sequence[Value], passed: dict[str, Any]
    ) -> list[Value]:
        scope = ChainMap({tensor.name: self.constant(from_proto(tensor)) for tensor in graph.initializer}, outer)
        scope.update(zip((entry.name for entry in graph.input), inputs, strict=False))
        self.nodes(graph.node, scope, passed)
        return [scope[output.name] for output in graph.output]

    def nodes(self, nodes: Sequence[onnx.NodeProto], scope: Scope, passed: dict[str, Any]) -> None:
        """`passed` holds the attributes of the function call that we are in."""
        for proto in nodes:
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in proto.attribute if not a.ref_attr_name}
            attributes |= {a.name: passed[a.ref_attr_name] for a in proto.attribute if a.ref_attr_name in passed}
            inputs = [scope.get(name) for name in proto.input]
            op = proto.op_type if proto.domain in ("", "ai.onnx") else f"{proto.domain}.{proto.op_type}"
            node = Node(op, self.opset, inputs, attributes, list(map(bool, proto.output)), self.let, self.usage)
            function = self.functions.get((proto.domain, proto.op_type, proto.overload))
            results = self.call(function, node) if function else self.results(node, scope, passed)
            node.require(not any(proto.output[len(results) :]), "with these outputs")
            scope.update((name, value) for name, value in zip(proto.output, results, strict=False) if name)

    def results(self, node: Node, scope: Scope, passed: dict[str, Any]) -> list[Value]:
        if node.op == "Constant":
            return [self.constant(_constant_of(node))]
        if node.op == "If":
            return self.graph(node.get("then_branch" if node[0].item() else "else_branch"), scope, [], passed)
        if node.op == "Loop":
            return self.loop(node, scope, passed)
        node.require(node.op in self.translators, "at all")
        written = self.translators[node.op](node)
        listed = [written] if isinstance(written, str | Value) else written
        results = [self.let(each) if isinstance(each, str) else each for each in listed]
        if self.usage.dynamic:
            _follow_sizes(node, results[0])
        return results

    def call(self, function: onnx.FunctionProto, node: Node) -> list[Value]:
        scope = {name: value for name, value in zip(function.input, node.inputs, strict=False) if value}
        defaults = {a.name: onnx.helper.get_attribute_value(a) for a in function.attribute_proto}
        self.nodes(function.node, scope, defaults | node.attributes)
        return [scope[name] for name in function.output]

    def loop(self, node: Node, scope: Scope, passed: dict[str, Any]) -> list[Value]:
        limit = node[0].item() if node.given(0) else math.inf
        going = node.given(1) or self.constant(torch.tensor(True))
        carried = [node[index] for index in range(2, len(node.inputs))]
        rounds: list[list[Value]] = []
        while len(rounds) < limit and (going.item() or not node.given(1)):
            node.require(len(rounds) < LONGEST_LOOP, f"for more than {LONGEST_LOOP} rounds")
            index = self.constant(torch.tensor(len(rounds)))
            going, *results = self.graph(node.get("body"), scope, [index, going, *carried], passed)
            carried = results[: len(carried)]
            rounds.append(results[len(carried) :])
        return carried + [self.let(f"torch.stack({list(column)})") for column in zip(*rounds, strict=True)]


def _is_short_list(value: Value) -> bool:
    return value.dtype in (torch.int32, torch.int64) and value.rank <= 1 and value.tensor.numel() <= LONGEST_SHAPE


def _follow_sizes(node: Node, result: Value) -> None:
    given = [value for value in node.inputs if value]
    if _is_short_list(result) and (node.op in ("Shape", "Size") or any(value.sizes for value in given)):
        operands = [value.items() if _is_short_list(value) else [] for value in given]
        guess = sizes.follow(node.op, node.attributes, node[0].shape, operands)
        result.sizes = guess if guess == result.items() else None


def _constant_of(node: Node) -> Any:
    ((kind, value),) = node.attributes.items()
    if kind == "value":
        return from_proto(value)
    node.require(kind.startswith(("value_int", "value_float")), f"with {kind}")
    return torch.tensor(value, dtype=torch.int64 if "int" in kind else torch.float32)
