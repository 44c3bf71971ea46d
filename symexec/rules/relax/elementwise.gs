# Relax's operators that work element by element. Both operands have one dtype, and broadcast as in NumPy.

rule relax.abs, relax.acos, relax.acosh, relax.asin, relax.asinh, relax.atan, relax.atanh, relax.bitwise_not,
     relax.ceil, relax.cos, relax.cosh, relax.erf, relax.exp, relax.floor, relax.log, relax.logical_not, relax.negative,
     relax.round, relax.rsqrt, relax.sigmoid, relax.sign, relax.sin, relax.sinh, relax.sqrt, relax.square, relax.tan,
     relax.tanh, relax.trunc, relax.nn.gelu, relax.nn.gelu_tanh, relax.nn.relu, relax.nn.selu, relax.nn.silu
    since 1 (T[S...] x) => (T[S...] y)
rule relax.isfinite, relax.isinf, relax.isnan since 1 (T[S...] x) => (bool[S...] y)
rule relax.nn.leakyrelu since 1 <float alpha = 0.01> (T[S...] x) => (T[S...] y)
rule relax.clip since 1 <float min, float max> (T[S...] x) => (T[S...] y)
rule relax.nn.softplus since 1 <float beta = 1.0, float threshold = 20.0> (T[S...] x) => (T[S...] y)

rule relax.astype since 1 <int dtype> (T[S...] x) => (dtype[S...] y)
  value y = converted(values(x), T, dtype)

rule relax.add, relax.multiply, relax.subtract since 1 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(A, B)
  value y = stored(T, [op == "relax.add" ? u + v : op == "relax.multiply" ? u * v : u - v for u, v in pairs(a, b, Y)])

rule relax.atan2, relax.bitwise_and, relax.bitwise_or, relax.bitwise_xor, relax.divide, relax.floor_divide,
     relax.floor_mod, relax.left_shift, relax.log_add_exp, relax.logical_and, relax.logical_or, relax.logical_xor,
     relax.maximum, relax.minimum, relax.mod, relax.power, relax.right_shift
    since 1 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(A, B)

rule relax.equal, relax.greater, relax.greater_equal, relax.less, relax.less_equal, relax.not_equal
    since 1 (T[A...] a, T[B...] b) => (bool[Y...] y)
  let Y = broadcast(A, B)

rule relax.where since 1 (bool[C...] condition, T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(C, A, B)

rule relax.ewise_fma since 1 (T[S...] a, T[S...] b, T[S...] c) => (T[S...] y)

rule relax.nn.prelu since 1 <int axis = 1> (T[S...] x, T[C] alpha) => (T[S...] y)
  require C in [1, S[axis_of(axis, rank(x))]] else "alpha needs one item, or one for each channel"

def fits_channels(t, S, axis) = rank(t) == 0 || rank(t) == 1 && shape(t)[0] in [1, S[a]]
  let a = axis_of(axis, len(S))

rule relax.quantize since 1 <int axis = -1, int out_dtype = 3> (T[S...] x, U[] step, V[] zero) => (out_dtype[S...] y)
  require fits_channels(step, S, axis) && fits_channels(zero, S, axis)
    else "the scale and the zero point need one item, or one for each channel"

rule relax.dequantize since 1 <int axis = -1, int out_dtype = 1> (T[S...] x, U[] step, V[] zero) => (out_dtype[S...] y)
  require fits_channels(step, S, axis) && fits_channels(zero, S, axis)
    else "the scale and the zero point need one item, or one for each channel"
