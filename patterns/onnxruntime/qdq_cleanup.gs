# Passes that add, drop or retype QuantizeLinear and DequantizeLinear nodes.

# The pass also works out a new scale and zero point for the pair that stays.
pattern double_pair (float[S...] x, const float scale_1 in [0.02, 0.03], const Q zero_1 in [48, 64],
                     const float scale_2 in [0.03, 0.05], const Q zero_2 in [48, 64]) => (float[S...] y)
  triggers onnxruntime.DoubleQDQPairsRemover, openvino.MulFakeQuantizeFusion
  when Q in [uint8, int8, uint16, int16]
  when single_use(q_1) && single_use(middle) && single_use(q_2)
{
  q_1 = QuantizeLinear(x, scale_1, zero_1)
  middle = DequantizeLinear(q_1, scale_1, zero_1)
  q_2 = QuantizeLinear(middle, scale_2, zero_2)
  y = DequantizeLinear(q_2, scale_2, zero_2)
} becomes approximately {
  q = QuantizeLinear(x, scale_1, zero_1)
  y = DequantizeLinear(q, scale_1, zero_1)
}

pattern shared_dequantize (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.EnsureUniqueDQForNodeUnit, openvino.AddTransformation
  when Q in [uint8, int8, uint16, int16]
{
  q = QuantizeLinear(x, step, zero)
  shared = DequantizeLinear(q, step, zero)
  a = Tanh(shared)
  b = Neg(shared)
  y = Sub(a, b)
} becomes {
  q = QuantizeLinear(x, step, zero)
  for_a = DequantizeLinear(q, step, zero)
  for_b = DequantizeLinear(q, step, zero)
  a = Tanh(for_a)
  b = Neg(for_b)
  y = Sub(a, b)
}

pattern signed_pair (float[S...] x, const float step in [0.02, 0.05], const int8 zero in [-32, 32]) => (float[S...] y)
  triggers onnxruntime.QDQS8ToU8Transformer
  when single_use(q) && single_use(y)
{
  q = QuantizeLinear(x, step, zero)
  y = DequantizeLinear(q, step, zero)
}

pattern leftover_pair (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.QDQFinalCleanupTransformer
  config "session.enable_quant_qdq_cleanup" = "1"
  when Q in [uint8, int8, uint16, int16]
  when single_use(q)
{
  negated = Neg(x)
  q = QuantizeLinear(negated, step, zero)
  rounded = DequantizeLinear(q, step, zero)
  y = Neg(rounded)
} becomes approximately {
  negated = Neg(x)
  y = Neg(negated)
}

# The rule looks at the node before the Clip, hence the Neg.
pattern clip_quantize (float[S...] x, const float lo in [-16, -12], const float hi in [12, 16],
                       const float step in [0.02, 0.05], const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.ClipQuantRewrite, openvino.FuseClampAndFakeQuantize
  when Q in [uint8, int8]
  when single_use(clipped)
{
  negated = Neg(x)
  clipped = Clip(negated, lo, hi)
  q = QuantizeLinear(clipped, step, zero)
  y = DequantizeLinear(q, step, zero)
} becomes {
  negated = Neg(x)
  q = QuantizeLinear(negated, step, zero)
  y = DequantizeLinear(q, step, zero)
}

pattern relu6_by_attributes_quantize (float[S...] x, const float step in [0.01, 0.02], const uint8 zero = 0)
    => (float[S...] y)
  triggers onnxruntime.ClipQuantRewrite
  when single_use(clipped)
{
  negated = Neg(x)
  clipped = Clip <min = 0.0, max = 6.0> (negated)
  q = QuantizeLinear(clipped, step, zero)
  y = DequantizeLinear(q, step, zero)
} becomes {
  negated = Neg(x)
  q = QuantizeLinear(negated, step, zero)
  y = DequantizeLinear(q, step, zero)
}

pattern relu_quantize (float[S...] x, const float step in [0.01, 0.05], const Q zero = 0) => (float[S...] y)
  triggers onnxruntime.ReluQuantRewrite, openvino.ReluFakeQuantizeFusion
  when Q in [uint8, uint16]
  when single_use(r)
{
  r = Relu(x)
  q = QuantizeLinear(r, step, zero)
  y = DequantizeLinear(q, step, zero)
} becomes {
  q = QuantizeLinear(x, step, zero)
  y = DequantizeLinear(q, step, zero)
}

pattern relu_quantize_signed (float[S...] x, const float step in [0.01, 0.05], const int8 zero = -128)
    => (float[S...] y)
  triggers onnxruntime.ReluQuantRewrite
  when single_use(r)
{
  r = Relu(x)
  q = QuantizeLinear(r, step, zero)
  y = DequantizeLinear(q, step, zero)
} becomes {
  q = QuantizeLinear(x, step, zero)
  y = DequantizeLinear(q, step, zero)
}

pattern where_else_constant (float[S...] x, bool[S...] condition, const float otherwise in [0.25, 1],
                             const float step in [0.02, 0.05], const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.WhereDummyDq
  when Q in [uint8, int8, uint16, int16]
  when single_use(chosen)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  chosen = Where(condition, x_dq, otherwise)
  y_q = QuantizeLinear(chosen, step, zero)
  y = DequantizeLinear(y_q, step, zero)
}

pattern where_then_constant (float[S...] x, bool[S...] condition, const float masked in [-1, -0.25],
                             const float step in [0.02, 0.05], const Q zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.WhereDummyDq, openvino.FuseSubtractToFakeQuantizeTransformation
  when Q in [uint8, int8, uint16, int16]
  when single_use(chosen)
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  chosen = Where(condition, masked, x_dq)
  y_q = QuantizeLinear(chosen, step, zero)
  y = DequantizeLinear(y_q, step, zero)
}
