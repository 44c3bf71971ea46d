# ONNX Runtime's own operators on quantised tensors. Their kernels are their specification.

rule com.microsoft.QuantizeLinear since 1 <int axis = 1> (T[S...] x, T[] step, Z[] zero?) => (Q[S...] y)
  require quantizes(S, step, zero, axis, 0) else "the scale needs one item, or one for each index or block of the axis"
  let Q = given(zero) ? Z : uint8
  element y[I...] = quantised(x[I] / step[J], zero_of(zero, row_major(J, shape(step))), Q, 1)
  where J = scale_indices(step, I, axis, 0)

rule com.microsoft.DequantizeLinear since 1 <int axis = 1> (Q[S...] x, T[] step, Q[] zero?) => (T[S...] y)
  require quantizes(S, step, zero, axis, 0) else "the scale needs one item, or one for each index or block of the axis"
  element y[I...] = dequantised_as(T, x[I], step[J], zero_of(zero, row_major(J, shape(step))))
  where J = scale_indices(step, I, axis, 0)

rule com.microsoft.QLinearAdd, com.microsoft.QLinearMul since 1
    (T[A...] a, float[] a_step, T[] a_zero?, T[B...] b, float[] b_step, T[] b_zero?, float[] y_step, T[] y_zero?)
    => (T[Y...] y)
  require all_scalars([a_step, a_zero, b_step, b_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let Y = broadcast(A, B)
  element y[I...] =
    requantised(op == "com.microsoft.QLinearMul" ? u * v : roughly(u + v, 1024 * (abs(a_step) + abs(b_step))),
                                y_step, zero_of(y_zero, 0), T)
  where u = real_of(at(a, I), a_step, a_zero)
  where v = real_of(at(b, I), b_step, b_zero)

# The number that a quantised element stands for, where the whole tensor has one scale and one zero point.
def real_of(v, step, zero) = dequantised(v, step, zero_of(zero, 0))

rule com.microsoft.QLinearWhere since 1
    (bool[C...] condition, T[A...] a, float[] a_step, T[] a_zero, T[B...] b, float[] b_step, T[] b_zero, float[] y_step,
     T[] y_zero) => (T[Y...] y)
  require all_scalars([a_step, a_zero, b_step, b_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let Y = broadcast(C, A, B)
  element y[I...] = requantised(chosen, y_step, y_zero, T)
  where chosen = at(condition, I) ? real_of(at(a, I), a_step, a_zero) : real_of(at(b, I), b_step, b_zero)

rule com.microsoft.QLinearSigmoid since 1 (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero?)
    => (T[S...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  element y[I...] = requantised(sigmoid_of(real_of(x[I], x_step, x_zero)), y_step, zero_of(y_zero, 0), T)

rule com.microsoft.QLinearLeakyRelu since 1 <float alpha = 0.01>
    (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero?) => (T[S...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  element y[I...] = requantised(leaky_of(real_of(x[I], x_step, x_zero), alpha), y_step, zero_of(y_zero, 0), T)

rule com.microsoft.QLinearSoftmax since 1 <int axis = -1, int opset>
    (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero)
    => (T[S...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let a = axis_of(axis, rank(x))
  # The kernel rounds the reciprocal of the result's scale down.
  element y[I...] = either(requantised(share, y_step, y_zero, T), requantised(share * floor(1 / y_step), 1, y_zero, T))
  where A = opset < 13 ? range(a, rank(x)) : [a]
  where item(K) = real_of(x[with_dims(I, A, K)], x_step, x_zero)
  where top = max(K < along(S, A): item(K))
  where plain = sum(K < along(S, A): exp(item(K)))
  where shifted = sum(K < along(S, A): exp(below_top(item(K), top)))
  where share = softmax_term(real_of(x[I], x_step, x_zero), top, plain, shifted)

# After the output's scale and zero point come a tensor, a scale and a zero point for each part.
rule com.microsoft.QLinearConcat since 1 <int axis> (float[] y_step, T[] y_zero, xs...) => (T[Y...] y)
  require len(xs) % 3 == 0 else "each part needs a tensor, a scale and a zero point"
  require all([dtype(xs[i]) == (i % 3 == 1 ? float : T) for i in range(len(xs))]) else "a part has the wrong dtypes"
  require all_scalars([y_step, y_zero] + [xs[i] for i in range(len(xs)) if i % 3 != 0])
    else "a scale or zero point is no scalar"
  let Y = concatenated([shape(xs[3 * i]) for i in range(len(xs) / 3)], axis)
  element y[I...] = requantised(from_parts([part(k) for k in range(len(starts))], starts, I[a]), y_step, y_zero, T)
  where a = from_front(axis, len(Y))
  where starts = starts_along([xs[3 * k] for k in range(len(xs) / 3)], a)
  where part(k) = real_of(xs[3 * k][with_dim(I, a, I[a] - starts[k])], xs[3 * k + 1], xs[3 * k + 2])

def to_channels_first(S, channels_last) = channels_last == 1 ? [S[0], S[-1]] + S[1:-1] : S
  require channels_last in [0, 1] else "channels_last must be 0 or 1"
  require len(S) >= 3 else "the input needs a batch, channels and a spatial dimension"
def from_channels_first(S, channels_last) = channels_last == 1 ? [S[0]] + S[2:] + [S[1]] : S

rule com.microsoft.QLinearGlobalAveragePool since 1 <int channels_last = 0>
    (T[S...] x, float[] x_step, T[] x_zero, float[] y_step, T[] y_zero) => (T[Y...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  let Y = from_channels_first(globally_pooled(to_channels_first(S, channels_last)), channels_last)
  element y[I...] = requantised(total / product(D), y_step, y_zero, T)
  where D = to_channels_first(S, channels_last)[2:]
  where total = sum(K < D:
    real_of(x[from_channels_first(to_channels_first(I, channels_last)[:2] + K, channels_last)], x_step, x_zero))

rule com.microsoft.QLinearAveragePool since 1 <ints kernel_shape, ints strides?, ints pads?, string auto_pad = "NOTSET",
                                               int ceil_mode = 0, int count_include_pad = 0, int channels_last = 0>
    (T[S...] x, float[] x_step, T[] x_zero?, float[] y_step, T[] y_zero?) => (T[Y...] y)
  require all_scalars([x_step, x_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  require count_include_pad in [0, 1] else "count_include_pad must be 0 or 1"
  let X = to_channels_first(S, channels_last)
  let D = window_counts(X[2:], kernel_shape, strides, repeat(1, len(X) - 2), pads, auto_pad, ceil_mode)
  let Y = from_channels_first(X[:2] + D, channels_last)
  element y[I...] = requantised(average_of(total, J[2:], kernel_shape, G, X[2:], count_include_pad), y_step,
                                zero_of(y_zero, 0), T)
  where J = to_channels_first(I, channels_last)
  where G = geometry(X[2:], kernel_shape, D, strides, repeat(1, len(D)), pads, auto_pad)
  where total = sum(K < kernel_shape if is_inside(tap(J[2:], K, G), X[2:]):
    real_of(x[from_channels_first(J[:2] + tap(J[2:], K, G), channels_last)], x_step, x_zero))

rule com.microsoft.NhwcMaxPool since 1 <ints kernel_shape, ints strides?, ints dilations?, ints pads?,
                                        string auto_pad = "NOTSET", int ceil_mode = 0> (T[N, D..., C] x)
    => (T[N, Y..., C] y)
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
  element y[n, O..., c] = if_covered(greatest, O, kernel_shape, G, D)
  where G = geometry(D, kernel_shape, Y, strides, dilations, pads, auto_pad)
  where greatest = max(K < kernel_shape if is_inside(tap(O, K, G), D): x[n, tap(O, K, G)..., c])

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
  element y[I...] = requantised(cast(total, float) * (x_step * one_or_each(w_step, J[1])), y_step, y_zero, V)
  where J = to_channels_first(I, channels_last)
  where G = geometry(X[2:], W[1:], Z[2:], strides, dilations, pads, auto_pad)
  where total = plus_item(integer_convolution(x, x_zero, w, w_zero, J, group, G, channels_last), bias, [J[1]])

rule com.microsoft.QGemm since 1 <float alpha = 1.0, int transA = 0, int transB = 0>
    (T[] a, float[] a_step, T[] a_zero, U[] b, float[] b_step, U[] b_zero, int32[] c?, float[] y_step?, Z[] y_zero?)
    => (V[Y...] y)
  require all_scalars([a_step, a_zero, y_step, y_zero]) else "a scale or zero point is no scalar"
  require given(y_step) == given(y_zero) else "y_scale and y_zero_point go together"
  let Y = gemm_shape(shape(a), shape(b), c, transA, transB)
  require for_each(b_step, Y[1]) && paired(b_step, b_zero)
    else "b's scale and zero point need one item, or one for each column"
  let V = given(y_zero) ? Z : float
  element y[i, j] = given(y_step) ? requantised(exact, y_step, y_zero, V) : exact
  where total = sum(k < shape(b)[transB == 0 ? 0 : 1]: less_zero(a[swapped_if(transA, [i, k])], a_zero, int32)
    * less_zero(b[swapped_if(transB, [k, j])], zero_of(b_zero, j), int32))
  where exact = weighted(alpha, cast(plus_item(total, c, [i, j]), float) * (a_step * one_or_each(b_step, j)))

rule com.microsoft.MatMulIntegerToFloat since 1
    (T[A...] a, U[B...] b, F[] a_step, F[] b_step, T[] a_zero?, U[] b_zero?, F[C] bias?) => (F[Y...] y)
  let Y = matrix_product(A, B)
  require scales_product(a_step, Y) && scales_product(b_step, Y) else "a scale does not broadcast to the result"
  require scalar_if_given(a_zero) else "a_zero_point must be a scalar"
  require for_columns(b_zero, B) else "b_zero_point needs one item, or one for each column"
  require !given(bias) || len(B) >= 2 && C == B[-1] else "the bias needs one item for each column"
  element y[I...] = given(bias) ? exact + bias[I[-1]] : exact if F == float
  where exact = cast(integer_product(a, a_zero, b, b_zero, I, int32), F) * (of_column(a_step, I) * of_column(b_step, I))

rule com.microsoft.DynamicQuantizeMatMul since 1 (float[A...] a, U[B...] b, float[] b_step, U[] b_zero?, float[C] bias?)
    => (float[Y...] y)
  let Y = matrix_product(A, B)
  require scales_product(b_step, Y) else "a scale does not broadcast to the result"
  require for_columns(b_zero, B) else "b_zero_point needs one item, or one for each column"
  require !given(bias) || len(B) >= 2 && C == B[-1] else "the bias needs one item for each column"
  element y[I...] = given(bias) ? exact + bias[I[-1]] : exact
  where step = dynamic_step(a)
  where zero = dynamic_zero(a)
  where total = sum(k < A[-1]: less_zero(quantised(at(a, in_left(I, A, B, k)) / step, zero, uint8, 1), zero, int32)
    * less_zero(at(b, in_right(I, A, B, k)), of_column(b_zero, in_right(I, A, B, 0)), int32))
  where exact = cast(total, float) * (step * of_column(b_step, I))

def scales_product(step, Y) = is_scalar(step) || broadcasts_to(shape(step), Y)

# Each of the N columns is cut into blocks, which are packed into bytes. So are zero points of dtype uint8.
rule com.microsoft.MatMulNBits since 1 <int K, int N, int block_size, int bits = 4, int accuracy_level = 0,
                                        int weight_prepacked = 0>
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
  # The other levels of accuracy let the kernel round or quantise `a`.
  element y[I..., n] = plus_item(sum(k < K: a[I..., k] * weight(k)), bias, [n])
    if accuracy_level <= 1 && !given(groups) && weight_prepacked == 0
  where unpacked(t, row, k) = bits == 8 ? flat(t, row + k)
    : bit_and(shift_right(flat(t, row + k * bits / 8), k * bits % 8), bits == 2 ? 3 : 15)
  where zero(block) = !given(zeros) ? (bits == 2 ? 2 : bits == 4 ? 8 : 128)
    : Z == uint8 ? unpacked(zeros, n * ceil_div(blocks * bits, 8), block) : flat(zeros, n * blocks + block)
  where weight(k) =
    less_zero(unpacked(b, n * blocks * bytes, k), zero(k / block_size), T) * flat(steps, n * blocks + k / block_size)

def is_table(t, rows, row_length) = shape(t) == [rows, row_length] || shape(t) == [rows * row_length]
