# says: swapped_operands.gs:8:7: error: the rewrite of pattern 'swap' changes the value of 'y'
# says: before and
# never: one more line
pattern swap (T[S...] a, T[S...] b) => (y)
{
  y = Sub(a, b)
} becomes {
  y = Sub(b, a)
}
