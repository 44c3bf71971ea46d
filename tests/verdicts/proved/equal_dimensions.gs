# says: requires J == K
# says: requires B in [1, 3]
# says: requires W >= 5
<ir_version: 8, opset_import: ["" : 17]>
g (float[M, K] a, float[J, 3] b, float[B] bias, float[1, 1, W] x, float[1, 1, 5] w) => (float[M, 3] y, float[] c)
{
  p = MatMul(a, b)
  y = Add(p, bias)
  c = Conv(x, w)
}
