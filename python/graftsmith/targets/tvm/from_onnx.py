"""ONNX's own operators, as Relax expressions. tvm/onnx.gs declares the dtypes and forms that are written here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from tvm import relax, tirx
from tvm.relax import op

from graftsmith.targets.tvm.ops import DTYPES
from graftsmith_worker import Unsupported

Expr = Any


@dataclass
class Node:
    builder: Any
    op_type: str
    opset: int
    inputs: list[Expr]  # None for one that is left out
    attrs: dict[str, Any]
    outputs: int
    elements: Callable[[int], Any]  # of an input, as an array; sizes in it may be symbolic

    @property
    def x(self) -> Expr:
        return self.inputs[0]

    def input(self, index: int) -> Expr | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def setting(self, name: str, index: int, default: Any = None) -> Any:
        """A list that Relax takes as an attribute, and ONNX as an attribute or as an input, by opset."""
        if self.input(index) is None:
            return self.attrs.get(name, default)
        return self.elements(index).ravel().tolist()

    def number(self, value: float) -> Expr:
        return constant(np.array(value, dtype_of(self.x)))

    def bind(self, expr: Expr) -> Expr:
        """Needed before an expression is used twice, or asked for its type."""
        return self.builder.emit(expr)


Converter = Callable[[Node], Expr]
CONVERTERS: dict[str, Converter] = {}


def converts(*op_types: str) -> Callable[[Converter], Converter]:
    def register(converter: Converter) -> Converter:
        CONVERTERS.update(dict.fromkeys(op_types, converter))
        return converter

    return register


def constant(array: Any) -> Expr:
    if array.dtype.name not in DTYPES.values():
        raise Unsupported(f"Relax has no constant of {array.dtype}")
    return relax.const(array, array.dtype.name)


def dtype_of(tensor: Expr) -> str:
    return str(tensor.ty.dtype)


def dims_of(tensor: Expr) -> list[Any]:
    """Fixed dimensions are Python's integers."""
    return [int(dim) if isinstance(dim, tirx.IntImm) else dim for dim in tensor.ty.shape.values]


def fixed(dims: list[Any]) -> list[int]:
    if not all(isinstance(dim, int) for dim in dims):
        raise Unsupported("Relax needs fixed sizes here")
    return dims


def reshaped(tensor: Expr, dims: list[Any]) -> Expr:
    return op.reshape(tensor, relax.ShapeExpr(dims))


def per_channel(vector: Expr, rank: int) -> Expr:
    return reshaped(vector, [1, *dims_of(vector), *[1] * (rank - 2)])


# Element by element

SAME_NAME = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Round Sigmoid Sign Sin Sinh Sqrt Tan"
DIRECT = {name: getattr(op, name.lower()) for name in SAME_NAME.split()} | {
    "Add": op.add,
    "And": op.logical_and,
    "Div": op.divide,
    "Equal": op.equal,
    "Greater": op.greater,
    "GreaterOrEqual": op.greater_equal,
    "Identity": lambda x: x,
    "Less": op.less,
    "LessOrEqual": op.less_equal,
    "MatMul": op.matmul,
    "Mul": op.multiply,
    "Neg": op.negative,
    "Not": op.logical_not,
    "Or": op.logical_or,
    "Relu": op.nn.relu,
    "Softplus": op.nn.softplus,
    "Sub": op.subtract,
    "Tanh": op.tanh,
    "Where": op.where,
    "Xor": op.logical_xor,
}


@converts(*DIRECT)
def direct(node: Node) -> Expr:
    return DIRECT[node.op_type](*node.inputs)


@converts("Max", "Min", "Sum")
def variadic(node: Node) -> Expr:
    return reduce({"Max": op.maximum, "Min": op.minimum, "Sum": op.add}[node.op_type], node.inputs)


@converts("Cast")
def cast(node: Node) -> Expr:
    return op.astype(node.x, DTYPES[node.attrs["to"]])


@converts("Pow")
def power(node: Node) -> Expr:
    base, exponent = node.inputs
    return op.power(base, exponent if dtype_of(base) == dtype_of(exponent) else op.astype(exponent, dtype_of(base)))


@converts("Reciprocal")
def reciprocal(node: Node) -> Expr:
    return op.divide(node.number(1), node.x)


@converts("Clip")
def clip(node: Node) -> Expr:
    result = node.x
    for index, name, bounded in ((1, "min", op.maximum), (2, "max", op.minimum)):
        bound = node.number(node.attrs[name]) if name in node.attrs else node.input(index)
        if bound is not None:
            result = bounded(result, reshaped(bound, []) if bound.ty.ndim else bound)
    return result


@converts("LeakyRelu")
def leaky_relu(node: Node) -> Expr:
    return op.nn.leakyrelu(node.x, node.attrs.get("alpha", 0.01))


@converts("PRelu")
def prelu(node: Node) -> Expr:
    return op.where(op.less(node.x, node.number(0)), op.multiply(*node.inputs), node.x)


@converts("Elu", "Selu")
def elu(node: Node) -> Expr:
    alpha = node.attrs.get("alpha", 1.0 if node.op_type == "Elu" else 1.6732632)
    below = op.multiply(node.number(alpha), op.subtract(op.exp(node.x), node.number(1)))
    result = op.where(op.less(node.x, node.number(0)), below, node.x)
    return result if node.op_type == "Elu" else op.multiply(result, node.number(node.attrs.get("gamma", 1.050701)))


@converts("Softsign")
def softsign(node: Node) -> Expr:
    return op.divide(node.x, op.add(op.abs(node.x), node.number(1)))


@converts("HardSigmoid", "HardSwish")
def hard_sigmoid(node: Node) -> Expr:
    swish = node.op_type == "HardSwish"
    slope = node.number(1 / 6 if swish else node.attrs.get("alpha", 0.2))
    gate = op.clip(op.add(op.multiply(node.x, slope), node.number(node.attrs.get("beta", 0.5))), 0, 1)
    return op.multiply(node.x, gate) if swish else gate


@converts("Gelu")
def gelu(node: Node) -> Expr:
    return (op.nn.gelu_tanh if node.attrs.get("approximate") == "tanh" else op.nn.gelu)(node.x)


@converts("QuantizeLinear", "DequantizeLinear")
def quantisation(node: Node) -> Expr:
    scale, zero = node.inputs[1], node.input(2)
    axis = node.attrs.get("axis", 1) if scale.ty.ndim else -1
    if node.op_type == "DequantizeLinear":
        return op.dequantize(node.x, scale, node.number(0) if zero is None else zero, axis, dtype_of(scale))
    zero = constant(np.zeros((), DTYPES[node.attrs.get("output_dtype") or 2])) if zero is None else zero
    return op.quantize(node.x, scale, zero, axis, dtype_of(zero))


# Moving data


@converts("Shape")
def shape(node: Node) -> Expr:
    sizes = dims_of(node.x)[node.attrs.get("start") : node.attrs.get("end")]
    if all(isinstance(size, int) for size in sizes):
        return constant(np.array(sizes, "int64"))
    return op.shape_to_tensor(relax.ShapeExpr(sizes))


@converts("ConstantOfShape")
def constant_of_shape(node: Node) -> Expr:
    value = node.attrs.get("value", np.zeros((), "float32"))
    return op.full(relax.ShapeExpr(node.setting("shape", 0)), constant(value.reshape(())))


@converts("Reshape")
def reshape(node: Node) -> Expr:
    old, new = dims_of(node.x), node.setting("shape", 1)
    if not node.attrs.get("allowzero"):
        new = [old[axis] if isinstance(size, int) and size == 0 else size for axis, size in enumerate(new)]
    return op.reshape(node.x, new)


@converts("Flatten")
def flatten(node: Node) -> Expr:
    dims, axis = dims_of(node.x), node.attrs.get("axis", 1)
    return reshaped(node.x, [math.prod(dims[:axis]), math.prod(dims[axis:])])


@converts("Squeeze")
def squeeze(node: Node) -> Expr:
    return op.squeeze(node.x, node.setting("axes", 1))


@converts("Unsqueeze")
def unsqueeze(node: Node) -> Expr:
    return op.expand_dims(node.x, node.setting("axes", 1))


@converts("Transpose")
def transpose(node: Node) -> Expr:
    return op.permute_dims(node.x, node.attrs.get("perm"))


@converts("Expand")
def expand(node: Node) -> Expr:
    old, new = dims_of(node.x), node.setting("shape", 1)
    old, new = [1] * (len(new) - len(old)) + old, [1] * (len(old) - len(new)) + new
    sizes = [had if isinstance(size, int) and size == 1 else size for had, size in zip(old, new, strict=True)]
    return op.broadcast_to(node.x, relax.ShapeExpr(sizes))


@converts("Tile")
def tile(node: Node) -> Expr:
    return op.tile(node.x, fixed(node.setting("repeats", 1)))


@converts("Concat")
def concat(node: Node) -> Expr:
    return op.concat(node.inputs, node.attrs["axis"])


@converts("Split")
def split(node: Node) -> Expr:
    axis, sizes = node.attrs.get("axis", 0), node.setting("split", 1)
    if node.outputs == 1:
        return node.x
    return op.split(node.x, np.cumsum(fixed(sizes[:-1])).tolist() if sizes else node.outputs, axis)


@converts("Slice")
def slice_(node: Node) -> Expr:
    starts, ends, steps = node.setting("starts", 1), node.setting("ends", 2), node.setting("steps", 4)
    axes = [axis % node.x.ty.ndim for axis in node.setting("axes", 3, range(len(starts)))]
    # Else one element of a symbolic size n would have the size min(1, n), which Relax cannot broadcast.
    least = [size if isinstance(size, int) else 1 for size in (dims_of(node.x)[axis] for axis in axes)]
    inside = all(isinstance(bound, int) for bound in starts + ends) and all(
        0 == start < end <= size for start, end, size in zip(starts, ends, least, strict=True)
    )
    return op.strided_slice(node.x, axes, starts, ends, steps, assume_inbound=inside and steps is None)


@converts("Gather")
def gather(node: Node) -> Expr:
    return op.take(*node.inputs, node.attrs.get("axis", 0) % node.x.ty.ndim, mode="wrap")


@converts("Trilu")
def trilu(node: Node) -> Expr:
    return (op.triu if node.attrs.get("upper", 1) else op.tril)(node.x, node.setting("k", 1, [0])[0])


@converts("Pad")
def pad(node: Node) -> Expr:
    pads, rank = fixed(node.setting("pads", 1)), node.x.ty.ndim
    widths = [0] * 2 * rank
    for place, axis in enumerate(node.setting("axes", 3, range(rank))):
        widths[2 * axis], widths[2 * axis + 1] = pads[place], pads[len(pads) // 2 + place]
    modes = {"edge": "replicate", "wrap": "circular"}
    mode = node.attrs.get("mode", "constant")
    return op.nn.pad(node.x, widths, modes.get(mode, mode), float(np.ravel(node.setting("value", 2, 0))[0]))


@converts("Resize")
def resize(node: Node) -> Expr:
    sizes = node.setting("sizes", 3)
    if not sizes:
        scales = node.setting("scales", 2)[2:]
        sizes = [int(size * scale) for size, scale in zip(fixed(dims_of(node.x)[2:]), scales, strict=True)]
    return op.image.resize2d(
        node.x,
        sizes[-2:],
        method="linear" if node.attrs.get("mode") == "linear" else "nearest_neighbor",
        coordinate_transformation_mode=node.attrs.get("coordinate_transformation_mode", "half_pixel"),
        rounding_method=node.attrs.get("nearest_mode", "round_prefer_floor"),
    )


# Sums

REDUCERS = {"ReduceMax": op.max, "ReduceMean": op.mean, "ReduceMin": op.min, "ReduceProd": op.prod, "ReduceSum": op.sum}


@converts(*REDUCERS)
def reduction(node: Node) -> Expr:
    axes = node.setting("axes", 1) or None
    if not node.x.ty.ndim or (axes is None and node.attrs.get("noop_with_empty_axes")):
        return node.x
    return REDUCERS[node.op_type](node.x, axes, bool(node.attrs.get("keepdims", 1)))


@converts("ArgMax", "ArgMin")
def position(node: Node) -> Expr:
    return getattr(op, node.op_type.lower())(node.x, node.attrs.get("axis", 0), bool(node.attrs.get("keepdims", 1)))


@converts("GlobalAveragePool", "GlobalMaxPool")
def global_pool(node: Node) -> Expr:
    return (op.max if node.op_type == "GlobalMaxPool" else op.mean)(node.x, list(range(2, node.x.ty.ndim)), True)


@converts("Softmax", "LogSoftmax")
def softmax(node: Node) -> Expr:
    normalise = op.nn.softmax if node.op_type == "Softmax" else op.nn.log_softmax
    axis = node.attrs.get("axis", -1 if node.opset >= 13 else 1)
    if node.opset >= 13 or axis in (-1, node.x.ty.ndim - 1):
        return normalise(node.x, axis)
    return reshaped(normalise(flatten(node), -1), dims_of(node.x))


@converts("Gemm")
def gemm(node: Node) -> Expr:
    def scaled(tensor: Expr, name: str) -> Expr:
        return tensor if node.attrs.get(name, 1) == 1 else op.multiply(tensor, node.number(node.attrs[name]))

    a = op.permute_dims(node.x, [1, 0]) if node.attrs.get("transA") else node.x
    b = op.permute_dims(node.inputs[1], [1, 0]) if node.attrs.get("transB") else node.inputs[1]
    product = scaled(op.matmul(a, b), "alpha")
    return product if node.input(2) is None else op.add(product, scaled(node.inputs[2], "beta"))


@converts("MatMulInteger")
def matmul_integer(node: Node) -> Expr:
    def centred(index: int) -> Expr:
        wide, zero = op.astype(node.inputs[index], "int32"), node.input(index + 2)
        return wide if zero is None else op.subtract(wide, op.astype(zero, "int32"))

    return op.matmul(centred(0), centred(1))


@converts("BatchNormalization", "InstanceNormalization", "LayerNormalization")
def normalisation(node: Node) -> Expr:
    rank, epsilon = node.x.ty.ndim, node.attrs.get("epsilon", 1e-5)
    if node.op_type == "BatchNormalization":
        return relax.TupleGetItem(node.bind(op.nn.batch_norm(*node.inputs, 1, epsilon, training=False)), 0)
    if node.op_type == "InstanceNormalization":
        return op.nn.instance_norm(*node.inputs, 1, list(range(2, rank)), epsilon)
    gain, shift = node.inputs[1], node.input(2)
    axes = list(range(node.attrs.get("axis", -1) % rank, rank))
    return op.nn.layer_norm(node.x, gain, op.zeros_like(gain) if shift is None else shift, axes, epsilon)


# Windows


def window(node: Node, kernel: list[int]) -> dict[str, list[int]]:
    ones = [1] * len(kernel)
    strides, dilation = node.attrs.get("strides", ones), node.attrs.get("dilations", ones)
    padding, auto_pad = node.attrs.get("pads", [0] * 2 * len(kernel)), node.attrs.get("auto_pad", "NOTSET")
    if auto_pad.startswith("SAME"):
        axes = zip(fixed(dims_of(node.x)[2:]), fixed(kernel), strides, dilation, strict=True)
        totals = [max(0, (k - 1) * d - (size - 1) % s) for size, k, s, d in axes]
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        padding = less + more if auto_pad == "SAME_UPPER" else more + less
    return {"strides": strides, "dilation": dilation, "padding": padding}


@converts("Conv", "ConvTranspose")
def convolution(node: Node) -> Expr:
    weights, rank = node.inputs[1], node.x.ty.ndim
    if node.op_type == "Conv":
        convolve = getattr(op.nn, f"conv{rank - 2}d")
    else:
        extra = node.attrs.get("output_padding", [0] * (rank - 2))
        convolve = partial(getattr(op.nn, f"conv{rank - 2}d_transpose"), output_padding=extra)
    result = convolve(node.x, weights, groups=node.attrs.get("group", 1), **window(node, dims_of(weights)[2:]))
    return result if node.input(2) is None else op.add(result, per_channel(node.inputs[2], rank))


@converts("MaxPool", "AveragePool")
def pool(node: Node) -> Expr:
    kernel = node.attrs["kernel_shape"]
    pooled = getattr(op.nn, f"{'max' if node.op_type == 'MaxPool' else 'avg'}_pool{len(kernel)}d")
    return pooled(node.x, kernel, count_include_pad=bool(node.attrs.get("count_include_pad")), **window(node, kernel))
