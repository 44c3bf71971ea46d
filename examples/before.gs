<ir_version: 8, opset_import: ["" : 17]>
before (int32[1] a, int32[1] b) => (int32[1] y) <int32 one = {1}>
{
  r = Div(one, a)
  y = Mul(r, b)
}
