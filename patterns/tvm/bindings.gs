# Bindings that are repeated, unused, trivial or out of order.

pattern repeated_call (T[S...] x, const T[S...] c) => (T[S...] y)
  triggers tvm.EliminateCommonSubexpr
  config "EliminateCommonSubexpr" = "1"
{
  a = Add(x, c)
  b = Add(x, c)
  y = Mul(a, b)
} becomes {
  a = Add(x, c)
  y = Mul(a, a)
}

pattern repeated_chain <int axis = -1> (T[S...] x) => (T[S...] y, T[S...] z)
  triggers tvm.EliminateCommonSubexpr
  config "EliminateCommonSubexpr" = "1"
{
  a = Neg(x)
  b = Neg(x)
  y = Softmax <axis = @axis> (a)
  z = Softmax <axis = @axis> (b)
} becomes {
  a = Neg(x)
  y = Softmax <axis = @axis> (a)
  z = Identity(y)
}

pattern equal_constants (T[S..., N] x, const T[N] a = 3, const T[N] b = 3) => (T[S..., N] y)
  triggers tvm.EliminateCommonSubexpr
  config "EliminateCommonSubexpr" = "1"
{
  p = Mul(x, a)
  q = Mul(x, b)
  y = Add(p, q)
} becomes {
  p = Mul(x, a)
  y = Add(p, p)
}

pattern repeated_in_branch (T[S...] x, bool flag) => (T[S...] y)
  triggers tvm.EliminateCommonSubexpr
  config "EliminateCommonSubexpr" = "1"
{
  outer = Abs(x)
  chosen = If(flag) <
    then_branch = again () => (first) { a = Abs(x)  b = Abs(x)  first = Add(a, b) },
    else_branch = other () => (second) { second = Neg(x) }
  >
  y = Sub(chosen, outer)
}

pattern unused_chain (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.DeadCodeElimination
  config "DeadCodeElimination" = "1"
{
  y = Abs(x)
  a = Add(y, c)
  unused = Neg(a)
} becomes {
  y = Abs(x)
}

pattern unused_in_branch (T[S...] x, bool flag) => (T[S...] y)
  triggers tvm.DeadCodeElimination
  config "DeadCodeElimination" = "1"
{
  n = Neg(x)
  y = If(flag) <
    then_branch = wasteful () => (first) { unused = Abs(n)  first = Add(x, x) },
    else_branch = other () => (second) { second = Relu(n) }
  >
}

pattern unused_function (T[S...] x) => (T[S...] y)
  triggers tvm.DeadCodeElimination
  config "DeadCodeElimination" = "1"
{
  unused = private.twice(x)
  y = Neg(x)
} becomes {
  y = Neg(x)
}

<domain: "private", opset_import: ["" : 18]>
twice (a) => (r) { r = Add(a, a) }

pattern alias_chain (T[S...] x) => (T[S...] y)
  triggers tvm.CanonicalizeBindings
  config "CanonicalizeBindings" = "1"
{
  a = Identity(x)
  b = Identity(a)
  y = Add(a, b)
} becomes {
  y = Add(x, x)
}

pattern alias_of_result (T[S...] x) => (T[S...] y, T[S...] z)
  triggers tvm.CanonicalizeBindings
  config "CanonicalizeBindings" = "1"
{
  n = Neg(x)
  y = Identity(n)
  z = Identity(n)
} becomes {
  y = Neg(x)
  z = Identity(y)
}

pattern interleaved_chains (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.TopologicalSort
  config "TopologicalSort" = "1"
{
  a = Neg(x)
  b = Abs(x)
  p = Add(a, c)
  q = Mul(b, c)
  y = Sub(p, q)
}

pattern consecutive_chains (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.TopologicalSort
  config "TopologicalSort" = "breadth-first,from-inputs"
{
  a = Neg(x)
  p = Add(a, c)
  b = Abs(x)
  q = Mul(b, c)
  y = Sub(p, q)
}

pattern reshape_twice (T[M, N] x, const int64[1] flat = [M * N], const int64[2] turned = [N, M]) => (T[N, M] y)
  triggers tvm.RemoveRedundantReshape
  config "RemoveRedundantReshape" = "1"
{
  line = Reshape(x, flat)
  y = Reshape(line, turned)
} becomes {
  y = Reshape(x, turned)
}

pattern reshape_to_same (T[S...] x) => (T[S...] y)
  triggers tvm.RemoveRedundantReshape
  config "RemoveRedundantReshape" = "1"
{
  sizes = Shape(x)
  same = Reshape(x, sizes)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern tuple_taken_apart (T[S...] x) => (T[S...] y)
  triggers tvm.CanonicalizeBindings
  config "CanonicalizeBindings" = "1"
{
  n = Neg(x)
  pair = relax.tuple(x, n)
  a = relax.tuple_item <index = 0> (pair)
  b = relax.tuple_item <index = 1> (pair)
  y = Mul(a, b)
}

pattern needless_cast (T[S...] x) => (T[S...] y)
  triggers tvm.CanonicalizeBindings
  config "CanonicalizeBindings" = "1"
{
  sizes = relax.shape_of(x)
  free = relax.match_cast(x)
  n = Neg(free)
  y = relax.match_cast(n, sizes)
}

pattern repeated_cast (T[S...] x) => (T[S...] y)
  triggers tvm.EliminateCommonSubexpr
  config "EliminateCommonSubexpr" = "1"
{
  sizes = relax.shape_of(x)
  a = relax.match_cast(x, sizes)
  b = relax.match_cast(x, sizes)
  y = Add(a, b)
}

pattern unused_tuple_item <int axis = 0> (T[S...] x) => (y)
  triggers tvm.DeadCodeElimination
  config "DeadCodeElimination" = "1"
{
  a, b = relax.split <sections = 2, axis = @axis> (x)
  y = Neg(a)
}

pattern outside_blocks (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.ConvertToDataflow
  config "ConvertToDataflow" = "1"
{
  a = relax.add <__dataflow = 0> (x, c)
  b = relax.abs <__dataflow = 0> (a)
  y = relax.multiply <__dataflow = 0> (a, b)
}

pattern between_blocks (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.ConvertToDataflow
  config "ConvertToDataflow" = "1"
{
  a = relax.negative <__dataflow = 2> (x)
  b = relax.add <__dataflow = 0> (a, c)
  d = relax.abs <__dataflow = 0> (b)
  y = relax.subtract <__dataflow = 3> (d, a)
}
