# says: values exactly in
# never: warning
pattern distribute (T[N] a, T[N] b, T[N] c) => (y)
  when is_integer(T)
{
  sum = Add(b, c)
  y = Mul(a, sum)
} becomes {
  p = Mul(a, b)
  q = Mul(a, c)
  y = Add(p, q)
}
