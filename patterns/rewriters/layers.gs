# Convolutions and products that take in a neighbour. Those that ONNX Runtime folds too are in ../onnxruntime/.

pattern scaled_input_conv (T[N, C, H, W] x, const T[C, 1, 1] gain, const T[F, C, P, Q] w, const T[F] bias) => (y)
  triggers onnxsim.fuse_preceding_mul_into_conv, openvino.MultiplyConvolutionFusion
  when single_use(scaled)
{
  scaled = Mul(x, gain)
  y = Conv(scaled, w, bias)
} becomes (const folded = w * gain) {
  y = Conv(x, folded, bias)
}

pattern conv_zero_bias (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias = 0) => (y)
  triggers onnxscript.remove_optional_bias_from_conv
{
  y = Conv(x, w, bias)
} becomes {
  y = Conv(x, w)
}

pattern conv_same_padding <int stride = 1> (T[N, C, H, W] x, const T[F, C, 3, 3] w) => (y)
  triggers onnxscript.normalize_pad_format_conv
  when stride == 1
  when static(x)
{
  y = Conv <auto_pad = "SAME_UPPER", strides = [@stride, @stride]> (x, w)
} becomes {
  y = Conv <pads = [1, 1, 1, 1]> (x, w)
}

pattern integer_conv_same_padding (uint8[N, C, H, W] x in [0, 60], const uint8[F, C, 3, 3] w in [0, 60]) => (y)
  triggers onnxscript.normalize_pad_format_conv_integer
  when static(x)
{
  y = ConvInteger <auto_pad = "SAME_LOWER"> (x, w)
} becomes {
  y = ConvInteger <pads = [1, 1, 1, 1]> (x, w)
}

pattern pad_integer_conv (uint8[N, C, H, W] x in [0, 60], const int64[8] pads = [0, 0, 1, 1, 0, 0, 1, 1],
                          const uint8[F, C, P, Q] w in [0, 60]) => (y)
  triggers onnxscript.fuse_pad_into_conv_integer
{
  padded = Pad(x, pads)
  y = ConvInteger(padded, w)
} becomes {
  y = ConvInteger <pads = [1, 1, 1, 1]> (x, w)
}

pattern quantised_conv_zero_bias (uint8[N, C, H, W] x in [0, 60], const float step in [0.02, 0.05], const uint8 zero = 30,
                                  const uint8[F, C, P, Q] w in [0, 60], const int32[F] bias = 0) => (y)
  triggers onnxscript.remove_optional_bias_from_qlinear_conv, openvino.ConvolutionTransformation
{
  y = QLinearConv(x, step, zero, w, step, zero, step, zero, bias)
} becomes {
  y = QLinearConv(x, step, zero, w, step, zero, step, zero)
}

pattern transposed_conv_zero_bias (T[N, C, H, W] x, const T[C, F, P, Q] w, const T[F] bias = 0) => (y)
  triggers onnxscript.remove_optional_bias_from_conv_transpose
{
  y = ConvTranspose(x, w, bias)
} becomes {
  y = ConvTranspose(x, w)
}

pattern transposed_conv_add (T[N, C, H, W] x, const T[C, F, P, Q] w, const T[F, 1, 1] shift) => (y)
  triggers onnxslim.FusionConvTransposeAdd
  when F > 1
  when single_use(c)
{
  c = ConvTranspose(x, w)
  y = Add(c, shift)
} becomes (const bias = reshape(shift, [F])) {
  y = ConvTranspose(x, w, bias)
}

pattern transposed_conv_mul (T[N, C, H, W] x, const T[C, F, P, Q] w, const T[F, 1, 1] gain) => (y)
  triggers onnxslim.FusionConvTransposeMul, openvino.ConvolutionBackpropDataMultiplyFusion
  when F > 1
  when single_use(c)
{
  c = ConvTranspose(x, w)
  y = Mul(c, gain)
} becomes (const folded = w * gain) {
  y = ConvTranspose(x, folded)
}

pattern transposed_conv_batchnorm (T[N, C, H, W] x, const T[C, F, P, Q] w, const T[F] gain, const T[F] shift,
                                   const T[F] mean, const T[F] variance in [0.25, 2]) => (y)
  triggers onnxscript.fuse_batchnorm_into_conv_transpose, onnxsim.fuse_bn_into_conv, onnxslim.FusionConvTransposeBN,
           openvino.ConvolutionBackpropDataMultiplyFusion
  when single_use(c)
{
  c = ConvTranspose(x, w)
  y = BatchNormalization <epsilon = 0.125> (c, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + 0.125), const folded = w * reshape(factor, [F, 1, 1]),
           const bias = shift - mean * factor) {
  y = ConvTranspose(x, folded, bias)
}

pattern gemm_zero_bias (T[M, K] x, const T[K, N] w, const T[N] bias = 0) => (y)
  triggers onnxscript.remove_optional_bias_from_gemm
  when opset >= 11
{
  y = Gemm(x, w, bias)
} becomes {
  y = Gemm(x, w)
}

pattern gemm_batchnorm (T[M, K] x, const T[K, N] w, const T[N] bias, const T[N] gain, const T[N] shift, const T[N] mean,
                        const T[N] variance in [0.25, 2]) => (y)
  triggers onnxscript.fuse_batchnorm_into_gemm, openvino.BatchNormDecomposition
  when single_use(p)
{
  p = Gemm(x, w, bias)
  y = BatchNormalization <epsilon = 0.125> (p, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + 0.125), const folded = w * factor,
           const moved = (bias - mean) * factor + shift) {
  y = Gemm(x, folded, moved)
}

pattern gemm_reshape_mul (T[M, K] x, const T[N, K] w, const T[N] bias, const int64[3] sizes = [1, M, N], const T[N] gain) => (y)
  triggers onnxslim.FusionGemmMul
  when single_use(p)
  when single_use(rows)
{
  p = Gemm <transB = 1> (x, w, bias)
  rows = Reshape(p, sizes)
  y = Mul(rows, gain)
} becomes (const folded = w * reshape(gain, [N, 1]), const scaled = bias * gain) {
  p = Gemm <transB = 1> (x, folded, scaled)
  y = Reshape(p, sizes)
}

pattern gemm_reshape_add (T[M, K] x, const T[N, K] w, const T[N] bias, const int64[3] sizes = [1, M, N], const T[N] shift) => (y)
  triggers onnxslim.FusionGemmAdd, openvino.FullyConnectedBiasFusion
  when single_use(p)
  when single_use(rows)
{
  p = Gemm <transB = 1> (x, w, bias)
  rows = Reshape(p, sizes)
  y = Add(rows, shift)
} becomes (const both = bias + shift) {
  p = Gemm <transB = 1> (x, w, both)
  y = Reshape(p, sizes)
}

pattern flattened_matmul (T[B, M, K] x, const int64[2] flat = [B * M, K], T[K, N] w, const int64[3] deep = [B, M, N]) => (y)
  triggers onnxscript.one_reshape_matmul_reshape, openvino.DeReshapeFullyConnected
  when B > 1
  when static(x) && static(w)
{
  rows = Reshape(x, flat)
  p = MatMul(rows, w)
  y = Reshape(p, deep)
} becomes {
  y = MatMul(x, w)
}

pattern flattened_batches_matmul (T[A, B, M, K] x, const int64[3] left = [A * B, M, K], T[A, B, K, N] w,
                                  const int64[3] right = [A * B, K, N], const int64[4] deep = [A, B, M, N]) => (y)
  triggers onnxscript.two_reshapes_matmul_reshape, openvino.DeReshapeMatMul
  when static(x) && static(w)
{
  a = Reshape(x, left)
  b = Reshape(w, right)
  p = MatMul(a, b)
  y = Reshape(p, deep)
} becomes {
  y = MatMul(x, w)
}

pattern einsum_product (T[B, H, M, K] x, T[B, H, K, N] w) => (y)
  triggers onnxoptimizer.replace_einsum_with_matmul, openvino.EinsumDecomposition
  config "replace_einsum_with_matmul" = "1"
  when T in [float16, float, double]
{
  y = Einsum <equation = "bhij,bhjd->bhid"> (x, w)
} becomes {
  y = MatMul(x, w)
}

pattern sliced_table_matmul (T[M, N] x, const T[M + 1, K] table, int64[1] starts = 1, int64[1] ends = [M + 1],
                             const int64[1] axes = 0, const T[K, N] w) => (y)
  triggers onnxoptimizer.adjust_slice_and_matmul
  config "adjust_slice_and_matmul" = "1"
  when single_use(rows)
{
  rows = Slice(table, starts, ends, axes)
  p = MatMul(rows, w)
  y = Add(x, p)
} becomes {
  whole = MatMul(table, w)
  p = Slice(whole, starts, ends, axes)
  y = Add(x, p)
}

pattern three_projections (T[B, L, K] x, const T[K, N] wq, const T[K, N] wk, const T[K, N] wv) => (y)
  triggers onnxoptimizer.fuse_qkv, onnxsim.fuse_qkv
  when opset >= 13
{
  shared = Neg(x)
  q = MatMul(shared, wq)
  k = MatMul(shared, wk)
  v = MatMul(shared, wv)
  qk = Mul(q, k)
  y = Sub(qk, v)
} becomes (const int64[3] sizes = [N, N, N]) {
  shared = Neg(x)
  w = Concat <axis = 1> (wq, wk, wv)
  p = MatMul(shared, w)
  q, k, v = Split <axis = -1> (p, sizes)
  qk = Mul(q, k)
  y = Sub(qk, v)
}

pattern eager_attention (float[B, L, 8] x, const float[8, 8] wq in [-0.5, 0.5], const float[8, 8] wk in [-0.5, 0.5],
                         const float[8, 8] wv in [-0.5, 0.5], const float[8] bq, const float[8] bk, const float[8] bv,
                         const int64[4] split = [B, L, 2, 4], const float root = 2, const int64[3] joined = [B, L, 8],
                         const float[8, 8] wo in [-0.5, 0.5]) => (float[B, L, 8] y)
  triggers onnxsim.fuse_attention, openvino.TokenizeMHASnippets
  when B > 1 && L > 1
  when static(x)
{
  pq = MatMul(x, wq)
  pk = MatMul(x, wk)
  pv = MatMul(x, wv)
  q = Add(bq, pq)
  k = Add(bk, pk)
  v = Add(bv, pv)
  sq = Reshape(q, split)
  sk = Reshape(k, split)
  sv = Reshape(v, split)
  hq = Transpose <perm = [0, 2, 1, 3]> (sq)
  hk = Transpose <perm = [0, 2, 3, 1]> (sk)
  hv = Transpose <perm = [0, 2, 1, 3]> (sv)
  scores = MatMul(hq, hk)
  scaled = Div(scores, root)
  shares = Softmax <axis = -1> (scaled)
  mixed = MatMul(shares, hv)
  turned = Transpose <perm = [0, 2, 1, 3]> (mixed)
  context = Reshape(turned, joined)
  y = MatMul(context, wo)
}

pattern causal_grouped_attention (float[B, 2, 32] x, const float[32, 32] wq in [-0.3, 0.3], const float[32, 16] wk in [-0.3, 0.3],
                                  const float[32, 16] wv in [-0.3, 0.3], const int64[4] heads = [B, 2, 4, 8],
                                  const int64[4] groups = [B, 2, 2, 8], const int64[1] third = 2,
                                  const int64[5] copies = [B, 2, 2, 2, 8], const int64[4] repeated = [B, 4, 2, 8],
                                  const float root = sqrt(8.0), const float[1, 1, 2, 2] mask = [0.0, -inf, 0.0, 0.0],
                                  const int64[3] joined = [B, 2, 32], const float[32, 32] wo in [-0.3, 0.3]) => (y)
  triggers onnxsim.fuse_gqa, openvino.TransposeMatMul
  when static(x)
{
  q = MatMul(x, wq)
  k = MatMul(x, wk)
  v = MatMul(x, wv)
  sq = Reshape(q, heads)
  sk = Reshape(k, groups)
  sv = Reshape(v, groups)
  hq = Transpose <perm = [0, 2, 1, 3]> (sq)
  gk = Transpose <perm = [0, 2, 1, 3]> (sk)
  gv = Transpose <perm = [0, 2, 1, 3]> (sv)
  uk = Unsqueeze(gk, third)
  uv = Unsqueeze(gv, third)
  ek = Expand(uk, copies)
  ev = Expand(uv, copies)
  hk = Reshape(ek, repeated)
  hv = Reshape(ev, repeated)
  tk = Transpose <perm = [0, 1, 3, 2]> (hk)
  scores = MatMul(hq, tk)
  scaled = Div(scores, root)
  masked = Add(scaled, mask)
  shares = Softmax <axis = -1> (masked)
  mixed = MatMul(shares, hv)
  turned = Transpose <perm = [0, 2, 1, 3]> (mixed)
  context = Reshape(turned, joined)
  y = MatMul(context, wo)
}
