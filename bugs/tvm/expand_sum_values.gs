# The sum broadcasts, and each term is multiplied as it stands. Other shapes give an error or a wrong shape.
# verdict: mismatch
# passes: ExpandMatmulOfSum
# config: ExpandMatmulOfSum=1
<ir_version: 8, opset_import: ["" : 18]>
expand_sum_values (float[2, 2] x, float[2, 2] a, float[2] b) => (float[2, 2] y)
{
  w = Add(a, b)
  y = MatMul(x, w)
}
