# Epsilon is always a float32.
# verdict: error
# passes: FoldBatchnormToConv2D
# config: FoldBatchnormToConv2D=1
<ir_version: 8, opset_import: ["" : 18]>
fold_batch_norm_double (double[1, 1, 1, 1] x) => (double[1, 1, 1, 1] y)
  <double[1, 1, 1, 1] w = {0.5}, double[1] gain = {1.0}, double[1] shift = {0.25}, double[1] mean = {0.5},
   double[1] variance = {1.0}>
{
  c = Conv(x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
}
