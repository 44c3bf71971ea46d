# says: changes the value of 'y'
# says: N = 501
# says: proved if you add: when N <= 500
pattern sum_of_first (float[N] x) => (y)
  when opset >= 13
{
  y = ReduceSum(x)
} becomes (const int64[1] start = 0, const int64[1] end = 500) {
  first = Slice(x, start, end)
  y = ReduceSum(first)
}
