# Sequences and optionals. To a formula, each is one vector with the elements of all its items in turn.

def item_starts(ts) = [sum([size(t) for t in ts[:k]]) for k in range(len(ts) + 1)]

rule SequenceEmpty since 11 <int dtype = 1> () => (s)
  let s = sequence([], tensor(dtype, unknown))
  element s[p] = 0

rule SequenceConstruct since 11 (T[] xs...) => (s)
  require len(xs) >= 1 else "at least one input is needed"
  let s = sequence(xs)
  element s[p] = from_parts([flat(xs[k], p - starts[k]) for k in range(len(xs))], starts, p)
  where starts = item_starts(xs)

rule SequenceLength since 11 (seq(T[]) s) => (int64 y)
  value y = [len(items(s))]
  element y[] = len(items(s))

rule SequenceAt since 11 (seq(T[]) s, I[] position) => (y)
  let i = item_position(s, position, 0)
  let y = concrete(i) ? items(s)[i] : element(s)
  element y[J...] = s[item_starts(items(s))[i] + row_major(J, shape(y))]

rule SequenceErase since 11 (seq(T[]) s, I[] position?) => (rest)
  let i = item_position(s, or_else(position, tensor(int64, [], [-1])), 0)
  let rest = concrete(i) ? sequence(items(s)[:i] + items(s)[i + 1:], element(s)) : sequence_of(element(s))
  element rest[p] = s[p < item_starts(items(s))[i] ? p : p + size(items(s)[i])]

rule SequenceInsert since 11 (seq(T[]) s, T[] x, I[] position?) => (longer)
  let i = given(position) ? item_position(s, position, 1) : len(items(s))
  let longer = concrete(i) ? sequence(items(s)[:i] + [x] + items(s)[i:])
    : sequence_of(known(items(s)) ? merge_all(items(s) + [x]) : merge(element(s), x))
  element longer[p] = p < start ? s[p] : p < start + size(x) ? flat(x, p - start) : s[p - size(x)]
  where start = item_starts(items(s))[i]

# Counted from the front, or unknown. `spare` is 1 where the position may be just past the last item.
def item_position(s, position, spare) =
    known(items(s)) && known(position) ? position_among(values(position)[0], len(items(s)), spare) : unknown
  require is_scalar(position) else "position must be a scalar"
def position_among(i, n, spare) = from_front(i, n)
  require -n <= i && i < n + spare else "position is out of range"

rule SplitToSequence since 11 <int axis = 0, int keepdims = 1> (T[S...] x, I[] split?) => (s)
  require keepdims in [0, 1] else "keepdims must be 0 or 1"
  require !given(split) || rank(split) <= 1 else "split must be a scalar or a vector"
  let a = axis_of(axis, rank(x))
  let s = !given(split) ? copies(tensor(T, keepdims == 1 ? with_dim(S, a, 1) : without_dim(S, a)), S[a])
    : !known(split) ? sequence_of(tensor(T, with_dim(S, a, data_size(0, S[a]))))
    : rank(split) == 0 ? chunks(x, a, values(split)[0])
    : sequence(pieces(x, a, values(split), size(split)), x)
  element s[p] = len(lengths) == 0 ? 0 : from_parts([in_piece(k) for k in range(len(lengths))], starts, p)
  where starts = item_starts(items(s))
  where lengths = [given(split) ? shape(t)[a] : 1 for t in items(s)]
  where shifted(J, k) = x[with_dim(J, a, J[a] + sum(lengths[:k]))]
  where in_piece(k) = shifted(unravelled(p - starts[k], [max(d, 1) for d in with_dim(S, a, lengths[k])]), k)

def is_few(n) = concrete(n) && n <= 1024
def copies(t, n) = is_few(n) ? sequence(repeat(t, n), t) : sequence_of(t)
def chunks(x, a, length) = is_few(count)
    ? sequence([piece(x, a, i * length, min(length, shape(x)[a] - i * length)) for i in range(count)], x)
    : sequence_of(tensor(dtype(x), with_dim(shape(x), a, data_size(1, length))))
  require length >= 1 else "a scalar split must be positive"
  let count = ceil_div(shape(x)[a], length)

rule ConcatFromSequence since 11 <int axis, int new_axis = 0> (seq(T[]) s) => (T[Y...] y)
  require new_axis in [0, 1] else "new_axis must be 0 or 1"
  let parts = [new_axis == 1 ? with_new_dim(shape(t), axis, 1) : shape(t)
               for t in (known(items(s)) ? items(s) : [element(s)])]
  let joined = concatenated(parts, axis)
  let Y = known(items(s)) ? joined : with_dim(joined, from_front(axis, len(joined)), data_size(new_axis))
  element y[J...] = from_parts([in_item(k) for k in range(len(parts))], starts, J[a])
  where a = from_front(axis, len(Y))
  where starts = [sum([P[a] for P in parts[:k]]) for k in range(len(parts))]
  where in_item(k) = s[item_starts(items(s))[k] + row_major(with_dim(J, a, J[a] - starts[k]), parts[k])]

rule SequenceMap since 17 <graph body> (seq(T[]) s, others...) => (ys...)
  let xs = [s] + others
  require inputs_of(body) == len(xs) else "the body needs one input for each of the node's"
  require outputs_of(body) == outputs else "the body needs one output for each of the node's"
  let lengths = [len(items(x)) for x in xs if kind(x) == "sequence"]
  require all([n == lengths[0] for n in lengths if known(n) && known(lengths[0])]) else "the sequences differ in length"
  let ys = concrete(lengths) && 1 <= lengths[0] && lengths[0] <= 8
    ? sequences_of_results([run(body, items_at(xs, i)) for i in range(lengths[0])])
    : [copies(y, lengths[0]) for y in run(body, [kind(x) == "sequence" ? element(x) : x for x in xs])]

def items_at(xs, i) = [kind(x) == "sequence" ? items(x)[i] : x for x in xs]
def sequences_of_results(runs) = [sequence([results[k] for results in runs]) for k in range(len(runs[0]))]

rule Optional since 15 <type_proto type?> (x?) => (y)
  require given(x) || given(type) else "an empty optional needs a type"
  require kind(or_else(x, type)) in ["tensor", "sequence"] else "an optional holds a tensor or a sequence"
  let y = optional_of(or_else(x, type), given(x))
  element y[p] = given(x) ? flat(x, p) : 0

rule OptionalHasElement since 15 (x?) => (bool y)
  require opset >= 18 || given(x) && kind(x) == "optional" else "before opset 18, the input must be an optional"
  value y = [!given(x) ? 0 : kind(x) == "optional" ? len(items(x)) : 1]
  element y[] = given(x) && (kind(x) != "optional" || len(items(x)) == 1)

rule OptionalGetElement since 15 (x) => (y)
  require opset >= 18 || kind(x) == "optional" else "before opset 18, the input must be an optional"
  require kind(x) != "optional" || !known(items(x)) || len(items(x)) == 1 else "the optional is empty"
  let y = kind(x) == "optional" ? element(x) : x
  element y[I...] = in_order(x, I, shape(y))
