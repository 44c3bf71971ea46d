# Operators that work element by element, with or without broadcasting.

rule Exp, Log, Sigmoid, Tanh since 6 (T[S...] x) => (T[S...] y)
  element y[I...] = op == "Exp" ? exp(v) : op == "Log" ? log(v) : op == "Tanh" ? tanh(v) : sigmoid_of(v)
  where v = x[I]

rule Softplus, Softsign since 1 (T[S...] x) => (T[S...] y)
  element y[I...] = op == "Softplus" ? softplus_of(x[I]) : x[I] / (1 + abs(x[I]))

rule Acos, Asin, Atan, Cos, Sin, Tan since 7 (T[S...] x) => (T[S...] y)
  element y[I...] = op == "Acos" ? acos(v) : op == "Asin" ? asin(v) : op == "Atan" ? atan(v)
    : op == "Cos" ? cos(v) : op == "Sin" ? sin(v) : tan(v)
  where v = x[I]

rule Acosh, Asinh, Atanh, Cosh, Erf, Sinh since 9 (T[S...] x) => (T[S...] y)
  element y[I...] = op == "Acosh" ? acosh(v) : op == "Asinh" ? asinh(v) : op == "Atanh" ? atanh(v)
    : op == "Cosh" ? cosh(v) : op == "Erf" ? erf(v) : sinh(v)
  where v = x[I]

rule Round since 11 (T[S...] x) => (T[S...] y)
  element y[I...] = round(x[I])

rule HardSwish since 14 (T[S...] x) => (T[S...] y)
  element y[I...] = x[I] * clamp(x[I] / spelled(6.0, T) + 0.5, 0, 1)

rule BitwiseNot, Mish since 18 (T[S...] x) => (T[S...] y)
  element y[I...] = x[I] * tanh(softplus_of(x[I])) if op == "Mish"
  element y[I...] = (lowest(T) < 0 ? -1 : highest(T)) - x[I]

rule Expm1 since 29 (T[S...] x) => (T[S...] y)
  element y[I...] = stably(exp(x[I]) - 1, abs(x[I]) < 0.0625 ? near_zero(x[I], exp_series(x[I], 1)) : exp(x[I]) - 1)

rule Log1p since 29 (T[S...] x) => (T[S...] y)
  element y[I...] = stably(log(1 + x[I]),
                           abs(x[I]) < 0.0625 ? near_zero(x[I], log_series(x[I], 1)) : log(difference(x[I], -1)))

# Series from their k-th term on, with enough terms for double.
def exp_series(v, k) = k == 10 ? v / k : v / k * (1 + exp_series(v, k + 1))
def log_series(v, k) = k == 14 ? v / k : v / k - v * log_series(v, k + 1)
def near_zero(v, series) = roughly(series, 4 * v)

rule Abs since 6 (T[S...] x) => (T[S...] y)
  value y = stored(T, [abs(v) for v in values(x)])
  element y[I...] = abs(x[I])

rule Neg since 6 (T[S...] x) => (T[S...] y)
  value y = stored(T, [-v for v in values(x)])
  element y[I...] = -x[I]

rule Sign since 9 (T[S...] x) => (T[S...] y)
  value y = is_integer(T) ? [clamp(v, -1, 1) for v in values(x)] : unknown
  element y[I...] = x[I] > 0 ? 1 : lowest(T) < 0 && x[I] < 0 ? -cast(1, T) : either(x[I], 0)

rule Floor since 6 (T[S...] x) => (T[S...] y)
  value y = [floor(v) for v in values(x)]
  element y[I...] = floor(x[I])

rule Ceil since 6 (T[S...] x) => (T[S...] y)
  value y = [ceil(v) for v in values(x)]
  element y[I...] = ceil(x[I])

rule Sqrt since 6 (T[S...] x) => (T[S...] y)
  value y = stored(T, [sqrt(v) for v in values(x)])
  element y[I...] = sqrt(x[I])

rule Reciprocal since 6 (T[S...] x) => (T[S...] y)
  value y = stored(T, [quotient(T, 1.0, v) for v in values(x)])
  element y[I...] = 1 / x[I]

rule Relu since 6 (T[S...] x) => (T[S...] y)
  value y = has_numbers(x) ? [max(v, is_float(T) ? 0.0 : 0) for v in values(x)] : unknown
  element y[I...] = max(x[I], 0)

rule Not since 1 (T[S...] x) => (T[S...] y)
  value y = [1 - v for v in values(x)]
  element y[I...] = !x[I]

rule Elu since 6 <float alpha = 1.0> (T[S...] x) => (T[S...] y)
  element y[I...] = elu_of(x[I], alpha)

rule LeakyRelu since 6 <float alpha = 0.01> (T[S...] x) => (T[S...] y)
  element y[I...] = leaky_of(x[I], alpha)

rule Selu since 6 <float alpha = 1.6732632, float gamma = 1.050701> (T[S...] x) => (T[S...] y)
  element y[I...] = gamma * elu_of(x[I], alpha)

rule HardSigmoid since 6 <float alpha = 0.2, float beta = 0.5> (T[S...] x) => (T[S...] y)
  element y[I...] = hard_sigmoid_of(x[I], alpha, beta)

rule Shrink since 9 <float bias = 0.0, float lambd = 0.5> (T[S...] x) => (T[S...] y)
  element y[I...] = x[I] < -lambd ? x[I] + bias : x[I] > lambd ? x[I] - bias : 0

rule ThresholdedRelu since 10 <float alpha = 1.0> (T[S...] x) => (T[S...] y)
  element y[I...] = x[I] > alpha ? x[I] : 0

rule Swish since 24 <float alpha = 1.0> (T[S...] x) => (T[S...] y)
  element y[I...] = x[I] * sigmoid_of(weighted(alpha, x[I]))

rule SwiGLU since 28 <float alpha = 1.0> (T[S...] gate, T[S...] x) => (T[S...] y)
  element y[I...] = gate[I] * sigmoid_of(weighted(alpha, gate[I])) * x[I]

rule GeGLU since 29 <string approximate = "none"> (T[S...] gate, T[S...] x) => (T[S...] y)
  require approximate in ["none", "tanh"] else "approximate is not known"
  element y[I...] = gelu_of(gate[I], approximate) * x[I]

rule Celu since 12 <float alpha = 1.0> (T[S...] x) => (T[S...] y)
  require alpha != 0.0 else "Celu divides by alpha"
  element y[I...] = x[I] < 0 ? alpha * (exp(x[I] / alpha) - 1) : x[I]

rule Gelu since 20 <string approximate = "none"> (T[S...] x) => (T[S...] y)
  require approximate in ["none", "tanh"] else "approximate is not known"
  element y[I...] = gelu_of(x[I], approximate)

rule IsNaN since 9 (T[S...] x) => (bool[S...] y)
  element y[I...] = is_nan(x[I])

rule IsInf since 10 <int detect_negative = 1, int detect_positive = 1> (T[S...] x) => (bool[S...] y)
  require detect_negative in [0, 1] else "detect_negative must be 0 or 1"
  require detect_positive in [0, 1] else "detect_positive must be 0 or 1"
  element y[I...] = detect_negative == 1 && v == -inf || detect_positive == 1 && v == inf
  where v = bits(T) < 16 ? cast(x[I], float) : x[I]

rule Clip since 6 <float min = -3.4028235e38, float max = 3.4028235e38> (T[S...] x) => (T[S...] y)
  element y[I...] = clamp(x[I], min, max)

rule Clip since 11 (T[S...] x, T[] least?, T[] most?) => (T[S...] y)
  require scalar_if_given(least) && scalar_if_given(most) else "the bounds of Clip must be scalars"
  value y = is_integer(T) ? [clipped(v, least, most) for v in values(x)] : unknown
  # A bound that is left out is the end of the dtype, to which some runtimes clip an infinity.
  element y[I...] = given(most) ? min(raised, most) : either(raised, min(raised, highest(T)))
  where raised = given(least) ? max(x[I], least) : either(x[I], max(x[I], lowest(T)))

def clipped(v, least, most) = given(most) ? min(raised, values(most)[0]) : raised
  let raised = given(least) ? max(v, values(least)[0]) : v

# Runtimes differ on what Min, Max and Relu make of NaN.
def has_numbers(t) = all([v == v for v in values(t)])

# Two operands

rule Add since 7 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(A, B)
  value y = stored(T, [u + v for u, v in pairs(a, b, Y)])
  element y[I...] = at(a, I) + at(b, I)

rule Sub since 7 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(A, B)
  value y = stored(T, [u - v for u, v in pairs(a, b, Y)])
  element y[I...] = at(a, I) - at(b, I)

rule Mul since 7 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(A, B)
  value y = stored(T, [u * v for u, v in pairs(a, b, Y)])
  element y[I...] = at(a, I) * at(b, I)

rule Div since 7 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(A, B)
  value y = stored(T, [quotient(T, u, v) for u, v in pairs(a, b, Y)])
  element y[I...] = at(a, I) / at(b, I)

# Integer division rounds towards zero.
def quotient(T, u, v) = v == 0 ? unknown : is_float(T) ? u / v : v > 0 ? truncated(u, v) : -truncated(u, -v)
def truncated(u, v) = u >= 0 ? u / v : -(-u / v)

rule Mod since 10 <int fmod = 0> (T[A...] a, T[B...] b) => (T[Y...] y)
  require fmod in [0, 1] else "fmod must be 0 or 1"
  require fmod == 1 || is_integer(T) || opset >= 28 else "Mod of floats needs fmod = 1 before opset 28"
  let Y = broadcast(A, B)
  value y = is_integer(T) ? [remainder(T, u, v, fmod) for u, v in pairs(a, b, Y)] : unknown
  element y[I...] = fmod == 1 ? fmod(at(a, I), at(b, I)) : at(a, I) % at(b, I)

def remainder(T, u, v, fmod) = v == 0 ? unknown : fmod == 1 ? u - v * quotient(T, u, v) : u % v

rule Pow since 7 (T[A...] a, U[B...] b) => (T[Y...] y)
  require opset >= 12 || T == U else "before opset 12, the exponent has the dtype of the base"
  let Y = broadcast(A, B)
  # Runtimes take powers in double precision, which holds these exactly.
  value y = T == int64 ? [e in [0, 1, 2] && abs(u) <= 67108864 ? product(repeat(u, integer(e))) : unknown
                          for u, e in pairs(a, b, Y)] : unknown
  element y[I...] = pow(at(a, I), cast(at(b, I), T)) if is_float(T) && (is_integer(U) || U == T || bits(U) < bits(T))
  element y[I...] = cast(pow(cast(at(a, I), double), cast(at(b, I), double)), T) if is_float(T)
  element y[I...] = cast(power, T) if is_float(U)
  element y[I...] = cast(cast(at(b, I), T), U) == at(b, I) ? pow(at(a, I), cast(at(b, I), T)) : undefined(T) if U != T
  element y[I...] = pow(at(a, I), at(b, I))
  where power = pow(cast(at(a, I), double), cast(at(b, I), double))

rule PRelu since 7 (T[S...] x, T[B...] slope) => (T[S...] y)
  require broadcasts_to(B, S) else "the slope does not broadcast to the input"
  element y[I...] = leaky_of(x[I], at(slope, I))

rule BitShift since 11 <string direction> (T[A...] a, T[B...] b) => (T[Y...] y)
  require direction in ["LEFT", "RIGHT"] else "direction is not known"
  let Y = broadcast(A, B)
  element y[I...] = opset < 28 || 0 <= n && n < bits(T) ? shifted : direction == "RIGHT" && v < 0 ? -cast(1, T) : 0
  where v = at(a, I)
  where n = at(b, I)
  where shifted = direction == "LEFT" ? shift_left(v, n) : shift_right(v, n)

rule BitwiseAnd, BitwiseOr, BitwiseXor since 18 (T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(A, B)
  element y[I...] = op == "BitwiseAnd" ? bit_and(u, v) : op == "BitwiseOr" ? bit_or(u, v) : bit_xor(u, v)
  where u = at(a, I)
  where v = at(b, I)

rule And, Or, Xor, Equal, Greater, Less since 7 (T[A...] a, T[B...] b) => (bool[Y...] y)
  let Y = broadcast(A, B)
  value y = [integer(related(op, u, v)) for u, v in pairs(a, b, Y)]
  element y[I...] = op == "And" ? u && v : op == "Or" ? u || v : related(op, u, v)
  where u = at(a, I)
  where v = at(b, I)

rule GreaterOrEqual, LessOrEqual since 12 (T[A...] a, T[B...] b) => (bool[Y...] y)
  let Y = broadcast(A, B)
  value y = [integer(op == "LessOrEqual" ? u <= v : u >= v) for u, v in pairs(a, b, Y)]
  element y[I...] = op == "LessOrEqual" ? at(a, I) <= at(b, I) : at(a, I) >= at(b, I)

def related(relation, u, v) =
    relation == "Equal" ? u == v
    : relation == "Less" ? u < v
    : relation == "Greater" ? u > v
    : relation == "And" ? u != 0 && v != 0
    : relation == "Or" ? u != 0 || v != 0
    : u != v

# More operands

rule Where since 9 (bool[C...] condition, T[A...] a, T[B...] b) => (T[Y...] y)
  let Y = broadcast(C, A, B)
  value y = [c != 0 ? u : v for c, u, v in zip(spread(condition, Y), spread(a, Y), spread(b, Y))]
  element y[I...] = at(condition, I) ? at(a, I) : at(b, I)

rule Max, Min since 6 (T[] xs...) => (T[Y...] y)
  let Y = combined_shape(xs)
  value y = all([has_numbers(x) for x in xs]) ? [op == "Max" ? max(V) : min(V) for V in columns(xs, Y)] : unknown
  element y[I...] = op == "Max" ? max([at(x, I) for x in xs]) : min([at(x, I) for x in xs])

rule Mean, Sum since 6 (T[] xs...) => (T[Y...] y)
  let Y = combined_shape(xs)
  element y[I...] = op == "Sum" ? total : total / len(xs)
  where terms = [at(x, I) for x in xs]
  where total = len(xs) <= 2 ? sum(terms) : stably(sum(terms), sum(k < len(xs): terms[k]))

def combined_shape(xs) = broadcast_all([shape(x) for x in xs])
  require len(xs) >= 1 else "at least one input is needed"
  require opset >= 8 || all([shape(x) == shape(xs[0]) for x in xs]) else "before opset 8, the inputs have one shape"
def columns(xs, Y) = [[V[i] for V in rows] for i in range(product(Y))]
  let rows = [spread(x, Y) for x in xs]

# Conversions

rule Identity since 1 (x) => (y)
  require kind(x) == "tensor" || kind(x) == "sequence" && opset >= 14 || kind(x) == "optional" && opset >= 16
    else "Identity takes sequences from opset 14, and optionals from opset 16"
  let y = x
  element y[I...] = x[I]

rule Cast since 6 <int to, int saturate = 1, string round_mode = "up"> (T[S...] x) => (to[S...] y)
  require saturate in [0, 1] else "saturate must be 0 or 1"
  require round_mode in ["up", "down", "nearest"] else "round_mode is not known"
  value y = converted(values(x), T, to)
  element y[I...] = cast_as(x[I], to, saturate)

rule CastLike since 15 <int saturate = 1, string round_mode = "up"> (T[S...] x, U[] like) => (U[S...] y)
  require saturate in [0, 1] else "saturate must be 0 or 1"
  require round_mode in ["up", "down", "nearest"] else "round_mode is not known"
  value y = converted(values(x), T, U)
  element y[I...] = cast_as(x[I], U, saturate)

# The specification both rounds and truncates a float that becomes an integer of under 8 bits.
def cast_as(v, U, saturate) =
    dtype(v) == U ? v
    : is_float(U) && bits(U) == 8 && saturate == 1 ? saturated(dtype(v) == double ? v : cast(v, float), U)
    : is_float(dtype(v)) && is_integer(U) && bits(U) < 8 ? either(cast(v, U), cast(round(v), U))
    : cast(v, U)
# In a dtype without a negative zero, infinity saturates only from opset 24.
def saturated(v, U) = opset < 24 && U in [float8e4m3fnuz, float8e5m2fnuz]
    ? either(kept, abs(v) == inf ? cast(v, U) : kept) : kept
  let kept = cast(v > highest(U) ? highest(U) : v < lowest(U) ? lowest(U) : v, U)

# A float outside an integer dtype has no defined conversion; an integer above 2^53 would be rounded twice.
def converted(V, T, U) =
    !concrete([T, U]) || T == string ? unknown
    : T == U ? V
    : U == bool ? [integer(v != 0) for v in V]
    : is_float(T) && is_integer(U) ? [lowest(U) <= v && v < highest(U) ? integer(v) : unknown for v in V]
    : !is_float(T) && is_float(U) ? stored(U, [abs(v) <= 9007199254740992 ? real(v) : unknown for v in V])
    : stored(U, V)

rule BitCast since 26 <int to> (T[S...] x) => (to[S...] y)
  require bits(to) == bits(T) else "BitCast needs two dtypes of one width"

rule Dropout since 7 <float ratio = 0.5> (T[S...] x) => (T[S...] y, M[S...] mask?)
  require 0.0 <= ratio && ratio < 1.0 else "ratio must be in [0, 1)"
  let M = opset < 10 ? T : bool
  element y[I...] = x[I]

rule Dropout since 12 <int seed?> (T[S...] x, U[] ratio?, bool[] training_mode?) => (T[S...] y, bool[S...] mask?)
  require scalar_if_given(ratio) && scalar_if_given(training_mode) else "ratio and training_mode must be scalars"
  require !given(ratio) || !known(ratio) || 0.0 <= scalar_of(ratio) && scalar_of(ratio) < 1.0
    else "ratio must be in [0, 1)"
  element y[I...] = drops ? undefined(T) : x[I]
  element mask[I...] = drops ? undefined(bool) : true
  where drops = given(training_mode) && (!given(ratio) || cast(ratio, double) != 0) && flat(training_mode, 0)
