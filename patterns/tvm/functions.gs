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

pattern tuple_argument (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.ExpandTupleArguments
  config "ExpandTupleArguments" = "1"
{
  pair = relax.tuple(x, c)
  y = private.difference(pair)
}

<domain: "private", opset_import: ["" : 18, "relax" : 1]>
difference (pair) => (r)
{
  a = relax.tuple_item <index = 0> (pair)
  b = relax.tuple_item <index = 1> (pair)
  r = Sub(a, b)
}

pattern nested_tuple_argument (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.ExpandTupleArguments
  config "ExpandTupleArguments" = "1"
{
  n = Neg(x)
  inner = relax.tuple(c, n)
  outer = relax.tuple(x, inner)
  y = private.deepest(x, outer)
}

<domain: "private", opset_import: ["" : 18, "relax" : 1]>
deepest (a, outer) => (r)
{
  inner = relax.tuple_item <index = 1> (outer)
  b = relax.tuple_item <index = 1> (inner)
  r = Mul(a, b)
}

pattern lift_function (T[S...] x) => (T[S...] y)
  triggers tvm.LambdaLift
  config "LambdaLift" = "1"
{
  y = relax.closure <body = size (a) => (r) { r = Abs(a) }> (x)
}

pattern lift_closure (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.LambdaLift
  config "LambdaLift" = "1"
{
  captured = Mul(x, c)
  y = relax.closure <body = shifted (a) => (r) { r = Add(a, captured) }> (x)
}

pattern lift_nested_closures (T[S...] x) => (T[S...] y, T[S...] z)
  triggers tvm.LambdaLift
  config "LambdaLift" = "1"
{
  n = Neg(x)
  y, z = relax.closure <body = outer (a) => (p, q)
  {
    p = Abs(a)
    q = relax.closure <body = inner (b) => (r) { s = Sub(b, n)  r = Mul(s, p) }> (a)
  }> (x)
}
