# A product of doubles becomes float16, and what is added to it does not.
# verdict: error
# passes: ToMixedPrecision
# config: ToMixedPrecision=1
<ir_version: 8, opset_import: ["" : 18]>
mixed_double (double[2] x, double[2, 2] w, double[2] b) => (double[2] y)
{
  p = MatMul(x, w)
  y = Add(p, b)
}
