# Passes that compute the same in another way: in less precision, by a polynomial, or from simpler operators.

pattern half_dense (float[B..., K] x, const float[K, K] w, const float[K] bias) => (float[B..., K] y)
  triggers tvm.ToMixedPrecision
  config "ToMixedPrecision" = "1"
{
  p = MatMul(x, w)
  q = Add(p, bias)
  y = Relu(q)
} becomes approximately (const w_half = cast(w, float16)) {
  x_half = Cast <to = @(float16)> (x)
  p_half = MatMul(x_half, w_half)
  p = Cast <to = @(float)> (p_half)
  q = Add(p, bias)
  y = Relu(q)
}

pattern half_convolution (float[N, C, H, W] x, const float[C, C, 3, 3] w) => (float[N, C, H, W] y)
  triggers tvm.ToMixedPrecision
  config "ToMixedPrecision" = "1"
{
  c = Conv <pads = [1, 1, 1, 1]> (x, w)
  s = Softmax <axis = 1> (c)
  y = Add(s, x)
}

pattern half_through_tuple (float[M, K] x, const float[K, 2 * K] w) => (float[M, K] y, float[M, 2 * K] z)
  triggers tvm.ToMixedPrecision
  config "ToMixedPrecision" = "1"
  require opset <= 17
{
  p = MatMul(x, w)
  a, b = Split <axis = 1> (p)
  y = Mul(a, b)
  z = Concat <axis = 1> (b, x)
}

pattern fast_exp (T[S...] x in [-8, 8]) => (T[S...] y)
  triggers tvm.FastMathTransform
  config "FastMathTransform" = "1"
  when T == float
{
  y = Exp(x)
}

pattern fast_tanh_erf (T[S...] x) => (T[S...] y)
  triggers tvm.FastMathTransform
  config "FastMathTransform" = "1"
  when T == float
{
  t = Tanh(x)
  e = Erf(x)
  y = Add(t, e)
}

pattern fast_softmax <int axis = -1> (T[S...] x) => (T[S...] y)
  triggers tvm.FastMathTransform
  config "FastMathTransform" = "1"
  when T == float
{
  y = Softmax <axis = @axis> (x)
}

pattern decompose_batch_norm <float epsilon = 0.01> (T[N, C, D...] x, const T[C] gain, const T[C] shift,
                                                     const T[C] mean, const T[C] variance in [0.25, 2]) => (y)
  triggers tvm.DecomposeOpsForInference
  config "DecomposeOpsForInference" = "1"
  let along = [C] + repeat(1, len(D))
{
  y = BatchNormalization <epsilon = @epsilon> (x, gain, shift, mean, variance)
} becomes (const middle = reshape(mean, along), const spread = sqrt(reshape(variance, along) + epsilon),
           const factor = reshape(gain, along), const offset = reshape(shift, along)) {
  centred = Sub(x, middle)
  normal = Div(centred, spread)
  scaled = Mul(normal, factor)
  y = Add(scaled, offset)
}

pattern decompose_layer_norm <int axis = -1> (T[S...] x, const T[G...] gain, const T[G...] shift) => (T[S...] y)
  triggers tvm.DecomposeOpsForTraining
  config "DecomposeOpsForTraining" = "1"
{
  y = LayerNormalization <axis = @axis, epsilon = 0.01> (x, gain, shift)
}
