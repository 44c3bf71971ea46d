# A function that returns a tuple is called on its own result.
# verdict: crash
# passes: DataflowUseInplaceCalls
# config: DataflowUseInplaceCalls=1
<ir_version: 8, opset_import: ["" : 18, "private" : 1]>
inplace_two_calls (float[2] x) => (float[2] y)
{
  n = Neg(x)
  a, b = private.both(n)
  c, y = private.both(a)
}

<domain: "private", opset_import: ["" : 18]>
both (a) => (negated, doubled) { negated = Neg(a)  doubled = Add(a, a) }
