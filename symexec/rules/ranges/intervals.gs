# Interval arithmetic for the `ranges` declarations. An interval is a list of two reals, and has a capital name.

def bounds(t) = [low(t), high(t)]
def bounds_or(t, v) = given(t) ? [low(t), high(t)] : [v, v]
def peak(t) = max(-low(t), high(t))
def either_sign(v) = [-v, v]
def hull(A, B) = [min(A[0], B[0]), max(A[1], B[1])]
def hull_of(ts) = [min([low(t) for t in ts]), max([high(t) for t in ts])]
def with_zero(A) = [min(A[0], 0.0), max(A[1], 0.0)]
def ordered(a, b) = [min(a, b), max(a, b)]
def extremes(V) = [min(V), max(V)]
def magnitudes(A) = [max(A[0], -A[1], 0.0), max(-A[0], A[1])]
def squares(A) = [M[0] * M[0], M[1] * M[1]]
  let M = magnitudes(A)
def excludes_zero(t) = low(t) > 0 || high(t) < 0 || size(t) == 0 || (has_values(t) && all([v != 0 for v in values(t)]))

def plus(A, B) = [A[0] + B[0], A[1] + B[1]]
def minus(A, B) = [A[0] - B[1], A[1] - B[0]]
def times(A, B) = extremes([A[0] * B[0], A[0] * B[1], A[1] * B[0], A[1] * B[1]])
def times_by(A, k) = ordered(A[0] * real(k), A[1] * real(k))
def over(A, B) = B[0] > 0 || B[1] < 0 ? extremes([A[0] / B[0], A[0] / B[1], A[1] / B[0], A[1] / B[1]]) : unknown

# A sum of n products.
def dot(a, b, n) = times_by(times(bounds(a), bounds(b)), n)

# Bounds are computed exactly, and the model rounds. That matters where a value is about to become a whole number.
def rounding(T) = !is_float(T) ? 0.0 : bits(T) >= 32 ? 0.00001 : 0.01
def nudged(v, share) = v == floor(v) ? v : v + abs(v) * share
def loosely(t) = [nudged(low(t), -rounding(dtype(t))), nudged(high(t), rounding(dtype(t)))]

def logistic(v) = 1.0 / (1.0 + exp(-v))
