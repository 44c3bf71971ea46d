# A product is added to an alias of itself, which makes a cycle between groups.
# verdict: error
# passes: FuseOpsByPattern
# config: FuseOpsByPattern=1
<ir_version: 8, opset_import: ["" : 18]>
pattern_cycle (float[1] x) => (float y)
  <float[1] w = {0.5}>
{
  p = MatMul(x, w)
  q = Identity(p)
  y = Add(q, p)
}
