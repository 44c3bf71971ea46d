"""Maps `relax.*` nodes to Relax's calls, and back (docs/reference/relax.md). Their rules are in symexec/rules/relax.

A node has the name and the keywords of a function of `tvm.relax.op`. `OPERATORS` says where it departs from that.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import tvm
from tvm import relax, tirx

from graftsmith_worker import Unsupported

Expr = Any
Attributes = dict[str, Any]

# By their numbers in ONNX.
DTYPES = {
    **{1: "float32", 10: "float16", 11: "float64", 16: "bfloat16", 9: "bool"},
    **{3: "int8", 5: "int16", 6: "int32", 7: "int64", 2: "uint8", 4: "uint16", 12: "uint32", 13: "uint64"},
}
DTYPE_NUMBERS = {name: number for number, name in DTYPES.items()}
FLAGS = {"assume_inbound", "ceil_mode", "center", "count_include_pad", "exclusive", "keepdims", "training"}


def number(value: Any) -> int | float:
    if not isinstance(value, tirx.IntImm | tirx.FloatImm):
        raise Unsupported(f"the language has no attribute that is as symbolic as {value}")
    return value.value


def literal(value: Any) -> Any:
    """An operand or a field of a call, as an attribute's value."""
    if isinstance(value, relax.Tuple):
        return literal(value.fields)
    if isinstance(value, tvm.DataType | tvm.ir.PrimType):
        if str(value) not in DTYPE_NUMBERS:
            raise Unsupported(f"the language has no dtype {value}")
        return DTYPE_NUMBERS[str(value)]
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Sequence):
        return [literal(item) for item in value]
    if isinstance(value, bool):
        return int(value)
    return value if value is None or isinstance(value, int | float | tirx.IndexMap) else number(value)


def clip_bounds(attrs: Attributes, inputs: list[Expr]) -> Attributes:
    whole = "int" in str(inputs[0].ty.dtype)
    return {name: relax.prim_value(int(bound) if whole else float(bound)) for name, bound in attrs.items()}


def real_bounds(attrs: Attributes) -> Attributes:
    return {name: float(bound) for name, bound in attrs.items()}


def index_map(attrs: Attributes, inputs: list[Expr]) -> Attributes:
    perm = attrs["perm"]
    return {"index_map": tirx.IndexMap.from_func(lambda *axes: [axes[axis] for axis in perm], ndim=len(perm))}


def permutation(attrs: Attributes) -> Attributes:
    before, after = attrs["index_map"].initial_indices, attrs["index_map"].final_indices
    perm = [axis for index in after for axis, old in enumerate(before) if old.same_as(index)]
    if not len(perm) == len(before) == len(after):
        raise Unsupported("the language has only the index maps that are permutations")
    return {"perm": perm}


def indices_or_sections(attrs: Attributes, inputs: list[Expr]) -> Attributes:
    (parts,) = (attrs[name] for name in ("indices", "sections") if name in attrs)
    return {"indices_or_sections": parts, "axis": attrs.get("axis", 0)}


def indices_and_sections(attrs: Attributes) -> Attributes:
    parts = attrs.pop("indices_or_sections")
    return {"sections" if isinstance(parts, int) else "indices": parts, **attrs}


def with_defaults(**defaults: Any) -> Callable[[Attributes, list[Expr]], Attributes]:
    return lambda attrs, inputs: defaults | attrs


def scale_of_scores(attrs: Attributes, inputs: list[Expr]) -> Attributes:
    return attrs | ({"scale": tirx.FloatImm("float32", attrs["scale"])} if "scale" in attrs else {})


def scale_as_flag(attrs: Attributes, inputs: list[Expr]) -> Attributes:
    return attrs | {"scale": bool(attrs.get("scale", 1))}


def without(name: str) -> Callable[[Attributes], Attributes]:
    return lambda attrs: {key: value for key, value in attrs.items() if key != name}


@dataclass(frozen=True)
class Operator:
    shape: int | None = None  # the position of an input that is a shape value
    tupled: bool = False  # the node's inputs are the items of one tuple
    operands: tuple[str, ...] = ()  # attributes that Relax keeps as the call's last operands
    to_keywords: Callable[[Attributes, list[Expr]], Attributes] = lambda attrs, inputs: attrs
    to_attributes: Callable[[Attributes], Attributes] = lambda attrs: attrs


PLAIN = """
    abs acos acosh add argmax argmin asin asinh astype atan atan2 atanh bitwise_and bitwise_not bitwise_or bitwise_xor
    ceil collapse_sum_like cos cosh cumprod cumsum dequantize divide equal erf ewise_fma exp expand_dims flatten flip
    floor floor_divide floor_mod full_like gather_elements greater greater_equal isfinite isinf isnan left_shift less
    less_equal log log_add_exp logical_and logical_not logical_or logical_xor matmul max maximum mean min minimum mod
    multiply negative not_equal ones_like outer permute_dims power prod quantize repeat right_shift round rsqrt
    scatter_elements scatter_nd shape_of sigmoid sign sin sinh size sqrt square squeeze std subtract sum take tan tanh
    tensor_to_shape tile trunc variance where zeros_like
    nn.adaptive_avg_pool1d nn.adaptive_avg_pool2d nn.adaptive_avg_pool3d nn.avg_pool1d nn.avg_pool2d nn.avg_pool3d
    nn.batch_flatten nn.conv1d nn.conv1d_transpose nn.conv2d nn.conv2d_transpose nn.conv3d nn.conv3d_transpose
    nn.cross_entropy_with_logits nn.dropout nn.gelu nn.gelu_tanh nn.leakyrelu nn.log_softmax nn.max_pool1d nn.max_pool2d
    nn.max_pool3d nn.nll_loss nn.pad nn.pixel_shuffle nn.prelu nn.relu nn.rms_norm nn.selu nn.silu nn.softmax
    nn.softplus
"""
_OPERATORS = {
    **dict.fromkeys(PLAIN.split(), Operator()),
    **dict.fromkeys(("full", "ones", "shape_to_tensor", "zeros"), Operator(shape=0)),
    **dict.fromkeys(("broadcast_to", "collapse_sum_to", "reshape"), Operator(shape=1)),
    **dict.fromkeys(("concat", "einsum", "stack"), Operator(tupled=True)),
    **dict.fromkeys(("tril", "triu"), Operator(operands=("k",))),
    **{f"nn.{kind}_norm": Operator(to_keywords=scale_as_flag) for kind in ("batch", "group", "instance", "layer")},
    "arange": Operator(operands=("start", "end", "step"), to_keywords=with_defaults(start=0, dtype="int64")),
    "clip": Operator(operands=("min", "max"), to_keywords=clip_bounds, to_attributes=real_bounds),
    "image.resize2d": Operator(shape=1, to_attributes=without("roi")),
    "layout_transform": Operator(to_keywords=index_map, to_attributes=permutation),
    "nn.attention": Operator(to_keywords=scale_of_scores),
    "split": Operator(to_keywords=indices_or_sections, to_attributes=indices_and_sections),
    "strided_slice": Operator(operands=("axes", "begin", "end", "strides")),
}
OPERATORS = {f"relax.{name}": operator for name, operator in _OPERATORS.items()}
SPELLINGS = {"relax.nn.attention_bias": "relax.nn.attention"}  # of Relax, for a call with an optional input


def is_relax(domain: str) -> bool:
    return domain.partition(".")[0] == "relax"


@cache
def function_of(op: str) -> Any:
    function = reduce(lambda module, name: getattr(module, name, None), op.split(".")[1:], relax.op)
    if op not in OPERATORS or function is None:
        raise Unsupported(f"no Relax expression is known for {op}")
    return function


def as_tensor(builder: Any, expr: Expr) -> Expr:
    expr = builder.normalize(expr)
    return builder.normalize(relax.op.shape_to_tensor(expr)) if isinstance(expr.ty, relax.ShapeType) else expr


def as_shape(builder: Any, expr: Expr) -> Expr:
    if isinstance(expr.ty, relax.ShapeType):
        return expr
    if not isinstance(expr, tvm.ir.GenericConst) or expr.ty.ndim != 1:
        return builder.emit(relax.op.tensor_to_shape(expr))
    sizes = expr.value.numpy().tolist()
    if min(sizes, default=0) < 0:
        raise ValueError(f"the shape {sizes} has a negative size")
    return relax.ShapeExpr(sizes)


def match_cast(builder: Any, tensor: Expr, target: Expr | None = None) -> Expr:
    tensor = as_tensor(builder, tensor)
    sizes = None if target is None else builder.normalize(as_shape(builder, target)).ty.values
    if sizes is None:
        sizes = [tirx.Var(builder.get_unique_name("size"), "int64") for _ in range(tensor.ty.ndim)]
    return builder.match_cast(tensor, relax.TensorType(sizes, tensor.ty.dtype))


def keyword(name: str, value: Any) -> Any:
    if name in ("dtype", "out_dtype"):
        if value not in DTYPES:
            raise Unsupported(f"Relax has no dtype for the number {value}")
        return DTYPES[value]
    return bool(value) if name in FLAGS else value


def build(builder: Any, op: str, inputs: list[Expr | None], attrs: Attributes) -> Expr:
    """The node's value, which is not bound yet. Tensors and shape values are converted where the other is wanted."""
    given = [expr for expr in inputs if expr is not None]
    if op == "relax.alias":
        return given[0]
    if op == "relax.tuple":
        return relax.Tuple(given)
    if op == "relax.tuple_item":
        return relax.TupleGetItem(given[0], attrs["index"])
    if op == "relax.match_cast":
        return match_cast(builder, *given)
    function, operator = function_of(op), OPERATORS[op]
    operands = [(as_shape if at == operator.shape else as_tensor)(builder, expr) for at, expr in enumerate(given)]
    if operator.tupled and not (len(operands) == 1 and isinstance(operands[0].ty, relax.TupleType)):
        operands = [relax.Tuple(operands)]
    if op == "relax.reshape":  # Its Python function would read a size of 0 as "the same as before".
        return relax.Call(tvm.ir.Op.get(op), operands)
    keywords = {name: keyword(name, value) for name, value in attrs.items() if not name.startswith("__")}
    return function(*operands, **operator.to_keywords(keywords, operands))


def is_default(value: Any, default: Any) -> bool:
    if isinstance(default, str) and default in DTYPE_NUMBERS:
        return bool(value == DTYPE_NUMBERS[default])
    if isinstance(value, list) and isinstance(default, int | tuple) and value:
        return set(value) == set(default if isinstance(default, tuple) else [default])
    return bool(value == default)


def take_apart(call: Any) -> tuple[str, list[Expr], Attributes]:
    """The node for a call of an operator: its name, inputs, and the attributes that are not at their default."""
    op = SPELLINGS.get(call.op.name, call.op.name)
    parameters, operator = inspect.signature(function_of(op)).parameters, OPERATORS[op]
    inputs = list(call.args)
    first = next((at for at, name in enumerate(parameters) if name in operator.operands), len(inputs))
    fields = dict(zip(operator.operands, inputs[first:], strict=False))
    inputs = list(inputs[0].fields) if operator.tupled and isinstance(inputs[0], relax.Tuple) else inputs[:first]
    fields |= {name: getattr(call.attrs, name) for name in parameters if hasattr(call.attrs, name)}
    attrs = {name: literal(value) for name, value in fields.items()}
    if attrs.get("out_layout") == attrs.get("data_layout", attrs.get("layout")):
        attrs.pop("out_layout", None)
    # The language has no default for `axes`, so that a rule can tell how long the list is.
    usual = {name: parameters[name].default for name in attrs if name != "axes"}
    attrs = {name: value for name, value in attrs.items() if not is_default(value, usual.get(name))}
    return op, inputs, operator.to_attributes(attrs)
