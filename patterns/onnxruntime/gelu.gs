# Activations written out as arithmetic, which become one node.

# From opset 20 the Erf form becomes the standard Gelu, at level 1; before that, ONNX Runtime's own, at level 2.

pattern gelu_half_last (T[S...] x, const T root_two = 1.4142135623730951, const T one = 1, const T half = 0.5) => (T[S...] y)
  triggers onnxruntime.GeluFusionL1, onnxsim.fuse_gelu, openvino.GeluFusionWithErfTwo
  when opset >= 20
  when single_use(scaled) && single_use(error) && single_use(shifted) && single_use(gated)
{
  scaled = Div(x, root_two)
  error = Erf(scaled)
  shifted = Add(error, one)
  gated = Mul(x, shifted)
  y = Mul(gated, half)
} becomes {
  y = Gelu(x)
}

pattern gelu_half_first (T[S...] x, const T root_two = 1.4142135623730951, const T one = 1, const T half = 0.5) => (T[S...] y)
  triggers onnxruntime.GeluFusionL1, openvino.GeluFusionWithErfOne
  when opset >= 20
  when single_use(scaled) && single_use(error) && single_use(shifted) && single_use(halved)
{
  halved = Mul(half, x)
  scaled = Div(x, root_two)
  error = Erf(scaled)
  shifted = Add(one, error)
  y = Mul(halved, shifted)
} becomes {
  y = Gelu(x)
}

pattern contrib_gelu_half_last (T[S...] x, const T root_two = 1.4142135, const T one = 1, const T half = 0.5)
    => (T[S...] y)
  triggers onnxruntime.GeluFusionL2
  when opset < 20
  when T == float
  when single_use(scaled) && single_use(error) && single_use(shifted) && single_use(gated)
{
  scaled = Div(x, root_two)
  error = Erf(scaled)
  shifted = Add(error, one)
  gated = Mul(x, shifted)
  y = Mul(gated, half)
} becomes {
  y = com.microsoft.Gelu(x)
}

pattern contrib_gelu_half_first (T[S...] x, const T root_two = 1.4142135, const T one = 1, const T half = 0.5)
    => (T[S...] y)
  triggers onnxruntime.GeluFusionL2
  when opset < 20
  when T == float
  when single_use(scaled) && single_use(error) && single_use(shifted) && single_use(halved)
{
  halved = Mul(half, x)
  scaled = Div(x, root_two)
  error = Erf(scaled)
  shifted = Add(one, error)
  y = Mul(halved, shifted)
} becomes {
  y = com.microsoft.Gelu(x)
}

# The Tanh forms are matched only between other nodes, hence the two Negs.

pattern fast_gelu_by_power (T[S...] input, const T three = 3, const T cubic = 0.044715, const T slope = 0.7978846,
                            const T one = 1, const T half = 0.5) => (T[S...] y)
  triggers onnxruntime.FastGeluFusion
  when T == float
  when rank(input) >= 1
  when single_use(cube) && single_use(term) && single_use(polynomial) && single_use(angle)
  when single_use(tangent) && single_use(shifted) && single_use(halved)
{
  x = Neg(input)
  cube = Pow(x, three)
  term = Mul(cube, cubic)
  polynomial = Add(x, term)
  angle = Mul(polynomial, slope)
  tangent = Tanh(angle)
  shifted = Add(tangent, one)
  halved = Mul(x, half)
  gelu = Mul(halved, shifted)
  y = Neg(gelu)
} becomes {
  x = Neg(input)
  gelu = com.microsoft.FastGelu(x)
  y = Neg(gelu)
}

pattern fast_gelu_by_products (T[S...] input, const T cubic = 0.044715, const T slope = 0.7978846, const T one = 1,
                               const T half = 0.5) => (T[S...] y)
  triggers onnxruntime.FastGeluFusion, openvino.GeluFusionWithTanhNoPower
  when T == float
  when rank(input) >= 1
  when single_use(term) && single_use(square) && single_use(factor) && single_use(linear) && single_use(angle)
  when single_use(tangent) && single_use(shifted) && single_use(halved)
{
  x = Neg(input)
  term = Mul(cubic, x)
  square = Mul(term, x)
  factor = Add(square, one)
  linear = Mul(x, slope)
  angle = Mul(linear, factor)
  tangent = Tanh(angle)
  shifted = Add(one, tangent)
  halved = Mul(half, x)
  gelu = Mul(shifted, halved)
  y = Neg(gelu)
} becomes {
  x = Neg(input)
  gelu = com.microsoft.FastGelu(x)
  y = Neg(gelu)
}

pattern quick_gelu (T[S...] x, const T alpha in [1.25, 2]) => (T[S...] y)
  triggers onnxruntime.QuickGeluFusion, openvino.SwishFusionWithSigmoidWithBeta
  when T == float
  when single_use(scaled) && single_use(gate)
{
  scaled = Mul(x, alpha)
  gate = Sigmoid(scaled)
  y = Mul(x, gate)
} becomes {
  y = com.microsoft.QuickGelu <alpha = @(values(alpha)[0])> (x)
}

pattern silu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.QuickGeluFusion, openvino.SwishFusionWithSigmoid
  when T == float
  when single_use(gate)
{
  gate = Sigmoid(x)
  y = Mul(gate, x)
} becomes {
  y = com.microsoft.QuickGelu <alpha = 1.0> (x)
}

# MatMulAddFusion would take the Add from a MatMul in front of it, hence the Neg.

pattern bias_gelu (T[S..., N] input, const T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.BiasGeluFusion
  when T == float
  when single_use(shifted)
{
  x = Neg(input)
  shifted = Add(x, bias)
  y = com.microsoft.Gelu(shifted)
} becomes {
  x = Neg(input)
  y = com.microsoft.BiasGelu(x, bias)
}

pattern bias_fast_gelu (T[S..., N] input, T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.BiasGeluFusion
  when T == float
  when single_use(shifted)
{
  x = Neg(input)
  shifted = Add(bias, x)
  y = com.microsoft.FastGelu(shifted)
} becomes {
  x = Neg(input)
  y = com.microsoft.FastGelu(x, bias)
}

pattern bias_standard_gelu (T[S..., N] input, const T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.BiasGeluFusion
  when T == float
  when single_use(shifted)
{
  x = Neg(input)
  shifted = Add(x, bias)
  y = Gelu <approximate = "none"> (shifted)
} becomes {
  x = Neg(input)
  y = com.microsoft.BiasGelu(x, bias)
}

pattern bias_standard_tanh_gelu (T[S..., N] input, const T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.BiasGeluFusion
  when T == float
  when single_use(shifted)
{
  x = Neg(input)
  shifted = Add(x, bias)
  y = Gelu <approximate = "tanh"> (shifted)
} becomes {
  x = Neg(input)
  y = com.microsoft.FastGelu(x, bias)
}

pattern approximate_gelu (T[S...] x) => (T[S...] y)
  triggers onnxruntime.GeluApproximation
  config "optimization.enable_gelu_approximation" = "1"
  when T == float
  when rank(x) >= 1
{
  y = com.microsoft.Gelu(x)
} becomes approximately {
  y = com.microsoft.FastGelu(x)
}

pattern approximate_bias_gelu (T[S..., N] x, const T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.GeluApproximation
  config "optimization.enable_gelu_approximation" = "1"
  when T == float
{
  y = com.microsoft.BiasGelu(x, bias)
} becomes approximately {
  y = com.microsoft.FastGelu(x, bias)
}
