# Definitions that several families of rules share. Shapes and other lists have capital names.

def or_else(v, fallback) = given(v) ? v : fallback
def count_true(conditions) = sum([integer(c) for c in conditions])
def all_positive(V) = all([v >= 1 for v in V])
def none_negative(V) = all([v >= 0 for v in V])
def ceil_div(a, b) = (a - 1) / b + 1
def clamp(v, least, most) = min(max(v, least), most)

# Where the specification asks for a scalar, exporters also write a vector of one element, and runtimes accept it.
def is_scalar(t) = rank(t) == 0 || shape(t) == [1]
def scalar_if_given(t) = !given(t) || is_scalar(t)
def all_scalars(ts) = all([scalar_if_given(t) for t in ts])
def shape_if_given(t, S) = !given(t) || shape(t) == S
def scalar_of(t) = values(t)[0]
  require is_scalar(t) else "a scalar is expected"
def vector_of(t) = values(t)
  require rank(t) == 1 else "a tensor of rank 1 is expected"
def vector_or(t, fallback) = given(t) ? vector_of(t) : fallback
def has_values(t) = known(t) && concrete(values(t))
def is_small(t) = known(t) && concrete(shape(t)) && size(t) <= 64

# Axes

def from_front(i, n) = i < 0 ? i + n : i
def axis_of(axis, r) = from_front(axis, r)
  require -r <= axis && axis < r else "axis is out of range"
def axes_of(axes, r) = A
  let A = [axis_of(axis, r) for axis in axes]
  require distinct(A) else "an axis is repeated"
def indices_within(indices, n) = !known(indices) || all([-n <= i && i < n for i in values(indices)])

# These keep the rank independent of the axes, which may be symbolic.
def with_dim(S, a, d) = [i == a ? d : S[i] for i in range(len(S))]
def with_dims(S, A, D) = [i in A ? D[index(A, i)] : S[i] for i in range(len(S))]
def without_dim(S, a) = [i < a ? S[i] : S[i + 1] for i in range(len(S) - 1)]
def without_dims(S, A) = [S[i + count_true([k <= i for k in kept_before])] for i in range(len(S) - len(A))]
  let kept_before = [a - count_true([b < a for b in A]) for a in A]
def with_new_dim(S, axis, d) = len(S) == 0 ? [d] : [i == a ? d : S[i < a ? i : i - 1] for i in range(len(S) + 1)]
  let a = axis_of(axis, len(S) + 1)
def same_except(A, B, a) = len(A) == len(B) && all([i == a || A[i] == B[i] for i in range(len(A))])

# Broadcasting

def broadcasts_to(A, S) = len(A) <= len(S) && all([a == s || a == 1 for a, s in zip(A, S[len(S) - len(A):])])
def broadcast_all(shapes) = len(shapes) == 1 ? shapes[0] : broadcast(shapes[0], broadcast_all(shapes[1:]))

# Elements of small tensors, for `value` clauses

# Every sum of one item from each list, with the last list varying fastest.
def offsets(lists) = len(lists) == 0 ? [0] : outer_sums(lists[0], offsets(lists[1:]))
def outer_sums(A, B) = flatten([[a + b for b in B] for a in A])
def axis_offsets(S, a, positions) = [p * stride for p in positions]
  let stride = product(S[a + 1:])
# The elements at every combination of the positions listed for each axis.
def picked(V, S, positions) =
    known(V) || any([len(P) == 0 for P in positions])
    ? [V[o] for o in offsets([axis_offsets(S, a, positions[a]) for a in range(len(S))])] : unknown
def picked_along(t, a, positions) =
    picked(values(t), shape(t), [i == a ? positions : range(shape(t)[i]) for i in range(rank(t))])
def tiled(V, S, Y) = picked(V, S, [[p % s for p in range(y)] for s, y in zip(S, Y)])
def spread(t, Y) = size(t) == product(Y) ? values(t) : tiled(values(t), repeat(1, len(Y) - rank(t)) + shape(t), Y)
def pairs(a, b, Y) = zip(spread(a, Y), spread(b, Y))

# The results of exact arithmetic as a tensor of dtype T holds them.
def stored(T, V) =
    !concrete(T) ? unknown
    : T in [int64, double] ? V
    : T == float ? [float32(v) for v in V]
    : is_integer(T) && bits(T) >= 8 ? [wrapped(T, v) for v in V]
    : unknown
# A symbolic size is taken to fit in int32, as each dimension is.
def wrapped(T, v) =
    T == uint64 ? (v >= 0 ? v : unknown)
    : T == int32 && !concrete(v) ? v
    : (v - integer(lowest(T))) % (integer(highest(T)) - integer(lowest(T)) + 1) + integer(lowest(T))
