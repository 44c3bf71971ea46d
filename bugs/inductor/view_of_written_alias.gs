# Two inputs are views of one tensor. The model writes to one, and returns its transpose, which is then made anew from
# the tensor behind both and fails on its rank.
# verdict: error
# passes: decompositions
# config: mutation=operands inputs=aliased
<ir_version: 8, opset_import: ["" : 18]>
view_of_written_alias (float[4, 8] a, float[4, 8] b) => (float[4, 8] y, float[8, 4] z)
{
  y = Mul(a, b)
  z = Transpose(y)
}
