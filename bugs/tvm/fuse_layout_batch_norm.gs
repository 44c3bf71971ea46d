# A batch normalisation follows a convolution whose layout was converted, and a fused function has no kernel.
# verdict: error
# passes: FuseOps
# config: ConvertLayout=1
<ir_version: 8, opset_import: ["" : 18]>
fuse_layout_batch_norm (float[1, 1, 1, 1] x) => (float[1, 1, 1, 1] y)
  <float[1, 1, 1, 1] w = {0.5}, float[1] gain = {1.0}, float[1] shift = {0.25}, float[1] mean = {0.5},
   float[1] variance = {1.0}>
{
  c = Conv(x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
}
