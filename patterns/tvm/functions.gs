# Passes over several functions. A function of the domain "private" has no global symbol, so they may change it.

pattern unused_output (T[S...] x) => (T[S...] y)
  triggers tvm.RemoveUnusedOutputs
  config "RemoveUnusedOutputs" = "1"
{
  y, unused = private.both(x)
}

<domain: "private", opset_import: ["" : 18]>
both (a) => (negated, size) { negated = Neg(a)  size = Abs(a) }

pattern unused_middle_output (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.RemoveUnusedOutputs
  config "RemoveUnusedOutputs" = "1"
{
  first, unused, last = private.three(x, c)
  y = Sub(first, last)
}

<domain: "private", opset_import: ["" : 18]>
three (a, b) => (sum, product, size) { sum = Add(a, b)  product = Mul(sum, b)  size = Abs(product) }

pattern outputs_of_two_calls (T[S...] x) => (T[S...] y)
  triggers tvm.RemoveUnusedOutputs
  config "RemoveUnusedOutputs" = "1"
{
  a, b, c = private.three_ways(x)
  d, y, e = private.three_ways(a)
}

<domain: "private", opset_import: ["" : 18]>
three_ways (a) => (negated, doubled, size) { negated = Neg(a)  doubled = Add(a, a)  size = Abs(a) }

pattern unused_parameter (T[S...] x, U[Z...] extra) => (T[S...] y)
  triggers tvm.RemoveUnusedParameters
  config "RemoveUnusedParameters" = "1"
{
  y = private.first(x, extra)
}

<domain: "private", opset_import: ["" : 18]>
first (a, ignored) => (r) { r = Neg(a) }

pattern unused_parameter_of_two_calls (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.RemoveUnusedParameters
  config "RemoveUnusedParameters" = "1"
{
  once = private.outer_two(x, x, c)
  y = private.outer_two(once, x, c)
}

<domain: "private", opset_import: ["" : 18]>
outer_two (a, ignored, b) => (r) { r = Sub(a, b) }

pattern unused_parameter_passed_on (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.RemoveUnusedParameters
  config "RemoveUnusedParameters" = "1"
{
  y = private.caller(c, x)
}

<domain: "private", opset_import: ["" : 18, "private" : 1]>
caller (ignored, a) => (r) { n = Neg(a)  r = private.callee(ignored, n) }

<domain: "private", opset_import: ["" : 18]>
callee (ignored, a) => (r) { r = Abs(a) }

pattern inline_twice (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.InlinePrivateFunctions
  config "InlinePrivateFunctions" = "1"
{
  once = private.shift(x, c)
  y = private.shift(once, c)
}

<domain: "private", opset_import: ["" : 18]>
shift (a, b) => (r) { sum = Add(a, b)  r = Abs(sum) }

pattern inline_nested (T[S...] x) => (T[S...] y)
  triggers tvm.InlinePrivateFunctions
  config "InlinePrivateFunctions" = "1"
{
  y = public.entry(x)
}

<domain: "public", opset_import: ["" : 18, "private" : 1]>
entry (a) => (r) { p, q = private.halves(a)  r = Sub(p, q) }

<domain: "private", opset_import: ["" : 18, "private" : 1]>
halves (a) => (above, below) { above = private.positive(a)  n = Neg(a)  below = private.positive(n) }

<domain: "private", opset_import: ["" : 18]>
positive (a) => (r) { r = Relu(a) }

pattern inline_branch (T[S...] x, bool flag) => (T[S...] y)
  triggers tvm.InlinePrivateFunctions
  config "InlinePrivateFunctions" = "1"
{
  y = private.choose(x, flag)
}

<domain: "private", opset_import: ["" : 18]>
choose (a, which) => (r)
{
  r = If(which) <then_branch = one () => (p) { p = Neg(a) }, else_branch = other () => (q) { q = Abs(a) }>
}
