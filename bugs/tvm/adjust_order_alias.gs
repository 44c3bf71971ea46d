# A product of three matrices is bound to a second variable.
# verdict: crash
# passes: AdjustMatmulOrder
# config: AdjustMatmulOrder=1
<ir_version: 8, opset_import: ["" : 18]>
adjust_order_alias (float[2, 2] x) => (float[2, 2] y)
  <float[2, 2] down = {1.0, 2.0, 3.0, 4.0}, float[2, 2] up = {4.0, 3.0, 2.0, 1.0}>
{
  w = MatMul(down, up)
  p = MatMul(x, w)
  y = Identity(p)
}
