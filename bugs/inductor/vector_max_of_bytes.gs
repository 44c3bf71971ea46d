# The vectorised maximum of negative bytes is 0.
# verdict: mismatch
# passes: vectorization
<ir_version: 8, opset_import: ["" : 18]>
vector_max_of_bytes (int8[2, 8] x in [-120, -3]) => (int8[1, 1] y)
{
  y = ReduceMax(x)
}
