# An activation that moves into the Gemm or Conv before it.

pattern gemm_relu <int transA = 0, int transB = 0, float alpha = 1.0, float beta = 1.0>
    (T[M, K] a, const T[J, N] w, const T[C] bias) => (y)
  triggers onnxruntime.GemmActivationFusion
  require transA in [0, 1] && transB in [0, 1]
  when T == float
  when single_use(p)
{
  p = Gemm <transA = @transA, transB = @transB, alpha = @alpha, beta = @beta> (a, w, bias)
  y = Relu(p)
} becomes {
  y = com.microsoft.FusedGemm <transA = @transA, transB = @transB, alpha = @alpha, beta = @beta, activation = "Relu">
      (a, w, bias)
}

pattern gemm_sigmoid (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = Sigmoid(p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "Sigmoid"> (a, w, bias)
}

pattern gemm_tanh (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = Tanh(p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "Tanh"> (a, w, bias)
}

pattern gemm_leaky_relu <float alpha = 0.1> (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = LeakyRelu <alpha = @alpha> (p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "LeakyRelu", activation_alpha = @alpha> (a, w, bias)
}

pattern gemm_elu <float alpha = 1.0> (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = Elu <alpha = @alpha> (p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "Elu", activation_alpha = @alpha> (a, w, bias)
}

pattern gemm_hard_sigmoid <float alpha = 0.2, float beta = 0.5>
    (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = HardSigmoid <alpha = @alpha, beta = @beta> (p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "HardSigmoid", activation_alpha = @alpha, activation_beta = @beta>
      (a, w, bias)
}

pattern gemm_selu (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion, openvino.FullyConnectedBiasFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = Selu(p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "Selu", activation_alpha = 1.6732632, activation_gamma = 1.050701>
      (a, w, bias)
}

pattern gemm_softplus (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = Softplus(p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "Softplus"> (a, w, bias)
}

pattern gemm_softsign (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = Softsign(p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "Softsign"> (a, w, bias)
}

pattern gemm_thresholded_relu <float alpha = 0.1> (T[M, K] a, const T[K, N] w, const T[N] bias) => (T[M, N] y)
  triggers onnxruntime.GemmActivationFusion
  when T == float
  when single_use(p)
{
  p = Gemm(a, w, bias)
  y = ThresholdedRelu <alpha = @alpha> (p)
} becomes {
  y = com.microsoft.FusedGemm <activation = "ThresholdedRelu", activation_alpha = @alpha> (a, w, bias)
}

pattern conv_relu <int pad = 0> (T[N, C, D...] x, const T[F, C, K...] w) => (y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, w)
  y = Relu(c)
} becomes {
  y = com.microsoft.FusedConv <pads = @(repeat(pad, 2 * len(D))), activation = "Relu"> (x, w)
}

pattern grouped_conv_relu <int group = 1, int stride = 1, int dilation = 1>
    (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias) => (y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <group = @group, strides = [@stride, @stride], dilations = [@dilation, 1]> (x, w, bias)
  y = Relu(c)
} becomes {
  y = com.microsoft.FusedConv <group = @group, strides = [@stride, @stride], dilations = [@dilation, 1],
                               activation = "Relu"> (x, w, bias)
}

pattern conv_sigmoid (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias) => (T[N, F, H, W] y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Sigmoid(c)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "Sigmoid"> (x, w, bias)
}

pattern conv_tanh (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias) => (T[N, F, H, W] y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Tanh(c)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "Tanh"> (x, w, bias)
}

pattern conv_leaky_relu <float alpha = 0.1>
    (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias) => (T[N, F, H, W] y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = LeakyRelu <alpha = @alpha> (c)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "LeakyRelu", activation_params = [@alpha]>
      (x, w, bias)
}

pattern conv_hard_sigmoid <float alpha = 0.2, float beta = 0.5>
    (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias) => (T[N, F, H, W] y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = HardSigmoid <alpha = @alpha, beta = @beta> (c)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "HardSigmoid", activation_params = [@alpha, @beta]>
      (x, w, bias)
}

pattern conv_clip
    (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias, const T lo in [-2, 0],
     const T hi in [1, 6]) => (T[N, F, H, W] y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Clip(c, lo, hi)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "Clip",
                               activation_params = @(values(lo) + values(hi))> (x, w, bias)
}

pattern conv_clip_by_attributes (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias) => (T[N, F, H, W] y)
  triggers onnxruntime.ConvActivationFusion
  when T == float
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Clip <min = 0.0, max = 6.0> (c)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "Clip", activation_params = [0.0, 6.0]>
      (x, w, bias)
}

# NchwcTransformer comes first, and leaves only Convs whose weights are not constant.

pattern conv_residual (T[N, C, H, W] x, T[C, C, P, Q] w, const T[C] bias, T[N, C, H, W] skip) => (T[N, C, H, W] y)
  triggers onnxruntime.ConvAddActivationFusion
  when T == float
  when static(x) && static(skip)
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Add(c, skip)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER"> (x, w, bias, skip)
}

pattern conv_residual_relu (T[N, C, H, W] x, T[C, C, P, Q] w, const T[C] bias, T[N, C, H, W] skip) => (T[N, C, H, W] y)
  triggers onnxruntime.ConvAddActivationFusion
  when T == float
  when static(x) && static(skip)
  when single_use(c) && single_use(total)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  total = Add(c, skip)
  y = Relu(total)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "Relu"> (x, w, bias, skip)
}

pattern conv_residual_sigmoid
    (T[N, C, H, W] x, T[C, C, P, Q] w, const T[C] bias, T[N, C, H, W] skip) => (T[N, C, H, W] y)
  triggers onnxruntime.ConvAddActivationFusion
  when T == float
  when static(x) && static(skip)
  when single_use(c) && single_use(total)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  total = Add(skip, c)
  y = Sigmoid(total)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "Sigmoid"> (x, w, bias, skip)
}

pattern conv_residual_clip
    (T[N, C, H, W] x, T[C, C, P, Q] w, const T[C] bias, T[N, C, H, W] skip, const T lo in [-2, 0],
     const T hi in [1, 6]) => (T[N, C, H, W] y)
  triggers onnxruntime.ConvAddActivationFusion
  when T == float
  when static(x) && static(skip)
  when single_use(c) && single_use(total)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  total = Add(c, skip)
  y = Clip(total, lo, hi)
} becomes {
  y = com.microsoft.FusedConv <auto_pad = "SAME_UPPER", activation = "Clip",
                               activation_params = @(values(lo) + values(hi))> (x, w, bias, skip)
}
