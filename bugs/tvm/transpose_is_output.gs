# The transposed tensor is also an output.
# verdict: error
# passes: FuseTransposeMatmul
# config: FuseTransposeMatmul=1
<ir_version: 8, opset_import: ["" : 18]>
transpose_is_output (float[2, 2] x, float[2, 2] w) => (float[2, 2] t, float[2, 2] y)
{
  t = Transpose <perm = [1, 0]> (w)
  y = MatMul(x, t)
}
