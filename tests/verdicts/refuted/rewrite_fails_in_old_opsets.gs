# says: rewrite_fails_in_old_opsets.gs:7:7: error: pattern 'plain' becomes an invalid graph
# says: counterexample in opset 10
pattern plain (float[M, K] a, float[K, N] w) => (y)
{
  y = MatMul(a, w)
} becomes {
  y = Gemm(a, w)
}
