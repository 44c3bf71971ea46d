# The weights are doubles, which oneDNN does not take.
# verdict: error
# passes: mkldnn_conv_pack
# config: freezing=1
<ir_version: 8, opset_import: ["" : 18]>
pack_double_conv (double[1, 8, 3, 3] x) => (double[1, 1, 3, 3] y)
  <double[1, 8, 1, 1] w = {1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0}>
{
  y = Conv(x, w)
}
