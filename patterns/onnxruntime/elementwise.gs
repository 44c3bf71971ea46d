# Rules that merge two elementwise nodes.

pattern reciprocal_times (T[S...] b, T[A...] a in [0.5, 4], const T one = 1) => (y)
  triggers onnxruntime.DivMulFusion
  when is_float(T)
  when single_use(inverse)
{
  inverse = Div(one, a)
  y = Mul(inverse, b)
} becomes {
  y = Div(b, a)
}

pattern times_reciprocal (T[S...] b, T[S...] a in [0.5, 4], const T one = 1) => (T[S...] y)
  triggers onnxruntime.DivMulFusion, openvino.ConvertDivide
  when is_float(T)
  when single_use(inverse)
{
  inverse = Div(one, a)
  y = Mul(b, inverse)
} becomes {
  y = Div(b, a)
}

pattern relu_clip (T[S...] x, const T lo in [-1, 0.25], const T hi in [1, 6]) => (T[S...] y)
  triggers onnxruntime.FuseReluClip, onnxscript.successive_clip_relu
  when single_use(r)
{
  r = Relu(x)
  y = Clip(r, lo, hi)
} becomes (const raised = max(lo, 0)) {
  y = Clip(x, raised, hi)
}

pattern relu_clip_above (T[S...] x, const T hi in [1, 6]) => (T[S...] y)
  triggers onnxruntime.FuseReluClip, onnxscript.successive_clip_relu, openvino.ClampFusion
  when single_use(r)
{
  r = Relu(x)
  y = Clip(r, "", hi)
} becomes (const T zero = 0) {
  y = Clip(x, zero, hi)
}

pattern relu_clip_by_attributes (T[S...] x) => (T[S...] y)
  triggers onnxruntime.FuseReluClip
  when single_use(r)
{
  r = Relu(x)
  y = Clip <min = -1.0, max = 6.0> (r)
} becomes {
  y = Clip <min = 0.0, max = 6.0> (x)
}

pattern not_where (T[S...] a, T[S...] b, bool[C...] condition) => (y)
  triggers onnxruntime.NotWhereFusion, onnxoptimizer.rewrite_where, onnxsim.rewrite_where
  when single_use(opposite)
{
  opposite = Not(condition)
  y = Where(opposite, a, b)
} becomes {
  y = Where(condition, b, a)
}

pattern not_two_wheres (T[S...] a, T[S...] b, T[S...] c) => (T[S...] y)
  triggers onnxruntime.NotWhereFusion
{
  condition = Less(a, b)
  opposite = Not(condition)
  first = Where(opposite, a, b)
  second = Where(opposite, c, a)
  y = Add(first, second)
} becomes {
  condition = Less(a, b)
  first = Where(condition, b, a)
  second = Where(condition, a, c)
  y = Add(first, second)
}
