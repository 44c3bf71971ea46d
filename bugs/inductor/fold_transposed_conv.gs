# A batch normalisation is folded into a transposed convolution, along the weight's input channels. With unequal
# channels it is an error.
# verdict: mismatch
# passes: binary_folding
# config: freezing=1
<ir_version: 8, opset_import: ["" : 18]>
fold_transposed_conv (float[1, 2, 2, 2] x) => (float[1, 2, 2, 2] y)
  <float[2, 2, 1, 1] w = {1.0, 2.0, -3.0, 4.0}, float[2] gain = {1.0, 3.0}, float[2] shift = {0.0, 0.0},
   float[2] mean = {0.0, 0.0}, float[2] variance = {1.0, 1.0}>
{
  c = ConvTranspose(x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
}
