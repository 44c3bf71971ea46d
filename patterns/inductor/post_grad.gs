# Patterns of post_grad.py, which see the functional ATen graph just before it is lowered.

pattern matmul_add (T[M, K] a, T[K, N] b, T[B...] bias) => (T[M, N] y)
  triggers inductor.addmm
  when single_use(p)
  when is_float(T) && rank(bias) >= 1 && K > 1 && M > 1 && N > 1
{
  p = MatMul(a, b)
  y = Add(p, bias)
}

pattern reciprocal_sqrt (T[S...] x) => (T[S...] y)
  triggers inductor.reciprocal_sqrt_to_rsqrt
  when single_use(r) && T in [float, double]
{
  e = Exp(x)
  r = Sqrt(e)
  y = Reciprocal(r)
}
