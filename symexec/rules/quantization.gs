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

rule DequantizeLinear since 10 <int axis = 1, int block_size = 0, int output_dtype = 0> (Q[S...] x, U[] step, Q[] zero?)
    => (T[S...] y)
  require opset >= 13 || is_scalar(step) else "before opset 13, the scale is a scalar"
  require quantizes(S, step, zero, axis, block_size)
    else "the scale needs one item, or one for each index or block of the axis"
  let T = output_dtype == 0 ? U : output_dtype

# The scale is for the whole tensor, for each index of an axis, or for each block along an axis.
def quantizes(S, step, zero, axis, block_size) =
    block_size > 0 ? shape(step) == in_blocks(S, axis_of(axis, len(S)), block_size)
    : is_scalar(step) || shape(step) == [S[axis_of(axis, len(S))]]
  require block_size >= 0 else "block_size is negative"
  require paired(step, zero) else "the zero point must have the shape of the scale"
def in_blocks(S, a, block_size) = with_dim(S, a, ceil_div(S[a], block_size))

rule DynamicQuantizeLinear since 11 (T[S...] x) => (uint8[S...] y, float step, uint8 zero)

rule MatMulInteger since 10 (T[A...] a, U[B...] b, T[] a_zero?, U[] b_zero?) => (int32[Y...] y)
  let Y = matrix_product(A, B)
  require for_rows(a_zero, A) else "a_zero_point needs one item, or one for each row"
  require for_columns(b_zero, B) else "b_zero_point needs one item, or one for each column"

rule QLinearMatMul since 10
    (T[A...] a, F[] a_step, T[] a_zero, U[B...] b, F[] b_step, U[] b_zero, F[] y_step, V[] y_zero) => (V[Y...] y)
  let Y = matrix_product(A, B)
  require for_rows(a_step, A) && paired(a_step, a_zero)
    else "a's scale and zero point need one item, or one for each row"
  require for_columns(b_step, B) && paired(b_step, b_zero)
    else "b's scale and zero point need one item, or one for each column"
  require for_rows(y_step, Y) && paired(y_step, y_zero)
    else "y's scale and zero point need one item, or one for each row"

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

rule QLinearConv since 10 <int group = 1, ints kernel_shape?, ints strides?, ints dilations?, ints pads?,
                           string auto_pad = "NOTSET">
    (T[X...] x, float[] x_step, T[] x_zero, U[F, W...] w, float[] w_step, U[] w_zero, float[] y_step, V[] y_zero,
     int32[F] bias?) => (V[Y...] y)
  let Y = convolved(X, shape(w), group, kernel_shape, strides, dilations, pads, auto_pad)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "the scales and zero points of x and y must be scalars"
  require for_each(w_step, F) && for_each(w_zero, F)
    else "w's scale and zero point need one item, or one for each filter"
