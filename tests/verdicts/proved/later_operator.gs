# says: pattern gelu (opsets 20-
pattern gelu (T[S...] x) => (T[S...] y)
{
  y = Gelu(x)
}
