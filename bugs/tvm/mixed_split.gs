# A split's tuple is left without a type.
# verdict: error
# passes: ToMixedPrecision
# config: ToMixedPrecision=1
<ir_version: 8, opset_import: ["" : 18]>
mixed_split (float[4] x) => (float[2] y)
{
  y, rest = Split <num_outputs = 2> (x)
}
