# Patterns of joint_graph.py and fuse_attention.py, which see the graph once it is decomposed into ATen operators.

pattern whole_slice <int axis = 0> (T[S...] x, const int64[1] start = 0, const int64[1] end = [S[axis]],
                                    const int64[1] axes = [axis]) => (T[S...] y)
  triggers inductor.remove_noop_ops
  require -rank(x) <= axis && axis < rank(x)
{
  n = Neg(x)
  same = Slice(n, start, end, axes)
  y = Add(same, x)
} becomes {
  n = Neg(x)
  y = Add(n, x)
}

pattern single_tile_and_empty_pad (T[M, N] x, const int64[2] repeats = 1, const int64[4] pads = 0) => (T[M, N] y)
  triggers inductor.remove_noop_ops
{
  t = Tile(x, repeats)
  p = Pad(t, pads)
  y = Neg(p)
} becomes {
  y = Neg(x)
}

pattern plus_zeros (float[M, N] x, const int64[2] extent = [M, N]) => (float[M, N] y)
  triggers inductor.constant_fold_uniform_value
{
  zeros = ConstantOfShape <value = float[1] {0}> (extent)
  s = Add(x, zeros)
  y = Neg(s)
} becomes {
  y = Neg(x)
}

pattern times_one (T[S...] x, const T one = 1) => (T[S...] y)
  triggers inductor.constant_fold_uniform_value
{
  p = Mul(x, one)
  y = Neg(p)
} becomes {
  y = Neg(x)
}

pattern uniform_arithmetic (T[S...] x, const T c in [1, 3]) => (T[S...] y)
  triggers inductor.constant_fold_uniform_value
  when rank(x) >= 1
{
  extent = Shape(x)
  twos = ConstantOfShape <value = int32[1] {2}> (extent)
  same = Cast <to = @T> (twos)
  q = Div(same, c)
  y = Mul(x, q)
} becomes (const q = 2 / c) {
  y = Mul(x, q)
}

pattern reshape_and_back (T[M, N, S...] x, const int64[1] flat = -1) => (T[M, N, S...] y)
  triggers inductor.pointless_view_pair
  when single_use(v)
{
  n = Neg(x)
  extent = Shape(n)
  v = Reshape(n, flat)
  w = Reshape(v, extent)
  y = Abs(w)
} becomes {
  n = Neg(x)
  y = Abs(n)
}

pattern transpose_and_back (T[A, B, C] x) => (T[A, B, C] y)
  triggers inductor.pointless_permute_pair
  when single_use(t)
{
  t = Transpose <perm = [1, 2, 0]> (x)
  u = Transpose <perm = [2, 0, 1]> (t)
  y = Neg(u)
} becomes {
  y = Neg(x)
}

pattern widen_then_narrow (T[S...] x) => (T[S...] y)
  triggers inductor.pointless_convert
  when T in [float, float16, bfloat16]
  when single_use(wide)
{
  wide = Cast <to = 11> (x)
  narrow = Cast <to = @T> (wide)
  y = Neg(narrow)
} becomes {
  y = Neg(x)
}

pattern one_hot_by_scatter (float[M, N] x, int64[M, 1] labels in [0, N - 1], const int64[2] extent = [M, N],
                            const float[M, 1] hot = 2.5) => (float[M, N] y)
  triggers inductor.scatter_upon_const_tensor
  when single_use(cold)
{
  cold = ConstantOfShape <value = float[1] {0.5}> (extent)
  mask = ScatterElements <axis = 1> (cold, labels, hot)
  y = Mul(x, mask)
}

pattern scaled_softmax <int axis = -1> (T[S...] x, const T scale in [0.25, 0.75]) => (T[S...] y)
  triggers inductor.mul_softmax
  when opset >= 13 && T in [float, double]
{
  s = Mul(x, scale)
  y = Softmax <axis = @axis> (s)
}

pattern softmax_with_row_temperatures (T[S..., N] x, T[S..., 1] temperature in [0.5, 4]) => (T[S..., N] y)
  triggers inductor.div_softmax
  when opset >= 13 && T in [float, double]
{
  s = Div(x, temperature)
  y = Softmax <axis = -1> (s)
}

pattern shifted_by_maximum (T[S..., N] x, const T scale in [2, 3]) => (T[S..., N] y)
  triggers inductor.mul_softmax
  when is_float(T)
{
  s = Mul(x, scale)
  top = ReduceMax <axes = [-1]> (s)
  y = Sub(s, top)
} becomes {
  top = ReduceMax <axes = [-1]> (x)
  shifted = Sub(x, top)
  y = Mul(shifted, scale)
}

pattern attention_divided (T[B, H, L, D] q, T[B, H, M, D] k, T[B, H, M, D] v, const T root in [1.5, 4])
    => (T[B, H, L, D] y)
  triggers inductor.fuse_attention
  when T == float && L > 1 && M > 1 && D > 1 && H > 1
  when single_use(weights)
{
  keys = Transpose <perm = [0, 1, 3, 2]> (k)
  scores = MatMul(q, keys)
  scaled = Div(scores, root)
  weights = Softmax <axis = -1> (scaled)
  y = MatMul(weights, v)
}

pattern attention_multiplied (T[B, H, L, D] q, T[B, H, M, D] k, T[B, H, M, D] v, const T scale in [0.2, 0.8])
    => (T[B, H, L, D] y)
  triggers inductor.fuse_attention
  when T == float && L > 1 && M > 1 && D > 1 && H > 1
  when single_use(weights)
{
  keys = Transpose <perm = [0, 1, 3, 2]> (k)
  scores = MatMul(q, keys)
  scaled = Mul(scores, scale)
  weights = Softmax <axis = -1> (scaled)
  y = MatMul(weights, v)
}

pattern attention_masked (T[B, H, L, D] q, T[B, H, M, D] k, T[B, H, M, D] v, T[L, M] mask, const T root in [1.5, 4])
    => (T[B, H, L, D] y)
  triggers inductor.fuse_attention
  when T == float && L > 1 && M > 1 && D > 1 && H > 1
  when single_use(weights)
{
  keys = Transpose <perm = [0, 1, 3, 2]> (k)
  scores = MatMul(q, keys)
  scaled = Div(scores, root)
  masked = Add(scaled, mask)
  weights = Softmax <axis = -1> (masked)
  y = MatMul(weights, v)
}

pattern attention_without_heads (T[B, L, D] q, T[B, M, D] k, T[B, M, D] v) => (T[B, L, D] y)
  triggers inductor.fuse_attention
  when T == float && L > 1 && M > 1 && D > 1 && B > 1
  when single_use(weights)
{
  keys = Transpose <perm = [0, 2, 1]> (k)
  scores = MatMul(q, keys)
  weights = Softmax <axis = -1> (scores)
  y = MatMul(weights, v)
}
