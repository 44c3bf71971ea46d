# A lifted function is removed while a closure still needs it.
# verdict: error
# passes: InlinePrivateFunctions
# config: LambdaLift=1 InlinePrivateFunctions=1
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
inline_nested_closure (float x, float n) => (float y)
{
  y = relax.closure (x) <body = outer (a) => (p) {
    p = relax.closure <body = inner (b) => (r) { r = Sub(b, n) }> (a)
  }>
}
