# Each branch of an If has an intermediate tensor, and the second is taken. In like models KillAfterLastUse gets the
# blame.
# verdict: crash
# passes: StaticPlanBlockMemory
<ir_version: 8, opset_import: ["" : 18]>
plan_memory_branches (float[3, 1] x) => (float[3, 2] y)
  <float[1, 2] w = {1.0, 2.0}, bool first = {0}>
{
  y = If (first) <
    then_branch = one () => (float[3, 2] a) { p = MatMul(x, w)  a = Tanh(p) },
    else_branch = other () => (float[3, 2] b) { q = MatMul(x, w)  b = Softsign(q) }
  >
}
