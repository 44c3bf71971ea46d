# Operators are fused across an inlined If, and a variable is then not defined.
# verdict: error
# passes: FuseOps
# config: InlinePrivateFunctions=1
<ir_version: 8, opset_import: ["" : 18, "private" : 1]>
fuse_across_branch (float x, float z, bool first) => (float y)
{
  n = Neg(z)
  r = private.choose(x, first)
  y = Mul(r, n)
}

<domain: "private", opset_import: ["" : 18]>
choose (a, which) => (r)
{
  r = If (which) <then_branch = one () => (p) { p = Neg(a) }, else_branch = other () => (q) { q = Abs(a) }>
}
