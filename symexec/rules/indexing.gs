# Operators that read or write at indices, and those whose result's size depends on the data.

rule Gather since 1 <int axis = 0> (T[S...] x, I[J...] indices) => (T[S[:a]..., J..., S[a + 1:]...] y)
  let a = axis_of(axis, rank(x))
  require can_index(indices, S[a]) else "an index is out of range"
  value y = picked_along(x, a, [from_front(i, S[a]) for i in values(indices)])
  element y[O...] = x[O[:a]..., position_in(indices[O[a:a + len(J)]], S[a]), O[a + len(J):]...]

def position_in(i, n) = from_front(integer(i), n)

def can_index(indices, n) = (n >= 1 || size(indices) == 0) && indices_within(indices, n)

rule GatherElements since 11 <int axis = 0> (T[S...] x, I[J...] indices) => (T[J...] y)
  let a = element_axis(x, indices, axis)
  value y = rank(x) == 1 ? [values(x)[from_front(i, S[0])] for i in values(indices)] : unknown
  element y[O...] = x[with_dim(O, a, position_in(indices[O], S[a]))]

rule Scatter since 9 until 10 <int axis = 0> (T[S...] x, I[J...] indices, T[J...] updates) => (T[S...] y)
  let a = element_axis(x, indices, axis)
  element y[O...] = scattered_along(x, indices, updates, O, a, "none")

rule ScatterElements since 11 <int axis = 0, string reduction = "none"> (T[S...] x, I[J...] indices, T[J...] updates)
    => (T[S...] y)
  require is_scatter_reduction(reduction, T) else "reduction is not one of this opset and dtype"
  let a = element_axis(x, indices, axis)
  element y[O...] = scattered_along(x, indices, updates, O, a, reduction)

def lands_on(x, indices, O, a, k) =
    is_inside(without_dim(O, a), without_dim(shape(indices), a))
    && position_in(indices[with_dim(O, a, k)], shape(x)[a]) == O[a]
def scattered_along(x, indices, updates, O, a, reduction) = updated(x[O], total, hits, reduction)
  let n = shape(indices)[a]
  let hits = sum(k < n: lands_on(x, indices, O, a, k) ? 1 : 0)
  let total = reduction == "none" ? updates[with_dim(O, a, max(k < n: lands_on(x, indices, O, a, k) ? k : 0))]
    : reduction == "mul" ? product(k < n: lands_on(x, indices, O, a, k) ? updates[with_dim(O, a, k)] : 1)
    : reduction == "max" ? max(k < n: lands_on(x, indices, O, a, k) ? updates[with_dim(O, a, k)] : x[O])
    : reduction == "min" ? min(k < n: lands_on(x, indices, O, a, k) ? updates[with_dim(O, a, k)] : x[O])
    : sum(k < n: lands_on(x, indices, O, a, k) ? updates[with_dim(O, a, k)] : 0)
# `total` combines the `hits` updates of the element v. The mean of integers has no formula.
def updated(v, total, hits, reduction) =
    reduction == "none" ? (hits == 0 ? v : hits == 1 ? total : undefined(T))
    : reduction == "mul" ? v * total
    : reduction == "max" ? max(v, total)
    : reduction == "min" ? min(v, total)
    : reduction == "add" ? added
    : is_float(T) ? added / cast(hits + 1, T) : unknown
  let T = dtype(v)
  let added = reduction in ["add", "mean"] ? roughly(v + total, v * cast(hits, T)) : v

def element_axis(x, indices, axis) = a
  require rank(indices) == rank(x) else "indices must have the rank of the data"
  let a = axis_of(axis, rank(x))
  require all([i == a || shape(indices)[i] <= shape(x)[i] for i in range(rank(x))])
    else "indices is larger than the data outside the axis"
  require can_index(indices, shape(x)[a]) else "an index is out of range"
def is_scatter_reduction(reduction, T) =
    reduction in ["none", "add", "mul"] || opset >= 18 && reduction in ["max", "min"]
    || opset >= 29 && reduction == "mean" && (is_float(T) || is_integer(T))

rule GatherND since 11 <int batch_dims = 0> (T[S...] x, I[J..., K] indices) => (T[J..., S[batch_dims + K:]...] y)
  require 0 <= batch_dims && batch_dims < rank(x) && batch_dims <= len(J) else "batch_dims is out of range"
  require 1 <= K && K <= rank(x) - batch_dims else "an index has more items than the data has dimensions"
  require S[:batch_dims] == J[:batch_dims] else "the batch dimensions differ"
  require can_index_tuples(indices, S[batch_dims:batch_dims + K]) else "an index is out of range"
  element y[O...] =
    x[O[:batch_dims]..., [position_in(indices[O[:len(J)]..., k], S[batch_dims + k]) for k in range(K)]...,
                      O[len(J):]...]

rule ScatterND since 11 <string reduction = "none"> (T[S...] x, I[J..., K] indices, T[U...] updates) => (T[S...] y)
  require is_scatter_reduction(reduction, T) else "reduction is not one of this opset and dtype"
  require rank(x) >= 1 else "the input is a scalar"
  require K <= rank(x) else "an index has more items than the data has dimensions"
  require U == J + S[K:] else "updates does not have the shape of the indexed slices"
  require can_index_tuples(indices, S[:K]) else "an index is out of range"
  element y[O...] = updated(x[O], total, sum(P < J: points_at(indices, P, O, S) ? 1 : 0), reduction)
  where R = O[K:]
  where last = max(P < J: points_at(indices, P, O, S) ? row_major(P, J) : 0)
  where total = reduction == "none" ? flat(updates, last * product(S[K:]) + row_major(R, S[K:]))
    : reduction == "mul" ? product(P < J: points_at(indices, P, O, S) ? updates[P + R] : 1)
    : reduction == "max" ? max(P < J: points_at(indices, P, O, S) ? updates[P + R] : x[O])
    : reduction == "min" ? min(P < J: points_at(indices, P, O, S) ? updates[P + R] : x[O])
    : sum(P < J: points_at(indices, P, O, S) ? updates[P + R] : 0)

def points_at(indices, P, O, S) = all([position_in(indices[P..., k], S[k]) == O[k] for k in range(shape(indices)[-1])])

def can_index_tuples(indices, S) =
    size(indices) == 0 || all_positive(S) && (!known(indices) || tuples_within(values(indices), S))
def tuples_within(V, S) = all([-S[i % len(S)] <= V[i] && V[i] < S[i % len(S)] for i in range(len(V))])

rule TensorScatter since 24 <int axis = -2, string mode = "linear"> (T[S...] cache, T[U...] update, int64[B] starts?)
    => (T[S...] y)
  require mode in ["linear", "circular"] else "mode is not known"
  let a = axis_of(axis, rank(cache))
  require a != 0 else "axis must not be the batch dimension"
  require same_except(S, U, a) && U[a] <= S[a] else "the update does not fit in the cache"
  require !given(starts) || B == S[0] else "write_indices needs one item for each sample"
  require !given(starts) || !known(starts)
    || all([i >= 0 && (mode == "circular" || i + U[a] <= S[a]) for i in values(starts)])
    else "a write index is out of range"
  element y[O...] = 0 <= k && k < U[a] ? update[with_dim(O, a, k)] : cache[O]
  where distance = O[a] - (given(starts) ? starts[O[0]] : 0)
  where k = mode == "circular" ? distance % S[a] : distance

rule TopK since 1 <int k, int axis = -1> (T[S...] x) => (T[Y...] y, int64[Y...] indices)
  let Y = top_shape(S, axis, k)
  element y[I...] = x[with_dim(I, a, ranked_at(x, I, a, 1))]
  element indices[I...] = ranked_at(x, I, a, 1)
  where a = from_front(axis, rank(x))

rule TopK since 10 <int axis = -1, int largest = 1, int sorted = 1> (T[S...] x, int64[1] k)
    => (T[Y...] y, int64[Y...] indices)
  require largest in [0, 1] else "largest must be 0 or 1"
  require sorted in [0, 1] else "sorted must be 0 or 1"
  let Y = top_shape(S, axis, values(k)[0])
  element y[I...] = x[with_dim(I, a, ranked_at(x, I, a, largest))] if sorted == 1
  element indices[I...] = ranked_at(x, I, a, largest) if sorted == 1
  where a = from_front(axis, rank(x))

# The position of the element that has I[a] others ahead of it. Of equal elements, the earlier is ahead.
def ranked_at(x, I, a, largest) =
    is_float(dtype(x)) && any(k < n: is_nan(x[with_dim(I, a, k)])) ? undefined(int64)
    : argmax(k < n: sum(j < n if j != k:
        is_ahead(x[with_dim(I, a, j)], x[with_dim(I, a, k)], j < k, largest) ? 1 : 0) == I[a] ? 1 : 0)
  let n = shape(x)[a]
def is_ahead(u, v, earlier, largest) = largest == 1 ? (earlier ? u >= v : u > v) : (earlier ? u <= v : u < v)

def top_shape(S, axis, k) = with_dim(S, a, k)
  let a = axis_of(axis, len(S))
  require 0 <= k && k <= S[a] else "k is out of range"

# Sizes that depend on the data

def count_nonzero(t) = known(t) ? count_true([v != 0 for v in values(t)]) : data_size(0, size(t))

rule NonZero since 9 (T[S...] x) => (int64[rank(x), count_nonzero(x)] y)
  value y = has_values(x)
    ? flatten([[i / product(S[a + 1:]) % S[a] for i in range(size(x)) if values(x)[i] != 0] for a in range(rank(x))])
    : unknown

rule Compress since 9 <int axis?> (T[S...] x, bool[C] condition) => (T[Y...] y)
  require rank(x) >= 1 else "the input is a scalar"
  let X = given(axis) ? S : [size(x)]
  let a = axis_of(or_else(axis, 0), len(X))
  require C <= X[a] else "the condition is longer than the axis"
  let Y = with_dim(X, a, count_nonzero(condition))

rule Unique since 11 <int axis?, int sorted = 1> (T[S...] x)
    => (T[Y...] y, int64[count] indices?, int64[X[a]] inverse_indices?, int64[count] counts?)
  require sorted in [0, 1] else "sorted must be 0 or 1"
  let X = given(axis) ? S : [size(x)]
  let a = axis_of(or_else(axis, 0), len(X))
  let count = is_small(x) && has_values(x) && has_numbers(x)
    ? count_different([picked(values(x), X, [i == a ? [p] : range(X[i]) for i in range(len(X))]) for p in range(X[a])])
    : data_size(min(X[a], 1), X[a])
  let Y = with_dim(X, a, count)

def count_different(rows) = count_true([all([rows[j] != rows[i] for j in range(i)]) for i in range(len(rows))])

rule NonMaxSuppression since 10 <int center_point_box = 0>
    (float[N, B, 4] boxes, float[N, C, B] scores, int64[] most?, float[] iou_threshold?, float[] score_threshold?)
    => (int64[count, 3] y)
  require center_point_box in [0, 1] else "center_point_box must be 0 or 1"
  require scalar_if_given(most) && scalar_if_given(iou_threshold) && scalar_if_given(score_threshold)
    else "the limit and the thresholds must be scalars"
  require !given(iou_threshold) || !known(iou_threshold)
    || 0.0 <= scalar_of(iou_threshold) && scalar_of(iou_threshold) <= 1.0
    else "iou_threshold must be in [0, 1]"
  let count = !given(most) ? 0 : data_size(0, N * C * (known(most) ? clamp(scalar_of(most), 0, B) : B))
