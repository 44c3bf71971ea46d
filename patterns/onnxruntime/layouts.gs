# Passes that choose the layout that the CPU's kernels prefer.
#
# NchwcTransformer blocks channels by 8 or 16, as the CPU has it. A Conv needs fewer input channels than a block, or
# whole blocks. The other operators follow a Conv that is already blocked.

pattern blocked_conv <int stride = 1, int pad = 0, int dilation = 1>
    (T[N, C, H, W] x, const T[F, C, P, Q] w, const T[F] bias) => (y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  y = Conv <strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad], dilations = [@dilation, 1]> (x, w, bias)
}

pattern blocked_depthwise_conv
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[16, 1, P, Q] kernels,
     const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  result = Conv <group = 16, auto_pad = "SAME_UPPER"> (c, kernels)
  y = Conv(result, w_out)
}

pattern blocked_max_pool
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  result = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (c)
  y = Conv(result, w_out)
}

pattern blocked_average_pool <int count = 0>
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  require count in [0, 1]
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  result = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = @count> (c)
  y = Conv(result, w_out)
}

pattern blocked_global_max_pool
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  pooled = GlobalMaxPool(c)
  result = Sub(c, pooled)
  y = Conv(result, w_out)
}

pattern blocked_global_average_pool
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  pooled = GlobalAveragePool(c)
  result = Mul(c, pooled)
  y = Conv(result, w_out)
}

pattern blocked_add_relu
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[16, C, 3, 3] v,
     const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  d = Conv <pads = [1, 1, 1, 1]> (x, v)
  total = Add(c, d)
  result = Relu(total)
  y = Conv(result, w_out)
}

pattern blocked_sum
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[16, C, 3, 3] v,
     const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  d = Conv <pads = [1, 1, 1, 1]> (x, v)
  result = Sum(c, d, c)
  y = Conv(result, w_out)
}

pattern blocked_mul
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[16, C, 3, 3] v,
     const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  d = Conv <pads = [1, 1, 1, 1]> (x, v)
  result = Mul(c, d)
  y = Conv(result, w_out)
}

pattern blocked_concat (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[16, C, 3, 3] v) => (T[N, 32, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  d = Conv <pads = [1, 1, 1, 1]> (x, v)
  y = Concat <axis = 1> (c, d)
}

pattern blocked_batch_normalization
    (T[N, C, H, W] x, const T[16, C, 1, 1] w, const T[16] gain, const T[16] shift, const T[16] mean,
     const T[16] variance in [0.25, 2], const T[C, 16, 1, 1] w_out in [-0.25, 0.25]) => (T[N, C, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  r = Relu(c)
  result = BatchNormalization <epsilon = 0.001> (r, gain, shift, mean, variance)
  y = Conv(result, w_out)
}

pattern blocked_resize (T[N, C, H, W] x, const T[16, C, 1, 1] w, const float[4] scales = [1, 1, 2, 2]) => (y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  y = Resize <mode = "nearest", coordinate_transformation_mode = "asymmetric", nearest_mode = "floor"> (c, "", scales)
}

pattern blocked_to_channels_last (T[N, C, H, W] x, const T[16, C, 1, 1] w) => (T[N, H, W, 16] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  c = Conv(x, w)
  y = Transpose <perm = [0, 2, 3, 1]> (c)
}

pattern blocked_from_channels_last (T[N, H, W, C] x, const T[F, C, 1, 1] w) => (T[N, F, H, W] y)
  triggers onnxruntime.NchwcTransformer
  when T == float
  when C < 8 || C % 16 == 0
{
  planes = Transpose <perm = [0, 3, 1, 2]> (x)
  y = Conv(planes, w)
}

# NhwcTransformer runs quantised Convs, and the pools next to them, with channels last.

pattern channels_last_conv <int pad = 0>
    (float[N, C, D...] x, const float x_step in [0.02, 0.05], const uint8 zero in [96, 160],
     const uint8[F, C, K...] w in [64, 192], const float w_step in [0.005, 0.01],
     const float y_step in [0.05, 0.1]) => (y)
  triggers onnxruntime.NhwcTransformer
{
  x_q = QuantizeLinear(x, x_step, zero)
  c = QLinearConv <pads = @(repeat(pad, 2 * len(D)))> (x_q, x_step, zero, w, w_step, zero, y_step, zero)
  y = DequantizeLinear(c, y_step, zero)
}

pattern channels_last_conv_max_pool
    (float[N, C, H, W] x, const float x_step in [0.02, 0.05], const uint8 zero in [96, 160],
     const uint8[F, C, P, Q] w in [64, 192], const float w_step in [0.005, 0.01], const float y_step in [0.05, 0.1],
     const int32[F] bias in [-500, 500]) => (float[N, F, H, W] y)
  triggers onnxruntime.NhwcTransformer
{
  x_q = QuantizeLinear(x, x_step, zero)
  c = QLinearConv <auto_pad = "SAME_UPPER"> (x_q, x_step, zero, w, w_step, zero, y_step, zero, bias)
  pooled = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (c)
  y = DequantizeLinear(pooled, y_step, zero)
}

# Once nodes are assigned to the CPU, TransposeOptimizer runs again with operators that only its kernels allow.

pattern transpose_resize <string mode = "nearest"> (T[N, H, W, C] x, const float[4] scales = [1, 1, 2, 2]) => (y)
  triggers onnxruntime.TransposeOptimizer_CPUExecutionProvider
  when T == float
  when size(x) > 1
{
  planes = Transpose <perm = [0, 3, 1, 2]> (x)
  result = Resize <mode = @mode> (planes, "", scales)
  y = Transpose <perm = [0, 2, 3, 1]> (result)
}

pattern transpose_resize_to_sizes (T[N, H, W, C] x, const int64[4] sizes = [N, C, P, Q]) => (T[N, P, Q, C] y)
  triggers onnxruntime.TransposeOptimizer_CPUExecutionProvider
  when T == float
  when size(x) > 1
{
  planes = Transpose <perm = [0, 3, 1, 2]> (x)
  result = Resize <mode = "linear"> (planes, "", "", sizes)
  y = Transpose <perm = [0, 2, 3, 1]> (result)
}

pattern transpose_max_pool <int kernel = 3, int pad = 1>
    (float[N, H, W, C] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer_CPUExecutionProvider
{
  q = QuantizeLinear(x, step, zero)
  planes = Transpose <perm = [0, 3, 1, 2]> (q)
  pooled = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (planes)
  result = Transpose <perm = [0, 2, 3, 1]> (pooled)
  y = DequantizeLinear(result, step, zero)
}
