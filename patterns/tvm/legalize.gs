# LegalizeOps writes a kernel for each operator. These are the ones whose kernels are more than one formula.

pattern legalize_pad <string mode = "constant"> (T[S...] x, const int64[P] pads) => (y)
  triggers tvm.LegalizeOps
{
  padded = Pad <mode = @mode> (x, pads)
  y = Neg(padded)
}

pattern legalize_slice (T[S...] x, const int64[K] starts, const int64[K] ends, const int64[K] axes,
                        const int64[K] steps) => (y)
  triggers tvm.LegalizeOps
{
  n = Neg(x)
  y = Slice(n, starts, ends, axes, steps)
}

pattern legalize_triangle <int upper = 1> (T[B..., M, N] x, const int64 k in [-2, 2]) => (T[B..., M, N] y)
  triggers tvm.LegalizeOps
{
  masked = Trilu <upper = @upper> (x, k)
  y = Add(masked, x)
}

pattern legalize_position <int axis = 0> (T[S...] x) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  best = ArgMax <axis = @axis> (x)
  number = Cast <to = @T> (best)
  y = Add(x, number)
}

pattern legalize_deconvolution <int stride = 2, int group = 1> (T[N, C, H, W] x, const T[C, F, P, Q] w) => (y)
  triggers tvm.LegalizeOps
{
  up = ConvTranspose <strides = [@stride, @stride], group = @group> (x, w)
  y = Relu(up)
}

pattern legalize_quantisation (float[S...] x, const float step in [0.02, 0.1], const Q zero in [0, 5])
    => (float[S...] y)
  triggers tvm.LegalizeOps
{
  q = QuantizeLinear(x, step, zero)
  y = DequantizeLinear(q, step, zero)
}

pattern legalize_attention (T[B, S, H, D] x, const T[B, L, H, D] keys, const T[B, L, H, D] values) => (T[B, S, H, D] y)
  triggers tvm.LegalizeOps
{
  y = relax.nn.attention(x, keys, values)
}

pattern legalize_einsum (T[M, K] x, const T[N, K] w) => (T[M, N] y)
  triggers tvm.LegalizeOps
{
  p = relax.einsum <subscripts = "ik,jk->ij"> (x, w)
  y = Neg(p)
}

pattern legalize_statistics <ints axes> (T[S...] x) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  spread = relax.variance <axis = @axes, keepdims = 1> (x)
  y = Sub(x, spread)
}

pattern running_sum <int axis = 0> (T[S...] x) => (T[S...] y)
  triggers tvm.DispatchSortScan
{
  sums = relax.cumsum <axis = @axis> (x)
  y = Sub(sums, x)
}

pattern legalize_trigonometry (T[S...] x) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  s = relax.sin(x)
  c = relax.cos(x)
  angle = relax.atan2(s, c)
  t = relax.atan(angle)
  h = relax.sinh(t)
  y = relax.asinh(h)
}

pattern legalize_activations (T[S...] x) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  a = relax.nn.silu(x)
  b = relax.nn.gelu_tanh(a)
  c = relax.nn.selu(x)
  y = relax.log_add_exp(b, c)
}

pattern legalize_remainders (T[S...] x, const T divisor in [2, 5]) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  quotient = relax.floor_divide(x, divisor)
  rest = relax.floor_mod(x, divisor)
  other = relax.mod(x, divisor)
  both = relax.add(rest, other)
  y = relax.subtract(both, quotient)
}

pattern legalize_bits (T[S...] x, const T mask, const T count in [0, 3]) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  some = relax.bitwise_and(x, mask)
  left = relax.left_shift(some, count)
  right = relax.right_shift(x, count)
  y = relax.bitwise_xor(left, right)
}

pattern legalize_filling (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  ones = relax.ones_like(x)
  filled = relax.full_like(x, c)
  finite = relax.isfinite(x)
  chosen = relax.where(finite, filled, ones)
  y = relax.multiply(x, chosen)
}

pattern legalize_positions (T[S..., N] x) => (T[S..., N] y)
  triggers tvm.LegalizeOps
{
  positions = relax.arange <end = @N, dtype = @T> ()
  y = relax.add(x, positions)
}

pattern legalize_stack <int axis = 0> (T[S...] x) => (y)
  triggers tvm.LegalizeOps
{
  n = relax.negative(x)
  y = relax.stack <axis = @axis> (x, n)
}

pattern legalize_collapse (T[S...] x, const T[Z...] like) => (T[S...] y)
  triggers tvm.LegalizeOps
{
  sums = relax.collapse_sum_like(x, like)
  y = relax.subtract(x, sums)
}

pattern legalize_outer (T[M] x, const T[N] v) => (T[M, N] y)
  triggers tvm.LegalizeOps
{
  y = relax.outer(x, v)
}

pattern legalize_gather (T[M, N] x, const int32[M, N] columns in [0, N - 1]) => (T[M, N] y)
  triggers tvm.LegalizeOps
{
  y = relax.gather_elements <axis = 1> (x, columns)
}

pattern legalize_scatter <string reduction = "add"> (T[M, N] x, const int32[1, N] rows in [0, M - 1],
                                                     const T[1, N] updates) => (T[M, N] y)
  triggers tvm.LegalizeOps
{
  y = relax.scatter_elements <reduction = @reduction> (x, rows, updates)
}

pattern legalize_scatter_rows (T[M, N] x, const int32[1, 1] row in [0, M - 1], const T[1, N] update) => (T[M, N] y)
  triggers tvm.LegalizeOps
{
  y = relax.scatter_nd(x, row, update)
}

pattern legalize_loss <string reduction = "mean"> (T[N, C] x, const int32[N] labels in [0, C - 1]) => (T[N, C] y)
  triggers tvm.LegalizeOps
{
  logs = relax.nn.log_softmax(x)
  loss = relax.nn.nll_loss <reduction = @reduction> (logs, labels)
  total = relax.sum(loss)
  entropy = relax.nn.cross_entropy_with_logits(logs, x)
  both = relax.add(total, entropy)
  y = relax.add(logs, both)
}

pattern legalize_signal (T[N, C, W] x, const T[C, C, 2] w) => (y)
  triggers tvm.LegalizeOps
{
  up = relax.nn.conv1d_transpose <strides = [2]> (x, w)
  peaks = relax.nn.max_pool1d <pool_size = [2]> (up)
  means = relax.nn.avg_pool1d <pool_size = [2], padding = [1, 0]> (peaks)
  y = relax.nn.adaptive_avg_pool1d <output_size = [2]> (means)
}

pattern legalize_volume (T[N, C, D, H, W] x, const T[C, C, 2, 1, 1] w) => (y)
  triggers tvm.LegalizeOps
{
  up = relax.nn.conv3d_transpose(x, w)
  peaks = relax.nn.max_pool3d <pool_size = [2, 1, 1]> (up)
  y = relax.nn.adaptive_avg_pool3d <output_size = [1, 1, 1]> (peaks)
}
