# QDQSelectorActionTransformer runs an operator that only moves data on the quantised values themselves, where the
# DequantizeLinear before it and the QuantizeLinear after it agree.

pattern quantised_reshape
    (float[S..., N] x, const int64[2] target = [-1, N], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Reshape(x_dq, target)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Reshape(x_q, target)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_transpose <ints perm>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when rank(x) >= 1
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Transpose <perm = @perm> (x_dq)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Transpose <perm = @perm> (x_q)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_squeeze
    (float[S...] x, const int64[1] axes, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Squeeze(x_dq, axes)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Squeeze(x_q, axes)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_unsqueeze
    (float[S...] x, const int64[1] axes, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Unsqueeze(x_dq, axes)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Unsqueeze(x_q, axes)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_slice
    (float[S...] x, const int64[1] starts = 1, const int64[1] ends = [E], const int64[1] axes,
     const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when size(result) >= 1
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Slice(x_dq, starts, ends, axes)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Slice(x_q, starts, ends, axes)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_max_pool <int kernel = 3, int pad = 1>
    (float[N, C, H, W] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when 12 <= opset && opset <= 21
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (x_dq)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (x_q)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_flatten <int axis = 1>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Flatten <axis = @axis> (x_dq)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Flatten <axis = @axis> (x_q)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_expand
    (float[S...] x, const int64[len(S) + 1] target = [2, S...], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Expand(x_dq, target)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Expand(x_q, target)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_tile
    (float[S...] x, const int64[len(S)] repeats = [i == 0 ? 2 : 1 for i in range(len(S))],
     const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when rank(x) >= 1
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Tile(x_dq, repeats)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Tile(x_q, repeats)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_gather
    (float[N, S...] x, const int32[M] indices in [0, N - 1], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Gather(x_dq, indices)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Gather(x_q, indices)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_gather_elements
    (float[S..., N] x, const int32[S..., M] indices in [0, N - 1], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = GatherElements <axis = -1> (x_dq, indices)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = GatherElements <axis = -1> (x_q, indices)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_resize
    (float[N, C, H, W] x, const float[4] scales = [1, 1, 2, 2], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Resize <mode = "nearest"> (x_dq, "", scales)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = Resize <mode = "nearest"> (x_q, "", scales)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_depth_to_space
    (float[N, 4 * C, H, W] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = DepthToSpace <blocksize = 2> (x_dq)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = DepthToSpace <blocksize = 2> (x_q)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_reduce_max <int keepdims = 1>
    (float[S...] x, const int64[1] axes, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  require keepdims in [0, 1]
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = ReduceMax <keepdims = @keepdims> (x_dq, axes)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = ReduceMax <keepdims = @keepdims> (x_q, axes)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_reduce_min <int axis = 0>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when opset >= 12
  when single_use(x_dq) && single_use(result)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = ReduceMin <axes = [@axis]> (x_dq)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  result_q = ReduceMin <axes = [@axis]> (x_q)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantised_split <int axis = 0>
    (float[S...] x, const int64[2] parts = [A, B], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(a) && single_use(b)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  a, b = Split <axis = @axis> (x_dq, parts)
  a_q = QuantizeLinear(a, step, zero)
  a_dq = DequantizeLinear(a_q, step, zero)
  b_q = QuantizeLinear(b, step, zero)
  b_dq = DequantizeLinear(b_q, step, zero)
  y = Concat <axis = @axis> (b_dq, a_dq)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  a_q, b_q = Split <axis = @axis> (x_q, parts)
  a_dq = DequantizeLinear(a_q, step, zero)
  b_dq = DequantizeLinear(b_q, step, zero)
  y = Concat <axis = @axis> (b_dq, a_dq)
}

pattern quantised_arg_max <int axis = 0>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  found = ArgMax <axis = @axis> (x_dq)
  shift = Cast <to = @(float)> (found)
  y = Add(x, shift)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  found = ArgMax <axis = @axis> (x_q)
  shift = Cast <to = @(float)> (found)
  y = Add(x, shift)
}
