# What freezing does with constant weights: binary_folding.py, freezing_patterns.py and mkldnn_fusion.py.

pattern conv_shift <int pad = 0> (T[N, C, D...] x, const T[F, C, K...] w, const T[F, repeat(1, len(D))...] shift) => (y)
  triggers inductor.binary_folding
  config "freezing" = "1"
  when single_use(c) && len(D) >= 2
{
  c = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, w)
  y = Sub(c, shift)
} becomes (const offset = -reshape(shift, [F])) {
  y = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, w, offset)
}

pattern conv_gain <int group = 1, int stride = 1, int pad = 0>
    (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias, const T[1, F, 1, 1] gain in [0.5, 2]) => (y)
  triggers inductor.binary_folding
  config "freezing" = "1"
  when single_use(c)
{
  c = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, w, bias)
  y = Div(c, gain)
} becomes (const weights = w / reshape(gain, [F, 1, 1, 1]), const offset = bias / reshape(gain, [F])) {
  y = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, weights, offset)
}

pattern conv_batchnorm (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[F] bias, const T[F] gain, const T[F] shift,
                        const T[F] mean, const T[F] variance in [0.25, 2]) => (T[N, F, H, W] y)
  triggers inductor.binary_folding
  config "freezing" = "1"
  when single_use(c)
{
  c = Conv(x, w, bias)
  y = BatchNormalization(c, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.00001)), const weights = w * reshape(factor, [F, 1, 1, 1]),
           const offset = (bias - mean) * factor + shift) {
  y = Conv(x, weights, offset)
}

pattern linear_gain (T[M, K] x, const T[K, N] w, const T[N] bias, const T[N] gain) => (T[M, N] y)
  triggers inductor.binary_folding
  config "freezing" = "1"
  config "enable_linear_binary_folding" = "1"
  when single_use(p) && M > 1 && K > 1
{
  p = Gemm(x, w, bias)
  y = Mul(p, gain)
} becomes (const weights = w * gain, const offset = bias * gain) {
  y = Gemm(x, weights, offset)
}

pattern batched_linear_shift (T[B, M, K] x, const T[K, N] w, const T[N] shift) => (T[B, M, N] y)
  triggers inductor.binary_folding
  config "freezing" = "1"
  config "enable_linear_binary_folding" = "1"
  when single_use(p) && M > 1 && K > 1
{
  p = MatMul(x, w)
  y = Sub(p, shift)
} becomes (const offset = 0 - shift) {
  p = MatMul(x, w)
  y = Add(p, offset)
}

pattern two_projections (T[M, K] x, const T[K, N] v, const T[K, N] w) => (T[M, N] y)
  triggers inductor.concat_linear
  config "freezing" = "1"
  config "cpp.enable_concat_linear" = "1"
  when M > 1 && K > 1 && N > 1
{
  p = MatMul(x, v)
  q = MatMul(x, w)
  y = Mul(p, q)
} becomes (const int64[3] sizes = [M, 2, N], const int64 first = 0, const int64 second = 1) {
  weights = Concat <axis = 1> (v, w)
  both = MatMul(x, weights)
  parted = Reshape(both, sizes)
  p = Gather <axis = 1> (parted, first)
  q = Gather <axis = 1> (parted, second)
  y = Mul(p, q)
}

pattern three_biased_projections (T[M, K] x, const T[K, N] u, const T[K, N] v, const T[K, N] w, const T[N] r,
                                  const T[N] s, const T[N] t) => (T[M, N] y)
  triggers inductor.concat_linear
  config "freezing" = "1"
  config "cpp.enable_concat_linear" = "1"
  when M > 1 && K > 1 && N > 1
{
  a = Gemm(x, u, r)
  b = Gemm(x, v, s)
  c = Gemm(x, w, t)
  y = Max(a, b, c)
} becomes (const int64[3] sizes = [M, 3, N], const int64 first = 0, const int64 second = 1, const int64 third = 2) {
  weights = Concat <axis = 1> (u, v, w)
  biases = Concat <axis = 0> (r, s, t)
  joined = Gemm(x, weights, biases)
  parted = Reshape(joined, sizes)
  a = Gather <axis = 1> (parted, first)
  b = Gather <axis = 1> (parted, second)
  c = Gather <axis = 1> (parted, third)
  y = Max(a, b, c)
}

pattern packed_linear (T[M, K] x, const T[N, K] w, const T[N] bias) => (T[M, N] y)
  triggers inductor.mkldnn_linear_pack
  config "freezing" = "1"
  when T == float && M > 1 && K > 1
{
  y = Gemm <transB = 1> (x, w, bias)
}

pattern packed_conv_transpose <int group = 1, int stride = 1, int pad = 0>
    (T[N, C, H, W] x, const T[C, G, P, Q] w) => (y)
  triggers inductor.mkldnn_conv_pack
  config "freezing" = "1"
  when T == float
{
  y = ConvTranspose <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, w)
}

pattern conv_relu (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias)
    => (T[N, F, H, W] y)
  triggers inductor.mkldnn_unary_fusion
  config "freezing" = "1"
  when T == float && single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Relu(c)
}

pattern conv_hard_swish (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias)
    => (T[N, F, H, W] y)
  triggers inductor.mkldnn_unary_fusion
  config "freezing" = "1"
  when T == float && single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = HardSwish(c)
}

pattern conv_gelu (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias)
    => (T[N, F, H, W] y)
  triggers inductor.mkldnn_unary_fusion
  config "freezing" = "1"
  when T == float && single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Gelu(c)
}

pattern conv_leaky_relu <float alpha = 0.1> (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias)
    => (T[N, F, H, W] y)
  triggers inductor.mkldnn_leaky_relu_fusion
  config "freezing" = "1"
  when T == float && single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = LeakyRelu <alpha = @alpha> (c)
}

pattern conv_clip (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias, const T lo in [-1, 0], const T hi in [1, 6])
    => (T[N, F, H, W] y)
  triggers inductor.mkldnn_hardtanh_fusion
  config "freezing" = "1"
  when T == float && single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Clip(c, lo, hi)
}

pattern conv_residual (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias, T[N, F, H, W] other)
    => (T[N, F, H, W] y)
  triggers inductor.mkldnn_binary_fusion
  config "freezing" = "1"
  when T == float && single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Sub(c, other)
}

pattern conv_add_in_place (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias, T[N, F, H, W] other)
    => (T[N, F, H, W] y)
  triggers inductor.mkldnn_inplace_fusion
  config "freezing" = "1"
  when T == float && single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  skip = Neg(other)
  s = Add(c, skip)
  y = Relu(s)
}

pattern int8_weights (float[M, K] x, const int8[N, K] w in [-8, 8], const bfloat16[N] scale in [0.1, 1])
    => (float[M, N] y)
  triggers inductor.woq_int8
  when M > 1 && K > 1 && N > 1
{
  narrow = Cast <to = 16> (x)
  weights = Cast <to = 16> (w)
  p = Gemm <transB = 1> (narrow, weights)
  scaled = Mul(p, scale)
  y = Cast <to = 1> (scaled)
}
