# says: the rewrite of pattern 'relu_clip' changes the value of 'y'
# says: is 0 before and -
pattern relu_clip (T[S...] x, const T lo = -1, const T hi = 6) => (y)
  when is_float(T)
{
  r = Relu(x)
  y = Clip(r, lo, hi)
} becomes {
  y = Clip(x, lo, hi)
}
