# The vectorised erf is a polynomial with an absolute error, so a small result has few right digits. The scalar loop and
# eager mode give 5.641896e-05 here, and the vectorised loop 5.626613e-05.
# verdict: mismatch
# passes: vectorization
<ir_version: 8, opset_import: ["" : 18]>
vector_erf_near_zero (float[4] x) => (float[4] y)
{
  y = Erf(x)
}
