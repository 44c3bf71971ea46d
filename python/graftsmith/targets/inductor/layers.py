"""The translators of the layers of a network: products, convolutions, pooling and normalisation."""

from __future__ import annotations

import math

import torch

from graftsmith.targets.inductor.operators import axis_of, cast, translates
from graftsmith.targets.inductor.source import Node, Value


@translates("MatMul")
def _matmul(node: Node) -> str:
    a, b = node[0], node[1]
    return f"torch.{'bmm' if a.rank == b.rank == 3 and a.shape[0] == b.shape[0] else 'matmul'}({a}, {b})"


@translates("Gemm")
def _gemm(node: Node) -> str:
    a, b, c = f"{node[0]}.t()" if node.get("transA") else node[0], node[1], node.given(2)
    alpha, beta = float(node.get("alpha", 1)), float(node.get("beta", 1))
    if node.get("transB") and alpha == 1 and (not c or (beta == 1 and c.shape == b.shape[:1])):
        return f"F.linear({a}, {b}, {c})" if c else f"F.linear({a}, {b})"
    factors = f"{a}, {b}.t()" if node.get("transB") else f"{a}, {b}"
    if not c:
        return f"torch.mm({factors})" + (f" * {alpha}" if alpha != 1 else "")
    return f"torch.addmm({c}, {factors}" + (f", beta={beta}, alpha={alpha})" if (alpha, beta) != (1, 1) else ")")


@translates("Einsum")
def _einsum(node: Node) -> Value:
    operands = ", ".join(map(str, node.inputs))
    return cast(node, node.let(f"torch.einsum({node.get('equation')!r}, {operands})"), node[0].dtype)


# Windows


def _per_axis(node: Node, name: str, default: int = 1) -> list[int]:
    node.require(3 <= node[0].rank <= 5, "for more than three spatial axes")
    return [int(number) for number in node.get(name, [default] * (node[0].rank - 2))]


def _pads(node: Node, kernel: list[int]) -> tuple[list[int], list[int]]:
    """Before and after, for each spatial axis."""
    mode = node.get("auto_pad", "NOTSET")
    if not mode.startswith("SAME"):
        pads = [int(pad) for pad in node.get("pads", [0] * 2 * len(kernel))]
        return pads[: len(kernel)], pads[len(kernel) :]
    axes = zip(node[0].shape[2:], kernel, _per_axis(node, "strides"), _per_axis(node, "dilations"), strict=True)
    totals = [max(0, (-(-n // stride) - 1) * stride + gap * (k - 1) + 1 - n) for n, k, stride, gap in axes]
    less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return (less, more) if mode == "SAME_UPPER" else (more, less)


def _padded(node: Node, x: Value, before: list[int], after: list[int], fill: float = 0) -> Value:
    widths = [width for both in reversed(list(zip(before, after, strict=True))) for width in both]
    return node.let(f"F.pad({x}, {widths}, value={fill})")


@translates("Conv")
def _conv(node: Node) -> str:
    x, (before, after) = node[0], _pads(node, node[1].shape[2:])
    if before != after:
        x, before = _padded(node, x, before, after), [0] * len(before)
    layout = f"{_per_axis(node, 'strides')}, {before}, {_per_axis(node, 'dilations')}, {int(node.get('group', 1))}"
    return f"F.conv{x.rank - 2}d({x}, {node[1]}, {node.given(2)}, {layout})"


@translates("ConvTranspose")
def _conv_transpose(node: Node) -> Value:
    is_explicit = not node.get("auto_pad", "").startswith("SAME") and "output_shape" not in node.attributes
    node.require(is_explicit, "with SAME padding or an output_shape")
    before, after = _pads(node, node[1].shape[2:])
    pads = before if before == after else [0] * len(before)
    layout = f"{_per_axis(node, 'strides')}, {pads}, {_per_axis(node, 'output_padding', 0)}"
    layout += f", {int(node.get('group', 1))}, {_per_axis(node, 'dilations')}"
    y = node.let(f"F.conv_transpose{node[0].rank - 2}d({node[0]}, {node[1]}, {node.given(2)}, {layout})")
    return y if before == after else _padded(node, y, [-pad for pad in before], [-pad for pad in after])


@translates("MaxPool", "AveragePool")
def _pool(node: Node) -> str:
    x, kernel, dilations = node[0], _per_axis(node, "kernel_shape"), _per_axis(node, "dilations")
    before, after = _pads(node, kernel)
    ceil, counts_pads = bool(node.get("ceil_mode")), bool(node.get("count_include_pad"))
    if before != after or any(2 * pad > k for pad, k in zip(before, kernel, strict=True)):
        node.require(not ceil and (node.op == "MaxPool" or counts_pads), "with these pads")
        x, before = _padded(node, x, before, after, -math.inf if node.op == "MaxPool" else 0), [0] * len(kernel)
    window = f"{len(kernel)}d({x}, {kernel}, {_per_axis(node, 'strides')}, {before}"
    if node.op == "MaxPool":
        return f"F.max_pool{window}, {dilations}, {ceil})"
    node.require(set(dilations) == {1}, "with dilations")
    return f"F.avg_pool{window}, {ceil}, {counts_pads})"


@translates("GlobalAveragePool", "GlobalMaxPool")
def _global_pool(node: Node) -> str | Value:
    x, function = node[0], "torch.amax" if node.op == "GlobalMaxPool" else "torch.mean"
    return f"{function}({x}, {list(range(2, x.rank))}, True)" if x.rank > 2 else x


@translates("Resize")
def _resize(node: Node) -> str:
    x, scales = node[0], node[1 if node.opset < 11 else 2] if not node.given(3) else None
    node.require("axes" not in node.attributes and 3 <= x.rank <= 5, "with axes, or for this rank")
    sizes = [int(n * scale) for n, scale in zip(x.shape, scales.items(), strict=True)] if scales else node[3].items()
    exact = not scales or [n * scale for n, scale in zip(x.shape, scales.items(), strict=True)] == sizes
    stretches = node.get("keep_aspect_ratio_policy", "stretch") == "stretch" and not node.get("antialias")
    node.require(exact and stretches and sizes[:2] == x.shape[:2], "except to stretch spatial axes to whole sizes")
    mode, origin = node.get("mode", "nearest"), node.get("coordinate_transformation_mode", "half_pixel")
    if mode == "nearest":
        floors = node.opset >= 11 and origin == "asymmetric" and node.get("nearest_mode") == "floor"
        repeats = origin == "half_pixel" and node.get("nearest_mode", "round").startswith("round")
        repeats = repeats and all(size % n == 0 for size, n in zip(sizes, x.shape, strict=True))
        node.require(floors or repeats, "with this way of rounding")
        return f"F.interpolate({x}, {sizes[2:]})"
    node.require(node.opset >= 11 and mode == "linear" and origin in ("half_pixel", "align_corners"), "in this mode")
    mode = ("linear", "bilinear", "trilinear")[x.rank - 3]
    return f"F.interpolate({x}, {sizes[2:]}, mode={mode!r}, align_corners={origin == 'align_corners'})"


# Normalisation


def _epsilon(node: Node) -> str:
    return f"eps={float(node.get('epsilon', 1e-5))}"


@translates("BatchNormalization")
def _batch_norm(node: Node) -> str:
    node.require(not node.get("training_mode") and node.get("spatial", 1), "in training mode, or for each activation")
    gain, shift, mean, variance = (cast(node, node[index], node[0].dtype) for index in range(1, 5))
    statistics = f"{mean}.detach(), {variance}.detach()" if node.usage.backward else f"{mean}, {variance}"
    return f"F.batch_norm({node[0]}, {statistics}, {gain}, {shift}, {_epsilon(node)})"


@translates("InstanceNormalization")
def _instance_norm(node: Node) -> str:
    return f"F.instance_norm({node[0]}, weight={node[1]}, bias={node[2]}, {_epsilon(node)})"


@translates("GroupNormalization")
def _group_norm(node: Node) -> str:
    node.require(node.opset >= 21, "before opset 21")
    return f"torch.group_norm({node[0]}, {int(node.get('num_groups'))}, {node[1]}, {node[2]}, {_epsilon(node)})"


@translates("LayerNormalization")
def _layer_norm(node: Node) -> str:
    x, gain, shift = node[0], node[1], node.given(2)
    shape = x.shape[axis_of(node, -1) :]
    if gain.shape == shape and (not shift or shift.shape == shape):
        return f"F.layer_norm({x}, {shape}, {gain}, {shift}, {_epsilon(node)})"
    return f"F.layer_norm({x}, {shape}, {_epsilon(node)}) * {gain}" + (f" + {shift}" if shift else "")


@translates("RMSNormalization")
def _rms_norm(node: Node) -> str:
    normal = node.let(f"F.rms_norm({node[0]}, {node[0].shape[axis_of(node, -1) :]}, {_epsilon(node)})")
    return f"{cast(node, normal, node[1].dtype)} * {node[1]}"


@translates("MatMulInteger")
def _matmul_integer(node: Node) -> str:
    node.require(all(zero.rank == 0 for zero in node.inputs[2:] if zero), "with several zero points")
    a, b = (f"{node[i]}.to({torch.int32})" + (f" - {node[i + 2]}" if node.given(i + 2) else "") for i in (0, 1))
    return f"torch.matmul({a}, {b})"
