# says: invalid_rewrite.gs:8:7: error: pattern 'fuse' becomes an invalid graph, with every `when` true
# says: M = 1, K = 1, N = 1, B = 2
pattern fuse (float[M, K] a, float[K, N] w, float[B] bias) => (y)
{
  p = MatMul(a, w)
  y = Add(p, bias)
} becomes {
  y = Gemm(a, w, bias)
}
