# Operators that become one kernel. AnnotateTIROpPattern classes each kernel, FuseOps groups them, FuseTIR joins a group.

pattern fuse_elementwise (T[S...] x, const T[S...] c) => (T[S...] y)
  triggers tvm.FuseOps
  when single_use(a)
{
  a = Add(x, c)
  m = Abs(a)
  y = Sub(m, x)
}

pattern fuse_diamond (T[S...] x) => (T[S...] y)
  triggers tvm.FuseOps
{
  n = Neg(x)
  left = Relu(n)
  right = Abs(n)
  y = Add(left, right)
}

pattern fuse_reduction <int axis = 0, int keep = 1> (T[S...] x, const T[S...] c) => (y)
  triggers tvm.FuseOps
  require opset >= 13
  when single_use(p)
{
  p = Mul(x, c)
  axes = Constant <value_ints = [@axis]> ()
  y = ReduceSum <keepdims = @keep> (p, axes)
}

pattern fuse_convolution <int pad = 1, int group = 1>
    (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias) => (y)
  triggers tvm.FuseOps
  when single_use(c)
{
  c = Conv <pads = [@pad, @pad, @pad, @pad], group = @group> (x, w, bias)
  y = Relu(c)
}

pattern fuse_concat <int axis = 0> (T[S...] x) => (y)
  triggers tvm.FuseOps
{
  a = Neg(x)
  b = Abs(x)
  joined = Concat <axis = @axis> (a, b, x)
  y = Relu(joined)
}

pattern fuse_split (T[S..., 2 * N] x) => (T[S..., N] y)
  triggers tvm.FuseOps
  require opset <= 17
{
  n = Neg(x)
  a, b = Split <axis = -1> (n)
  gate = Abs(b)
  y = Mul(a, gate)
}

pattern join_matmul (T[B..., K] x, const T[K, K] w, const T[K] bias) => (T[B..., K] y)
  triggers tvm.FuseTIR
  when single_use(p)
{
  p = MatMul(x, w)
  q = Add(p, bias)
  y = Relu(q)
}

pattern join_movement <ints perm> (T[S...] x) => (y)
  triggers tvm.FuseTIR
  when rank(x) >= 2
{
  t = Transpose <perm = @perm> (x)
  n = Neg(t)
  y = Flatten(n)
}

pattern join_repeated_operand (T[S...] x) => (T[S...] y)
  triggers tvm.FuseTIR
{
  square = Mul(x, x)
  twice = Add(square, square)
  y = Sub(twice, x)
}

pattern join_select (T[S...] x, const T limit) => (T[S...] y)
  triggers tvm.FuseTIR
{
  above = Greater(x, limit)
  n = Neg(x)
  y = Where(above, x, n)
}

pattern join_gather (T[N, S...] x, const int32[K] rows in [0, N - 1]) => (T[K, S...] y)
  triggers tvm.FuseTIR
{
  a = Abs(x)
  picked = Gather(a, rows)
  y = Neg(picked)
}

pattern join_casts (T[S...] x) => (T[S...] y)
  triggers tvm.FuseTIR
  when T in [float16, float]
{
  wide = Cast <to = 11> (x)
  n = Neg(wide)
  y = Cast <to = @T> (n)
}

pattern class_pooling (T[N, C, H, W] x) => (T[N, C, H, W] y)
  triggers tvm.AnnotateTIROpPattern
{
  pooled = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x)
  peak = GlobalMaxPool(pooled)
  y = Sub(x, peak)
}

pattern class_softmax <int axis = -1> (T[S...] x) => (T[S...] y)
  triggers tvm.AnnotateTIROpPattern
{
  n = Neg(x)
  p = Softmax <axis = @axis> (n)
  y = Mul(p, x)
}

pattern transposed_matmul (T[B..., K] x, const T[N, K] w) => (T[B..., N] y)
  triggers tvm.FuseTransposeMatmul
  config "FuseTransposeMatmul" = "1"
  when single_use(t)
{
  t = Transpose <perm = [1, 0]> (w)
  y = MatMul(x, t)
}

pattern transposed_batch_matmul (T[B, M, K] x, T[B, N, K] keys) => (T[B, M, N] y)
  triggers tvm.FuseTransposeMatmul
  config "FuseTransposeMatmul" = "1"
  when single_use(t)
{
  t = Transpose <perm = [0, 2, 1]> (keys)
  y = MatMul(x, t)
}
