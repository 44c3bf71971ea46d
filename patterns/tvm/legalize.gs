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
