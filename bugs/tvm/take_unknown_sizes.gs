# The indices have sizes known only at run time, and the new `take` cannot be lowered.
# verdict: error
# passes: ReorderTakeAfterMatmul
# config: ReorderTakeAfterMatmul=1
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
take_unknown_sizes (float[2] x, int32[2] indices = {1, 0}) => (float[2] y)
  <float[2, 2] table = {1.0, 2.0, 3.0, 4.0}, int64[1] two = {2}>
{
  sizes = Identity(two)
  i = relax.reshape(indices, sizes)
  w = Gather <axis = 1> (table, i)
  y = MatMul(x, w)
}
