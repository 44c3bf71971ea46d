# Reductions, layers and nodes that move data, and that merge with a neighbour or pass it.

pattern max_of_max <int keepdims = 1> (T[A, B, S...] x, const int64[1] first = 1, const int64[1] second = 0) => (y)
  triggers openvino.ReduceMerge
  when A > 1 && B > 1
  when single_use(once)
{
  once = ReduceMax <keepdims = @keepdims> (x, first)
  y = ReduceMax <keepdims = @keepdims> (once, second)
}

pattern unsqueeze_sum <int at = 0, int axis = 2, int keepdims = 1>
    (T[S...] x, const int64[1] added = [at], const int64[1] axes = [axis]) => (y)
  triggers openvino.PullReshapeThroughReduce
  when at >= 0 && axis >= 0 && at != axis
  when single_use(raised)
{
  raised = Unsqueeze(x, added)
  y = ReduceSum <keepdims = @keepdims> (raised, axes)
}

pattern reshape_sum <int keepdims = 1> (T[A, B] x, const int64[3] sizes = [1, A, B], const int64[1] axes = 2) => (y)
  triggers openvino.PullReshapeThroughReduce
  when A > 1 && B > 1
  when static(x)
  when single_use(raised)
{
  raised = Reshape(x, sizes)
  y = ReduceSum <keepdims = @keepdims> (raised, axes)
}

pattern max_of_pair (T[1, S...] x, T[1, S...] other, const int64[1] axes = 0) => (y)
  triggers openvino.ReplaceConcatReduceByMinOrMax
  when T != bool
  when static(x)
{
  both = Concat <axis = 0> (x, other)
  y = ReduceMax <keepdims = 0> (both, axes)
} becomes {
  most = Max(x, other)
  y = Squeeze(most, axes)
}

pattern split_and_join (T[N, 2 * C, S...] x, const int64[2] sizes = [C, C]) => (y)
  triggers openvino.EliminateSplitConcat
{
  front, back = Split <axis = 1> (x, sizes)
  same = Concat <axis = 1> (front, back)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern unstack_and_join (T[2, A, B] x, const int64[1] axes = 0) => (y)
  triggers openvino.SplitSqueezeConcatFusion
  when static(x)
{
  front, back = Split <axis = 0, num_outputs = 2> (x)
  first = Squeeze(front, axes)
  second = Squeeze(back, axes)
  y = Concat <axis = 1> (first, second)
} becomes (const int64[2] sizes = [A, 2 * B]) {
  turned = Transpose <perm = [1, 0, 2]> (x)
  y = Reshape(turned, sizes)
}

pattern item_of_unsqueezed (T[S...] x, const int64[1] axes = 0, const int64 index = 0) => (y)
  triggers openvino.EliminateGather
{
  raised = Unsqueeze(x, axes)
  same = Gather <axis = 0> (raised, index)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern depth_to_space_spelt_out (float[N, 4 * C, H, W] x, const int64[6] blocks = [N, 2, 2, C, H, W],
                                  const int64[4] image = [N, C, 2 * H, 2 * W]) => (y)
  triggers openvino.DepthToSpaceFusion
  when H > 1 && W > 1
  when static(x)
{
  parts = Reshape(x, blocks)
  turned = Transpose <perm = [0, 3, 4, 1, 5, 2]> (parts)
  y = Reshape(turned, image)
} becomes {
  y = DepthToSpace <blocksize = 2> (x)
}

pattern upsample_by_split (float[N, C, 2, W] x) => (y)
  triggers openvino.SplitConcatPairToInterpolateFusion
  when static(x)
{
  upper, lower = Split <axis = 2, num_outputs = 2> (x)
  y = Concat <axis = 2> (upper, upper, lower, lower)
}

pattern convolutions_of_halves (float[N, 2 * C, H, W] x, const float[F, C, P, Q] w, const float[F, C, P, Q] v) => (y)
  triggers openvino.ConvolutionToGroupConvolutionFusion
  when static(x)
{
  front, back = Split <axis = 1, num_outputs = 2> (x)
  first = Conv(front, w)
  second = Conv(back, v)
  y = Concat <axis = 1> (first, second)
}

pattern strided_pointwise_conv <int stride = 2> (float[N, C, H, W] x, const float[F, C, P, Q] w, const float[G, F, 1, 1] v) => (y)
  triggers openvino.SupportedNodesStridesPropagation
  when stride > 1
  when single_use(positive)
{
  c = Conv(x, w)
  positive = Relu(c)
  y = Conv <strides = [@stride, @stride]> (positive, v)
}

pattern scaled_input_grouped_conv (float[N, 2 * C, H, W] x, const float[2 * C, 1, 1] gain, const float[2 * F, C, P, Q] w) => (y)
  triggers openvino.MultiplyGroupConvolutionFusion
  when single_use(scaled)
{
  scaled = Mul(x, gain)
  y = Conv <group = 2> (scaled, w)
}

pattern scaled_input_transposed_conv (float[N, C, H, W] x, const float[C, 1, 1] gain, const float[C, F, P, Q] w) => (y)
  triggers openvino.MultiplyConvolutionBackpropDataFusion
  when single_use(scaled)
{
  scaled = Mul(x, gain)
  y = ConvTranspose(scaled, w)
}

pattern pad_transposed_conv (float[N, C, H, W] x, const int64[8] pads = [0, 0, 1, 1, 0, 0, 1, 1], const float[C, F, 3, 3] w) => (y)
  triggers openvino.PadFusionConvolutionBackpropData
{
  padded = Pad(x, pads)
  y = ConvTranspose <pads = [1, 1, 1, 1]> (padded, w)
}
