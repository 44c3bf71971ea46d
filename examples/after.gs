<ir_version: 8, opset_import: ["" : 17]>
after (int32[1] a, int32[1] b) => (int32[1] y)
{
  y = Div(b, a)
}
