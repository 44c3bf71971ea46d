# The weights are integers, which MKL does not take.
# verdict: error
# passes: mkldnn_linear_pack
# config: freezing=1
<ir_version: 8, opset_import: ["" : 18]>
pack_integer_linear (int64[1] x) => (int64[2] y)
  <int64[1, 2] w = {5, -1}>
{
  y = MatMul(x, w)
}
