# TransposeOptimizer moves a Transpose through an operator that names axes, and renumbers them.

pattern transpose_transpose <ints first, ints second> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2
{
  turned = Transpose <perm = @first> (x)
  y = Transpose <perm = @second> (turned)
} becomes {
  y = Transpose <perm = @([first[i] for i in second])> (x)
}

pattern transpose_and_back <ints perm> (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  restored = Transpose <perm = @back> (turned)
  y = Neg(restored)
} becomes {
  y = Neg(x)
}

pattern transpose_softmax <ints perm, int axis = -1> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when opset >= 13
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Softmax <axis = @axis> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Softmax <axis = @(perm[axis])> (x)
}

pattern transpose_log_softmax <ints perm, int axis = -1> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when opset >= 13
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = LogSoftmax <axis = @axis> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = LogSoftmax <axis = @(perm[axis])> (x)
}

pattern transpose_hardmax <ints perm, int axis = -1> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when opset >= 13
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Hardmax <axis = @axis> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Hardmax <axis = @(perm[axis])> (x)
}

# Before opset 13 a Softmax flattens at its axis, so the Transpose must keep each axis on its side.

pattern transpose_flattening_softmax <ints perm, int axis = 1> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when opset < 13
  when axis >= 0 && all([(i < axis) == (perm[i] < axis) for i in range(len(perm))])
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Softmax <axis = @axis> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Softmax <axis = @axis> (x)
}

pattern transpose_arg_max <ints perm, int axis = 0, int keepdims = 1> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  found = ArgMax <axis = @axis, keepdims = @keepdims> (turned)
  result = Cast <to = @T> (found)
  y = Transpose(result)
}

pattern transpose_arg_min <ints perm, int axis = 0, int keepdims = 1> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  found = ArgMin <axis = @axis, keepdims = @keepdims> (turned)
  result = Cast <to = @T> (found)
  y = Transpose(result)
}

pattern transpose_concat <ints perm, int axis = 0> (T[S...] x, T[S...] other) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  other_turned = Transpose <perm = @perm> (other)
  result = Concat <axis = @axis> (turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Concat <axis = @(perm[axis])> (x, other)
}

pattern transpose_split <ints perm, int axis = 0> (T[S...] x, const int64[2] parts = [A, B]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  a, b = Split <axis = @axis> (turned, parts)
  result = Concat <axis = @axis> (b, a)
  y = Transpose <perm = @back> (result)
}

pattern transpose_split_by_attribute <ints perm, int axis = 0, int first = 1, int second = 1> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when first >= 1 && second >= 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  a, b = Split <axis = @axis, split = [@first, @second]> (turned)
  result = Concat <axis = @axis> (b, a)
  y = Transpose <perm = @back> (result)
}

pattern transpose_slice <ints perm>
    (T[S...] x, const int64[1] starts = 1, const int64[1] ends = [E], const int64[1] axes,
     const int64[1] steps = 2) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when size(result) >= 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Slice(turned, starts, ends, axes, steps)
  y = Transpose <perm = @back> (result)
}

pattern transpose_slice_without_axes <ints perm>
    (T[S...] x, const int64[2] starts = [0, 1], const int64[2] ends = [A, B]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when size(result) >= 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Slice(turned, starts, ends)
  y = Transpose <perm = @back> (result)
}

pattern transpose_slice_by_attributes <ints perm, int axis = 0, int end = 3> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when size(result) >= 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Slice <starts = [1], ends = [@end], axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
}

pattern transpose_pad <ints perm> (T[S...] x, const int64[2 * len(S)] pads = [i % 3 for i in range(2 * len(S))]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Pad(turned, pads)
  y = Transpose <perm = @back> (result)
}

pattern transpose_pad_by_attribute <ints perm> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Pad <pads = @([i % 3 for i in range(2 * len(S))]), mode = "edge"> (turned)
  y = Transpose <perm = @back> (result)
}

pattern transpose_tile <ints perm>
    (T[S...] x, const int64[len(S)] repeats = [i == 0 ? 2 : 1 for i in range(len(S))]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Tile(turned, repeats)
  y = Transpose <perm = @back> (result)
}

pattern transpose_squeeze <ints perm> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
{
  turned = Transpose <perm = @perm> (x)
  result = Squeeze(turned, axes)
  y = Transpose(result)
}

pattern transpose_squeeze_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
{
  turned = Transpose <perm = @perm> (x)
  result = Squeeze <axes = [@axis]> (turned)
  y = Transpose(result)
}

pattern transpose_unsqueeze <ints perm> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
{
  turned = Transpose <perm = @perm> (x)
  result = Unsqueeze(turned, axes)
  y = Transpose(result)
}

pattern transpose_unsqueeze_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
{
  turned = Transpose <perm = @perm> (x)
  result = Unsqueeze <axes = [@axis]> (turned)
  y = Transpose(result)
}

# A Reshape that only moves axes of length 1 is a Transpose too.

pattern transpose_reshape (T[1, M, N] x, const int64[3] target = [1, N, M]) => (T[1, N, M] y)
  triggers onnxruntime.TransposeOptimizer
  when M > 1 && N > 1
  when static(x)
{
  turned = Transpose <perm = [2, 0, 1]> (x)
  moved = Reshape(turned, target)
  y = Neg(moved)
} becomes {
  moved = Transpose <perm = [0, 2, 1]> (x)
  y = Neg(moved)
}

# ConstantFolding takes a Shape first if it knows the sizes. A Reshape to sizes that arrive at run time hides them.

pattern transpose_shape <ints perm> (T[S...] x, int64[len(S)] sizes = [S...]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
{
  dynamic = Reshape(x, sizes)
  turned = Transpose <perm = @perm> (dynamic)
  measured = Shape(turned)
  y = Reshape(x, measured)
}

pattern transpose_quantize_per_axis <ints perm, int axis = 1>
    (float[S...] x, const float[C] steps in [0.02, 0.05], const Q[C] zeros in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when Q in [uint8, int8]
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  q = QuantizeLinear <axis = @axis> (turned, steps, zeros)
  result = DequantizeLinear <axis = @axis> (q, steps, zeros)
  y = Transpose <perm = @back> (result)
}

pattern transpose_quantize
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when Q in [uint8, int8]
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  q = QuantizeLinear(turned, step, zero)
  result = DequantizeLinear(q, step, zero)
  y = Transpose <perm = @back> (result)
} becomes {
  q = QuantizeLinear(x, step, zero)
  y = DequantizeLinear(q, step, zero)
}
