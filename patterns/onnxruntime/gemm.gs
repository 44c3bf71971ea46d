# Passes that make a Gemm, or fold a neighbour into one.

pattern matmul_add (T[M, K] a, const T[K, N] w, const T[B...] bias) => (y)
  triggers onnxruntime.MatMulAddFusion, onnxoptimizer.fuse_matmul_add_bias_into_gemm,
           onnxsim.fuse_matmul_add_bias_into_gemm, onnxslim.FusionGemm, openvino.FullyConnectedBiasFusion
  when T in [float16, float]
  when rank(bias) == 1 || rank(bias) == 2
  when rank(bias) >= 1 && B[-1] == N
  when rank(bias) != 2 || B[0] == 1 || B[0] == M
  when static(a)
  when single_use(p)
{
  p = MatMul(a, w)
  y = Add(p, bias)
} becomes {
  y = Gemm(a, w, bias)
}

pattern add_matmul (T[M, K] a, T[K, N] b, T[N] bias) => (T[M, N] y)
  triggers onnxruntime.MatMulAddFusion
  when T in [float16, float]
  when single_use(p)
{
  p = MatMul(a, b)
  y = Add(bias, p)
} becomes {
  y = Gemm(a, b, bias)
}

pattern batched_matmul_add (T[B..., M, K] a, const T[K, N] w, const T[N] bias) => (T[B..., M, N] y)
  triggers onnxruntime.MatMulAddFusion, onnxsim.fuse_matmul_add_bias_into_gemm_batched, onnxslim.FusionGemm,
           openvino.FullyConnectedBiasFusion
  when T in [float16, float]
  when rank(a) >= 3
  when static(a)
  when single_use(p)
{
  p = MatMul(a, w)
  y = Add(p, bias)
}

pattern gemm_sum <int transA = 0, int transB = 0, float alpha = 1.0> (T[M, K] a, const T[J, N] w, T[C...] c) => (y)
  triggers onnxruntime.GemmSumFusion
  require transA in [0, 1] && transB in [0, 1]
  when rank(c) == 1 || rank(c) == 2
  when rank(c) >= 1 && C[-1] == shape(p)[1]
  when shape(y) == shape(p)
  when static(a) && static(c)
  when single_use(p)
{
  p = Gemm <transA = @transA, transB = @transB, alpha = @alpha> (a, w)
  y = Sum(p, c)
} becomes {
  y = Gemm <transA = @transA, transB = @transB, alpha = @alpha> (a, w, c)
}

pattern sum_gemm (T[M, K] a, const T[K, N] w, const T[N] c) => (T[M, N] y)
  triggers onnxruntime.GemmSumFusion, openvino.FullyConnectedBiasFusion
  when single_use(p)
{
  p = Gemm(a, w)
  y = Sum(c, p)
} becomes {
  y = Gemm(a, w, c)
}

pattern transposed_gemm_a <int transA = 0, int transB = 0, float alpha = 1.0, float beta = 1.0>
    (T[M, K] a, const T[J, N] w, const T[C] c) => (y)
  triggers onnxruntime.GemmTransposeFusion, onnxoptimizer.fuse_transpose_into_gemm, onnxsim.fuse_transpose_into_gemm
  require transA in [0, 1] && transB in [0, 1]
  when single_use(turned) && single_use(y)
{
  turned = Transpose <perm = [1, 0]> (a)
  y = Gemm <transA = @transA, transB = @transB, alpha = @alpha, beta = @beta> (turned, w, c)
} becomes {
  y = Gemm <transA = @(1 - transA), transB = @transB, alpha = @alpha, beta = @beta> (a, w, c)
}

pattern transposed_gemm_b <int transB = 0> (T[M, K] a, T[J, N] b) => (y)
  triggers onnxruntime.GemmTransposeFusion, onnxoptimizer.fuse_transpose_into_gemm, onnxsim.fuse_transpose_into_gemm,
           openvino.TransposeMatMul
  require transB in [0, 1]
  when single_use(turned) && single_use(y)
{
  turned = Transpose <perm = [1, 0]> (b)
  y = Gemm <transB = @transB> (a, turned)
} becomes {
  y = Gemm <transB = @(1 - transB)> (a, b)
}

pattern gemm_transposed <int transA = 0, int transB = 0> (T[M, K] a, const T[J, N] w) => (y)
  triggers onnxruntime.GemmTransposeFusion
  require transA in [0, 1] && transB in [0, 1]
  when single_use(p)
{
  p = Gemm <transA = @transA, transB = @transB> (a, w)
  y = Transpose <perm = [1, 0]> (p)
} becomes {
  y = Gemm <transA = @(1 - transB), transB = @(1 - transA)> (w, a)
}

pattern matmul_batchnorm (T[M, K] a, const T[K, N] w, const T[N] gain, const T[N] bias, const T[N] mean,
                          const T[N] variance in [0.25, 2]) => (T[M, N] y)
  triggers onnxruntime.MatMul_BatchNormalization_Fusion, openvino.BatchNormDecomposition
  when single_use(p)
{
  p = MatMul(a, w)
  y = BatchNormalization <epsilon = 0.001> (p, gain, bias, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.001)), const weights = w * factor,
           const offset = bias - mean * factor) {
  y = Gemm(a, weights, offset)
}

pattern matmul_reshape_batchnorm (T[M, K] a, const T[K, N] w, const int64[3] target = [-1, N, 1], const T[N] gain,
                                  const T[N] bias, const T[N] mean, const T[N] variance in [0.25, 2]) => (T[M, N, 1] y)
  triggers onnxruntime.MatMul_BatchNormalization_Fusion
  when single_use(p)
  when single_use(columns)
{
  p = MatMul(a, w)
  columns = Reshape(p, target)
  y = BatchNormalization <epsilon = 0.001> (columns, gain, bias, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.001)), const weights = w * factor,
           const offset = bias - mean * factor) {
  p = Gemm(a, weights, offset)
  y = Reshape(p, target)
}
