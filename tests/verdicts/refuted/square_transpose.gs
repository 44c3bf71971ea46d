# says: the rewrite of pattern 'square' changes the value of 'y'
# says: N = 2
# says: when N == 1
pattern square (T[N, N] x) => (y)
{
  y = Transpose(x)
} becomes {
  y = Identity(x)
}
