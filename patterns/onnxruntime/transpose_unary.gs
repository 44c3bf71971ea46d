# TransposeOptimizer moves a Transpose through an elementwise operator, so that it cancels the one after. It does so
# only if that saves work, which it judges by the axes longer than 1.
#
# These operators ignore the axes, so one permutation serves: a rotation, which is not its own inverse.

pattern transpose_abs (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Abs(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Abs(x)
}

pattern transpose_neg (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Neg(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Neg(x)
}

pattern transpose_sign (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Sign(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Sign(x)
}

pattern transpose_ceil (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Ceil(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Ceil(x)
}

pattern transpose_floor (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Floor(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Floor(x)
}

pattern transpose_round (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Round(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Round(x)
}

pattern transpose_relu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Relu(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Relu(x)
}

pattern transpose_leaky_relu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = LeakyRelu(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = LeakyRelu(x)
}

pattern transpose_thresholded_relu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = ThresholdedRelu(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = ThresholdedRelu(x)
}

pattern transpose_selu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Selu(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Selu(x)
}

pattern transpose_celu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Celu(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Celu(x)
}

pattern transpose_shrink (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Shrink(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Shrink(x)
}

pattern transpose_sigmoid (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Sigmoid(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Sigmoid(x)
}

pattern transpose_hard_sigmoid (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = HardSigmoid(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = HardSigmoid(x)
}

pattern transpose_hard_swish (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = HardSwish(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = HardSwish(x)
}

pattern transpose_softplus (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Softplus(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Softplus(x)
}

pattern transpose_softsign (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Softsign(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Softsign(x)
}

pattern transpose_gelu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Gelu(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Gelu(x)
}

pattern transpose_erf (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Erf(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Erf(x)
}

pattern transpose_exp (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Exp(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Exp(x)
}

pattern transpose_sin (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Sin(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Sin(x)
}

pattern transpose_cos (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Cos(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Cos(x)
}

pattern transpose_tan (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Tan(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Tan(x)
}

pattern transpose_sinh (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Sinh(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Sinh(x)
}

pattern transpose_cosh (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Cosh(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Cosh(x)
}

pattern transpose_tanh (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Tanh(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Tanh(x)
}

pattern transpose_atan (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Atan(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Atan(x)
}

pattern transpose_asinh (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Asinh(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Asinh(x)
}

# A Sigmoid first brings the values into the domain of these.

pattern transpose_log (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @there> (source)
  result = Log(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Sigmoid(x)
  y = Log(source)
}

pattern transpose_sqrt (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @there> (source)
  result = Sqrt(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Sigmoid(x)
  y = Sqrt(source)
}

pattern transpose_reciprocal (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @there> (source)
  result = Reciprocal(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Sigmoid(x)
  y = Reciprocal(source)
}

pattern transpose_asin (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @there> (source)
  result = Asin(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Sigmoid(x)
  y = Asin(source)
}

pattern transpose_acos (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @there> (source)
  result = Acos(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Sigmoid(x)
  y = Acos(source)
}

pattern transpose_atanh (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Softsign(x)
  turned = Transpose <perm = @there> (source)
  result = Atanh(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Softsign(x)
  y = Atanh(source)
}

pattern transpose_acosh (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  wave = Sin(x)
  source = Cosh(wave)
  turned = Transpose <perm = @there> (source)
  result = Acosh(turned)
  y = Transpose <perm = @back> (result)
} becomes {
  wave = Sin(x)
  source = Cosh(wave)
  y = Acosh(source)
}

pattern transpose_clip (T[S...] x, const T lo in [-2, 0], const T hi in [1, 6]) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Clip(turned, lo, hi)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Clip(x, lo, hi)
}

pattern transpose_cast <int to = 11> (T[S...] x) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when to != T
  when to in [float16, float, double, int32]
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = Cast <to = @to> (turned)
  restored = Transpose <perm = @back> (result)
  y = Cast <to = @T> (restored)
} becomes {
  restored = Cast <to = @to> (x)
  y = Cast <to = @T> (restored)
}

pattern transpose_cast_like (T[S...] x, const double like) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = CastLike(turned, like)
  restored = Transpose <perm = @back> (result)
  y = Cast <to = @T> (restored)
} becomes {
  restored = CastLike(x, like)
  y = Cast <to = @T> (restored)
}

pattern transpose_is_nan (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = IsNaN(turned)
  restored = Transpose <perm = @back> (result)
  y = Where(restored, other, x)
} becomes {
  restored = IsNaN(x)
  y = Where(restored, other, x)
}

pattern transpose_is_inf (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  result = IsInf(turned)
  restored = Transpose <perm = @back> (result)
  y = Where(restored, other, x)
} becomes {
  restored = IsInf(x)
  y = Where(restored, other, x)
}

pattern transpose_not (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Less(x, other)
  turned = Transpose <perm = @there> (source)
  result = Not(turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  source = Less(x, other)
  restored = Not(source)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}
