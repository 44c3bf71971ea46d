# ConvertLayout gives convolutions another layout, and carries it through the operators that follow.

pattern channels_last <int pad = 1, int group = 1, int stride = 1>
    (T[N, C, H, W] x, const T[F, G, P, Q] w, const T[F] bias) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv <pads = [@pad, @pad, @pad, @pad], group = @group, strides = [@stride, @stride]> (x, w, bias)
  y = Relu(c)
}

pattern kernel_last (T[N, C, H, W] x, const T[F, C, 3, 3] w, const T[C, F, 1, 1] v) => (T[N, C, H, W] y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "NHWC,HWIO"
{
  c = Conv <pads = [1, 1, 1, 1]> (x, w)
  d = Conv(c, v)
  y = Add(d, x)
}

pattern layout_broadcast (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[B...] shift) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Add(c, shift)
}

pattern layout_reduce <ints axes, int keep = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = ReduceMean <axes = @axes, keepdims = @keep> (c)
}

pattern layout_softmax <int axis = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Softmax <axis = @axis> (c)
}

pattern layout_transpose <ints perm> (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Transpose <perm = @perm> (c)
}

pattern layout_concat <int axis = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w, T[S...] other) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Concat <axis = @axis> (c, other)
}

pattern layout_split <int axis = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  a, b = Split <axis = @axis> (c)
  y = Sub(a, b)
}

pattern layout_squeeze (T[N, C, H, W] x, const T[F, C, 1, 1] w, const int64[K] axes) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Squeeze(c, axes)
}

pattern layout_unsqueeze (T[N, C, H, W] x, const T[F, C, 1, 1] w, const int64[K] axes) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Unsqueeze(c, axes)
}

pattern layout_slice (T[N, C, H, W] x, const T[F, C, 1, 1] w,
                      const int64[K] starts, const int64[K] ends, const int64[K] axes) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Slice(c, starts, ends, axes)
}

pattern layout_tile (T[N, C, H, W] x, const T[F, C, 1, 1] w, const int64[4] repeats in [1, 2]) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Tile(c, repeats)
}

pattern layout_pool <int stride = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = MaxPool <kernel_shape = [2, 1], strides = [@stride, 1]> (c)
}

pattern layout_resize (T[N, C, H, W] x, const T[F, C, 1, 1] w, const float[4] scales = [1, 1, 2, 3]) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = Resize <mode = "nearest"> (c, "", scales)
}

pattern layout_batch_norm (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[F] gain, const T[F] shift,
                           const T[F] mean, const T[F] variance in [0.25, 2]) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
}

pattern layout_instance_norm (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[F] gain, const T[F] shift) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = InstanceNormalization <epsilon = 0.01> (c, gain, shift)
}

pattern layout_layer_norm <int axis = -1>
    (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[G...] gain) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = LayerNormalization <axis = @axis, epsilon = 0.01> (c, gain, gain)
}

pattern layout_there_and_back (T[N, C, H, W] x) => (T[N, C, H, W] y)
  triggers tvm.OptimizeLayoutTransform
  config "OptimizeLayoutTransform" = "1"
{
  last = relax.layout_transform <perm = [0, 2, 3, 1]> (x)
  first = relax.layout_transform <perm = [0, 3, 1, 2]> (last)
  y = Abs(first)
}

pattern layout_transposed_twice (T[M, N] x) => (T[M, N] y)
  triggers tvm.OptimizeLayoutTransform
  config "OptimizeLayoutTransform" = "1"
{
  turned = relax.layout_transform <perm = [1, 0]> (x)
  back = relax.layout_transform <perm = [1, 0]> (turned)
  y = Neg(back)
}

pattern layout_flip <int axis = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = relax.flip <axis = @axis> (c)
}

pattern layout_repeat <int axis = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = relax.repeat <repeats = 2, axis = @axis> (c)
}

pattern layout_prelu <int axis = 1> (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[K] slope) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = relax.nn.prelu <axis = @axis> (c, slope)
}

pattern layout_rms_norm <ints axes> (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[G...] gain) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = relax.nn.rms_norm <axes = @axes, epsilon = 0.01> (c, gain)
}

pattern layout_group_norm <int groups = 2>
    (T[N, C, H, W] x, const T[F, C, 1, 1] w, const T[F] gain, const T[F] shift) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = relax.nn.group_norm <num_groups = @groups, channel_axis = 1, axes = [2, 3], epsilon = 0.01> (c, gain, shift)
}

pattern layout_adaptive_pool (T[N, C, H, W] x, const T[F, C, 1, 1] w) => (y)
  triggers tvm.ConvertLayout
  config "ConvertLayout" = "1"
{
  c = Conv(x, w)
  y = relax.nn.adaptive_avg_pool2d <output_size = [1, 2]> (c)
}
