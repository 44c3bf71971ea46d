# A shape value is taken for a tensor.
# verdict: error
# passes: ToMixedPrecision
# config: DecomposeOpsForTraining=1 ToMixedPrecision=1
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
mixed_shape_value () => (int64[1] y)
  <int64[1] sizes = {2}>
{
  y = relax.tensor_to_shape(sizes)
}
