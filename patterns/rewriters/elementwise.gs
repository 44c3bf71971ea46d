# Elementwise nodes and reductions that merge with a neighbour.

pattern relu_relu (T[S...] x) => (T[S...] y)
  triggers onnxoptimizer.eliminate_consecutive_idempotent_ops, onnxscript.successive_relu,
           onnxsim.eliminate_consecutive_idempotent_ops
  when single_use(once)
{
  once = Relu(x)
  y = Relu(once)
} becomes {
  y = Relu(x)
}

pattern floor_floor (T[S...] x) => (T[S...] y)
  triggers onnxoptimizer.eliminate_consecutive_idempotent_ops, onnxsim.eliminate_consecutive_idempotent_ops
  when single_use(once)
{
  once = Floor(x)
  y = Floor(once)
} becomes {
  y = Floor(x)
}

pattern clip_relu (T[S...] x, const T lo in [-3, 1], const T hi in [-1, 6]) => (T[S...] y)
  triggers onnxscript.successive_relu_clip, openvino.ClampFusion
  when single_use(clipped)
{
  clipped = Clip(x, lo, hi)
  y = Relu(clipped)
} becomes (const least = max(lo, 0), const most = max(hi, 0)) {
  y = Clip(x, least, most)
}

pattern clip_clip (T[S...] x, const T lo in [-2, 1], const T hi in [-1, 3], const T floor in [-2, 1], const T ceiling in [-1, 3])
    => (T[S...] y)
  triggers onnxscript.successive_clip, openvino.ClampFusion
  when single_use(once)
{
  once = Clip(x, lo, hi)
  y = Clip(once, floor, ceiling)
} becomes (const least = max(lo, floor), const most = min(max(hi, floor), ceiling)) {
  y = Clip(x, least, most)
}

pattern min_min (T[S...] x, const T a, const T[B...] b) => (y)
  triggers onnxscript.min_min
  when single_use(once)
{
  once = Min(x, a)
  y = Min(once, b)
} becomes (const least = min(a, b)) {
  y = Min(x, least)
}

pattern max_max (T[S...] x, const T a, const T[B...] b) => (y)
  triggers onnxscript.max_max
  when single_use(once)
{
  once = Max(x, a)
  y = Max(once, b)
} becomes (const most = max(a, b)) {
  y = Max(x, most)
}

pattern max_min (T[S...] x, const T lo in [-2, 1], const T hi in [-1, 3]) => (y)
  triggers onnxscript.max_min, openvino.ClampFusion
  when opset >= 12
  when single_use(raised)
{
  raised = Max(x, lo)
  y = Min(raised, hi)
} becomes {
  y = Clip(x, lo, hi)
}

pattern min_max (T[S...] x, const T lo in [-2, 0], const T hi in [1, 3]) => (y)
  triggers onnxscript.min_max
  when opset >= 12
  when single_use(lowered)
{
  lowered = Min(x, hi)
  y = Max(lowered, lo)
} becomes {
  y = Clip(x, lo, hi)
}

pattern mul_mul (T[S..., N] x, const T[N] a, const T b) => (y)
  triggers onnxsim.fuse_consecutive_mul, openvino.MultiplyMultiplyFusion
  when is_float(T)
  when single_use(once)
{
  once = Mul(x, a)
  y = Mul(once, b)
} becomes (const both = a * b) {
  y = Mul(x, both)
}

pattern constant_first (T[S..., N] x, const T[N] c) => (y)
  triggers onnxoptimizer.adjust_add
  config "adjust_add" = "1"
{
  y = Add(c, x)
} becomes {
  y = Add(x, c)
}

pattern log_of_softmax <int axis = -1> (T[S...] x) => (T[S...] y)
  triggers onnxoptimizer.fuse_consecutive_log_softmax, onnxsim.fuse_consecutive_log_softmax
  when single_use(shares)
{
  shares = Softmax <axis = @axis> (x)
  y = Log(shares)
} becomes {
  y = LogSoftmax <axis = @axis> (x)
}

pattern argmax_of_exp <int axis = 0, int keepdims = 1> (T[S...] x) => (y)
  triggers onnxoptimizer.eliminate_nop_monotone_argmax, onnxsim.eliminate_nop_monotone_argmax
{
  raised = Exp(x)
  y = ArgMax <axis = @axis, keepdims = @keepdims> (raised)
} becomes {
  y = ArgMax <axis = @axis, keepdims = @keepdims> (x)
}

pattern argmax_of_softmax <int axis = 1> (T[S...] x) => (y)
  triggers onnxoptimizer.eliminate_nop_monotone_argmax, onnxsim.eliminate_nop_monotone_argmax
  when opset >= 13
{
  shares = Softmax <axis = @axis> (x)
  y = ArgMax <axis = @axis> (shares)
} becomes {
  y = ArgMax <axis = @axis> (x)
}

pattern last_argmax <int axis = 0, int keepdims = 1> (T[S...] x) => (y)
  triggers onnxsim.rewrite_arg_reduce_select_last_index
{
  y = ArgMax <axis = @axis, keepdims = @keepdims, select_last_index = 1> (x)
}

pattern sum_unsqueeze <int axis = 0> (T[S...] x, const int64[1] axes = [axis], const int64[1] back = [axis]) => (y)
  triggers onnxoptimizer.fuse_consecutive_reduce_unsqueeze, onnxsim.fuse_consecutive_reduce_unsqueeze,
           onnxslim.FusionReduce, openvino.ReduceReshapeFusion
  when single_use(total)
{
  total = ReduceSum <keepdims = 0> (x, axes)
  y = Unsqueeze(total, back)
} becomes {
  y = ReduceSum <keepdims = 1> (x, axes)
}

pattern sum_unsqueeze_by_attribute <int axis = 0> (T[S...] x) => (y)
  triggers onnxoptimizer.fuse_consecutive_reduce_unsqueeze, onnxsim.fuse_consecutive_reduce_unsqueeze,
           onnxslim.FusionReduce, openvino.ReduceReshapeFusion
  when single_use(total)
{
  total = ReduceSum <axes = [@axis], keepdims = 0> (x)
  y = Unsqueeze <axes = [@axis]> (total)
} becomes {
  y = ReduceSum <axes = [@axis], keepdims = 1> (x)
}

pattern sum_sum <int keepdims = 1> (T[A, B, S...] x, const int64[1] first = 1, const int64[1] second = 0) => (y)
  triggers onnxsim.fuse_consecutive_reduce, openvino.ReduceMerge
  when A > 1 && B > 1
  when single_use(once)
{
  once = ReduceSum <keepdims = @keepdims> (x, first)
  y = ReduceSum <keepdims = @keepdims> (once, second)
} becomes (const int64[2] both = [0, 1]) {
  y = ReduceSum <keepdims = @keepdims> (x, both)
}

pattern mean_mean <int keepdims = 1> (T[A, B, S...] x) => (y)
  triggers onnxsim.fuse_consecutive_reduce, openvino.ReduceMerge
  when is_float(T)
  when A > 1 && B > 1
  when single_use(once)
{
  once = ReduceMean <axes = [1], keepdims = @keepdims> (x)
  y = ReduceMean <axes = [0], keepdims = @keepdims> (once)
} becomes {
  y = ReduceMean <axes = [0, 1], keepdims = @keepdims> (x)
}

pattern over_own_norm <int axis = -1> (T[S...] x in [0.25, 2]) => (T[S...] y)
  triggers onnxsim.fuse_lp_normalization
  when T in [float16, float, double]
  when single_use(norm)
{
  norm = ReduceL2 <axes = [@axis], keepdims = 1> (x)
  y = Div(x, norm)
} becomes {
  y = LpNormalization <axis = @axis, p = 2> (x)
}

pattern standard_rms_norm (T[S..., N] x, const T two = 2, const int64[1] last = -1, const T epsilon = 0.00001,
                           const T[N] gain) => (y)
  triggers onnxsim.fuse_rms_norm
  when opset >= 23
  when T == float
  when static(x)
{
  squares = Pow(x, two)
  mean = ReduceMean(squares, last)
  safe = Add(mean, epsilon)
  root = Sqrt(safe)
  normal = Div(x, root)
  y = Mul(gain, normal)
} becomes {
  y = RMSNormalization <epsilon = 0.00001> (x, gain)
}

pattern rotary (float[B, H, S, 2 * D] x, float[B, S, D] angle, const int64[1] heads = 1, const int64[1] origin = 0,
                const int64[1] middle = [D], const int64[1] end = 9223372036854775807, const int64[1] last = -1,
                const int64[1] step = 1) => (y)
  triggers onnxsim.fuse_rope, openvino.RoPEFusionGPTNEOX
  when opset >= 23
  when static(x)
{
  angles = Concat <axis = -1> (angle, angle)
  cos = Cos(angles)
  sin = Sin(angles)
  cosines = Unsqueeze(cos, heads)
  sines = Unsqueeze(sin, heads)
  front = Slice(x, origin, middle, last, step)
  back = Slice(x, middle, end, last, step)
  negated = Neg(back)
  turned = Concat <axis = -1> (negated, front)
  kept = Mul(x, cosines)
  moved = Mul(turned, sines)
  y = Add(kept, moved)
} becomes {
  cos = Cos(angle)
  sin = Sin(angle)
  y = RotaryEmbedding(x, cos, sin)
}
