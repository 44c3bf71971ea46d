# A 1-D convolution and a dense layer whose weights are stored as int8, with a scale for each output channel.

<ir_version: 10, opset_import: ["" : 21]>
weight_only_int8 (float[N, 4, 6] x, const int8[8, 4, 3] packed_kernel, const float[8] kernel_scales in [0.001, 0.004],
                  const int8[32, 4] packed_weight, const float[4] weight_scales in [0.001, 0.003])
  => (float[N, 4] y)
{
  kernel = DequantizeLinear <axis = 0> (packed_kernel, kernel_scales)
  hidden = Conv(x, kernel)
  active = Softplus(hidden)
  features = Flatten(active)
  unpacked = Cast <to = 1> (packed_weight)
  weight = Mul(unpacked, weight_scales)
  y = MatMul(features, weight)
}
