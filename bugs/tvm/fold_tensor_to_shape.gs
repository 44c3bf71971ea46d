# A reshape is fed by `tensor_to_shape` of an input: an assertion fails.
# verdict: error
# passes: FoldConstant
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
fold_tensor_to_shape (float[6] x, int64[2] sizes = {2, 3}) => (float[2, 3] y)
{
  shape = relax.tensor_to_shape(sizes)
  y = relax.reshape(x, shape)
}
