# A transpose of rank 3 has no axes.
# verdict: error
# passes: FuseTransposeMatmul
# config: FuseTransposeMatmul=1
<ir_version: 8, opset_import: ["" : 18]>
transpose_default_axes (float[2] x, float[2, 2, 2] w) => (float[2, 2] y)
{
  t = Transpose(w)
  y = MatMul(x, t)
}
