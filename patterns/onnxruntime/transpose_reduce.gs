# TransposeOptimizer moves a Transpose through a reduction. ReduceSum takes its axes as an input from opset 13, and the
# others from opset 18.

pattern transpose_reduce_sum <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceSum <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_sum_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceSum <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceSum <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_mean <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceMean <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_mean_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceMean <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceMean <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_max <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceMax <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_max_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceMax <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceMax <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_min <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceMin <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_min_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceMin <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceMin <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_prod <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  source = Cos(x)
  turned = Transpose <perm = @perm> (source)
  result = ReduceProd <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_prod_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  source = Cos(x)
  turned = Transpose <perm = @perm> (source)
  result = ReduceProd <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Cos(x)
  y = ReduceProd <axes = [@(perm[axis])]> (source)
}

pattern transpose_reduce_l1 <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceL1 <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_l1_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceL1 <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceL1 <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_l2 <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceL2 <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_l2_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceL2 <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceL2 <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_sum_square <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceSumSquare <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_sum_square_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceSumSquare <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceSumSquare <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_log_sum <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @perm> (source)
  result = ReduceLogSum <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_log_sum_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @perm> (source)
  result = ReduceLogSum <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Sigmoid(x)
  y = ReduceLogSum <axes = [@(perm[axis])]> (source)
}

pattern transpose_reduce_log_sum_exp <ints perm, int keepdims = 1> (T[S...] x, const int64[1] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceLogSumExp <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_log_sum_exp_by_attribute <ints perm, int axis = 0> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceLogSumExp <axes = [@axis]> (turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ReduceLogSumExp <axes = [@(perm[axis])]> (x)
}

pattern transpose_reduce_two_axes <ints perm, int keepdims = 0> (T[S...] x, const int64[2] axes) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  require keepdims in [0, 1]
  when rank(result) >= 2
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceSum <keepdims = @keepdims> (turned, axes)
  y = Transpose(result)
}

pattern transpose_reduce_all_axes <ints perm> (T[S...] x) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
{
  turned = Transpose <perm = @perm> (x)
  result = ReduceMax(turned)
  y = Sub(x, result)
} becomes {
  result = ReduceMax(x)
  turned = Transpose <perm = @perm> (result)
  y = Sub(x, turned)
}
