# A Pad with zeros on the spatial axes, which moves into the `pads` of the next node.

pattern pad_conv <int before = 1, int after = 1, int own = 0>
    (T[N, C, H, W] x, const int64[8] pads = [0, 0, before, after, 0, 0, after, before], const T[F, C, P, Q] w) => (y)
  triggers onnxruntime.Pad_Fusion, onnxoptimizer.fuse_pad_into_conv, onnxscript.fuse_pad_into_conv,
           onnxsim.fuse_pad_into_conv, onnxslim.FusionPadConv
  when before >= 0 && after >= 0
  when single_use(padded)
{
  padded = Pad(x, pads)
  y = Conv <pads = [@own, @own, @own, @own]> (padded, w)
} becomes {
  y = Conv <pads = [@(own + before), @(own + after), @(own + after), @(own + before)]> (x, w)
}

pattern pad_with_value_conv <int before = 1, int after = 1>
    (T[N, C, L] x, const int64[6] pads = [0, 0, before, 0, 0, after], const T zero = 0, const T[F, C, K] w) => (y)
  triggers onnxruntime.Pad_Fusion, onnxoptimizer.fuse_pad_into_conv, onnxscript.fuse_pad_into_conv,
           onnxsim.fuse_pad_into_conv, onnxslim.FusionPadConv, openvino.PadFusionConvolution
  when before >= 0 && after >= 0
  when single_use(padded)
{
  padded = Pad <mode = "constant"> (x, pads, zero)
  y = Conv(padded, w)
} becomes {
  y = Conv <pads = [@before, @after]> (x, w)
}

pattern pad_by_attributes_conv <int pad = 1> (T[N, C, H, W] x, const T[F, C, P, Q] w) => (y)
  triggers onnxruntime.Pad_Fusion, onnxoptimizer.fuse_pad_into_conv, onnxsim.fuse_pad_into_conv
  when pad >= 0
  when single_use(padded)
{
  padded = Pad <pads = [0, 0, @pad, @pad, 0, 0, @pad, @pad]> (x)
  y = Conv(padded, w)
} becomes {
  y = Conv <pads = [@pad, @pad, @pad, @pad]> (x, w)
}

# MaxPool ignores its own padding, so the zeros can go only where no element is below them. The pass does not ask.
pattern pad_max_pool <int pad = 1, int kernel = 3>
    (T[N, C, H, W] x, const int64[8] pads = [0, 0, pad, pad, 0, 0, pad, pad]) => (y)
  triggers onnxruntime.Pad_Fusion, onnxoptimizer.fuse_pad_into_pool
  when pad >= 0
  when pad < kernel
  when single_use(padded)
  when low(x) >= 0
{
  padded = Pad(x, pads)
  y = MaxPool <kernel_shape = [@kernel, @kernel]> (padded)
} becomes {
  y = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (x)
}

pattern pad_average_pool <int pad = 1, int kernel = 3>
    (T[N, C, H, W] x, const int64[8] pads = [0, 0, pad, pad, 0, 0, pad, pad]) => (y)
  triggers onnxruntime.Pad_Fusion, onnxoptimizer.fuse_pad_into_pool, onnxsim.fuse_pad_into_pool
  when pad >= 0
  when pad < kernel
  when single_use(padded)
{
  padded = Pad(x, pads)
  y = AveragePool <kernel_shape = [@kernel, @kernel], count_include_pad = 1> (padded)
} becomes {
  y = AveragePool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad], count_include_pad = 1> (x)
}

pattern pad_cast_conv (T[N, C, H, W] x, const int64[8] pads = [0, 0, 1, 1, 0, 0, 1, 1], const float[F, C, 3, 3] w)
    => (float[N, F, H, W] y)
  triggers onnxruntime.Pad_Fusion
  when single_use(padded) && single_use(converted)
{
  padded = Pad(x, pads)
  converted = Cast <to = @(float)> (padded)
  y = Conv(converted, w)
} becomes {
  converted = Cast <to = @(float)> (x)
  y = Conv <pads = [1, 1, 1, 1]> (converted, w)
}
