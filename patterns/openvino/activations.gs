# Activations and normalisations that an exporter spelt out, and that become one operation.

pattern hard_swish_by_relu (float[S...] x, const float three = 3, const float six = 6, const float divisor = 6) => (y)
  triggers openvino.HSigmoidFusionWithReluDiv
{
  shifted = Add(x, three)
  positive = Relu(shifted)
  bounded = Min(positive, six)
  gate = Div(bounded, divisor)
  y = Mul(x, gate)
}

pattern hard_swish_divided_last (float[S...] x, const float three = 3, const float six = 6, const float divisor = 6) => (y)
  triggers openvino.HSwishFusionWithReluDiv
{
  shifted = Add(x, three)
  positive = Relu(shifted)
  bounded = Min(positive, six)
  gated = Mul(x, bounded)
  y = Div(gated, divisor)
}

pattern hard_swish_by_clip (float[S...] x, const float three = 3, const float zero = 0, const float six = 6) => (y)
  triggers openvino.HSwishFusionWithClamp
{
  shifted = Add(x, three)
  bounded = Clip(shifted, zero, six)
  y = Mul(x, bounded)
}

pattern hard_sigmoid_by_max (float[S...] x, const float three = 3, const float zero = 0, const float six = 6,
                             const float divisor = 6) => (y)
  triggers openvino.HSigmoidFusionWithClampDiv
{
  shifted = Add(x, three)
  positive = Max(shifted, zero)
  bounded = Min(positive, six)
  y = Div(bounded, divisor)
}

pattern hard_sigmoid_by_clip (float[S...] x, const float three = 3, const float zero = 0, const float six = 6,
                              const float sixth = 1.0 / 6.0) => (y)
  triggers openvino.HSigmoidFusionWithClampMul
{
  shifted = Add(x, three)
  bounded = Clip(shifted, zero, six)
  y = Mul(bounded, sixth)
}

pattern softplus_spelt_out (float[S...] x, const float one = 1) => (y)
  triggers openvino.SoftPlusFusion
{
  raised = Exp(x)
  more = Add(raised, one)
  y = Log(more)
} becomes {
  y = Softplus(x)
}

pattern mish_spelt_out (float[S...] x) => (y)
  triggers openvino.SoftPlusToMishFusion
{
  soft = Softplus(x)
  gate = Tanh(soft)
  y = Mul(x, gate)
}

pattern swish_by_division (float[S...] x, const float one = 1) => (y)
  triggers openvino.SwishFusionWithoutBeta
{
  negated = Neg(x)
  raised = Exp(negated)
  more = Add(raised, one)
  y = Div(x, more)
} becomes {
  gate = Sigmoid(x)
  y = Mul(x, gate)
}

pattern swish_with_beta (float[S...] x, const float beta in [0.5, 2], const float one = 1) => (y)
  triggers openvino.SwishFusionWithBeta
{
  scaled = Mul(x, beta)
  negated = Neg(scaled)
  raised = Exp(negated)
  more = Add(raised, one)
  y = Div(x, more)
}

pattern leaky_by_max (float[S...] x, const float slope = 0.25) => (y)
  triggers openvino.LeakyReluFusion
{
  scaled = Mul(x, slope)
  y = Max(x, scaled)
} becomes {
  y = LeakyRelu <alpha = 0.25> (x)
}

pattern prelu_by_two_relus (float[S..., N] x, const float[N] slope) => (y)
  triggers openvino.PReluFusionNegativeSub
{
  positive = Relu(x)
  negated = Neg(x)
  negative = Relu(negated)
  scaled = Mul(negative, slope)
  y = Sub(positive, scaled)
} becomes {
  y = PRelu(x, slope)
}

pattern prelu_by_abs (float[S..., N] x, const float[N] slope, const float half = 0.5) => (y)
  triggers openvino.PReluFusionAbsSubMulMulAdd
{
  positive = Relu(x)
  magnitude = Abs(x)
  doubled = Sub(x, magnitude)
  scaled = Mul(doubled, slope)
  negative = Mul(scaled, half)
  y = Add(positive, negative)
} becomes {
  y = PRelu(x, slope)
}

pattern times_inverse (float[S...] x, float[S...] other in [0.5, 2], const float exponent = -1) => (y)
  triggers openvino.DivideFusion
{
  inverse = Pow(other, exponent)
  y = Mul(x, inverse)
} becomes {
  y = Div(x, other)
}

pattern softmax_spelt_out <int axis = 1> (float[S...] x, const int64[1] axes = [axis]) => (y)
  triggers openvino.SoftmaxFusion
{
  raised = Exp(x)
  total = ReduceSum(raised, axes)
  y = Div(raised, total)
} becomes {
  y = Softmax <axis = @axis> (x)
}

pattern over_safe_norm <int axis = 1> (float[S...] x, const float two = 2, const int64[1] axes = [axis],
                                       const float epsilon = 0.0001) => (y)
  triggers openvino.NormalizeL2Fusion
{
  squares = Pow(x, two)
  total = ReduceSum(squares, axes)
  safe = Add(total, epsilon)
  norm = Sqrt(safe)
  y = Div(x, norm)
}

pattern affine_affine (float[S...] x, const float[A...] shift, const float[B...] gain) => (y)
  triggers openvino.AddMultiplyFusion
  when single_use(moved)
{
  moved = Add(x, shift)
  y = Mul(moved, gain)
} becomes (const both = shift * gain) {
  scaled = Mul(x, gain)
  y = Add(scaled, both)
}

pattern divide_by_constant (T[S...] x, const T divisor in [2, 7]) => (y)
  triggers openvino.ConvertDivideWithConstant
  when T == float
{
  y = Div(x, divisor)
}
