# Integer matrix products, with the conversions around them, and 4-bit weights.

pattern matmul_integer_to_float (float[B..., K] x, const Q[K, N] w in [0, 60], const float w_scale in [0.005, 0.02],
                                 const Q w_zero in [20, 40], float x_scale in [0.02, 0.05],
                                 const uint8 x_zero in [96, 160]) => (float[B..., N] y)
  triggers onnxruntime.MatMulIntegerToFloatFusion
  when single_use(p) && single_use(converted) && single_use(both_scales)
{
  q = QuantizeLinear(x, x_scale, x_zero)
  p = MatMulInteger(q, w, x_zero, w_zero)
  converted = Cast <to = @(float)> (p)
  both_scales = Mul(x_scale, w_scale)
  y = Mul(converted, both_scales)
} becomes {
  q = QuantizeLinear(x, x_scale, x_zero)
  y = com.microsoft.MatMulIntegerToFloat(q, w, x_scale, w_scale, x_zero, w_zero)
}

pattern dynamic_matmul_integer_with_bias (float[B..., K] x, const Q[K, N] w in [0, 60],
                                          const float[N] w_scale in [0.005, 0.02], const Q[N] w_zero in [20, 40],
                                          const float[N] bias) => (float[B..., N] y)
  triggers onnxruntime.MatMulIntegerToFloatFusion, onnxruntime.DynamicQuantizeMatMulFusion
  when single_use(p) && single_use(converted) && single_use(both_scales) && single_use(scaled)
{
  q, x_scale, x_zero = DynamicQuantizeLinear(x)
  p = MatMulInteger(q, w, x_zero, w_zero)
  converted = Cast <to = @(float)> (p)
  both_scales = Mul(x_scale, w_scale)
  scaled = Mul(converted, both_scales)
  y = Add(scaled, bias)
} becomes {
  q, x_scale, x_zero = DynamicQuantizeLinear(x)
  y = com.microsoft.MatMulIntegerToFloat(q, w, x_scale, w_scale, x_zero, w_zero, bias)
}

pattern dynamic_quantize_matmul (float[B..., K] x, const Q[K, N] w in [0, 60], const float w_scale in [0.005, 0.02],
                                 const Q w_zero in [20, 40]) => (float[B..., N] y)
  triggers onnxruntime.DynamicQuantizeMatMulFusion
  when single_use(q) && single_use(x_scale) && single_use(x_zero)
{
  q, x_scale, x_zero = DynamicQuantizeLinear(x)
  y = com.microsoft.MatMulIntegerToFloat(q, w, x_scale, w_scale, x_zero, w_zero)
} becomes {
  y = com.microsoft.DynamicQuantizeMatMul(x, w, w_scale, w_zero)
}

pattern dynamic_quantize_matmul_with_bias (float[B..., K] x, const int8[K, N] w in [-60, 60],
                                           const float[N] w_scale in [0.005, 0.02], const float[N] bias)
    => (float[B..., N] y)
  triggers onnxruntime.DynamicQuantizeMatMulFusion
  when single_use(q) && single_use(x_scale) && single_use(x_zero)
{
  q, x_scale, x_zero = DynamicQuantizeLinear(x)
  y = com.microsoft.MatMulIntegerToFloat(q, w, x_scale, w_scale, x_zero, "", bias)
} becomes {
  y = com.microsoft.DynamicQuantizeMatMul(x, w, w_scale, "", bias)
}

pattern matmul_nbits_add (T[B..., K] x, const uint8[N, (K + 15) / 16, 8] w in [0, 255],
                          const T[N, (K + 15) / 16] scales in [0.02, 0.1], const T[N] bias) => (T[B..., N] y)
  triggers onnxruntime.MatMulNBitsFusion
  when T == float
  when single_use(p)
{
  p = com.microsoft.MatMulNBits <K = @K, N = @N, bits = 4, block_size = 16> (x, w, scales)
  y = Add(p, bias)
} becomes {
  y = com.microsoft.MatMulNBits <K = @K, N = @N, bits = 4, block_size = 16> (x, w, scales, "", "", bias)
}

pattern blocked_weights_matmul (T[B..., 16 * G] x, const uint4[16 * G, N] w in [0, 15],
                                const T[G, N] scales in [0.02, 0.1], const uint4[G, N] zeros in [6, 9])
    => (T[B..., N] y)
  triggers onnxruntime.DQMatMulNBitsFusion
  config "session.enable_dq_matmulnbits_fusion" = "1"
  when single_use(weights)
{
  weights = DequantizeLinear <axis = 0, block_size = 16> (w, scales, zeros)
  y = MatMul(x, weights)
}

pattern packed_weights_matmul (T[B..., 16 * G] x, const uint4[N, G, 16] w in [0, 15],
                               const T[N, G, 1] scales in [0.02, 0.1],
                               const uint4[N, G, 1] zeros in [6, 9], const int64[2] rows = [N, -1])
    => (T[B..., N] y)
  triggers onnxruntime.DQMatMulNBitsFusion
  config "session.enable_dq_matmulnbits_fusion" = "1"
  when single_use(blocks) && single_use(matrix) && single_use(weights)
{
  blocks = DequantizeLinear <axis = 2, block_size = 16> (w, scales, zeros)
  matrix = Reshape(blocks, rows)
  weights = Transpose <perm = [1, 0]> (matrix)
  y = MatMul(x, weights)
}

# On a CPU whose uint8 x int8 products saturate, weights beyond 7 bits become uint8.

pattern wide_weights_matmul_integer (float[B..., K] x, const int8[K, N] w in [65, 127], const int8 w_zero in [90, 100],
                                     const float x_scale in [0.02, 0.05], const uint8 x_zero in [32, 64],
                                     const float y_scale in [0.0005, 0.002]) => (float[B..., N] y)
  triggers onnxruntime.Avx2WeightS8ToU8Transformer
  config "session.x64quantprecision" = "1"
{
  q = QuantizeLinear(x, x_scale, x_zero)
  p = MatMulInteger(q, w, x_zero, w_zero)
  y = DequantizeLinear(p, y_scale)
}

pattern wide_weights_dynamic_matmul (float[B..., K] x, const int8[K, N] w in [65, 127],
                                     const float w_scale in [0.005, 0.02], const int8 w_zero in [90, 100])
    => (float[B..., N] y)
  triggers onnxruntime.Avx2WeightS8ToU8Transformer
  config "session.x64quantprecision" = "1"
{
  y = com.microsoft.DynamicQuantizeMatMul(x, w, w_scale, w_zero)
}
