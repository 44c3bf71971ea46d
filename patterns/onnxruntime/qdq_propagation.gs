# QDQPropagationTransformer copies a DequantizeLinear forwards, or a QuantizeLinear backwards, over an operator that
# only moves data, so that the operator stands between a pair.

pattern dequantize_over_reshape
    (float[S..., N] x, const int64[2] target = [-1, N], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer
  when Q in [uint8, int8]
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Reshape(x_dq, target)
  y = Neg(result)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Reshape(x_dq, target)
  result_q = QuantizeLinear(result, step, zero)
  result_dq = DequantizeLinear(result_q, step, zero)
  y = Neg(result_dq)
}

pattern dequantize_over_transpose <ints perm>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer
  when rank(x) >= 1
  when Q in [uint8, int8]
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Transpose <perm = @perm> (x_dq)
  y = Neg(result)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Transpose <perm = @perm> (x_dq)
  result_q = QuantizeLinear(result, step, zero)
  result_dq = DequantizeLinear(result_q, step, zero)
  y = Neg(result_dq)
}

pattern dequantize_over_squeeze
    (float[S...] x, const int64[1] axes, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer
  when Q in [uint8, int8]
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Squeeze(x_dq, axes)
  y = Neg(result)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Squeeze(x_dq, axes)
  result_q = QuantizeLinear(result, step, zero)
  result_dq = DequantizeLinear(result_q, step, zero)
  y = Neg(result_dq)
}

pattern dequantize_over_unsqueeze
    (float[S...] x, const int64[1] axes, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer
  when Q in [uint8, int8]
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Unsqueeze(x_dq, axes)
  y = Neg(result)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Unsqueeze(x_dq, axes)
  result_q = QuantizeLinear(result, step, zero)
  result_dq = DequantizeLinear(result_q, step, zero)
  y = Neg(result_dq)
}

pattern dequantize_over_slice
    (float[S...] x, const int64[1] starts = 1, const int64[1] ends = [E], const int64[1] axes,
     const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer, openvino.SliceTransformation
  when size(result) >= 1
  when Q in [uint8, int8]
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Slice(x_dq, starts, ends, axes)
  y = Neg(result)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = Slice(x_dq, starts, ends, axes)
  result_q = QuantizeLinear(result, step, zero)
  result_dq = DequantizeLinear(result_q, step, zero)
  y = Neg(result_dq)
}

pattern dequantize_over_max_pool <int kernel = 3, int pad = 1>
    (float[N, C, H, W] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer
  when 12 <= opset && opset <= 21
  when Q in [uint8, int8]
{
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (x_dq)
  y = Neg(result)
} becomes {
  x_q = QuantizeLinear(x, step, zero)
  x_dq = DequantizeLinear(x_q, step, zero)
  result = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (x_dq)
  result_q = QuantizeLinear(result, step, zero)
  result_dq = DequantizeLinear(result_q, step, zero)
  y = Neg(result_dq)
}

pattern quantize_over_reshape
    (float[S..., N] x, const int64[2] target = [-1, N], const float step in [0.02, 0.05],
     const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer
  when Q in [uint8, int8]
  when single_use(result)
{
  negated = Neg(x)
  result = Reshape(negated, target)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  negated = Neg(x)
  negated_q = QuantizeLinear(negated, step, zero)
  negated_dq = DequantizeLinear(negated_q, step, zero)
  result = Reshape(negated_dq, target)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantize_over_transpose <ints perm>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer, openvino.TransposeTransformation
  when rank(x) >= 1
  when Q in [uint8, int8]
  when single_use(result)
{
  negated = Neg(x)
  result = Transpose <perm = @perm> (negated)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  negated = Neg(x)
  negated_q = QuantizeLinear(negated, step, zero)
  negated_dq = DequantizeLinear(negated_q, step, zero)
  result = Transpose <perm = @perm> (negated_dq)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
}

pattern quantize_over_max_pool <int kernel = 3, int pad = 1>
    (float[N, C, H, W] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.QDQPropagationTransformer
  when 12 <= opset && opset <= 21
  when Q in [uint8, int8]
  when single_use(result)
{
  negated = Neg(x)
  result = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (negated)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
} becomes {
  negated = Neg(x)
  negated_q = QuantizeLinear(negated, step, zero)
  negated_dq = DequantizeLinear(negated_q, step, zero)
  result = MaxPool <kernel_shape = [@kernel, @kernel], pads = [@pad, @pad, @pad, @pad]> (negated_dq)
  result_q = QuantizeLinear(result, step, zero)
  y = DequantizeLinear(result_q, step, zero)
}
