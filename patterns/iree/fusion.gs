# Neighbours that IREE puts into one dispatch.

pattern shared_producer (T[S...] x, T[R...] other) => (y, z)
  triggers iree.FuseMultiUseElementwiseProducer
  when R == S && size(x) > 1
{
  shared = Add(x, other)
  y = Mul(shared, x)
  z = Max(shared, other)
}

pattern centred <int axis = -1> (T[S...] x, const int64[1] axes = [axis]) => (T[S...] y)
  triggers iree.FormDispatchRegions
{
  squared = Mul(x, x)
  total = ReduceSum(squared, axes)
  y = Sub(squared, total)
}

pattern two_reductions <int axis = -1> (T[S...] x, const int64[1] axes = [axis]) => (y)
  triggers iree.FormDispatchRegions
{
  peak = ReduceMax(x, axes)
  shifted = Sub(x, peak)
  y = ReduceSum(shifted, axes)
}

pattern reduced_product (T[M, K] a, T[K, N] b, const int64[1] axes = [1]) => (y)
  triggers iree.FormDispatchRegions
{
  p = MatMul(a, b)
  y = ReduceMax(p, axes)
}

pattern product_softmax <int axis = -1> (T[B..., M, K] a, T[K, N] b) => (y)
  triggers iree.FormDispatchRegions
{
  p = MatMul(a, b)
  y = Softmax <axis = @axis> (p)
}

pattern gathered_product (T[V, K] table, int64[M] rows in [0, V - 1], const T[K, N] w) => (y)
  triggers iree.FormDispatchRegions
{
  picked = Gather(table, rows)
  y = MatMul(picked, w)
}

pattern padded_conv <int stride = 1> (T[N, C, H, W] x, const T[F, C, 3, 3] w) => (y)
  triggers iree.FormDispatchRegions
  config "iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops" = "true"
{
  y = Conv <pads = [1, 1, 1, 1], strides = [@stride, @stride]> (x, w)
}

pattern reduced_over_two_axes (T[A, B, C] x, T[R...] other, const int64[2] axes = [0, 2]) => (y)
  triggers iree.ElementwiseOpFusion
  when A > 1 && C > 1
{
  weighted = Mul(x, other)
  y = ReduceSum(weighted, axes)
}

pattern reshaped_reduction (T[2 * M, K] x, const int64[1] axes = [1], const int64[2] target = [2, M], T[M] other) => (y)
  triggers iree.BubbleUpExpandShapes
  config "iree-dispatch-creation-enable-aggressive-reshape-movement" = "true"
  when M > 1 && K > 1
  when static(x)
{
  total = ReduceSum <keepdims = 0> (x, axes)
  split = Reshape(total, target)
  y = Add(split, other)
} becomes (const int64[3] sizes = [2, M, K], const int64[1] last = 2) {
  parted = Reshape(x, sizes)
  total = ReduceSum <keepdims = 0> (parted, last)
  y = Add(total, other)
}

pattern long_sum (T[M, K] x, const int64[2] repeats = [1, 32], const int64[1] axes = [-1]) => (y)
  triggers iree.LLVMCPUSplitReduction
  when T in [float16, float]
  when static(x)
{
  long = Tile(x, repeats)
  y = ReduceSum(long, axes)
}
