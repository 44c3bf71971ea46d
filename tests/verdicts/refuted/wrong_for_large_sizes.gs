# says: wrong_for_large_sizes.gs:3:77: error: pattern 'head' declares a type that does not follow from its body
# says: N = 101
pattern head (float[N] x, const int64[1] a = 0, const int64[1] b = 100) => (float[N] y)
{
  y = Slice(x, a, b)
}
