# says: ranks up to 6, dimensions from 1
# never: warning
pattern add_zero (T[S...] x, const T[U...] zero = 0) => (T[Y...] y)
  when product(U) == 1 && rank(zero) <= rank(x)
  when single_use(y)
{
  y = Add(zero, x)
} becomes {
  y = Identity(x)
}
