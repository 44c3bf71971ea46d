<ir_version: 8, opset_import: ["" : 18]>
inplace_constant_first (float x) => (float y)
{
  y = Elu(x)
}
