"""Each ONNX operator as the PyTorch that a user would write for it. inductor/kernels.gs says which cases are covered.

A translator puts into its expression only values, numbers, lists of numbers, and text through `repr`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from itertools import zip_longest
from typing import Any

import torch

from graftsmith.targets.inductor.sizes import whole
from graftsmith.targets.inductor.source import Node, Translator, Value, dtype_numbered, from_proto

TRANSLATORS: dict[str, Translator] = {}


def translates(*operators: str) -> Callable[[Translator], Translator]:
    def register(translator: Translator) -> Translator:
        TRANSLATORS.update(dict.fromkeys(operators, translator))
        return translator

    return register


def axis_of(node: Node, default: int, rank: int | None = None) -> int:
    axis = int(node.get("axis", default))
    return axis + (node[0].rank if rank is None else rank) if axis < 0 else axis


def cast(node: Node, value: Value, dtype: Any) -> Value:
    return value if value.dtype == dtype else node.let(f"{value}.to({dtype})")


# Elementwise

SAME_NAME = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor IsNaN Log Neg Reciprocal Relu Round"
UNARY = {op: f"torch.{op.lower()}" for op in f"{SAME_NAME} Sigmoid Sign Sin Sinh Sqrt Tan Tanh".split()} | {
    "BitwiseNot": "torch.bitwise_not",
    "HardSwish": "F.hardswish",
    "Identity": "torch.clone",
    "Mish": "F.mish",
    "Not": "torch.logical_not",
    "Softplus": "F.softplus",
    "Softsign": "F.softsign",
}
WITH_ALPHA = {"Celu": ("F.celu", 1.0), "Elu": ("F.elu", 1.0), "LeakyRelu": ("F.leaky_relu", 0.01)}
ARITHMETIC = {"Add": "+", "Sub": "-", "Mul": "*", "Div": "/"}
COMPARISONS = {"Equal": "eq", "Greater": "gt", "GreaterOrEqual": "ge", "Less": "lt", "LessOrEqual": "le"}
LOGIC = {op: f"logical_{op.lower()}" for op in ("And", "Or", "Xor")} | {
    f"Bitwise{op}": f"bitwise_{op.lower()}" for op in ("And", "Or", "Xor")
}
VARIADIC = {"Max": "maximum", "Min": "minimum", "Sum": "add", "Mean": "add"}


@translates(*UNARY)
def _unary(node: Node) -> str:
    return f"{UNARY[node.op]}({node[0]})"


@translates(*WITH_ALPHA)
def _with_alpha(node: Node) -> str:
    function, alpha = WITH_ALPHA[node.op]
    return f"{function}({node[0]}, {float(node.get('alpha', alpha))})"


@translates("Selu")
def _selu(node: Node) -> str:
    if not node.attributes:
        return f"F.selu({node[0]})"
    return f"F.elu({node[0]}, {float(node.get('alpha', 1.6732632))}) * {float(node.get('gamma', 1.050701))}"


@translates("HardSigmoid")
def _hard_sigmoid(node: Node) -> str:
    alpha, beta = float(node.get("alpha", 0.2)), float(node.get("beta", 0.5))
    if math.isclose(alpha, 1 / 6, rel_tol=1e-6) and beta == 0.5:
        return f"F.hardsigmoid({node[0]})"
    return f"torch.clamp({node[0]} * {alpha} + {beta}, 0, 1)"


@translates("ThresholdedRelu")
def _thresholded_relu(node: Node) -> str:
    return f"F.threshold({node[0]}, {float(node.get('alpha', 1))}, 0)"


@translates("Gelu")
def _gelu(node: Node) -> str:
    return f"F.gelu({node[0]}, approximate={node.get('approximate', 'none')!r})"


@translates("PRelu")
def _prelu(node: Node) -> str:
    return f"torch.where({node[0]} < 0, {node[0]} * {node[1]}, {node[0]})"


@translates("IsInf")
def _is_inf(node: Node) -> str:
    signs = bool(node.get("detect_negative", 1)), bool(node.get("detect_positive", 1))
    node.require(any(signs), "when it detects nothing")
    return f"torch.{'isinf' if all(signs) else 'isneginf' if signs[0] else 'isposinf'}({node[0]})"


@translates(*ARITHMETIC)
def _arithmetic(node: Node) -> str:
    a, b = node[0], node[1]
    if node.op == "Div" and not a.is_float:
        return f"torch.div({a}, {b.operand()}, rounding_mode='trunc')"
    return f"{a if b.is_number else a.operand()} {ARITHMETIC[node.op]} {b.operand()}"


@translates(*COMPARISONS)
def _comparison(node: Node) -> str:
    return f"torch.{COMPARISONS[node.op]}({node[0]}, {node[1].operand()})"


@translates(*LOGIC)
def _logic(node: Node) -> str:
    return f"torch.{LOGIC[node.op]}({node[0]}, {node[1]})"


@translates("Mod")
def _mod(node: Node) -> str:
    return f"torch.{'fmod' if node.get('fmod') else 'remainder'}({node[0]}, {node[1].operand()})"


@translates("Pow")
def _pow(node: Node) -> str:
    base, exponent = node[0], node[1]
    node.require(base.is_float, "for an integer base")
    return f"torch.pow({base}, {exponent.operand() if exponent.is_number else cast(node, exponent, base.dtype)})"


@translates(*VARIADIC)
def _variadic(node: Node) -> str | Value:
    values = [node[index] for index in range(len(node.inputs))]
    result = reduce(lambda a, b: node.let(f"torch.{VARIADIC[node.op]}({a}, {b})"), values)
    return f"{result} / {len(values)}" if node.op == "Mean" else result


@translates("Where")
def _where(node: Node) -> str:
    return f"torch.where({node[0]}, {node[1]}, {node[2]})"


@translates("Clip")
def _clip(node: Node) -> str | Value:
    bounds = [node.given(1), node.given(2)]
    if any(bound and not bound.constant for bound in bounds):
        low, high = (bound and (f"{bound}.reshape([])" if bound.rank else bound) for bound in bounds)
        return f"torch.clamp({node[0]}, {low}, {high})"
    low, high = (bound.item() if bound else node.get(name) for bound, name in zip(bounds, ("min", "max"), strict=True))
    return node[0] if low is None and high is None else f"torch.clamp({node[0]}, min={low!r}, max={high!r})"


@translates("Cast", "CastLike")
def _cast(node: Node) -> str:
    return f"{node[0]}.to({node[1].dtype if node.op == 'CastLike' else dtype_numbered(node.get('to'))})"


@translates("Dropout")
def _dropout(node: Node) -> list[str]:
    node.require(not node.given(2) or not node[2].item(), "in training mode")
    mask = torch.bool if node.opset >= 10 else node[0].dtype
    return [f"F.dropout({node[0]}, training=False)", f"torch.ones_like({node[0]}, dtype={mask})"]


def _along(node: Node, parameter: Value, axis: int) -> str:
    """A scale or zero point, shaped to broadcast along one axis of the first input."""
    if parameter.tensor.numel() == 1:
        return f"{parameter}.reshape([])" if parameter.rank else str(parameter)
    return f"{parameter}.reshape({[-1] + [1] * (node[0].rank - 1 - axis)})"


@translates("DequantizeLinear")
def _dequantize(node: Node) -> str:
    node.require(not node.get("block_size") and not node.get("output_dtype"), "with blocks or an output_dtype")
    axis, dtype = axis_of(node, 1), node[1].dtype
    zero = f" - {_along(node, node[2], axis)}.to({dtype})" if node.given(2) else ""
    return f"({node[0]}.to({dtype}){zero}) * {_along(node, node[1], axis)}"


@translates("QuantizeLinear")
def _quantize(node: Node) -> str:
    node.require(not node.get("block_size"), "with blocks")
    axis, dtype = axis_of(node, 1), node[2].dtype if node.given(2) else dtype_numbered(node.get("output_dtype") or 2)
    zero = f" + {_along(node, node[2], axis)}" if node.given(2) else ""
    steps = node.let(f"torch.round({node[0]} / {_along(node, node[1], axis)}){zero}")
    return f"torch.clamp({steps}, {torch.iinfo(dtype).min}, {torch.iinfo(dtype).max}).to({dtype})"


# Reductions

REDUCTIONS = {
    "ReduceL1": "torch.sum(torch.abs({x}){over})",
    "ReduceL2": "torch.linalg.vector_norm({x}, 2{over})",
    "ReduceLogSum": "torch.log(torch.sum({x}{over}))",
    "ReduceLogSumExp": "torch.logsumexp({x}{over})",
    "ReduceMax": "torch.amax({x}{over})",
    "ReduceMean": "torch.mean({x}{over})",
    "ReduceMin": "torch.amin({x}{over})",
    "ReduceSum": "torch.sum({x}{over})",
    "ReduceSumSquare": "torch.sum(torch.square({x}){over})",
}


@translates(*REDUCTIONS, "ReduceProd")
def _reduction(node: Node) -> Value:
    x, axes, keep = node[0], node.numbers("axes", 1), bool(node.get("keepdims", 1))
    if not axes and node.get("noop_with_empty_axes"):
        x, axes, keep = node.let(f"torch.unsqueeze({x}, 0)"), [0], False
    listed = axes or list(range(x.rank)) or [0]
    if node.op in ("ReduceMax", "ReduceMin") and x.rank:
        node.require(all(x.shape[axis] for axis in listed), "over an empty axis")
    if node.op == "ReduceProd":
        for axis in sorted((axis % max(x.rank, 1) for axis in listed), reverse=True):
            x = node.let(f"torch.prod({x}, {axis}, {keep})")
    else:
        entire = not axes and not keep and node.op != "ReduceLogSumExp"
        x = node.let(REDUCTIONS[node.op].format(x=x, over="" if entire else f", {list(map(int, listed))}, {keep}"))
    return cast(node, x, node[0].dtype)


@translates("ArgMax", "ArgMin")
def _arg_extreme(node: Node) -> str:
    axis, function, keep = axis_of(node, 0), f"torch.{node.op.lower()}", bool(node.get("keepdims", 1))
    if node.get("select_last_index"):
        return f"{node[0].shape[axis] - 1} - {function}(torch.flip({node[0]}, [{axis}]), {axis}, {keep})"
    return f"{function}({node[0]}, {axis}, {keep})"


@translates("CumSum")
def _cumsum(node: Node) -> Value:
    axis = node[1].item()
    x = node.let(f"torch.flip({node[0]}, [{axis}])") if node.get("reverse") else node[0]
    y = node.let(f"torch.cumsum({x}, {axis}, dtype={x.dtype})")
    if node.get("exclusive"):
        y = node.let(f"{y} - {x}")
    return node.let(f"torch.flip({y}, [{axis}])") if node.get("reverse") else y


@translates("Softmax", "LogSoftmax")
def _softmax(node: Node) -> str:
    x, function = node[0], "torch.softmax" if node.op == "Softmax" else "torch.log_softmax"
    axis = axis_of(node, -1 if node.opset >= 13 else 1)
    if axis == x.rank - 1:
        return f"{function}({x}, -1)"
    if node.opset >= 13:
        return f"{function}({x}, {axis})"
    return f"{function}(torch.flatten({x}, {axis}), -1).reshape({x.shape})"


# Shapes and indices


@translates("Shape")
def _shape(node: Node) -> str:
    return f"torch.tensor({node[0].shape[node.get('start') : node.get('end')]}, dtype=torch.int64)"


@translates("Size")
def _size(node: Node) -> str:
    return f"torch.tensor({math.prod(node[0].shape)})"


@translates("ConstantOfShape")
def _constant_of_shape(node: Node) -> str:
    fill = from_proto(node.get("value")) if "value" in node.attributes else torch.tensor(0.0)
    return f"torch.full({node[0].items()}, {fill.item()}, dtype={fill.dtype})"


@translates("Range")
def _range(node: Node) -> str:
    start, limit, step = (node[index].item() for index in range(3))
    if (limit - start) * step <= 0:
        return f"torch.empty(0, dtype={node[0].dtype})"
    return f"torch.arange({start}, {limit}, {step}, dtype={node[0].dtype})"


@translates("Reshape")
def _reshape(node: Node) -> str:
    copies = not node.get("allowzero")
    shape = [node[0].shape[axis] if size == 0 and copies else size for axis, size in enumerate(node[1].items())]
    return f"torch.reshape({node[0]}, {shape})"


@translates("Flatten")
def _flatten(node: Node) -> str:
    shape, axis = node[0].shape, axis_of(node, 1)
    return f"torch.reshape({node[0]}, {[math.prod(shape[:axis]), math.prod(shape[axis:])]})"


@translates("Squeeze")
def _squeeze(node: Node) -> str:
    axes = [int(axis) for axis in node.numbers("axes", 1, [])]
    return f"torch.squeeze({node[0]}, {axes[0] if len(axes) == 1 else axes})" if axes else f"torch.squeeze({node[0]})"


@translates("Unsqueeze")
def _unsqueeze(node: Node) -> Value:
    x, axes = node[0], node.numbers("axes", 1)
    for axis in sorted(int(axis) % (x.rank + len(axes)) for axis in axes):
        x = node.let(f"torch.unsqueeze({x}, {axis})")
    return x


@translates("Transpose")
def _transpose(node: Node) -> str:
    return f"torch.permute({node[0]}, {list(map(int, node.get('perm', reversed(range(node[0].rank)))))})"


@translates("Expand")
def _expand(node: Node) -> str:
    pairs = zip_longest(reversed(node[0].shape), reversed(node[1].items()), fillvalue=1)
    return f"{node[0]}.expand({[own if wanted == 1 else wanted for own, wanted in pairs][::-1]})"


@translates("Tile")
def _tile(node: Node) -> str:
    return f"{node[0]}.repeat({node[1].items()})"


@translates("Concat")
def _concat(node: Node) -> str:
    return f"torch.cat({node.inputs}, {int(node.get('axis'))})"


@translates("Split")
def _split(node: Node) -> list[str]:
    count, axis = len(node.outputs), int(node.get("axis", 0))
    length = node[0].shape[axis]
    part = -(-length // count)
    sizes = node.numbers("split", 1) or [max(0, min(part, length - index * part)) for index in range(count)]
    parts = node.let(f"torch.split({node[0]}, {list(map(whole, sizes))}, {axis})")
    return [f"{parts}[{index}]" for index in range(count)]


@translates("Slice")
def _slice(node: Node) -> Value:
    x, starts, ends = node[0], node.numbers("starts", 1), node.numbers("ends", 2)
    axes, steps = node.numbers("axes", 3, range(len(starts))), node.numbers("steps", 4, [1] * len(starts))
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        length = x.shape[axis]
        if step < 0:  # PyTorch slices forwards only.
            x = node.let(f"torch.flip({x}, [{int(axis)}])")
            start, end = -1 - max(start, -length), -1 - end
        # PyTorch's own index arithmetic overflows on the largest integers.
        start, end, step = (max(-length - 1, min(whole(number), length + 1)) for number in (start, end, abs(step)))
        x = node.let(f"{x}[{':, ' * (axis % x.rank)}{start}:{end}{f':{step}' if step != 1 else ''}]")
    return x


def _from_front(node: Node, indices: Value, length: int) -> Value:
    indices = cast(node, indices, torch.int64)
    if min(indices.items(), default=0) >= 0:
        return indices
    return node.let(f"torch.where({indices} < 0, {indices} + {length}, {indices})")


@translates("Gather")
def _gather(node: Node) -> str:
    x, indices, axis = node[0], node[1], axis_of(node, 0)
    if indices.rank == 0 and indices.constant:
        return f"torch.select({x}, {axis}, {indices.item()})"
    if indices.rank == 0:  # A scalar tensor as a subscript would be read as a Python number.
        return f"torch.squeeze({x}[{':, ' * axis}{indices}.reshape([1])], {axis})"
    return f"{x}[{':, ' * axis}{indices}]"


@translates("GatherElements")
def _gather_elements(node: Node) -> str:
    axis = axis_of(node, 0)
    return f"torch.gather({node[0]}, {axis}, {_from_front(node, node[1], node[0].shape[axis])})"


@translates("ScatterElements")
def _scatter_elements(node: Node) -> str:
    x, updates, axis, how = node[0], node[2], axis_of(node, 0), node.get("reduction", "none")
    operands = f"{x}, {axis}, {_from_front(node, node[1], x.shape[axis])}"
    if how != "none":
        how = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}[how]
        return f"torch.scatter_reduce({operands}, {updates}, {how!r})"
    is_uniform = updates.constant and len(set(updates.items())) == 1
    return f"torch.scatter({operands}, {updates.items()[0] if is_uniform else updates})"


@translates("Pad")
def _pad(node: Node) -> str | Value:
    x, pads, mode = node[0], node.numbers("pads", 1), node.get("mode", "constant")
    axes = [axis % x.rank for axis in node.numbers("axes", 3, range(x.rank))]
    widths = dict(zip(axes, zip(pads[: len(axes)], pads[len(axes) :], strict=True), strict=True))
    first = min((axis for axis, both in widths.items() if any(both)), default=x.rank)
    listed = [int(width) for axis in reversed(range(first, x.rank)) for width in widths.get(axis, (0, 0))]
    if mode == "constant" or not listed:
        return f"F.pad({x}, {listed}, value={node[2].item() if node.given(2) else float(node.get('value', 0))})"
    node.require(x.rank - first <= 3 and min(listed) >= 0, "in this mode, except to widen the last three axes")
    mode = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}[mode]
    if first in (1, 2):
        return f"F.pad({x}, {listed}, {mode!r})"
    padded = node.let(f"F.pad({x}.reshape({[1, -1, *x.shape[first:]]}), {listed}, {mode!r})")
    return f"{padded}.reshape({x.shape[:first] + padded.shape[2:]})"


@translates("Trilu")
def _trilu(node: Node) -> str:
    return f"torch.{'triu' if node.get('upper', 1) else 'tril'}({node[0]}, {node[1].item() if node.given(1) else 0})"


@translates("DepthToSpace")
def _depth_to_space(node: Node) -> str:
    (n, c, h, w), b = node[0].shape, int(node.get("blocksize"))
    if node.get("mode") == "CRD":
        return f"F.pixel_shuffle({node[0]}, {b})"
    blocks = f"{node[0]}.reshape({[n, b, b, c // b**2, h, w]})"
    return f"{blocks}.permute(0, 3, 4, 1, 5, 2).reshape({[n, c // b**2, h * b, w * b]})"


@translates("SpaceToDepth")
def _space_to_depth(node: Node) -> str:
    (n, c, h, w), b = node[0].shape, int(node.get("blocksize"))
    blocks = f"{node[0]}.reshape({[n, c, h // b, b, w // b, b]})"
    return f"{blocks}.permute(0, 3, 5, 1, 2, 4).reshape({[n, c * b**2, h // b, w // b]})"
