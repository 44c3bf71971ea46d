# The last stage of MobileNetV3.

<ir_version: 9, opset_import: ["" : 19]>
mobilenet_v3_head (float[2, 8, 4, 4] x,
                   const float[24, 8, 1, 1] widen in [-0.6, 0.6],
                   const float[12, 24] hidden_weight in [-0.5, 0.5], const float[12] hidden_bias in [0, 1],
                   const float[12, 7] class_weight in [-0.6, 0.6])
  => (float[2, 7] logits)
  <int64[2] spatial_axes = {2, 3}>
{
  wide = Conv(x, widen)
  active = HardSwish(wide)
  pooled = ReduceMean <keepdims = 0> (active, spatial_axes)
  hidden = Gemm <transB = 1> (pooled, hidden_weight, hidden_bias)
  hidden_active = HardSwish(hidden)
  logits = MatMul(hidden_active, class_weight)
}
