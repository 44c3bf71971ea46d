# Patterns of post_grad.py, which see the functional ATen graph just before it is lowered.

pattern matmul_add (T[M, K] a, T[K, N] b, T[B...] bias) => (T[Y...] y)
  triggers inductor.addmm
  when single_use(p)
  when Y == [M, N]
  when is_float(T) && rank(bias) >= 1 && K > 1 && M > 1 && N > 1
{
  p = MatMul(a, b)
  y = Add(p, bias)
} becomes {
  y = Gemm(a, b, bias)
}

pattern reciprocal_sqrt (T[S...] x) => (T[S...] y)
  triggers inductor.reciprocal_sqrt_to_rsqrt
  when single_use(r) && T in [float, double]
{
  e = Exp(x)
  r = Sqrt(e)
  y = Reciprocal(r)
}

pattern add_matmul (T[M, K] a, T[K, N] b, T[M, N] c) => (T[M, N] y)
  triggers inductor.addmm
  when single_use(p)
  when is_float(T) && K > 1 && M > 1 && N > 1
{
  p = MatMul(a, b)
  y = Add(c, p)
} becomes {
  y = Gemm(a, b, c)
}

pattern cumsum_of_constant (float[M, N] x, const int64[2] extent = [M, N], const int64 axis in [-2, 1])
    => (float[M, N] y)
  triggers inductor.pointless_cumsum
{
  steps = ConstantOfShape <value = float[1] {0.5}> (extent)
  positions = CumSum(steps, axis)
  y = Add(x, positions)
}

pattern row_and_overall_maximum (T[M, N] x, const int64[2] repeats = [64, 64]) => (T[] y)
  triggers inductor.reuse_partial
  require M * N <= 8
{
  large = Tile(x, repeats)
  rows = ReduceMax <axes = [1]> (large)
  top = ReduceMax <keepdims = 0> (large)
  y = Sub(rows, top)
}

pattern single_batch_matmul (T[1, M, K] a, T[1, K, N] b) => (T[1, M, N] y)
  triggers inductor.decompose_mm
  config "post_grad_fusion_options.decompose_mm_pass" = "1"
  when M > 1 && K > 1 && N > 1
{
  y = MatMul(a, b)
}
