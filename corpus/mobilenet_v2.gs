# MobileNetV2's inverted residual: expand, depthwise, project, with ReLU6.

<ir_version: 8, opset_import: ["" : 13]>
mobilenet_v2 (float[N, 8, 5, 5] x,
              const float[16, 8, 1, 1] expand in [-0.6, 0.6], const float[16] expand_bias in [0, 0.5],
              const float[16, 1, 3, 3] depthwise in [-0.5, 0.5],
              const float[8, 16, 1, 1] project in [-0.4, 0.4])
  => (float[N, 8, 5, 5] y)
  <float zero = {0}, float six = {6}>
{
  expanded = Conv(x, expand, expand_bias)
  expanded_active = Clip(expanded, zero, six)
  filtered = Conv <group = 16, pads = [1, 1, 1, 1]> (expanded_active, depthwise)
  filtered_active = Clip(filtered, zero, six)
  projected = Conv(filtered_active, project)
  y = Add(x, projected)
}
