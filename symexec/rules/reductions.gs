# Reductions, scans along an axis, and losses.

rule ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
     ReduceSumSquare since 1 <ints axes?, int keepdims = 1> (T[S...] x) => (T[Y...] y)
  let A = reduced_axes(rank(x), or_else(axes, []), 0)
  let Y = reduced(S, A, keepdims)
  value y = reduced_values(op, x, A)

rule ReduceSum since 13 <int keepdims = 1, int noop_with_empty_axes = 0> (T[S...] x, int64[] axes?) => (T[Y...] y)
  let A = reduced_axes(rank(x), vector_or(axes, []), noop_with_empty_axes)
  let Y = reduced(S, A, keepdims)
  value y = reduced_values(op, x, A)

rule ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSumSquare
    since 18 <int keepdims = 1, int noop_with_empty_axes = 0> (T[S...] x, int64[] axes?) => (T[Y...] y)
  let A = reduced_axes(rank(x), vector_or(axes, []), noop_with_empty_axes)
  let Y = reduced(S, A, keepdims)
  value y = reduced_values(op, x, A)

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

rule LogCumSumExp since 29 <int axis = 0> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))

rule CumSum since 11 <int exclusive = 0, int reverse = 0> (T[S...] x, I[] axis) => (T[S...] y)
  let a = scan_axis(x, axis, exclusive, reverse)

rule CumProd since 26 <int exclusive = 0, int reverse = 0> (T[S...] x, I[] axis) => (T[S...] y)
  let a = scan_axis(x, axis, exclusive, reverse)

def scan_axis(x, axis, exclusive, reverse) = axis_of(scalar_of(axis), rank(x))
  require exclusive in [0, 1] else "exclusive must be 0 or 1"
  require reverse in [0, 1] else "reverse must be 0 or 1"

rule NegativeLogLikelihoodLoss since 12 <string reduction = "mean", int ignore_index?>
    (T[N, C, D...] x, I[N, D...] labels, T[C] weights?) => (T[Y...] loss)
  let Y = loss_shape(labels, C, reduction, ignore_index)

rule SoftmaxCrossEntropyLoss since 12 <string reduction = "mean", int ignore_index?>
    (T[N, C, D...] x, I[N, D...] labels, T[C] weights?) => (T[Y...] loss, T[N, C, D...] log_prob?)
  let Y = loss_shape(labels, C, reduction, ignore_index)

def loss_shape(labels, classes, reduction, ignored) = reduction == "none" ? shape(labels) : []
  require reduction in ["none", "sum", "mean"] else "reduction is not known"
  require !known(labels) || all([0 <= v && v < classes || given(ignored) && v == ignored for v in values(labels)])
    else "a label is out of range"
