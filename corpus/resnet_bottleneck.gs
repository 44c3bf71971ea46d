# A ResNet bottleneck that halves the resolution, with a projection on the shortcut.

<ir_version: 8, opset_import: ["" : 13]>
resnet_bottleneck (float[1, 16, 8, 8] x,
                   const float[8, 16, 1, 1] reduce in [-0.4, 0.4], const float[8] reduce_bias in [0, 0.5],
                   const float[8, 8, 3, 3] spatial in [-0.2, 0.2],
                   const float[32, 8, 1, 1] restore in [-0.5, 0.5],
                   const float[32, 16, 1, 1] project in [-0.3, 0.3])
  => (float[1, 32, 4, 4] y)
{
  narrow = Conv(x, reduce, reduce_bias)
  narrow_active = Relu(narrow)
  strided = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (narrow_active, spatial)
  strided_active = Relu(strided)
  wide = Conv(strided_active, restore)
  shortcut = Conv <strides = [2, 2]> (x, project)
  joined = Add(wide, shortcut)
  y = LeakyRelu <alpha = 0.1> (joined)
}
