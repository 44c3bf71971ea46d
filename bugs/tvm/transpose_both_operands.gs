# The transposed tensor is both operands.
# verdict: error
# passes: FuseTransposeMatmul
# config: FuseTransposeMatmul=1
<ir_version: 8, opset_import: ["" : 18]>
transpose_both_operands (float[2, 2] x) => (float[2, 2] y)
{
  t = Transpose <perm = [1, 0]> (x)
  y = MatMul(t, t)
}
