# Expressions of constants, which IREE hoists into globals and then evaluates with a second compilation.

pattern scaled_weights (T[M, K] x, const T[K, N] w, const T[N] gain) => (T[M, N] y)
  triggers iree.JitGlobals, iree.HoistIntoGlobals
  when K > 1 && N > 1
{
  scaled = Mul(w, gain)
  y = MatMul(x, scaled)
} becomes (const scaled = w * gain) {
  y = MatMul(x, scaled)
}

pattern masked_weights (T[M, K] x, const U[K, N] a, const U[N] b, const T[K, N] w, const T zero = 0) => (T[M, N] y)
  triggers iree.JitGlobals, iree.HoistIntoGlobals
  when K > 1 && N > 1
{
  mask = Less(a, b)
  masked = Where(mask, w, zero)
  y = MatMul(x, masked)
}

pattern constant_reduction (T[M, N] x, const T[K, N] table, const int64[1] axes = [0]) => (T[M, N] y)
  triggers iree.HoistIntoGlobals, iree.JitGlobals
  when K > 1 && N > 1
{
  peak = ReduceMax(table, axes)
  y = Sub(x, peak)
}

pattern joined_weights (T[M, K] x, const U[K, A] a in [0, 9], const U[K, B] b in [0, 9]) => (y)
  triggers iree.HoistIntoGlobals, iree.JitGlobals
  when K > 1
{
  joined = Concat <axis = 1> (a, b)
  doubled = Add(joined, joined)
  widened = Cast <to = @T> (doubled)
  y = MatMul(x, widened)
}
