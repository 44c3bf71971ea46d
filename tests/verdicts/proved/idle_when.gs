# says: idle_when.gs:4:8: warning: this `when` of pattern 'product' cannot be false
# never: idle_when.gs:5
pattern product (float[M, K] a, float[J, N] b) => (float[M, N] y)
  when J == K
  when M == N
{
  y = MatMul(a, b)
}
