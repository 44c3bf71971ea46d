# Operators that work on each element alone.

ranges Neg, relax.negative (x) => (y)
  range y = [-high(x), -low(x)]

ranges Abs, relax.abs (x) => (y)
  range y = magnitudes(bounds(x))

ranges Sign, relax.sign (x) => (y)
  range y = [low(x) > 0 ? 1 : low(x) == 0 ? 0 : -1, high(x) < 0 ? -1 : high(x) == 0 ? 0 : 1]

ranges Floor, Ceil, Round (x) => (y)
  let X = loosely(x)
  range y = op == "Floor" ? [floor(X[0]), floor(X[1])]
      : op == "Ceil" ? [ceil(X[0]), ceil(X[1])]
      : [ceil(X[0] - 0.5), floor(X[1] + 0.5)]

ranges Reciprocal (x) => (y)
  prefer excludes_zero(x) else "the input may be 0"
  range y = over([1.0, 1.0], bounds(x))

ranges Sqrt, relax.sqrt (x) => (y)
  prefer low(x) >= 0 else "the input may be negative"
  range y = [sqrt(max(low(x), 0.0)), sqrt(max(high(x), 0.0))]

ranges Exp, relax.exp (x) => (y)
  range y = [exp(low(x)), exp(high(x))]

ranges Expm1 (x) => (y)
  range y = [exp(low(x)) - 1.0, exp(high(x))]

ranges Log1p (x) => (y)
  prefer low(x) > -1 else "the input may be -1 or less"
  range y = [low(x) > -1 ? log(1.0 + low(x)) - 1e-6 : -745, high(x)]

ranges Log, relax.log (x) => (y)
  prefer low(x) > 0 else "the input may be 0 or negative"
  range y = low(x) > 0 ? [log(low(x)), log(high(x))] : [-745, log(max(high(x), 1.0))]

ranges Sin, relax.sin (x) => (y)
  range y = low(x) > 0 && high(x) < 3.1 ? [min(low(x), 3.1 - high(x), 1.0) / 2, 1] : [-1, 1]

ranges Cos, relax.cos (x) => (y)
  range y = [max(1 - peak(x) * peak(x) / 2, -1.0), 1]

ranges Tan, relax.tan (x) => (y)
  range y = peak(x) <= 1.5 ? [low(x) >= 0 ? low(x) : -14.2, high(x) <= 0 ? high(x) : 14.2] : unknown

ranges Asin, Acos (x) => (y)
  prefer peak(x) <= 1 else "the input may lie outside [-1, 1]"
  range y = op == "Asin" ? [-1.571, 1.571] : [0, 3.143]

# These are odd, rise, and lie between 0 and their argument; tanh(v / 2) is closer to 0 than any of them.
ranges Atan, Asinh, Softsign (x) => (y)
  let most = op == "Atan" ? 1.571 : op == "Asinh" ? 711.0 : 1.0
  range y = [low(x) >= 0 ? tanh(low(x) / 2) / 2 : max(low(x), -most),
             high(x) <= 0 ? tanh(high(x) / 2) / 2 : min(high(x), most)]

ranges Sinh, relax.sinh (x) => (y)
  range y = [(exp(v) - exp(-v)) / 2 for v in bounds(x)]

ranges Cosh, relax.cosh (x) => (y)
  range y = [1, exp(peak(x))]

ranges Acosh, relax.acosh (x) => (y)
  prefer low(x) >= 1 else "the input may be below 1"
  range y = [0, log(max(high(x), 1.0)) + 0.7]

ranges Atanh, relax.atanh (x) => (y)
  prefer peak(x) < 1 else "the input may lie outside (-1, 1)"
  range y = either_sign(peak(x) < 1 ? log(2 / (1 - peak(x))) / 2 : 19.0)

ranges Erf, relax.erf (x) => (y)
  range y = [low(x) >= 0 ? tanh(low(x)) : -1, high(x) <= 0 ? tanh(high(x)) : 1]

ranges Tanh, relax.tanh (x) => (y)
  range y = [tanh(low(x)), tanh(high(x))]

# Implementations give exactly 0 long before the function underflows.
ranges Sigmoid, relax.sigmoid (x) => (y)
  range y = [low(x) < -9 ? 0 : logistic(low(x)), logistic(high(x))]

ranges Relu, relax.nn.relu (x) => (y)
  range y = [max(low(x), 0.0), max(high(x), 0.0)]

ranges ThresholdedRelu (x) => (y)
  range y = with_zero(bounds(x))

def leaky(x, Slope) = low(x) >= 0 ? bounds(x) : hull([0.0, max(high(x), 0.0)], times([low(x), 0.0], Slope))

ranges LeakyRelu, relax.nn.leakyrelu <float alpha = 0.01> (x) => (y)
  range y = leaky(x, [alpha, alpha])

ranges PRelu, relax.nn.prelu (x, slope) => (y)
  range y = leaky(x, bounds(slope))

def exponential_unit(x, alpha) = low(x) >= 0 ? bounds(x) : hull([0.0, max(high(x), 0.0)], ordered(-alpha, 0.0))

ranges Elu <float alpha = 1.0> (x) => (y)
  range y = exponential_unit(x, alpha)

ranges Celu <float alpha = 1.0> (x) => (y)
  prefer alpha > 0 else "alpha is not positive"
  range y = alpha > 0 ? exponential_unit(x, alpha) : unknown

ranges Selu, relax.nn.selu <float alpha = 1.6733, float gamma = 1.0508> (x) => (y)
  range y = times_by(with_zero(exponential_unit(x, alpha)), gamma)

ranges HardSigmoid <float alpha = 0.2, float beta = 0.5> (x) => (y)
  range y = [clamp(v + beta, 0.0, 1.0) for v in times_by(bounds(x), alpha)]

ranges Softplus (x) => (y)
  range y = [max(low(x), 0.0), max(high(x), 0.0) + 0.7]

# The input times a gate between 0 and 1, which closes for negative inputs.
def gated(X) = [X[0] >= 0 ? X[0] / 2 : max(X[0], -0.4), max(X[1], 0.0)]

ranges Gelu, HardSwish, Mish, com.microsoft.Gelu, relax.nn.gelu, relax.nn.gelu_tanh (x) => (y)
  range y = gated(bounds(x))

ranges com.microsoft.BiasGelu, com.microsoft.FastGelu (x, bias?) => (y)
  range y = gated(plus(bounds(x), bounds_or(bias, 0.0)))

ranges SwiGLU (gate, x) => (y)
  range y = times(with_zero(bounds(gate)), bounds(x))

ranges GeGLU (gate, x) => (y)
  range y = times(gated(bounds(gate)), bounds(x))

ranges Swish, com.microsoft.QuickGelu (x) => (y)
  range y = with_zero(bounds(x))

ranges Shrink <float bias = 0.0> (x) => (y)
  range y = plus(with_zero(bounds(x)), either_sign(abs(bias)))

def clipped_to(X, Least, Most) = [min(max(X[0], Least[0]), Most[0]), min(max(X[1], Least[1]), Most[1])]

ranges Clip until 10 <float min?, float max?> (x) => (y)
  range y = clipped_to(bounds(x), repeat(or_else(min, -inf), 2), repeat(or_else(max, inf), 2))

ranges Clip since 11 (x, least?, most?) => (y)
  range y = clipped_to(bounds(x), bounds_or(least, -inf), bounds_or(most, inf))

def cast_is_defined(x, T) =
    !is_float(dtype(x)) || !is_integer(T) || (low(x) > lowest(T) - 1 && high(x) < highest(T) + 1)
def cast_bounds(x, T) =
    T == string || dtype(x) == string ? unknown
    : T == bool ? [low(x) > 0 || high(x) < 0 ? 1 : 0, 1]
    : is_integer(T) ? [trunc(v) for v in loosely(x)]
    : bounds(x)

ranges Cast, CastLike, relax.astype (x) => (y)
  require dtype(x) != string || dtype(y) == string || has_values(x) else "a string may not be a number"
  prefer cast_is_defined(x, dtype(y)) else "a value may not fit the integer dtype, and the result is then undefined"
  range y = cast_bounds(x, dtype(y))

ranges Add, relax.add (a, b) => (y)
  range y = plus(bounds(a), bounds(b))

ranges Sub, relax.subtract (a, b) => (y)
  range y = minus(bounds(a), bounds(b))

ranges Mul, relax.multiply (a, b) => (y)
  range y = a == b ? squares(bounds(a)) : times(bounds(a), bounds(b))

# Narrower integers are divided as 32-bit ones.
def can_divide(a, b) = true
  let whole = is_integer(dtype(a))
  require !whole || excludes_zero(b) else "an integer divisor may be 0"
  require !whole || bits(dtype(a)) < 32 || low(a) > lowest(dtype(a)) || low(b) > -1 || high(b) < -1
      else "the lowest integer may be divided by -1"

ranges Div, relax.divide (a, b) => (y)
  require can_divide(a, b)
  prefer excludes_zero(b) else "the divisor may be 0"
  let Y = over(bounds(a), bounds(b))
  range y = !is_integer(dtype(a)) ? Y : known(Y) ? [trunc(Y[0]), trunc(Y[1])] : either_sign(peak(a))

ranges Mod <int fmod = 0> (a, b) => (y)
  require can_divide(a, b)
  prefer excludes_zero(b) else "the divisor may be 0"
  let most = is_integer(dtype(a)) ? peak(b) - 1 : peak(b)
  let signed = fmod == 1 ? a : b
  range y = [low(signed) < 0 ? -most : 0, high(signed) > 0 ? most : 0]

def powers(X, E) = extremes([pow(X[0], E[0]), pow(X[0], E[1]), pow(X[1], E[0]), pow(X[1], E[1])])

ranges Pow, relax.power (x, e) => (y)
  let fixed = low(e) == high(e) && low(e) == floor(low(e))
  prefer low(x) >= 0 || fixed || is_integer(dtype(e)) else "a negative base may meet a fractional exponent"
  prefer low(e) >= 0 || excludes_zero(x) else "0 may meet a negative exponent"
  let Y = powers(magnitudes(bounds(x)), bounds(e))
  let even = fixed && low(e) / 2 == floor(low(e) / 2)
  range y = Y[1] == inf ? unknown
      : low(x) < 0 && !even ? either_sign(Y[1])
      : is_integer(dtype(x)) ? [floor(Y[0]), Y[1]] : Y

ranges Max, relax.maximum (xs...) => (y)
  range y = [max([low(x) for x in xs]), max([high(x) for x in xs])]

ranges Min, relax.minimum (xs...) => (y)
  range y = [min([low(x) for x in xs]), min([high(x) for x in xs])]

ranges Sum (xs...) => (y)
  range y = [sum([low(x) for x in xs]), sum([high(x) for x in xs])]

ranges Mean (xs...) => (y)
  range y = hull_of(xs)

ranges Where, relax.where (condition, a, b) => (y)
  range y = low(condition) == 1 ? bounds(a) : high(condition) == 0 ? bounds(b) : hull(bounds(a), bounds(b))

ranges BitShift <string direction> (x, amount) => (y)
  require opset >= 28 || high(amount) < bits(dtype(x))
      else "a shift may be as wide as the dtype, and the result is then undefined"
  range y = times_by(with_zero(bounds(x)), direction == "LEFT" ? pow(2.0, clamp(high(amount), 0.0, 64.0)) : 1.0)

ranges BitwiseAnd, relax.bitwise_and (a, b) => (y)
  range y = low(a) >= 0 && low(b) >= 0 ? [0, min(high(a), high(b))] : unknown

ranges BitwiseOr, BitwiseXor, relax.bitwise_or, relax.bitwise_xor (a, b) => (y)
  range y = low(a) >= 0 && low(b) >= 0 ? [0, high(a) + high(b)] : unknown
