# says: wrong_dtype.gs:3:33: error: pattern 'compare' declares a type that does not follow from its body
# says: 'y' is bool
pattern compare (T[S...] x) => (T[Y...] y)
{
  y = Less(x, x)
}
