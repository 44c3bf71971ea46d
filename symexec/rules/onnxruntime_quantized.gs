# ONNX Runtime's own operators on quantised tensors. Their kernels are their specification.

rule com.microsoft.QuantizeLinear since 1 <int axis = 1> (T[S...] x, T[] step, Z[] zero?) => (Q[S...] y)
  require quantizes(S, step, zero, axis, 0) else "the scale needs one item, or one for each index or block of the axis"
  let Q = given(zero) ? Z : uint8

rule com.microsoft.DequantizeLinear since 1 <int axis = 1> (Q[S...] x, T[] step, Q[] zero?) => (T[S...] y)
  require quantizes(S, step, zero, axis, 0) else "the scale needs one item, or one for each index or block of the axis"

rule com.microsoft.QLinearAdd, com.microsoft.QLinearMul since 1
    (T[A...] a, float[] a_step, T[] a_zero?, T[B...] b, float[] b_step, T[] b_zero?, float[] y_step, T[] y_zero?)
    => (T[Y...] y)
  require all_scalars([a_step, a_zero, b_step, b_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let Y = broadcast(A, B)

rule com.microsoft.QLinearWhere since 1
    (bool[C...] condition, T[A...] a, float[] a_step, T[] a_zero, T[B...] b, float[] b_step, T[] b_zero, float[] y_step,
     T[] y_zero) => (T[Y...] y)
  require all_scalars([a_step, a_zero, b_step, b_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let Y = broadcast(C, A, B)

rule com.microsoft.QLinearSigmoid since 1 (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero?)
    => (T[S...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"

rule com.microsoft.QLinearLeakyRelu since 1 <float alpha = 0.01>
    (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero?) => (T[S...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"

rule com.microsoft.QLinearSoftmax since 1 <int axis = -1>
    (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero)
    => (T[S...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let a = axis_of(axis, rank(x))

# After the output's scale and zero point come a tensor, a scale and a zero point for each part.
rule com.microsoft.QLinearConcat since 1 <int axis> (float[] y_step, T[] y_zero, xs...) => (T[Y...] y)
  require len(xs) % 3 == 0 else "each part needs a tensor, a scale and a zero point"
  require all([dtype(xs[i]) == (i % 3 == 1 ? float : T) for i in range(len(xs))]) else "a part has the wrong dtypes"
  require all_scalars([y_step, y_zero] + [xs[i] for i in range(len(xs)) if i % 3 != 0])
    else "a scale or zero point is no scalar"
  let Y = concatenated([shape(xs[3 * i]) for i in range(len(xs) / 3)], axis)

def to_channels_first(S, channels_last) = channels_last == 1 ? [S[0], S[-1]] + S[1:-1] : S
  require channels_last in [0, 1] else "channels_last must be 0 or 1"
  require len(S) >= 3 else "the input needs a batch, channels and a spatial dimension"
def from_channels_first(S, channels_last) = channels_last == 1 ? [S[0]] + S[2:] + [S[1]] : S

rule com.microsoft.QLinearGlobalAveragePool since 1 <int channels_last = 0>
    (T[S...] x, float[] x_step, T[] x_zero, float[] y_step, T[] y_zero) => (T[Y...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let Y = from_channels_first(globally_pooled(to_channels_first(S, channels_last)), channels_last)

rule com.microsoft.QLinearAveragePool since 1 <ints kernel_shape, ints strides?, ints pads?, string auto_pad = "NOTSET",
                                               int ceil_mode = 0, int count_include_pad = 0, int channels_last = 0>
    (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero?) => (T[Y...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  require count_include_pad in [0, 1] else "count_include_pad must be 0 or 1"
  let X = to_channels_first(S, channels_last)
  let D = window_counts(X[2:], kernel_shape, strides, repeat(1, len(X) - 2), pads, auto_pad, ceil_mode)
  let Y = from_channels_first(X[:2] + D, channels_last)

rule com.microsoft.NhwcMaxPool since 1 <ints kernel_shape, ints strides?, ints dilations?, ints pads?,
                                        string auto_pad = "NOTSET", int ceil_mode = 0> (T[N, D..., C] x)
    => (T[N, Y..., C] y)
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)

rule com.microsoft.QLinearConv since 1 <int group = 1, ints kernel_shape?, ints strides?, ints dilations?, ints pads?,
                                        string auto_pad = "NOTSET", int channels_last = 0>
    (T[S...] x, float[] x_step, T[] x_zero, U[F, W...] w, float[] w_step, U[] w_zero, float[] y_step, V[] y_zero,
     int32[F] bias?) => (V[Y...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  require for_each(w_step, F) && for_each(w_zero, F)
    else "w's scale and zero point need one item, or one for each filter"
  let X = to_channels_first(S, channels_last)
  let Z = convolved(X, shape(w), group, kernel_shape, strides, dilations, pads, auto_pad)
  let Y = from_channels_first(Z, channels_last)

rule com.microsoft.QGemm since 1 <float alpha = 1.0, int transA = 0, int transB = 0>
    (T[] a, float[] a_step, T[] a_zero, U[] b, float[] b_step, U[] b_zero, int32[] c?, float[] y_step?, Z[] y_zero?)
    => (V[Y...] y)
  require all_scalars([a_step, a_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  require given(y_step) == given(y_zero) else "y_scale and y_zero_point go together"
  let Y = gemm_shape(shape(a), shape(b), c, transA, transB)
  require for_each(b_step, Y[1]) && paired(b_step, b_zero)
    else "b's scale and zero point need one item, or one for each column"
  let V = given(y_zero) ? Z : float

rule com.microsoft.MatMulIntegerToFloat since 1
    (T[A...] a, U[B...] b, F[] a_step, F[] b_step, T[] a_zero?, U[] b_zero?, F[C] bias?) => (F[Y...] y)
  let Y = matrix_product(A, B)
  require scales_product(a_step, Y) && scales_product(b_step, Y) else "a scale does not broadcast to the result"
  require scalar_if_given(a_zero) else "a_zero_point must be a scalar"
  require for_columns(b_zero, B) else "b_zero_point needs one item, or one for each column"
  require !given(bias) || len(B) >= 2 && C == B[-1] else "the bias needs one item for each column"

rule com.microsoft.DynamicQuantizeMatMul since 1 (float[A...] a, U[B...] b, float[] b_step, U[] b_zero?, float[C] bias?)
    => (float[Y...] y)
  let Y = matrix_product(A, B)
  require scales_product(b_step, Y) else "a scale does not broadcast to the result"
  require for_columns(b_zero, B) else "b_zero_point needs one item, or one for each column"
  require !given(bias) || len(B) >= 2 && C == B[-1] else "the bias needs one item for each column"

def scales_product(step, Y) = is_scalar(step) || broadcasts_to(shape(step), Y)

# Each of the N columns is cut into blocks, which are packed into bytes. So are zero points of dtype uint8.
rule com.microsoft.MatMulNBits since 1 <int K, int N, int block_size, int bits = 4, int accuracy_level = 0>
    (T[A..., C] a, uint8[B...] b, T[] steps, Z[] zeros?, int32[G] groups?, T[] bias?) => (T[A..., N] y)
  require K >= 1 && N >= 1 else "K and N must be positive"
  require bits in [2, 4, 8] else "bits must be 2, 4 or 8"
  require block_size in [16, 32, 64, 128, 256] else "block_size must be a power of 2 from 16 to 256"
  require 0 <= accuracy_level && accuracy_level <= 4 else "accuracy_level is out of range"
  require C == K else "the inner dimensions differ"
  let blocks = ceil_div(K, block_size)
  let bytes = block_size * bits / 8
  require B == [N, blocks, bytes] || len(B) == 2 && size(b) == N * blocks * bytes
    else "B needs the bytes of each block of each column"
  require is_table(steps, N, blocks) else "scales needs one item for each block"
  require !given(zeros) || Z in [uint8, T] && is_table(zeros, N, Z == uint8 ? ceil_div(blocks * bits, 8) : blocks)
    else "zero_points needs one item for each block"
  require !given(groups) || G in [K, blocks * block_size] else "g_idx needs one item for each row"
  require shape_if_given(bias, [N]) else "the bias needs one item for each column"

def is_table(t, rows, row_length) = shape(t) == [rows, row_length] || shape(t) == [rows * row_length]
