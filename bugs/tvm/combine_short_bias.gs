# Biases of one element are concatenated as if they were whole.
# verdict: error
# passes: CombineParallelMatmul
# config: CombineParallelMatmul=1
<ir_version: 8, opset_import: ["" : 18]>
combine_short_bias (float[2] x, float[2, 3] a, float[2, 3] b, float[1] c, float[1] d) => (float[3] y, float[3] z)
{
  p = MatMul(x, a)
  q = MatMul(x, b)
  y = Add(p, c)
  z = Add(q, d)
}
