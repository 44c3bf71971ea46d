# A convolution in QDQ form, as static quantisation leaves it.

<ir_version: 8, opset_import: ["" : 13]>
quantised_conv (uint8[1, 4, 6, 6] image, const int8[8, 4, 3, 3] kernel in [-60, 60])
  => (float[1, 72] features)
  <float image_scale = {0.015625}, uint8 image_zero = {128}, float kernel_scale = {0.00390625}, int8 kernel_zero = {0},
   float output_scale = {0.03125}, uint8 output_zero = {120}>
{
  x = DequantizeLinear(image, image_scale, image_zero)
  w = DequantizeLinear(kernel, kernel_scale, kernel_zero)
  convolved = Conv <pads = [1, 1, 1, 1]> (x, w)
  quantised = QuantizeLinear(convolved, output_scale, output_zero)
  restored = DequantizeLinear(quantised, output_scale, output_zero)
  pooled = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (restored)
  features = Flatten(pooled)
}
