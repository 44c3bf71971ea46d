# says: no_size_works.gs:7:7: error: no input size is valid at MatMul that makes 'z'
# says: no_size_works.gs:6:7: note: which contradicts this
<ir_version: 8, opset_import: ["" : 17]>
g (float[2, K] x, float[3, 1] a, float[4, 1] b) => (float[] y, float[] z)
{
  y = MatMul(x, a)
  z = MatMul(x, b)
}
