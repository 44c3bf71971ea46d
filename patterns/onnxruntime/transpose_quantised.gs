# TransposeOptimizer moves a Transpose through ONNX Runtime's own quantised operators.

pattern transpose_qlinear_sigmoid (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = @there> (q)
  result = com.microsoft.QLinearSigmoid(turned, step, zero, step, zero)
  restored = Transpose <perm = @back> (result)
  y = DequantizeLinear(restored, step, zero)
}

pattern transpose_qlinear_leaky_relu <float alpha = 0.1>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = @there> (q)
  result = com.microsoft.QLinearLeakyRelu <alpha = @alpha> (turned, step, zero, step, zero)
  restored = Transpose <perm = @back> (result)
  y = DequantizeLinear(restored, step, zero)
}

pattern transpose_qlinear_softmax <int axis = -1>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when opset >= 13
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = @there> (q)
  result = com.microsoft.QLinearSoftmax <axis = @axis, opset = 13> (turned, step, zero, step, zero)
  restored = Transpose <perm = @back> (result)
  y = DequantizeLinear(restored, step, zero)
}

pattern transpose_qlinear_add
    (float[N, S...] x, const Q[N] c in [64, 127], const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = @there> (q)
  result = com.microsoft.QLinearAdd(turned, step, zero, c, step, zero, step, zero)
  restored = Transpose <perm = @back> (result)
  y = DequantizeLinear(restored, step, zero)
}

pattern transpose_qlinear_mul
    (float[N, S...] x, const Q[N] c in [64, 127], const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = @there> (q)
  result = com.microsoft.QLinearMul(turned, step, zero, c, step, zero, step, zero)
  restored = Transpose <perm = @back> (result)
  y = DequantizeLinear(restored, step, zero)
}

pattern transpose_qlinear_concat <int axis = 0>
    (float[S...] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = @there> (q)
  result = com.microsoft.QLinearConcat <axis = @axis> (step, zero, turned, step, zero, turned, step, zero)
  restored = Transpose <perm = @back> (result)
  y = DequantizeLinear(restored, step, zero)
}

pattern transpose_qlinear_global_average_pool
    (float[N, H, W, C] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
  when size(x) > 1
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = [0, 3, 1, 2]> (q)
  result = com.microsoft.QLinearGlobalAveragePool(turned, step, zero, step, zero)
  restored = Transpose <perm = [0, 2, 3, 1]> (result)
  y = DequantizeLinear(restored, step, zero)
}

pattern transpose_qlinear_average_pool
    (float[N, H, W, C] x, const float step in [0.02, 0.05], const Q zero in [48, 96]) => (y)
  triggers onnxruntime.TransposeOptimizer
{
  q = QuantizeLinear(x, step, zero)
  turned = Transpose <perm = [0, 3, 1, 2]> (q)
  result = com.microsoft.QLinearAveragePool <kernel_shape = [2, 2]> (turned, step, zero, step, zero)
  restored = Transpose <perm = [0, 2, 3, 1]> (result)
  y = DequantizeLinear(restored, step, zero)
}
