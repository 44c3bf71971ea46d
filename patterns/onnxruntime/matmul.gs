# Scales and Transposes that a MatMul absorbs.

pattern matmul_times_scale (T[B..., K] a, const T[K, N] w, const T factor in [1.5, 3]) => (T[B..., N] y)
  triggers onnxruntime.MatMulScaleFusion, openvino.MatMulMultiplyFusion
  when opset >= 9
  when T == float
  when single_use(p)
{
  p = MatMul(a, w)
  y = Mul(p, factor)
} becomes {
  y = com.microsoft.FusedMatMul <alpha = @(values(factor)[0])> (a, w)
}

pattern matmul_over_scale (T[B..., M, K] a, T[B..., K, N] b, const T divisor in [1.5, 8]) => (T[B..., M, N] y)
  triggers onnxruntime.MatMulScaleFusion
  when opset >= 9
  when T == float
  when single_use(p)
{
  p = MatMul(a, b)
  y = Div(p, divisor)
} becomes {
  y = com.microsoft.FusedMatMul <alpha = @(1 / values(divisor)[0])> (a, b)
}

pattern scaled_inputs_matmul (T[B..., K] a, T[K, N] b, const T factor in [1.5, 3], const T divisor in [1.5, 8])
    => (T[B..., N] y)
  triggers onnxruntime.MatMulScaleFusion
  when opset >= 9
  when T == float
  when single_use(left) && single_use(right)
{
  left = Mul(factor, a)
  right = Div(b, divisor)
  y = MatMul(left, right)
} becomes {
  y = com.microsoft.FusedMatMul <alpha = @(values(factor)[0] / values(divisor)[0])> (a, b)
}

pattern transposed_matmul_a (T[B..., K, M] a, const T[K, N] w) => (T[B..., M, N] y)
  triggers onnxruntime.MatmulTransposeFusion, openvino.TransposeMatMul
  when opset >= 9
  when T == float
  when single_use(turned)
{
  turned = Transpose <perm = @(range(len(B)) + [len(B) + 1, len(B)])> (a)
  y = MatMul(turned, w)
} becomes {
  y = com.microsoft.FusedMatMul <transA = 1> (a, w)
}

pattern transposed_matmul_b (T[B..., M, K] a, T[B..., N, K] b) => (T[B..., M, N] y)
  triggers onnxruntime.MatmulTransposeFusion
  when opset >= 9
  when T == float
  when single_use(turned)
{
  turned = Transpose <perm = @(range(len(B)) + [len(B) + 1, len(B)])> (b)
  y = MatMul(a, turned)
} becomes {
  y = com.microsoft.FusedMatMul <transB = 1> (a, b)
}

pattern transposed_matmul_batch (T[M, B..., K] a, T[B..., K, N] b) => (T[B..., M, N] y)
  triggers onnxruntime.MatmulTransposeFusion
  when opset >= 9
  when T == float
  when rank(a) >= 3
  when single_use(turned)
{
  turned = Transpose <perm = @(range(1, len(B) + 1) + [0, len(B) + 1])> (a)
  y = MatMul(turned, b)
} becomes {
  y = com.microsoft.FusedMatMul <transBatchA = 1> (a, b)
}

pattern transposed_fused_matmul <float alpha = 0.5> (T[B..., M, K] a, const T[K, N] w) => (T[B..., M, N] y)
  triggers onnxruntime.MatmulTransposeFusion
  when T == float
  when single_use(turned)
{
  turned = Transpose <perm = @(range(len(B)) + [len(B) + 1, len(B)])> (a)
  y = com.microsoft.FusedMatMul <transA = 1, alpha = @alpha> (turned, w)
} becomes {
  y = com.microsoft.FusedMatMul <alpha = @alpha> (a, w)
}
