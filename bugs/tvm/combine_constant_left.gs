# The left operand of a product is a constant.
# verdict: error
# passes: CombineParallelMatmul
# config: CombineParallelMatmul=1
<ir_version: 8, opset_import: ["" : 18]>
combine_constant_left (float[1] x) => (float y)
  <float[1] w = {2.0}>
{
  y = MatMul(w, x)
}
