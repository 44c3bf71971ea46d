# says: wrong_declaration.gs:3:23: error: the graph is invalid
<ir_version: 8, opset_import: ["" : 17]>
g (float[2, 3] x) => (float[2, 3] y)
{
  y = Transpose(x)
}
