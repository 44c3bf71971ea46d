# Chains that a library could take: FuseOpsByPattern makes each a composite function, and MergeCompositeFunctions groups
# neighbours. python/graftsmith/targets/tvm/passes.py lists the chains.

pattern offload_dense (T[B..., K] x, const T[K, K] w, const T[K] bias) => (T[B..., K] y)
  triggers tvm.FuseOpsByPattern
  config "FuseOpsByPattern" = "1"
  when single_use(p)
{
  p = MatMul(x, w)
  q = Add(p, bias)
  y = Relu(q)
}

pattern offload_convolution (T[N, C, H, W] x, const T[F, C, 3, 3] w) => (T[N, F, H, W] y)
  triggers tvm.FuseOpsByPattern
  config "FuseOpsByPattern" = "1"
  when single_use(c)
{
  c = Conv <pads = [1, 1, 1, 1]> (x, w)
  y = Relu(c)
}

pattern offload_residual (T[B..., K] x, const T[K, K] w) => (T[B..., K] y)
  triggers tvm.FuseOpsByPattern
  config "FuseOpsByPattern" = "1"
{
  p = MatMul(x, w)
  y = Add(p, x)
}

pattern merge_chain (T[S...] x, const T[S...] c) => (T[S...] y)
  triggers tvm.MergeCompositeFunctions
  config "MergeCompositeFunctions" = "1"
{
  a = Add(x, c)
  r = Relu(a)
  y = Mul(r, x)
}

pattern merge_diamond (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.MergeCompositeFunctions
  config "MergeCompositeFunctions" = "1"
{
  r = Relu(x)
  left = Mul(r, c)
  right = Add(r, c)
  y = Add(left, right)
}

# The library lacks Abs, so one group around all the rest would wait for itself.
pattern merge_around_host (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.MergeCompositeFunctions
  config "MergeCompositeFunctions" = "1"
{
  a = Add(x, c)
  outside = Abs(a)
  inside = Relu(a)
  y = Mul(inside, outside)
}

pattern merge_two_results (T[S...] x, const T c) => (T[S...] y, T[S...] z)
  triggers tvm.MergeCompositeFunctions
  config "MergeCompositeFunctions" = "1"
{
  z = Add(x, c)
  y = Relu(z)
}
