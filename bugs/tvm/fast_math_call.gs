# The module calls a function, which is taken for an operator.
# verdict: error
# passes: FastMathTransform
# config: FastMathTransform=1
<ir_version: 8, opset_import: ["" : 18, "private" : 1]>
fast_math_call (float x) => (float y)
{
  y = private.negate(x)
}

<domain: "private", opset_import: ["" : 18]>
negate (a) => (b) { b = Neg(a) }
