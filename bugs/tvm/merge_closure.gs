# The module has a closure (or an If).
# verdict: error
# passes: MergeCompositeFunctions
# config: MergeCompositeFunctions=1
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
merge_closure (float x) => (float y)
{
  y = relax.closure <body = negate (a) => (b) { b = Neg(a) }> (x)
}
