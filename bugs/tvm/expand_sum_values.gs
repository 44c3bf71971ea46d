<ir_version: 8, opset_import: ["" : 18]>
expand_sum_values (float[2, 2] x, float[2, 2] a, float[2] b) => (float[2, 2] y)
{
  w = Add(a, b)
  y = MatMul(x, w)
}
