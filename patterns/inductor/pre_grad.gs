# Opt-in rewrites of the graph that Dynamo captures, other than those of splits and batches.

pattern conv_then_batchnorm <int group = 1> (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias, const T[F] gain,
                                             const T[F] shift, const T[F] mean, const T[F] variance in [0.25, 2]) => (y)
  triggers inductor.efficient_conv_bn_eval
  config "efficient_conv_bn_eval_fx_passes" = "1"
  when single_use(c)
{
  c = Conv <group = @group> (x, w, bias)
  y = BatchNormalization(c, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.00001)), const weights = w * reshape(factor, [F, 1, 1, 1]),
           const offset = (bias - mean) * factor + shift) {
  y = Conv <group = @group> (x, weights, offset)
}

pattern conv_transpose_then_batchnorm <int group = 1>
    (T[N, C, H, W] x, const T[C, G, P, Q] w, const T[F] gain, const T[F] shift, const T[F] mean,
     const T[F] variance in [0.25, 2]) => (y)
  triggers inductor.efficient_conv_bn_eval
  config "efficient_conv_bn_eval_fx_passes" = "1"
  when single_use(c)
{
  c = ConvTranspose <group = @group> (x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
}

pattern linear_then_batchnorm (T[M, K] x, const T[N, K] w, const T[N] bias, const T[N] gain, const T[N] shift,
                               const T[N] mean, const T[N] variance in [0.25, 2]) => (T[M, N] y)
  triggers inductor.efficient_conv_bn_eval
  config "efficient_conv_bn_eval_fx_passes" = "1"
  when single_use(p)
{
  p = Gemm <transB = 1> (x, w, bias)
  y = BatchNormalization(p, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.00001)), const weights = w * reshape(factor, [N, 1]),
           const offset = (bias - mean) * factor + shift) {
  y = Gemm <transB = 1> (x, weights, offset)
}

pattern einsum_per_feature (T[B, F, I] x, T[B, F, I, O] w, const T[O] bias) => (T[B, F, O] y)
  triggers inductor.replace_einsum_to_pointwise
  config "pre_grad_fusion_options.einsum_to_pointwise_pass" = "1"
{
  p = Einsum <equation = "bni,bnio->bno"> (x, w)
  y = Add(p, bias)
}
