# The transposed convolution has groups, and its weight gets the wrong shape.
# verdict: error
# passes: efficient_conv_bn_eval
# config: efficient_conv_bn_eval_fx_passes=1
<ir_version: 8, opset_import: ["" : 18]>
grouped_transposed_conv (float[1, 2, 1, 1] x) => (float[1, 2, 1, 1] y)
  <float[2, 1, 1, 1] w = {1.0, 2.0}, float[2] gain = {1.0, 3.0}, float[2] shift = {0.0, 0.0},
   float[2] mean = {0.0, 0.0}, float[2] variance = {1.0, 1.0}>
{
  c = ConvTranspose <group = 2> (x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
}
