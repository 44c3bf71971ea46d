# Algebra on products of matrices.

pattern low_rank_right (T[M, K] x, const T[K, N] a, const T[N, 1] b) => (T[M, 1] y)
  triggers tvm.AdjustMatmulOrder
  config "AdjustMatmulOrder" = "1"
  when M >= 2 && K >= 2 && N >= 2
  when static(x)
{
  p = MatMul(x, a)
  y = MatMul(p, b)
} becomes {
  p = MatMul(a, b)
  y = MatMul(x, p)
}

pattern low_rank_left (T[B..., M, K] x, const T[K, 1] down, const T[1, K] up) => (T[B..., M, K] y)
  triggers tvm.AdjustMatmulOrder
  config "AdjustMatmulOrder" = "1"
  when K >= 3
  when static(x)
{
  w = MatMul(down, up)
  y = MatMul(x, w)
} becomes {
  p = MatMul(x, down)
  y = MatMul(p, up)
}

pattern low_rank_transposed (T[B..., M, K] x, const T[K, 1] down, const T[1, K] up) => (T[B..., M, K] y)
  triggers tvm.AdjustMatmulOrder
  config "AdjustMatmulOrder" = "1"
  when K >= 3
  when static(x)
{
  w = MatMul(down, up)
  t = Transpose <perm = [1, 0]> (w)
  y = MatMul(x, t)
} becomes {
  left = Transpose(up)
  right = Transpose(down)
  p = MatMul(x, left)
  y = MatMul(p, right)
}

pattern low_rank_batched (T[B, M, K] x, T[B, K, 1] down, T[B, 1, K] up) => (T[B, M, K] y)
  triggers tvm.AdjustMatmulOrder
  config "AdjustMatmulOrder" = "1"
  when K >= 3
  when static(x)
{
  w = MatMul(down, up)
  t = Transpose <perm = [0, 2, 1]> (w)
  y = MatMul(x, t)
} becomes {
  left = Transpose <perm = [0, 2, 1]> (up)
  right = Transpose <perm = [0, 2, 1]> (down)
  p = MatMul(x, left)
  y = MatMul(p, right)
}

pattern product_of_sum (T[B..., K] x, const T[K, N] base, T[K, N] update) => (T[B..., N] y)
  triggers tvm.ExpandMatmulOfSum
  config "ExpandMatmulOfSum" = "1"
{
  w = Add(base, update)
  y = MatMul(x, w)
} becomes {
  p = MatMul(x, base)
  q = MatMul(x, update)
  y = Add(p, q)
}

pattern product_of_transposed_sum (T[B..., K] x, const T[N, K] base, T[N, K] update) => (T[B..., N] y)
  triggers tvm.ExpandMatmulOfSum
  config "ExpandMatmulOfSum" = "1"
{
  w = Add(base, update)
  t = Transpose(w)
  y = MatMul(x, t)
} becomes {
  left = Transpose(base)
  right = Transpose(update)
  p = MatMul(x, left)
  q = MatMul(x, right)
  y = Add(p, q)
}

pattern take_columns (T[B..., K] x, const T[K, V] table, int32[N] columns in [0, V - 1]) => (T[B..., N] y)
  triggers tvm.ReorderTakeAfterMatmul
  config "ReorderTakeAfterMatmul" = "1"
{
  w = Gather <axis = 1> (table, columns)
  y = MatMul(x, w)
} becomes {
  p = MatMul(x, table)
  y = Gather <axis = @(len(B))> (p, columns)
}

pattern take_experts (T[B, M, K] x, const T[E, K, N] experts, int32[B] routes in [0, E - 1]) => (T[B, M, N] y)
  triggers tvm.ReorderTakeAfterMatmul
  config "ReorderTakeAfterMatmul" = "1"
{
  w = Gather(experts, routes)
  y = MatMul(x, w)
}

# The pass takes weights that are variables, not constants.
pattern parallel_products (T[B..., M, K] x, T[K, K] a, T[K, N] b) => (T[B..., M, K] y, z)
  triggers tvm.CombineParallelMatmul
  config "CombineParallelMatmul" = "1"
{
  y = MatMul(x, a)
  z = MatMul(x, b)
}

pattern parallel_layers (T[B..., M, K] x, T[K, N] a, T[K, N] b, T[N] c, T[N] d) => (T[B..., M, N] y)
  triggers tvm.CombineParallelMatmul
  config "CombineParallelMatmul" = "1"
{
  p = MatMul(x, a)
  q = MatMul(x, b)
  r = Add(p, c)
  s = Add(q, d)
  left = Relu(r)
  right = Relu(s)
  y = Sub(left, right)
}

pattern parallel_batches (T[B, M, K] x, T[B, K, N] a, T[B, K, N] b) => (T[B, M, N] y)
  triggers tvm.CombineParallelMatmul
  config "CombineParallelMatmul" = "1"
{
  p = MatMul(x, a)
  q = MatMul(x, b)
  y = Sub(p, q)
} becomes (const int64[4] sizes = [B, M, 2, N], const int64 first = 0, const int64 second = 1) {
  weights = Concat <axis = 2> (a, b)
  both = MatMul(x, weights)
  parted = Reshape(both, sizes)
  p = Gather <axis = 2> (parted, first)
  q = Gather <axis = 2> (parted, second)
  y = Sub(p, q)
}

pattern concat_of_transposes <ints perm, int axis = 0> (T[S...] x, T[Z...] other) => (y)
  triggers tvm.ReorderPermuteDimsAfterConcat
  config "ReorderPermuteDimsAfterConcat" = "1"
  when rank(x) >= 2
{
  a = Transpose <perm = @perm> (x)
  b = Transpose <perm = @perm> (other)
  y = Concat <axis = @axis> (a, b)
} becomes {
  both = Concat <axis = @(perm[axis])> (x, other)
  y = Transpose <perm = @perm> (both)
}

pattern concat_of_weights (T[B..., K] x, const T[M, K] u, const T[N, K] v) => (T[B..., M + N] y)
  triggers tvm.ReorderPermuteDimsAfterConcat
  config "ReorderPermuteDimsAfterConcat" = "1"
{
  a = Transpose(u)
  b = Transpose(v)
  w = Concat <axis = 1> (a, b)
  y = MatMul(x, w)
} becomes {
  both = Concat <axis = 0> (u, v)
  w = Transpose(both)
  y = MatMul(x, w)
}
