# Reductions, scans along an axis, and losses.

rule ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
     ReduceSumSquare since 1 <ints axes?, int keepdims = 1> (T[S...] x) => (T[Y...] y)
  let A = reduced_axes(rank(x), or_else(axes, []), 0)
  let Y = reduced(S, A, keepdims)
  value y = reduced_values(op, x, A)
  element y[I...] = reduction_of(op, x, unreduced(I, A, keepdims), A)

rule ReduceSum since 13 <int keepdims = 1, int noop_with_empty_axes = 0> (T[S...] x, int64[] axes?) => (T[Y...] y)
  let A = reduced_axes(rank(x), vector_or(axes, []), noop_with_empty_axes)
  let Y = reduced(S, A, keepdims)
  value y = reduced_values(op, x, A)
  element y[I...] = reduction_of(op, x, unreduced(I, A, keepdims), A)

rule ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSumSquare
    since 18 <int keepdims = 1, int noop_with_empty_axes = 0> (T[S...] x, int64[] axes?) => (T[Y...] y)
  let A = reduced_axes(rank(x), vector_or(axes, []), noop_with_empty_axes)
  let Y = reduced(S, A, keepdims)
  value y = reduced_values(op, x, A)
  element y[I...] = reduction_of(op, x, unreduced(I, A, keepdims), A)

# The indices of the input, with 0 on the axes A, for those of the result.
def unreduced(I, A, keepdims) =
    keepdims == 1 ? I : [i in A ? 0 : I[i - count_true([a < i for a in A])] for i in range(len(I) + len(A))]
def reduction_of(name, x, I, A) =
    name in ["ReduceSum", "ReduceProd", "ReduceL1", "ReduceSumSquare"] ? accumulated(name, x, I, A)
    : name == "ReduceMean" ? (product(D) == 0 ? undefined(dtype(x)) : accumulated("ReduceSum", x, I, A) / product(D))
    : name == "ReduceMax" ? max_along(x, I, A)
    : name == "ReduceMin" ? min(K < D: x[with_dims(I, A, K)])
    : name == "ReduceL2" ? sqrt(accumulated("ReduceSumSquare", x, I, A))
    : name == "ReduceLogSum" ? log(accumulated("ReduceSum", x, I, A))
    : log_sum_exp(x, I, A, max_along(x, I, A))
  let D = along(shape(x), A)
def accumulated_in(U, name, x, I, A) =
    name == "ReduceSum" ? sum(K < D: cast(x[with_dims(I, A, K)], U))
    : name == "ReduceProd" ? product(K < D: cast(x[with_dims(I, A, K)], U))
    : name == "ReduceL1" ? sum(K < D: abs(cast(x[with_dims(I, A, K)], U)))
    : sum(K < D: squared(cast(x[with_dims(I, A, K)], U)))
  let D = along(shape(x), A)
# Where an integer total does not fit, runtimes wrap it, saturate it or keep it in a wider dtype.
def accumulated(name, x, I, A) = is_float(T) ? total
    : either(total, is_near(total, accumulated_in(double, name, x, I, A)) ? total : undefined(T))
  let T = dtype(x)
  let total = accumulated_in(T, name, x, I, A)
def is_near(wrapped, exact) = abs(cast(wrapped, double) - exact) < pow(2.0, bits(dtype(wrapped)) - 1)
def log_sum_exp(x, I, A, top) = stably(plain, abs(top) == inf ? plain : top + log(shifted_total(x, I, A, top)))
  let plain = log(exp_total(x, I, A))

def reduced_axes(r, axes, noop) = len(axes) > 0 ? axes_of(axes, r) : noop == 1 ? [] : range(r)
  require noop in [0, 1] else "noop_with_empty_axes must be 0 or 1"
  require len(axes) <= r else "there are more axes than dimensions"
def reduced(S, A, keepdims) = keepdims == 1 ? [i in A ? 1 : S[i] for i in range(len(S))] : without_dims(S, A)
  require keepdims in [0, 1] else "keepdims must be 0 or 1"

# Only integers: a sum of floats depends on its order.
def reduced_values(reduction, x, A) = concrete([dtype(x), A]) && is_integer(dtype(x)) && is_small(x)
    ? stored(dtype(x), [folded(reduction, V) for V in groups(values(x), shape(x), A)])
    : unknown
def groups(V, S, A) = [[V[o + p] for p in inner] for o in outer]
  let inner = offsets([axis_offsets(S, a, range(S[a])) for a in A])
  let outer = offsets([axis_offsets(S, a, range(S[a])) for a in range(len(S)) if !(a in A)])
def folded(reduction, V) =
    reduction == "ReduceProd" ? product(V)
    : reduction == "ReduceSum" ? sum(V)
    : reduction == "ReduceMax" && len(V) > 0 ? max(V)
    : reduction == "ReduceMin" && len(V) > 0 ? min(V)
    : unknown

rule ArgMax, ArgMin since 1 <int axis = 0, int keepdims = 1, int select_last_index = 0> (T[S...] x) => (int64[Y...] y)
  require keepdims in [0, 1] else "keepdims must be 0 or 1"
  require select_last_index in [0, 1] else "select_last_index must be 0 or 1"
  let a = axis_of(axis, rank(x))
  require S[a] >= 1 else "the axis is empty"
  let Y = keepdims == 1 ? with_dim(S, a, 1) : without_dim(S, a)
  element y[I...] = select_last_index == 1 ? S[a] - 1 - found : found
  where J = unreduced(I, [a], keepdims)
  where found = op == "ArgMax" ? argmax(k < S[a]: counted_from(x, J, a, k, select_last_index))
    : argmin(k < S[a]: counted_from(x, J, a, k, select_last_index))

def counted_from(x, I, a, k, backwards) = x[with_dim(I, a, backwards == 1 ? shape(x)[a] - 1 - k : k)]

rule LogCumSumExp since 29 <int axis = 0> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))
  element y[I...] = stably(plain, abs(top) == inf ? plain : top + log(within(shifted, 1, inf)))
  where plain = log(sum(k < S[a] if k <= I[a]: exp(x[with_dim(I, a, k)])))
  where top = max(k < S[a] if k <= I[a]: x[with_dim(I, a, k)])
  where shifted = sum(k < S[a] if k <= I[a]: exp(below_top(x[with_dim(I, a, k)], top)))

rule CumSum since 11 <int exclusive = 0, int reverse = 0> (T[S...] x, I[] axis) => (T[S...] y)
  let a = scan_axis(x, axis, exclusive, reverse)
  element y[J...] = sum(k < S[a] if is_scanned(k, J[a], exclusive, reverse): x[with_dim(J, a, k)])

rule CumProd since 26 <int exclusive = 0, int reverse = 0> (T[S...] x, I[] axis) => (T[S...] y)
  let a = scan_axis(x, axis, exclusive, reverse)
  element y[J...] = product(k < S[a] if is_scanned(k, J[a], exclusive, reverse): x[with_dim(J, a, k)])

def is_scanned(k, i, exclusive, reverse) = (reverse == 1 ? k - i : i - k) >= exclusive

def scan_axis(x, axis, exclusive, reverse) = axis_of(scalar_of(axis), rank(x))
  require exclusive in [0, 1] else "exclusive must be 0 or 1"
  require reverse in [0, 1] else "reverse must be 0 or 1"

rule NegativeLogLikelihoodLoss since 12 <string reduction = "mean", int ignore_index?>
    (T[N, C, D...] x, I[N, D...] labels, T[C] weights?) => (T[Y...] loss)
  let Y = loss_shape(labels, C, reduction, ignore_index)
  element loss[J...] = loss_of(op, x, labels, weights, J, reduction, ignore_index)

rule SoftmaxCrossEntropyLoss since 12 <string reduction = "mean", int ignore_index?>
    (T[N, C, D...] x, I[N, D...] labels, T[C] weights?) => (T[Y...] loss, T[N, C, D...] log_prob?)
  let Y = loss_shape(labels, C, reduction, ignore_index)
  element loss[J...] = loss_of(op, x, labels, weights, J, reduction, ignore_index)
  element log_prob[J...] = log_softmax_along(x, J, [1])

def loss_of(name, x, labels, weights, J, reduction, ignored) =
    reduction == "none" ? label_loss(name, x, labels, weights, J, ignored)
    : sum(K < L: label_loss(name, x, labels, weights, K, ignored))
      / (reduction == "sum" ? 1 : sum(K < L: label_weight(dtype(x), labels[K], weights, ignored)))
  let L = shape(labels)
def is_ignored(label, ignored) = given(ignored) && integer(label) == ignored
def label_weight(T, label, weights, ignored) =
    is_ignored(label, ignored) ? cast(0, T) : given(weights) ? weights[label] : 1
def label_loss(name, x, labels, weights, K, ignored) =
    is_ignored(labels[K], ignored) ? 0 : -score * label_weight(dtype(x), labels[K], weights, ignored)
  let I = [K[0], labels[K], K[1:]...]
  let score = name == "SoftmaxCrossEntropyLoss" ? log_softmax_along(x, I, [1]) : x[I]

def loss_shape(labels, classes, reduction, ignored) = reduction == "none" ? shape(labels) : []
  require reduction in ["none", "sum", "mean"] else "reduction is not known"
  require !known(labels) || all([0 <= v && v < classes || given(ignored) && v == ignored for v in values(labels)])
    else "a label is out of range"
