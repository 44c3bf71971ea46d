# Rules that fold a constant, per-channel neighbour into a Conv's weights and bias.

pattern conv_add <int pad = 0> (T[N, C, D...] x, const T[F, C, K...] w, const T[F, repeat(1, len(D))...] shift) => (y)
  triggers onnxruntime.ConvAddFusion, onnxoptimizer.fuse_add_bias_into_conv, onnxsim.fuse_add_bias_into_conv,
           onnxslim.FusionConvAdd
  when single_use(c)
{
  c = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, w)
  y = Add(c, shift)
} becomes (const offset = reshape(shift, [F])) {
  y = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, w, offset)
}

pattern biased_conv_add <int group = 1, int stride = 1, int pad = 0>
    (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias, const T[1, F, 1, 1] shift) => (y)
  triggers onnxruntime.ConvAddFusion, onnxslim.FusionConvAdd, openvino.AddAddFusion
  when single_use(c)
{
  c = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, w, bias)
  y = Add(c, shift)
} becomes (const offset = bias + reshape(shift, [F])) {
  y = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, w, offset)
}

pattern conv_mul <int pad = 0> (T[N, C, D...] x, const T[F, C, K...] w, const T[F, repeat(1, len(D))...] gain) => (y)
  triggers onnxruntime.ConvMulFusion, onnxsim.fuse_mul_into_conv, onnxslim.FusionConvMul,
           openvino.ConvolutionMultiplyFusion
  when single_use(c)
{
  c = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, w)
  y = Mul(c, gain)
} becomes (const weights = w * reshape(gain, [F, 1] + repeat(1, len(K)))) {
  y = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, weights)
}

pattern biased_conv_mul <int group = 1, int stride = 1, int pad = 0>
    (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias, const T[1, F, 1, 1] gain) => (y)
  triggers onnxruntime.ConvMulFusion, onnxsim.fuse_mul_into_conv, onnxslim.FusionConvMul,
           openvino.ConvolutionMultiplyFusion
  when single_use(c)
{
  c = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, w, bias)
  y = Mul(c, gain)
} becomes (const weights = w * reshape(gain, [F, 1, 1, 1]), const offset = bias * reshape(gain, [F])) {
  y = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, weights, offset)
}

pattern conv_mul_scalar (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias, const T gain in [1.5, 3])
    => (T[N, F, H, W] y)
  triggers onnxruntime.ConvMulFusion, onnxsim.fuse_mul_into_conv
  when single_use(c)
{
  c = Conv <auto_pad = "SAME_UPPER"> (x, w, bias)
  y = Mul(c, gain)
} becomes (const weights = w * gain, const offset = bias * gain) {
  y = Conv <auto_pad = "SAME_UPPER"> (x, weights, offset)
}

pattern conv_batchnorm <int pad = 0> (T[N, C, D...] x, const T[F, C, K...] w, const T[F] gain, const T[F] shift,
                                      const T[F] mean, const T[F] variance in [0.25, 2]) => (y)
  triggers onnxruntime.ConvBNFusion, onnxoptimizer.fuse_bn_into_conv, onnxscript.fuse_batchnorm_into_conv,
           onnxsim.fuse_bn_into_conv, onnxslim.FusionConvBN, openvino.ConvolutionMultiplyFusion
  when single_use(c)
{
  c = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.00001)),
           const weights = w * reshape(factor, [F, 1] + repeat(1, len(K))), const offset = shift - mean * factor) {
  y = Conv <pads = @(repeat(pad, 2 * len(D)))> (x, weights, offset)
}

pattern biased_conv_batchnorm <int group = 1, int stride = 1, int pad = 0>
    (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias, const T[F] gain, const T[F] shift, const T[F] mean,
     const T[F] variance in [0.25, 2]) => (y)
  triggers onnxruntime.ConvBNFusion, onnxoptimizer.fuse_bn_into_conv, onnxscript.fuse_batchnorm_into_conv,
           onnxsim.fuse_bn_into_conv, onnxslim.FusionConvBN, openvino.ConvolutionMultiplyFusion
  when single_use(c)
{
  c = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, w, bias)
  y = BatchNormalization <epsilon = 0.01> (c, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.01)), const weights = w * reshape(factor, [F, 1, 1, 1]),
           const offset = (bias - mean) * factor + shift) {
  y = Conv <group = @group, strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad]> (x, weights, offset)
}
