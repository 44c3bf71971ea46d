# A batch normalisation was folded into the convolution.
# verdict: crash
# passes: ConvertLayout
# config: FoldBatchnormToConv2D=1 ConvertLayout=1
<ir_version: 8, opset_import: ["" : 18]>
layout_folded_batch_norm (float[2, 1, 1, 2] x) => (float[2, 2, 1, 1] y)
  <float[2, 1, 1, 2] w = {1.0, 2.0, 3.0, 4.0}, float[2] gain = {1.0, 2.0}, float[2] shift = {0.0, 1.0},
   float[2] mean = {0.0, 1.0}, float[2] variance = {1.0, 2.0}>
{
  c = Conv(x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
}
