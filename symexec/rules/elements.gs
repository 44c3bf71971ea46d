# Definitions that the formulas of several families share. `I` and `K` are lists of indices.

def pi = 3.141592653589793
def squared(v) = v * v
def weighted(factor, v) = factor == 1.0 ? v : factor * v
def plus_item(v, t, I) = given(t) ? v + at(t, I) : v
def is_finite(v) = abs(v) < inf
# A constant of the dtype T. Code for double often spells it in single precision, as ONNX's own bodies do.
def spelled(c, T) = T == double ? roughly(cast(c, T), c * 536870912.0) : c

# Positions

def along(S, A) = [S[a] for a in A]
def is_inside(I, S) = all([0 <= i && i < d for i, d in zip(I, S)])
# Where I comes in the row-major order of the shape S, and the other way round.
def row_major(I, S) = len(I) == 0 ? 0 : row_major(I[:-1], S[:-1]) * S[-1] + I[-1]
def unravelled(p, S) = [a == 0 ? p / product(S[1:]) : p / product(S[a + 1:]) % S[a] for a in range(len(S))]
# The element of a result of shape Y that only changes the shape of x.
def in_order(x, I, Y) = flat(x, row_major(I, Y))
# A parameter that has one item, or one for each index of an axis.
def one_or_each(t, i) = size(t) == 1 ? flat(t, 0) : flat(t, i)

# Activations

def sigmoid_of(v) = roughly(1 / (1 + exp(-v)), 2)
def softplus_of(v) = stably(log(exp(v) + 1), max(v, 0) + log(exp(-abs(v)) + 1))
def elu_of(v, alpha) = v < 0 ? alpha * (exp(v) - 1) : v
def leaky_of(v, alpha) = v < 0 ? alpha * v : v
def hard_sigmoid_of(v, alpha, beta) = clamp(alpha * v + beta, 0, 1)
def gelu_of(v, approximate) = 0.5 * v * (1 + curve)
  let T = dtype(v)
  let curve = approximate == "tanh" ? tanh(spelled(sqrt(2 / pi), T) * (v + spelled(0.044715, T) * (v * v * v)))
    : erf(v / spelled(sqrt(2.0), T))

# Statistics over the axes A, for the row or slice that holds I

def mean_along(x, I, A, U) = sum(K < D: cast(x[with_dims(I, A, K)], U)) / product(D)
  let D = along(shape(x), A)
def variance_along(x, I, A, centre) = sum(K < D: squared(cast(x[with_dims(I, A, K)], U) - centre)) / product(D)
  let D = along(shape(x), A)
  let U = dtype(centre)
def max_along(x, I, A) = max(K < along(shape(x), A): x[with_dims(I, A, K)])
# A term of a softmax, once the greatest of the row has been taken off.
def below_top(v, top) = within(difference(v, top), -inf, 0)
def exp_total(x, I, A) = sum(K < along(shape(x), A): exp(x[with_dims(I, A, K)]))
def shifted_total(x, I, A, top) =
    within(sum(K < along(shape(x), A): exp(below_top(x[with_dims(I, A, K)], top))), 1, inf)
# The two totals add up the exponentials of the row as it is, and with its greatest element `top` taken off.
def softmax_term(v, top, plain, shifted) =
    stably(exp(v) / plain, beside_infinity(exp(below_top(v, top)) / within(shifted, 1, inf), top, 0))
# Taking off an infinite `top` spoils the row with NaN, where the plain formula gives `other`.
def beside_infinity(v, top, other) = top == inf ? either(v, other) : v
def softmax_along(x, I, A) = softmax_term(x[I], top, exp_total(x, I, A), shifted_total(x, I, A, top))
  let top = max_along(x, I, A)
def log_softmax_along(x, I, A) =
    stably(x[I] - log(exp_total(x, I, A)), beside_infinity(below_top(x[I], top) - log(total), top, -inf))
  let top = max_along(x, I, A)
  let total = shifted_total(x, I, A, top)
