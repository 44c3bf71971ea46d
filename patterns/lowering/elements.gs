# Element-wise operators that a code generator writes into one loop. Rows of 8 * N + 9 leave a vector's tail.

pattern wrapping_then_compared (T[M, 8 * N + 9] x, T[M, 8 * N + 9] other) => (y)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  product = Mul(x, other)
  difference = Sub(product, x)
  y = Max(difference, other)
}

pattern magnitude_then_widened (T[M, 8 * N + 9] x) => (y)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  magnitude = Abs(x)
  y = Cast <to = 1> (magnitude)
}

pattern signs_compared (T[M, 8 * N + 9] x, T[8 * N + 9] other) => (y)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  sign = Sign(x)
  negated = Neg(other)
  y = Less(sign, negated)
}

pattern quotient_and_remainder <int fmod = 1> (T[M, 8 * N + 9] x, T[M, 1] divisor in [2, 9]) => (y, rest)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  y = Div(x, divisor)
  rest = Mod <fmod = @fmod> (x, divisor)
}

pattern remainder_by_number <int fmod = 1> (T[S...] x, const T divisor in [-7, -2]) => (y)
  triggers inductor.codegen, iree.ElementwiseOpFusion
{
  y = Mod <fmod = @fmod> (x, divisor)
}

pattern two_casts (T[M, 8 * N + 9] x in [0, 100]) => (V[M, 8 * N + 9] y, U[M, 8 * N + 9] between)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  between = Cast <to = @U> (x)
  y = Cast <to = @V> (between)
}

pattern cast_of_transpose (T[8 * M + 9, 8 * N + 9] x in [0, 100], U[8 * N + 9, 8 * M + 9] other) => (y)
  triggers inductor.vectorization, iree.PropagateLinalgTranspose
{
  turned = Transpose(x)
  same = Cast <to = @U> (turned)
  y = Add(same, other)
}

pattern selected_by_other_dtype (T[M, 8 * N + 9] x, U[8 * N + 9] key, const U limit, const T otherwise) => (y)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  mask = GreaterOrEqual(key, limit)
  y = Where(mask, x, otherwise)
}

pattern counted_flags (T[M, 8 * N + 9] x, const T limit, const int64[1] axes = [-1]) => (y)
  triggers inductor.vectorization, iree.FormDispatchRegions
{
  flags = Equal(x, limit)
  ones = Cast <to = @T> (flags)
  y = ReduceSum(ones, axes)
}

pattern clipped_by_numbers (T[S...] x, const T low, const T high) => (y)
  triggers inductor.codegen, iree.ElementwiseOpFusion
{
  y = Clip(x, low, high)
}

pattern clipped_by_tensors (T[M, 8 * N + 9] x, T low, T high) => (y)
  triggers inductor.decompositions, iree.ElementwiseOpFusion
{
  y = Clip(x, low, high)
}

pattern whole_power (T[S...] x, const int64 exponent in [-3, 4]) => (y)
  triggers inductor.decompositions
{
  y = Pow(x, exponent)
}

pattern real_power (T[M, 8 * N + 9] x in [0, 4], T[M, 1] exponent) => (y)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  y = Pow(x, exponent)
}

pattern bits_mixed (T[M, 8 * N + 9] x, T[8 * N + 9] other) => (y)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  flipped = BitwiseNot(x)
  mixed = BitwiseXor(flipped, other)
  y = Greater(mixed, x)
}

pattern roundings (T[M, 8 * N + 9] x) => (y, down, up)
  triggers inductor.vectorization, iree.FuseMultiUseElementwiseProducer
{
  y = Round(x)
  down = Floor(x)
  up = Ceil(x)
}

pattern hyperbolic (T[M, 8 * N + 9] x) => (y, cosine, inverse)
  triggers inductor.vectorization, iree.FuseMultiUseElementwiseProducer
{
  y = Sinh(x)
  cosine = Cosh(x)
  inverse = Asinh(x)
}

pattern saturating (T[M, 8 * N + 9] x) => (y, error, angle)
  triggers inductor.vectorization, iree.FuseMultiUseElementwiseProducer
{
  y = Tanh(x)
  error = Erf(x)
  angle = Atan(x)
}

pattern smooth_gates (T[M, 8 * N + 9] x) => (y, gated, squashed)
  triggers inductor.decompositions, iree.FuseMultiUseElementwiseProducer
{
  y = Softplus(x)
  gated = Mish(x)
  squashed = Sigmoid(x)
}

pattern leaky_gates <float alpha = 0.5> (T[M, 8 * N + 9] x) => (y, leaky, cut)
  triggers inductor.decompositions, iree.FuseMultiUseElementwiseProducer
{
  y = Elu <alpha = @alpha> (x)
  leaky = LeakyRelu <alpha = @alpha> (x)
  cut = ThresholdedRelu <alpha = @alpha> (x)
}

pattern hard_gates (T[M, 8 * N + 9] x) => (y, rectified)
  triggers inductor.decompositions, iree.FuseMultiUseElementwiseProducer
{
  y = HardSwish(x)
  rectified = Relu(x)
}

pattern gelu_of_either_kind <string approximate = "none"> (T[M, 8 * N + 9] x) => (y)
  triggers inductor.decompositions, iree.ElementwiseOpFusion
{
  y = Gelu <approximate = @approximate> (x)
}

pattern finite_or_not (T[M, 8 * N + 9] x) => (y)
  triggers inductor.vectorization, iree.ElementwiseOpFusion
{
  nothing = Sub(x, x)
  missing = IsNaN(nothing)
  endless = IsInf(x)
  y = Xor(missing, endless)
}

pattern arithmetic_on_positions (T[M, N] x, const int64 start in [-9, 0], const int64 limit, const int64 step = 1,
                                 const int64 divisor in [-4, -2]) => (y)
  triggers inductor.codegen
  require values(limit)[0] == values(start)[0] + N
{
  positions = Range(start, limit, step)
  quotient = Div(positions, divisor)
  rest = Mod(positions, divisor)
  both = Mul(quotient, rest)
  same = Cast <to = @T> (both)
  y = Add(x, same)
}

pattern uniform_cast (T[M, N] x, const int64[2] extent = [M, N], const U factor in [2, 100]) => (y)
  triggers inductor.constant_fold_uniform_value, iree.JitGlobals
{
  uniform = ConstantOfShape <value = float[1] {7.5}> (extent)
  narrow = Cast <to = @U> (uniform)
  scaled = Mul(narrow, factor)
  same = Cast <to = @T> (scaled)
  y = Add(x, same)
}
