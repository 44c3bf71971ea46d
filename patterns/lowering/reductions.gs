# Reductions, scans and normalisations, on operands whose layout the loop must follow.

pattern extreme_position <int axis = 0, int keepdims = 1, int last = 0> (T[M, 8 * N + 9] x) => (y, lowest)
  triggers inductor.codegen, iree.FormDispatchRegions
{
  y = ArgMax <axis = @axis, keepdims = @keepdims, select_last_index = @last> (x)
  lowest = ArgMin <axis = @axis, keepdims = @keepdims> (x)
}

pattern extreme_of_transpose <int keepdims = 0> (T[8 * M + 9, N, K] x, const int64[1] axes) => (y)
  triggers inductor.vectorization, iree.PropagateLinalgTranspose
{
  turned = Transpose <perm = [2, 1, 0]> (x)
  y = ReduceMin <keepdims = @keepdims> (turned, axes)
}

pattern extreme_of_everything (T[M, 8 * N + 9] x) => (y)
  triggers inductor.vectorization, iree.FormDispatchRegions
{
  y = ReduceMax <keepdims = 0> (x)
}

pattern product_along <int keepdims = 1> (T[M, N, K] x, const int64[1] axes) => (y)
  triggers inductor.decompositions, iree.FormDispatchRegions
{
  y = ReduceProd <keepdims = @keepdims> (x, axes)
}

pattern norms <int keepdims = 1> (T[M, 8 * N + 9] x, const int64[1] axes) => (y, absolute)
  triggers inductor.loop_fusion, iree.FormDispatchRegions
{
  y = ReduceL2 <keepdims = @keepdims> (x, axes)
  absolute = ReduceL1 <keepdims = @keepdims> (x, axes)
}

pattern log_of_summed_powers (T[M, N, K] x, const int64[1] axes) => (y)
  triggers inductor.decompositions, iree.FormDispatchRegions
{
  y = ReduceLogSumExp(x, axes)
}

pattern mean_of_broadcast (T[M, 1, K] x, const int64[3] extent = [M, N, K], const int64[2] axes) => (y)
  triggers inductor.codegen, iree.FormDispatchRegions
{
  wide = Expand(x, extent)
  y = ReduceMean(wide, axes)
}

pattern running_sum <int exclusive = 0, int reverse = 0> (T[M, N, K] x, const int64 axis in [-3, 2]) => (y)
  triggers inductor.codegen, iree.FormDispatchRegions
{
  y = CumSum <exclusive = @exclusive, reverse = @reverse> (x, axis)
}

pattern log_probabilities <int axis = -1> (T[M, 8 * N + 9] x) => (y)
  triggers inductor.loop_fusion, iree.FormDispatchRegions
{
  y = LogSoftmax <axis = @axis> (x)
}

pattern normalised_rows (T[M, K, 8 * N + 1] x, T[8 * N + 1] gain, T[8 * N + 1] shift) => (y)
  triggers inductor.loop_fusion, iree.FormDispatchRegions
{
  y = LayerNormalization(x, gain, shift)
}

pattern normalised_channels (T[N, C, H, W] x, T[C] gain, T[C] shift) => (y)
  triggers inductor.decompositions, iree.FormDispatchRegions
{
  y = InstanceNormalization(x, gain, shift)
}

pattern normalised_groups <int groups = 2> (T[N, C, H, W] x, T[C] gain, T[C] shift) => (y)
  triggers inductor.decompositions
{
  y = GroupNormalization <num_groups = @groups> (x, gain, shift)
}

pattern scaled_product <float alpha = 1.0, float beta = 1.0, int transA = 0, int transB = 0>
    (T[?, ?] a, T[?, ?] b, T[C...] c) => (y)
  triggers inductor.decompositions, iree.GeneralizeLinalgNamedOps
{
  y = Gemm <alpha = @alpha, beta = @beta, transA = @transA, transB = @transB> (a, b, c)
}

pattern thin_products (T[B, M, 1] a, T[B, 1, N] b, T[B, N, 1] c) => (y)
  triggers inductor.decompositions, iree.GeneralizeLinalgNamedOps
{
  outer = MatMul(a, b)
  y = MatMul(outer, c)
}
