# A closure captures a weight, which is then not defined.
# verdict: error
# passes: BundleModelParams
# config: BundleModelParams=1
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
bundle_closure (float x) => (float[1] y)
  <float[1] w = {1.5}>
{
  y = relax.closure <body = scale (a) => (b) { b = Mul(a, w) }> (x)
}
