# QDQSelectorActionTransformer replaces DequantizeLinear, an operator and QuantizeLinear by the quantised operator.

pattern quantised_sigmoid
    (float[S...] x, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float y_step in [0.004, 0.008], const Q y_zero in [0, 8]) => (float[S...] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  result = Sigmoid(x_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = com.microsoft.QLinearSigmoid(x_q, x_step, x_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_leaky_relu <float alpha = 0.1>
    (float[S...] x, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96], const float y_step in [0.02, 0.05],
     const Q y_zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  result = LeakyRelu <alpha = @alpha> (x_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = com.microsoft.QLinearLeakyRelu <alpha = @alpha> (x_q, x_step, x_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_softmax <int axis = -1>
    (float[S...] x, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float y_step in [0.004, 0.008], const Q y_zero in [0, 8]) => (float[S...] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  result = Softmax <axis = @axis> (x_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = com.microsoft.QLinearSoftmax <axis = @axis, opset = @(opset)> (x_q, x_step, x_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_global_average_pool
    (float[N, C, H, D...] x, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float y_step in [0.02, 0.05], const Q y_zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  result = GlobalAveragePool(x_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = com.microsoft.QLinearGlobalAveragePool(x_q, x_step, x_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_average_pool
    (float[N, C, H, W] x, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float y_step in [0.02, 0.05], const Q y_zero in [48, 96]) => (float[N, C, H, W] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  result = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = com.microsoft.QLinearAveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]>
      (x_q, x_step, x_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_add
    (float[S...] x, float[U...] other, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float other_step in [0.02, 0.05], const Q other_zero in [48, 96], const float y_step in [0.02, 0.05],
     const Q y_zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(other_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  other_dq = DequantizeLinear(other_q, other_step, other_zero)
  result = Add(x_dq, other_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  result_q = com.microsoft.QLinearAdd(x_q, x_step, x_zero, other_q, other_step, other_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_mul
    (float[S...] x, float[S...] other, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float other_step in [0.02, 0.05], const Q other_zero in [48, 96], const float y_step in [0.02, 0.05],
     const Q y_zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(other_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  other_dq = DequantizeLinear(other_q, other_step, other_zero)
  result = Mul(x_dq, other_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  result_q = com.microsoft.QLinearMul(x_q, x_step, x_zero, other_q, other_step, other_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_concat <int axis = 0>
    (float[S...] x, float[S...] other, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float other_step in [0.02, 0.05], const Q other_zero in [48, 96], const float y_step in [0.02, 0.05],
     const Q y_zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(other_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  other_dq = DequantizeLinear(other_q, other_step, other_zero)
  result = Concat <axis = @axis> (x_dq, other_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  result_q = com.microsoft.QLinearConcat <axis = @axis>
      (y_step, y_zero, x_q, x_step, x_zero, other_q, other_step, other_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_where
    (float[S...] x, float[S...] other, bool[S...] condition, const float x_step in [0.02, 0.05],
     const Q x_zero in [48, 96], const float other_step in [0.02, 0.05], const Q other_zero in [48, 96],
     const float y_step in [0.02, 0.05], const Q y_zero in [48, 96]) => (float[S...] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(other_dq) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  other_dq = DequantizeLinear(other_q, other_step, other_zero)
  result = Where(condition, x_dq, other_dq)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  other_q = QuantizeLinear(other, other_step, other_zero)
  result_q = com.microsoft.QLinearWhere(condition, x_q, x_step, x_zero, other_q, other_step, other_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_matmul
    (float[B..., K] x, const Q[K, N] w in [0, 60], const float w_step in [0.01, 0.03], const Q w_zero in [24, 36],
     const float x_step in [0.02, 0.05], const Q x_zero in [48, 96], const float y_step in [0.05, 0.1],
     const Q y_zero in [48, 96]) => (float[B..., N] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(weights) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  weights = DequantizeLinear(w, w_step, w_zero)
  result = MatMul(x_dq, weights)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = QLinearMatMul(x_q, x_step, x_zero, w, w_step, w_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_matmul_to_float
    (float[B..., K] x, const Q[K, N] w in [0, 60], const float w_step in [0.01, 0.03], const Q w_zero in [24, 36],
     const float x_step in [0.02, 0.05], const Q x_zero in [48, 96]) => (float[B..., N] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(weights)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  weights = DequantizeLinear(w, w_step, w_zero)
  y = MatMul(x_dq, weights)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  y = com.microsoft.MatMulIntegerToFloat(x_q, w, x_step, w_step, x_zero, w_zero)
}

pattern quantised_gemm <int transB = 0, float alpha = 1.0>
    (float[M, K] x, const Q[J, N] w in [0, 60], const float w_step in [0.01, 0.03], const Q w_zero in [24, 36],
     const float x_step in [0.02, 0.05], const Q x_zero in [48, 96], const float y_step in [0.05, 0.1],
     const Q y_zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  require transB in [0, 1]
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(weights) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  weights = DequantizeLinear(w, w_step, w_zero)
  result = Gemm <transB = @transB, alpha = @alpha> (x_dq, weights)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = com.microsoft.QGemm <transB = @transB, alpha = @alpha>
      (x_q, x_step, x_zero, w, w_step, w_zero, "", y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_conv <int pad = 0>
    (float[N, C, D...] x, const Q[F, C, K...] w in [0, 60], const float w_step in [0.01, 0.03],
     const Q w_zero in [24, 36], const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float y_step in [0.05, 0.1], const Q y_zero in [48, 96]) => (y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when Q in [uint8, int8]
  when single_use(x_dq) && single_use(weights) && single_use(result) && single_use(y)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  weights = DequantizeLinear(w, w_step, w_zero)
  result = Conv <pads = @(repeat(pad, 2 * len(D)))> (x_dq, weights)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = QLinearConv <pads = @(repeat(pad, 2 * len(D)))> (x_q, x_step, x_zero, w, w_step, w_zero, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

# The quantised operator takes the step of a bias to be the product of the other two.

pattern quantised_conv_with_bias
    (float[N, C, H, W] x, const uint8[F, C, P, R] w in [0, 60], const int32[F] bias in [-2000, 2000],
     const float x_step = 0.03125, const uint8 x_zero in [96, 160], const float w_step = 0.015625,
     const uint8 w_zero in [24, 36], const float bias_step = 0.00048828125, const float y_step in [0.05, 0.1],
     const uint8 y_zero in [48, 96]) => (float[N, F, H, W] y)
  triggers onnxruntime.QDQSelectorActionTransformer, openvino.ConvolutionTransformation
  when single_use(x_dq) && single_use(weights) && single_use(shift) && single_use(result)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  weights = DequantizeLinear(w, w_step, w_zero)
  shift = DequantizeLinear(bias, bias_step)
  result = Conv <auto_pad = "SAME_UPPER"> (x_dq, weights, shift)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  result_q = QLinearConv <auto_pad = "SAME_UPPER"> (x_q, x_step, x_zero, w, w_step, w_zero, y_step, y_zero, bias)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern quantised_gemm_with_bias_to_float
    (float[M, K] x, const uint8[K, N] w in [0, 60], const int32[N] bias in [-2000, 2000], const float x_step = 0.03125,
     const uint8 x_zero in [96, 160], const float w_step = 0.015625, const uint8 w_zero in [24, 36],
     const float bias_step = 0.00048828125) => (float[M, N] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when single_use(x_dq) && single_use(weights) && single_use(shift)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  weights = DequantizeLinear(w, w_step, w_zero)
  shift = DequantizeLinear(bias, bias_step)
  y = Gemm(x_dq, weights, shift)
} becomes {
  x_q = QuantizeLinear(x, x_step, x_zero)
  y = com.microsoft.QGemm(x_q, x_step, x_zero, w, w_step, w_zero, bias)
}

pattern four_bit_matmul
    (T[B..., K] x, const Q[K, N] w in [0, 7], const T[(K + 15) / 16, N] scales in [0.02, 0.1]) => (T[B..., N] y)
  triggers onnxruntime.QDQSelectorActionTransformer
  when T == float
  when Q in [int4, uint4]
  when single_use(weights)
{
  weights = DequantizeLinear <axis = 0, block_size = 16> (w, scales)
  y = MatMul(x, weights)
}

# WeightBiasQuantization quantises float weights and biases first, so that the rule above applies.

pattern conv_with_float_weights
    (float[N, C, H, W] x, const float[F, C, P, R] w, const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float y_step in [0.05, 0.1], const Q y_zero in [48, 96]) => (float[N, F, H, W] y)
  triggers onnxruntime.WeightBiasQuantization
  when Q in [uint8, int8]
  when single_use(result)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  result = Conv <auto_pad = "SAME_UPPER"> (x_dq, w)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern conv_transpose_with_float_weights
    (float[N, C, H, W] x, const float[C, F, P, R] w, const float[F] bias, const float x_step in [0.02, 0.05],
     const Q x_zero in [48, 96], const float y_step in [0.05, 0.1], const Q y_zero in [48, 96]) => (y)
  triggers onnxruntime.WeightBiasQuantization
  when Q in [uint8, int8]
  when single_use(result)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  result = ConvTranspose(x_dq, w, bias)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}

pattern gemm_with_float_bias
    (float[M, K] x, const float[N] bias, const Q[K, N] w in [0, 60], const float w_step in [0.01, 0.03],
     const Q w_zero in [24, 36], const float x_step in [0.02, 0.05], const Q x_zero in [48, 96],
     const float y_step in [0.05, 0.1], const Q y_zero in [48, 96]) => (float[M, N] y)
  triggers onnxruntime.WeightBiasQuantization
  when Q in [uint8, int8]
  when single_use(result)
{
  x_q = QuantizeLinear(x, x_step, x_zero)
  x_dq = DequantizeLinear(x_q, x_step, x_zero)
  weights = DequantizeLinear(w, w_step, w_zero)
  result = Gemm(x_dq, weights, bias)
  result_q = QuantizeLinear(result, y_step, y_zero)
  y = DequantizeLinear(result_q, y_step, y_zero)
}
