# Shapes as values, and sizes that only the run knows.

pattern fill_like (T[S...] x, const T c) => (T[S...] y)
  triggers tvm.VMShapeLower
{
  sizes = relax.shape_of(x)
  filled = relax.full(sizes, c)
  y = Add(x, filled)
}

pattern free_sizes (T[S...] x) => (T[S...] y)
  triggers tvm.VMShapeLower
{
  sizes = relax.shape_of(x)
  free = relax.match_cast(x)
  a = Abs(free)
  n = Neg(a)
  y = relax.match_cast(n, sizes)
}

pattern shape_as_argument (T[S...] x) => (T[S...] y)
  triggers tvm.LowerRuntimeBuiltin
{
  sizes = relax.shape_of(x)
  flat = relax.flatten(x)
  y = private.restore(flat, sizes)
}

<domain: "private", opset_import: ["" : 18, "relax" : 1]>
restore (line, sizes) => (r) { n = Neg(line)  r = relax.reshape(n, sizes) }

pattern shape_as_numbers (T[S...] x) => (T[S...] y)
  triggers tvm.FoldConstant
  when rank(x) >= 1
  when static(x)
{
  sizes = relax.shape_of(x)
  vector = relax.shape_to_tensor(sizes)
  total = relax.sum(vector)
  count = Cast <to = @T> (total)
  y = Div(x, count)
}

# BindSymbolicVars has work only where the seed keeps a symbolic size, which a pattern cannot ask for.
pattern bind_sizes (T[N, S...] x) => (T[N, S...] y)
  triggers tvm.LowerRuntimeBuiltin
  config "BindSymbolicVars" = "1"
{
  sizes = relax.shape_of(x)
  flat = relax.flatten(x)
  y = relax.reshape(flat, sizes)
}
