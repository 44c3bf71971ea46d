# Rank by rank, this would be more paths than the budget allows.
# says: proved    pattern sum
pattern sum (T[A...] a, T[B...] b, T[C...] c, T[D...] d, T[E...] e, T[F...] f, T[G...] g) => (T[Y...] y)
{
  y = Sum(a, b, c, d, e, f, g)
}
