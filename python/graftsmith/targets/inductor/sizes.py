"""Sizes that stay expressions in the source, so that one compilation with dynamic shapes serves several inputs."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any


def _arithmetic(symbol: str, apply: Callable[[int, int], int], neutral: int, swapped: bool = False) -> Any:
    def method(size: Size, other: Any) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        if type(other) is int and other == neutral and (not swapped or symbol in "+*"):
            return size
        a, b = (other, size) if swapped else (size, other)
        return Size(apply(int(a), int(b)), f"({a!r} {symbol} {b!r})")

    return method


class Size(int):
    """A number that is written as the expression which gave it. What cannot follow it sees the number alone."""

    expression: str

    def __new__(cls, value: int, expression: str) -> Size:
        size = super().__new__(cls, value)
        size.expression = expression
        return size

    def __repr__(self) -> str:
        return self.expression

    def __format__(self, _: str) -> str:
        return self.expression

    def __neg__(self) -> Size:
        return Size(-int(self), f"(-{self})")

    __add__, __radd__ = _arithmetic("+", operator.add, 0), _arithmetic("+", operator.add, 0, True)
    __sub__, __rsub__ = _arithmetic("-", operator.sub, 0), _arithmetic("-", operator.sub, 0, True)
    __mul__, __rmul__ = _arithmetic("*", operator.mul, 1), _arithmetic("*", operator.mul, 1, True)
    __floordiv__ = _arithmetic("//", operator.floordiv, 1)


def whole(number: Any) -> int:
    return number if isinstance(number, Size) else int(number)


ARITHMETIC = {"Add": operator.add, "Sub": operator.sub, "Mul": operator.mul, "Div": operator.floordiv}


def follow(op: str, attributes: dict[str, Any], shape: list[int], operands: Sequence[list[int]]) -> list[int] | None:
    """A guess at what a node makes of short lists of sizes. `shape` is that of its first input."""
    first, *rest = operands
    if op == "Shape":
        return shape[attributes.get("start") : attributes.get("end")]
    if op == "Size":
        return [math.prod(shape)]
    if op in ("Cast", "Identity", "Reshape", "Squeeze", "Unsqueeze"):
        return first
    if op == "Concat":
        return [item for operand in operands for item in operand]
    if op == "Gather" and len(shape) == 1 and first:
        return [first[index] for index in rest[0]]
    if op == "Slice" and len(rest) >= 2 and rest[0] and rest[1]:
        return first[rest[0][0] : rest[1][0]]
    if op in ARITHMETIC and first and rest[0]:
        count = max(len(first), len(rest[0]))
        return [ARITHMETIC[op](first[i % len(first)], rest[0][i % len(rest[0])]) for i in range(count)]
    return None
