# Operators that read, change, join or cut shapes without looking at the elements.

rule Shape since 1 <int start = 0, int end?> (T[S...] x) => (int64[count] y)
  let r = rank(x)
  let first = clamp(from_front(start, r), 0, r)
  let count = max(clamp(from_front(or_else(end, r), r), 0, r) - first, 0)
  value y = [S[first + i] for i in range(count)]
  element y[i] = count == 0 ? 0 : S[first + i]

rule Size since 1 (T[] x) => (int64 y)
  value y = [size(x)]
  element y[] = size(x)

rule Reshape since 5 <int allowzero = 0> (T[S...] x, int64[] target) => (T[Y...] y)
  require allowzero in [0, 1] else "allowzero must be 0 or 1"
  let V = vector_of(target)
  require all([v >= -1 for v in V]) else "a target dimension is below -1"
  let holes = count_true([v == -1 for v in V])
  require holes <= 1 else "more than one target dimension is -1"
  let D = [V[i] == 0 && allowzero == 0 ? copied_dim(S, i) : V[i] == -1 ? 1 : V[i] for i in range(len(V))]
  let stated = product(D)
  require holes == 1 || stated == size(x) else "the target shape has another number of elements"
  require holes == 0 || stated > 0 else "-1 is ambiguous beside a dimension of 0"
  require holes == 0 || size(x) % stated == 0 else "the other target dimensions do not divide the number of elements"
  let Y = [v == -1 ? size(x) / stated : d for v, d in zip(V, D)]
  value y = values(x)
  ensure size(y) == size(x)
  element y[I...] = in_order(x, I, Y)

def copied_dim(S, i) = i < len(S) ? S[i] : 0
  require i < len(S) else "a 0 in the target copies a dimension that the input lacks"

rule Flatten since 1 <int axis = 1> (T[S...] x) => (T[product(S[:a]), product(S[a:])] y)
  require (opset >= 11 ? -rank(x) : 0) <= axis && axis <= rank(x) else "axis is out of range"
  let a = from_front(axis, rank(x))
  value y = values(x)
  ensure size(y) == size(x)
  element y[I...] = in_order(x, I, shape(y))

rule Squeeze since 1 <ints axes?> (T[S...] x) => (T[Y...] y)
  require opset >= 11 || none_negative(or_else(axes, [])) else "negative axes need opset 11"
  let Y = given(axes) ? squeezed(S, axes) : [d for d in S if d != 1]
  value y = values(x)
  ensure size(y) == size(x)
  element y[I...] = given(axes) ? x[unreduced(I, axes_of(axes, rank(x)), 0)] : in_order(x, I, Y)

rule Squeeze since 13 (T[S...] x, int64[] axes?) => (T[Y...] y)
  let Y = given(axes) ? squeezed(S, listed_axes(axes)) : [d for d in S if d != 1]
  value y = values(x)
  ensure size(y) == size(x)
  element y[I...] = given(axes) ? x[unreduced(I, axes_of(values(axes), rank(x)), 0)] : in_order(x, I, Y)

def squeezed(S, axes) = without_dims(S, A)
  require len(axes) <= len(S) else "there are more axes than dimensions"
  let A = axes_of(axes, len(S))
  require all([S[a] == 1 for a in A]) else "only a dimension of 1 can be squeezed"

# ONNX's own function bodies pass a single axis as a scalar.
def listed_axes(axes) = values(axes)
  require rank(axes) <= 1 else "axes must have rank 1"

rule Unsqueeze since 1 <ints axes> (T[S...] x) => (T[Y...] y)
  require opset >= 11 || none_negative(axes) else "negative axes need opset 11"
  let Y = unsqueezed(S, axes)
  value y = values(x)
  ensure size(y) == size(x)
  element y[I...] = x[without_dims(I, axes_of(axes, len(Y)))]

rule Unsqueeze since 13 (T[S...] x, int64[] axes) => (T[Y...] y)
  let Y = unsqueezed(S, listed_axes(axes))
  value y = values(x)
  ensure size(y) == size(x)
  element y[I...] = x[without_dims(I, axes_of(values(axes), len(Y)))]

def unsqueezed(S, axes) =
    len(S) == 0 ? repeat(1, r) : [i in A ? 1 : S[i - count_true([a < i for a in A])] for i in range(r)]
  let r = len(S) + len(axes)
  let A = axes_of(axes, r)

rule Transpose since 1 <ints perm?> (T[S...] x) => (T[Y...] y)
  let P = or_else(perm, reverse(range(rank(x))))
  require len(P) == rank(x) else "perm needs one item for each dimension"
  require all([0 <= p && p < rank(x) for p in P]) && distinct(P) else "perm is not a permutation"
  let Y = [S[p] for p in P]
  value y = known(x) || size(x) == 0 ? [values(x)[o] for o in offsets([axis_offsets(S, p, range(S[p])) for p in P])]
      : unknown
  ensure size(y) == size(x)
  element y[I...] = x[[I[index(P, a)] for a in range(len(P))]]

rule Expand since 8 (T[S...] x, int64[] target) => (T[Y...] y)
  let V = vector_of(target)
  require none_negative(V) else "a target dimension is negative"
  let Y = broadcast(S, V)
  value y = spread(x, Y)
  element y[I...] = at(x, I)

rule Tile since 6 (T[S...] x, int64[] repeats) => (T[Y...] y)
  let R = vector_of(repeats)
  require len(R) == rank(x) else "repeats needs one item for each dimension"
  require none_negative(R) else "a repeat is negative"
  let Y = [d * r for d, r in zip(S, R)]
  value y = tiled(values(x), S, Y)
  element y[I...] = x[[r == 1 ? i : i % max(d, 1) for i, d, r in zip(I, S, R)]]

rule Concat since 4 <int axis> (T[] xs...) => (T[Y...] y)
  let Y = concatenated([shape(x) for x in xs], axis)
  value y = joined_values(xs, product(Y[:from_front(axis, len(Y))]))
  ensure size(y) == sum([size(x) for x in xs])
  element y[I...] = from_parts([x[with_dim(I, a, I[a] - start)] for x, start in zip(xs, starts)], starts, I[a])
  where a = from_front(axis, len(Y))
  where starts = starts_along(xs, a)

def starts_along(xs, a) = [sum(lengths[:k]) for k in range(len(xs))]
  let lengths = [shape(x)[a] for x in xs]
# The item of the part that holds position i.
def from_parts(items, starts, i) = len(items) == 1 ? items[0]
    : i < starts[half] ? from_parts(items[:half], starts[:half], i) : from_parts(items[half:], starts[half:], i)
  let half = len(items) / 2

def concatenated(shapes, axis) = with_dim(shapes[0], a, sum([S[a] for S in shapes]))
  require len(shapes) >= 1 else "at least one input is needed"
  require all([len(S) == len(shapes[0]) for S in shapes]) else "the inputs differ in rank"
  let a = axis_of(axis, len(shapes[0]))
  require all([same_except(S, shapes[0], a) for S in shapes[1:]]) else "the inputs differ outside the axis"
def joined_values(xs, rows) =
    flatten([flatten([values(x)[i * size(x) / rows:(i + 1) * size(x) / rows] for x in xs]) for i in range(rows)])

rule Split since 2 <int axis = 0, ints split?> (T[] x) => (ys...)
  let a = axis_of(axis, rank(x))
  let ys = pieces(x, a, given(split) ? split : equal_parts(shape(x)[a], outputs), outputs)
  ensure sum([size(y) for y in ys]) == size(x)
  element ys[I...] = x[with_dim(I, a, starts_along(ys, a)[output] + I[a])]

rule Split since 13 <int axis = 0> (T[] x, int64[] split?) => (ys...)
  let a = axis_of(axis, rank(x))
  let ys = pieces(x, a, given(split) ? vector_of(split) : equal_parts(shape(x)[a], outputs), outputs)
  ensure sum([size(y) for y in ys]) == size(x)
  element ys[I...] = x[with_dim(I, a, starts_along(ys, a)[output] + I[a])]

rule Split since 18 <int axis = 0, int num_outputs?> (T[] x, int64[] split?) => (ys...)
  require given(split) != given(num_outputs) else "exactly one of split and num_outputs is needed"
  require or_else(num_outputs, outputs) == outputs else "num_outputs differs from the number of outputs"
  let a = axis_of(axis, rank(x))
  let ys = pieces(x, a, given(split) ? vector_of(split) : near_equal_parts(shape(x)[a], outputs), outputs)
  ensure sum([size(y) for y in ys]) == size(x)
  element ys[I...] = x[with_dim(I, a, starts_along(ys, a)[output] + I[a])]

def equal_parts(d, n) = repeat(d / n, n)
  require n >= 1 && d % n == 0 else "the axis does not split evenly"
def near_equal_parts(d, n) = repeat(part, n - 1) + [d - part * (n - 1)]
  require n >= 1 else "at least one output is needed"
  let part = ceil_div(d, n)
  require part * (n - 1) <= d else "the axis is too short: the last part would be negative"
def pieces(x, a, lengths, n) = [piece(x, a, sum(lengths[:i]), lengths[i]) for i in range(n)]
  require len(lengths) == n else "split needs one length for each output"
  require none_negative(lengths) else "a length is negative"
  require sum(lengths) == shape(x)[a] else "the lengths do not add up to the axis"
def piece(x, a, start, length) = tensor(dtype(x), with_dim(shape(x), a, length), V)
  let V = is_small(x) && concrete([a, start, length]) ? picked_along(x, a, range(start, start + length)) : unknown

rule Slice since 1 <ints starts, ints ends, ints axes?> (T[S...] x) => (T[Y...] y)
  let steps = repeat(1, len(starts))
  let A = slice_axes(rank(x), starts, ends, or_else(axes, range(len(starts))), steps)
  let Y = sliced(S, A, starts, ends, steps)
  value y = sliced_values(x, Y, A, starts, steps)
  element y[J...] = x[slice_source(J, S, A, starts, steps)]

rule Slice since 10 (T[S...] x, I[] starts, I[] ends, I[] axes?, I[] steps?) => (T[Y...] y)
  let B = vector_of(starts)
  let E = vector_of(ends)
  let D = vector_or(steps, repeat(1, len(B)))
  let A = slice_axes(rank(x), B, E, vector_or(axes, range(len(B))), D)
  let Y = sliced(S, A, B, E, D)
  value y = sliced_values(x, Y, A, B, D)
  element y[J...] = x[slice_source(J, S, A, B, D)]

def slice_source(J, S, A, starts, steps) = with_dims(J, A, [
    slice_start(S[a], start, step) + J[a] * clamp(step, -2147483648, 2147483648)
    for a, start, step in zip(A, starts, steps)])

def slice_axes(r, starts, ends, axes, steps) = axes_of(axes, r)
  require len(ends) == len(starts) && len(axes) == len(starts) && len(steps) == len(starts)
    else "starts, ends, axes and steps differ in length"
  require all([step != 0 for step in steps]) else "a step is 0"
def sliced(S, A, starts, ends, steps) =
    with_dims(S, A, [slice_length(S[a], start, end, step) for a, start, end, step in zip(A, starts, ends, steps)])
def slice_length(d, start, end, step) = step > 0
    ? max(ceil_div(slice_bound(d, end, 0, d) - slice_start(d, start, step), step), 0)
    : max(ceil_div(slice_start(d, start, step) - slice_bound(d, end, -1, d - 1), -max(step, -far_away)), 0)
def slice_start(d, start, step) = slice_bound(d, start, 0, step > 0 ? d : d - 1)
def slice_bound(d, i, least, most) = min(i >= 0 ? i : i <= -far_away ? least : max(i + d, least), most)
# Models write the ends of int64 for "all the way"; arithmetic on those would overflow.
def far_away = 4611686018427387904
def sliced_values(x, Y, A, starts, steps) =
    picked(values(x), S, [[first[a] + i * D[a] for i in range(Y[a])] for a in range(len(S))])
  let S = shape(x)
  let B = [slice_start(S[a], start, step) for a, start, step in zip(A, starts, steps)]
  let first = with_dims(repeat(0, len(S)), A, B)
  let D = with_dims(repeat(1, len(S)), A, steps)

rule Pad since 2 <ints pads, string mode = "constant", float value = 0.0> (T[S...] x) => (T[Y...] y)
  let Y = padded(S, range(rank(x)), pads, mode)
  element y[J...] = padded_item(x, J, range(rank(x)), pads, mode, value)

rule Pad since 11 <string mode = "constant"> (T[S...] x, int64[] pads, T[] fill?, I[] axes?) => (T[Y...] y)
  require scalar_if_given(fill) else "constant_value must be a scalar"
  let Y = padded(S, given(axes) ? axes_of(vector_of(axes), rank(x)) : range(rank(x)), vector_of(pads), mode)
  element y[J...] = padded_item(x, J, A, values(pads), mode, given(fill) ? flat(fill, 0) : cast(0, T))
  where A = given(axes) ? axes_of(values(axes), rank(x)) : range(rank(x))

def padded_item(x, J, A, pads, mode, fill) = mode != "constant" || is_inside(P, D) ? x[with_dims(J, A, P)] : fill
  let D = along(shape(x), A)
  let P = [pad_source(J[A[i]], D[i], pads[i], pads[len(A) + i], mode) for i in range(len(A))]
# Negative pads crop first, and the rest pads what is kept.
def pad_source(j, d, before, after, mode) =
    mode == "constant" || before <= 0 && after <= 0 ? j - before
    : max(-before, 0) + (mode == "edge" ? clamp(i, 0, last) : mode == "wrap" ? i % max(last + 1, 1) : mirrored)
  let last = d + min(before, 0) + min(after, 0) - 1
  let i = j - max(before, 0)
  let mirrored = last - abs(i % max(2 * last, 1) - last)

def padded(S, A, pads, mode) =
    with_dims(S, A, [padded_dim(S[A[i]], pads[i], pads[len(A) + i], mode) for i in range(len(A))])
  require mode in ["constant", "reflect", "edge"] || mode == "wrap" && opset >= 19 else "mode is not one of this opset"
  require len(pads) == 2 * len(A) else "pads needs two items for each axis"
def padded_dim(d, before, after, mode) = d + before + after
  let kept = d + min(before, 0) + min(after, 0)
  require d + before + after >= 0 else "negative pads remove more than the axis has"
  require mode == "constant" || kept >= 1 || before <= 0 && after <= 0 else "only a constant can pad an empty axis"

rule CenterCropPad since 18 <ints axes?> (T[S...] x, I[] target) => (T[Y...] y)
  let A = axes_of(or_else(axes, range(rank(x))), rank(x))
  let V = vector_of(target)
  require len(V) == len(A) else "shape needs one item for each axis"
  require none_negative(V) else "a target dimension is negative"
  let Y = with_dims(S, A, V)
  element y[J...] = is_inside(P, S) ? x[P] : 0
  where P = [j + (d > n ? (d - n) / 2 : -((n - d) / 2)) for j, d, n in zip(J, S, Y)]

rule DepthToSpace since 1 <int blocksize, string mode = "DCR"> (T[N, C, H, W] x)
    => (T[N, C / (blocksize * blocksize), H * blocksize, W * blocksize] y)
  require blocksize >= 1 else "blocksize must be positive"
  require mode in ["DCR", "CRD"] else "mode is not known"
  require C % (blocksize * blocksize) == 0 else "the square of blocksize does not divide the channels"
  element y[n, c, h, w] = x[n, mode == "DCR" ? place * (C / area) + c : c * area + place, h / blocksize, w / blocksize]
  where area = blocksize * blocksize
  where place = h % blocksize * blocksize + w % blocksize

rule SpaceToDepth since 1 <int blocksize, string mode = "DCR"> (T[N, C, H, W] x)
    => (T[N, C * blocksize * blocksize, H / blocksize, W / blocksize] y)
  require blocksize >= 1 else "blocksize must be positive"
  require mode in ["DCR", "CRD"] else "mode is not known"
  require H % blocksize == 0 && W % blocksize == 0 else "blocksize does not divide the height and the width"
  element y[n, c, h, w] =
    x[n, mode == "DCR" ? c % C : c / area, h * blocksize + place / blocksize, w * blocksize + place % blocksize]
  where area = blocksize * blocksize
  where place = mode == "DCR" ? c / C : c % area

rule Trilu since 14 <int upper = 1> (T[S...] x, int64[] k?) => (T[S...] y)
  require upper in [0, 1] else "upper must be 0 or 1"
  require rank(x) >= 2 else "the input needs two dimensions"
  require scalar_if_given(k) else "k must be a scalar"
  element y[J..., i, j] = (upper == 1 ? j - i >= diagonal : j - i <= diagonal) ? x[J..., i, j] : cast(0, T)
  where diagonal = given(k) ? flat(k, 0) : 0

rule ReverseSequence since 10 <int batch_axis = 1, int time_axis = 0> (T[S...] x, int64[B] lengths) => (T[S...] y)
  require rank(x) >= 2 else "the input needs two dimensions"
  require batch_axis in [0, 1] else "batch_axis must be 0 or 1"
  require time_axis == 1 - batch_axis else "time_axis must be the other of 0 and 1"
  require B == S[batch_axis] else "sequence_lens needs one item for each sequence"
  require !known(lengths) || all([0 <= n && n <= S[time_axis] for n in values(lengths)]) else "a length is out of range"
  element y[I...] = t < n ? x[with_dim(I, time_axis, n - 1 - t)] : x[I]
  where t = I[time_axis]
  where n = lengths[I[batch_axis]]
