# Quantisation, and the operators on quantised tensors.

rule QuantizeLinear since 10 <int axis = 1, int block_size = 0, int output_dtype = 0, int precision = 0,
                              int saturate = 1>
    (T[S...] x, U[] step, Z[] zero?) => (Q[S...] y)
  require saturate in [0, 1] else "saturate must be 0 or 1"
  require precision == 0 || precision in stash_types else "precision is not a float dtype"
  require opset < 19 || opset >= 23 || U == T else "the scale must have the dtype of the input"
  require opset >= 13 || is_scalar(step) else "before opset 13, the scale is a scalar"
  require quantizes(S, step, zero, axis, block_size)
    else "the scale needs one item, or one for each index or block of the axis"
  require !given(zero) || output_dtype == 0 || output_dtype == Z else "output_dtype differs from the zero point's"
  let Q = given(zero) ? Z : output_dtype == 0 ? uint8 : output_dtype
  element y[I...] =
    quantised(cast(x[I], P) / cast(step[J], P), zero_of(zero, row_major(J, shape(step))), Q, saturate)
  where P = precision != 0 ? precision : U in stash_types ? U : float
  where J = scale_indices(step, I, axis, block_size)

def scale_indices(step, I, axis, block_size) =
    block_size > 0 ? with_dim(I, a, I[a] / block_size) : is_scalar(step) ? repeat(0, rank(step)) : [I[a]]
  let a = from_front(axis, len(I))
# `v` is already divided by the scale.
def quantised(v, zero, Q, saturate) = is_float(Q) ? cast_as(cast(v, float) + cast(zero, float), Q, saturate)
    : cast(clamp(whole_sum(cast(round(v), float), cast(zero, float)), lowest(Q), highest(Q)), Q)
def whole_sum(u, v) = stably(u + v, round(u + v))
def zero_of(zero, i) = given(zero) ? one_or_each(zero, i) : 0
def dequantised(v, step, zero) = (cast(v, float) - cast(zero, float)) * cast(step, float)
def dequantised_as(T, v, step, zero) = T == float ? exact : roughly(cast(exact, T), 2 * cast(exact, T))
  let exact = dequantised(v, step, zero)
# The last step of an operator on quantised tensors. Kernels fold the zero points into their sums.
def requantised(v, step, zero, Q) = quantised(roughly(v / cast(step, float), 1024), zero, Q, 1)

rule DequantizeLinear since 10 <int axis = 1, int block_size = 0, int output_dtype = 0> (Q[S...] x, U[] step, Q[] zero?)
    => (T[S...] y)
  require opset >= 13 || is_scalar(step) else "before opset 13, the scale is a scalar"
  require quantizes(S, step, zero, axis, block_size)
    else "the scale needs one item, or one for each index or block of the axis"
  let T = output_dtype == 0 ? U : output_dtype
  element y[I...] = dequantised_as(T, x[I], step[J], zero_of(zero, row_major(J, shape(step))))
  where J = scale_indices(step, I, axis, block_size)

# The scale is for the whole tensor, for each index of an axis, or for each block along an axis.
def quantizes(S, step, zero, axis, block_size) =
    block_size > 0 ? shape(step) == in_blocks(S, axis_of(axis, len(S)), block_size)
    : is_scalar(step) || shape(step) == [S[axis_of(axis, len(S))]]
  require block_size >= 0 else "block_size is negative"
  require paired(step, zero) else "the zero point must have the shape of the scale"
def in_blocks(S, a, block_size) = with_dim(S, a, ceil_div(S[a], block_size))

rule DynamicQuantizeLinear since 11 (T[S...] x) => (uint8[S...] y, float step, uint8 zero)
  element y[I...] = quantised(x[I] / dynamic_step(x), dynamic_zero(x), uint8, 1)
  element step[] = dynamic_step(x)
  element zero[] = dynamic_zero(x)

def dynamic_least(x) = min(min(K < shape(x): x[K]), 0)
# The specification divides by zero where every element is zero.
def dynamic_step(x) = span == 0 ? undefined(float) : span / 255
  let span = max(max(K < shape(x): x[K]), 0) - dynamic_least(x)
def dynamic_zero(x) = quantised(-dynamic_least(x) / dynamic_step(x), 0, uint8, 1)

rule MatMulInteger since 10 (T[A...] a, U[B...] b, T[] a_zero?, U[] b_zero?) => (int32[Y...] y)
  let Y = matrix_product(A, B)
  require for_rows(a_zero, A) else "a_zero_point needs one item, or one for each row"
  require for_columns(b_zero, B) else "b_zero_point needs one item, or one for each column"
  element y[I...] = integer_product(a, a_zero, b, b_zero, I, int32)

# A parameter of each row, or of each column, of an operand whose element J is being read.
def of_row(t, J) = !given(t) ? 0 : size(t) == 1 ? flat(t, 0) : rank(t) == 1 ? t[J[0]] : at(t, J)
def of_column(t, J) = !given(t) ? 0 : size(t) == 1 ? flat(t, 0) : at(t, J)
def less_zero(v, zero, U) = cast(v, U) - cast(zero, U)
def integer_product(a, a_zero, b, b_zero, I, U) = sum(k < A[-1]:
    less_zero(at(a, in_left(I, A, B, k)), of_row(a_zero, in_left(I, A, B, 0)), U)
    * less_zero(at(b, in_right(I, A, B, k)), of_column(b_zero, in_right(I, A, B, 0)), U))
  let A = shape(a)
  let B = shape(b)

rule QLinearMatMul since 10
    (T[A...] a, F[] a_step, T[] a_zero, U[B...] b, F[] b_step, U[] b_zero, F[] y_step, V[] y_zero) => (V[Y...] y)
  let Y = matrix_product(A, B)
  require for_rows(a_step, A) && paired(a_step, a_zero)
    else "a's scale and zero point need one item, or one for each row"
  require for_columns(b_step, B) && paired(b_step, b_zero)
    else "b's scale and zero point need one item, or one for each column"
  require for_rows(y_step, Y) && paired(y_step, y_zero)
    else "y's scale and zero point need one item, or one for each row"
  element y[I...] = requantised(real_product, of_row(y_step, I), of_row(y_zero, I), V)
    if F == float && is_integer(T) && is_integer(U)
  where real_product = cast(integer_product(a, a_zero, b, b_zero, I, int32), float)
    * (of_row(a_step, in_left(I, A, B, 0)) * of_column(b_step, in_right(I, A, B, 0)))

def paired(step, zero) = !given(zero) || shape(zero) == shape(step) || is_scalar(step) && is_scalar(zero)
def for_rows(t, S) = scalar_if_given(t) || len(S) == 2 && shape(t) == [S[0]] || len(S) >= 2 && shape(t) == S[:-1] + [1]
def for_columns(t, S) =
    scalar_if_given(t) || len(S) == 2 && shape(t) == [S[1]] || len(S) >= 2 && shape(t) == S[:-2] + [1, S[-1]]
def for_each(t, n) = scalar_if_given(t) || shape(t) == [n]

rule ConvInteger since 10 <int group = 1, ints kernel_shape?, ints strides?, ints dilations?, ints pads?,
                           string auto_pad = "NOTSET"> (T[X...] x, U[W...] w, T[] x_zero?, U[] w_zero?)
    => (int32[Y...] y)
  let Y = convolved(X, W, group, kernel_shape, strides, dilations, pads, auto_pad)
  require scalar_if_given(x_zero) else "x_zero_point must be a scalar"
  require for_each(w_zero, W[0]) else "w_zero_point needs one item, or one for each filter"
  element y[n, m, O...] = integer_convolution(x, x_zero, w, w_zero, [n, m, O...], group, G, 0)
  where G = geometry(X[2:], W[2:], Y[2:], strides, dilations, pads, auto_pad)

# I has the channel second, whatever the layout of x.
def integer_convolution(x, x_zero, w, w_zero, I, group, G, channels_last) =
    sum(c < W[1], K < W[2:] if is_inside(tap(I[2:], K, G), to_channels_first(shape(x), channels_last)[2:]):
      less_zero(x[from_channels_first([I[0], first_channel(I[1], W, group) + c] + tap(I[2:], K, G), channels_last)],
        zero_of(x_zero, 0), int32)
      * less_zero(w[I[1], c, K...], zero_of(w_zero, I[1]), int32))
  let W = shape(w)

rule QLinearConv since 10 <int group = 1, ints kernel_shape?, ints strides?, ints dilations?, ints pads?,
                           string auto_pad = "NOTSET">
    (T[X...] x, float[] x_step, T[] x_zero, U[F, W...] w, float[] w_step, U[] w_zero, float[] y_step, V[] y_zero,
     int32[F] bias?) => (V[Y...] y)
  let Y = convolved(X, shape(w), group, kernel_shape, strides, dilations, pads, auto_pad)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "the scales and zero points of x and y must be scalars"
  require for_each(w_step, F) && for_each(w_zero, F)
    else "w's scale and zero point need one item, or one for each filter"
  element y[n, m, O...] = requantised(cast(total, float) * (x_step * one_or_each(w_step, m)), y_step, y_zero, V)
  where G = geometry(X[2:], W[1:], Y[2:], strides, dilations, pads, auto_pad)
  where total = plus_item(integer_convolution(x, x_zero, w, w_zero, [n, m, O...], group, G, 0), bias, [m])
