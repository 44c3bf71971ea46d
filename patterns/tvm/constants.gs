# Work on constants and weights that is done ahead of the run.

pattern fold_unary (T[S..., N] x, const T[N] c) => (T[S..., N] y)
  triggers tvm.FoldConstant
{
  negated = Neg(c)
  y = Add(x, negated)
} becomes (const negated = -c) {
  y = Add(x, negated)
}

pattern fold_binary (T[S..., N] x, const T[N] a, const T b in [2, 4]) => (T[S..., N] y)
  triggers tvm.FoldConstant
{
  quotient = Div(a, b)
  y = Sub(x, quotient)
} becomes (const quotient = a / b) {
  y = Sub(x, quotient)
}

pattern fold_transpose (T[B..., K] x, const T[N, K] w) => (T[B..., N] y)
  triggers tvm.FoldConstant
{
  turned = Transpose(w)
  y = MatMul(x, turned)
} becomes (const turned = transpose(w, [1, 0])) {
  y = MatMul(x, turned)
}

pattern fold_split (T[S..., N] x, const T[2 * N] c) => (T[S..., N] y)
  triggers tvm.FoldConstant
  require opset <= 17
{
  gain, shift = Split(c)
  scaled = Mul(x, gain)
  y = Add(scaled, shift)
}

pattern fold_comparison (T[S..., N] x, const T[N] a, const T[N] b) => (T[S..., N] y)
  triggers tvm.FoldConstant
{
  mask = Less(a, b)
  y = Where(mask, x, b)
}

pattern fold_batch_norm <int pad = 0> (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] gain, const T[F] shift,
                                       const T[F] mean, const T[F] variance in [0.25, 2]) => (y)
  triggers tvm.FoldBatchnormToConv2D
  config "FoldBatchnormToConv2D" = "1"
  when T == float
{
  c = Conv <pads = [@pad, @pad, @pad, @pad]> (x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.00001)), const weights = w * reshape(factor, [F, 1, 1, 1]),
           const offset = reshape(shift - mean * factor, [F, 1, 1])) {
  c = Conv <pads = [@pad, @pad, @pad, @pad]> (x, weights)
  y = Add(c, offset)
}

pattern bind_weights (T[B..., K] x, const T[K, K] w, const T[K] bias) => (T[B..., K] y)
  triggers tvm.BindParams
  config "BindParams" = "1"
  when is_float(T)
{
  doubled = Add(w, w)
  p = MatMul(x, doubled)
  y = Add(p, bias)
}

pattern bundle_weights (T[S..., N] x, const T[N] gain, const T[N] shift) => (T[S..., N] y)
  triggers tvm.BundleModelParams
  config "BundleModelParams" = "1"
{
  scaled = Mul(x, gain)
  shifted = Add(scaled, shift)
  y = Sub(shifted, gain)
}

pattern lift_transpose (T[B..., K] x, const T[K, K] w) => (T[B..., K] y)
  triggers tvm.LiftTransformParams
  config "LiftTransformParams" = "1"
{
  turned = Transpose(w)
  y = MatMul(x, turned)
} becomes (const turned = transpose(w, [1, 0])) {
  y = MatMul(x, turned)
}

pattern lift_shared_weight (T[S..., N] x, const T[N] a, const T[N] b) => (T[S..., N] y, T[N] product)
  triggers tvm.LiftTransformParams
  config "LiftTransformParams" = "1"
{
  product = Mul(a, b)
  shifted = Add(x, product)
  y = Mul(shifted, a)
}

pattern mark_weights (T[B..., K] x, const T[K, K] w) => (T[B..., K] y)
  triggers tvm.AttachAttrLayoutFreeBuffers
  config "AttachAttrLayoutFreeBuffers" = "1"
{
  p = MatMul(x, w)
  y = MatMul(p, w)
}

pattern fold_filled (T[S..., N] x, const int64[1] length = [N], const T c) => (T[S..., N] y)
  triggers tvm.FoldConstant
{
  filled = relax.full(length, c)
  y = Mul(x, filled)
}
