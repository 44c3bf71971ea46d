"""Rewrites straight-line PyTorch so that it computes the same with writes to tensors, their views and its inputs.

Each line is run as it is written, so which tensors share memory is seen, and need not be known of each operator.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

import torch

METHODS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
# These work on each element alone, and so can be applied to any view.
ELEMENTWISE = """abs acos acosh add asin asinh atan atanh bitwise_not ceil clamp cos cosh div erf exp floor fmod log
    logical_not mul neg pow reciprocal relu remainder round sigmoid sign sin sinh sqrt sub tan tanh"""


@dataclass
class Line:
    name: str
    expression: str

    def reads(self) -> tuple[str, ...]:
        return compile(self.expression, "<line>", "eval").co_names


@dataclass
class _Method:
    """An operator as a method of its first operand that works in place."""

    operand: str
    name: str
    arguments: list[ast.expr | ast.keyword]

    def on(self, target: str) -> str:
        return f"{target}.{self.name}_({', '.join(map(ast.unparse, self.arguments))})"

    def other_tensors(self) -> list[str]:
        parts = (part for argument in self.arguments for part in ast.walk(argument))
        return [part.id for part in parts if isinstance(part, ast.Name) and part.id not in ("inf", "nan")]


def _method_of(expression: str) -> _Method | None:
    match ast.parse(expression, mode="eval").body:
        case ast.BinOp(ast.Name(operand), op, other) if type(op) in METHODS:
            return _Method(operand, METHODS[type(op)], [other])
        case ast.Call(ast.Attribute(ast.Name("torch"), name), [ast.Name(operand), *others], keywords):
            return _Method(operand, name, [*others, *keywords]) if hasattr(torch.Tensor, f"{name}_") else None
    return None


def _memory(value: Any) -> set[int]:
    tensors = value if isinstance(value, list | tuple) else [value]
    return {x.untyped_storage().data_ptr() for x in tensors if isinstance(x, torch.Tensor)}


def _is_like(value: Any, result: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.shape == result.shape and value.dtype == result.dtype


class Rewriter:
    """`namespace` holds the inputs, each in memory of its own. With `keeps`, only fresh copies are written to."""

    def __init__(self, namespace: dict[str, Any], inputs: list[str], form: str, keeps: bool) -> None:
        self.namespace, self.form, self.keeps = namespace, form, keeps
        self.inputs = inputs
        self.tensors = list(inputs)  # the names so far
        self.constants = _memory(list(vars(namespace["self"]).values()))
        self.written: dict[str, str] = {}  # for an input, the line whose value it holds
        self.live: set[str] = set()

    def _is_dead(self, name: str) -> bool:
        """Whether nothing will read its memory again, and no two of its elements share a place."""
        tensor = self.namespace[name]
        needed = self.constants.union(*(_memory(self.namespace.get(other)) for other in self.live))
        return not self.keeps and 0 not in tensor.stride() and not _memory(tensor) & needed

    def _in_place(self, line: Line, result: Any) -> list[str]:
        method = _method_of(line.expression)
        if not method or not _is_like(self.namespace[method.operand], result):
            return []
        operand, others = method.operand, method.other_tensors()
        overlaps = any(_memory(self.namespace.get(other)) & _memory(self.namespace[operand]) for other in others)
        target = operand if self._is_dead(operand) and not overlaps else f"{operand}.clone()"
        if self.form == "operands":
            return [f"{line.name} = {method.on(target)}"]
        turns = result.dim() >= 2 and not others and method.name in ELEMENTWISE.split()
        view = f"{line.name}.transpose(0, -1)" if turns else f"{line.name}[...]"
        return [f"{line.name} = {target}", method.on(view)]

    def _by_slices(self, line: Line, result: Any) -> list[str]:
        if not result.dim():
            return []
        parts = ("[..., ::2]", "[..., 1::2]") if result.dim() % 2 else ("[:1]", "[1:]")
        start = [f"value = {line.expression}", f"{line.name} = torch.zeros_like(value)"]
        return start + [f"{line.name}{part} = value{part}" for part in parts]

    def _into_buffer(self, line: Line, result: Any, is_view: bool) -> list[str]:
        spare = (name for name in self.tensors if _is_like(self.namespace[name], result) and self._is_dead(name))
        if buffer := next(spare, None):
            return [f"{line.name} = {buffer}.copy_({f'({line.expression}).clone()' if is_view else line.expression})"]
        fresh = [f"value = {line.expression}", f"{line.name} = torch.empty_like(value).copy_(value)"]
        return fresh if self.keeps else []

    def _statements(self, line: Line) -> list[str]:
        result = eval(line.expression, self.namespace)
        if not isinstance(result, torch.Tensor) or not result.numel():
            return []
        is_view = any(_memory(result) & _memory(self.namespace.get(name)) for name in line.reads())
        if self.form == "buffers":
            return self._into_buffer(line, result, is_view)
        if is_view:
            return []
        return self._by_slices(line, result) if self.form == "slices" else self._in_place(line, result)

    def _note_writes(self, name: str, versions: list[int]) -> None:
        for each, version in zip(self.inputs, versions, strict=True):
            tensor = self.namespace[each]
            if tensor._version != version:
                self.written[each] = name if self.namespace[name] is tensor else ""

    def rewrite(self, lines: list[Line], results: set[str]) -> list[str]:
        last_reads = {name: place for place, line in enumerate(lines) for name in line.reads()}
        rewritten = []
        for place, line in enumerate(lines):
            self.live = {name for name in self.tensors if name in results or last_reads.get(name, 0) > place}
            statements = self._statements(line) or [f"{line.name} = {line.expression}"]
            versions = [self.namespace[name]._version for name in self.inputs]
            exec("\n".join(statements), self.namespace)
            self._note_writes(line.name, versions)
            self.tensors.append(line.name)
            rewritten += statements
        return rewritten
