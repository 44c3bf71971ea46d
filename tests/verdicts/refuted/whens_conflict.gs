# says: whens_conflict.gs:6:7: error: no valid instance of pattern 'never' meets every `when`
# says: whens_conflict.gs:4:
pattern never (float[M, K] a, float[J, N] b) => (y)
  when J < K
{
  y = MatMul(a, b)
}
