# Relax's operators that make tensors, or move, join, cut and pick their elements.

rule relax.ones, relax.zeros since 1 <int dtype> (int64[] target) => (dtype[Y...] y)
  let Y = sizes_in(target)

rule relax.ones_like, relax.zeros_like since 1 <int dtype?> (T[S...] x) => (U[S...] y)
  let U = or_else(dtype, T)

rule relax.full since 1 <int dtype?> (int64[] target, T filler) => (U[Y...] y)
  let U = or_else(dtype, T)
  let Y = sizes_in(target)

rule relax.full_like since 1 <int dtype?> (T[S...] x, V filler) => (U[S...] y)
  let U = or_else(dtype, T)

rule relax.arange since 1 <int start = 0, int end, int step = 1, int dtype = 7> () => (dtype[count] y)
  require step != 0 else "the step is 0"
  let count = step > 0 ? ceil_div(end - start, step) : ceil_div(start - end, -step)
  require count >= 0 else "the end lies before the start"

rule relax.tril, relax.triu since 1 <int k = 0> (T[S...] x) => (T[S...] y)
  require rank(x) >= 2 else "the input needs two dimensions"

rule relax.reshape since 1 (T[] x, int64[] target) => (T[Y...] y)
  let Y = sizes_in(target)
  require product(Y) == size(x) else "the target shape has another number of elements"
  value y = values(x)

rule relax.flatten since 1 (T[] x) => (T[size(x)] y)
  value y = values(x)

rule relax.nn.batch_flatten since 1 (T[N, S...] x) => (T[N, product(S)] y)
  require rank(x) >= 2 else "the input needs two dimensions"

rule relax.broadcast_to since 1 (T[S...] x, int64[] target) => (T[Y...] y)
  let Y = sizes_in(target)
  require broadcasts_to(S, Y) else "the input does not broadcast to the target"

rule relax.collapse_sum_to since 1 (T[S...] x, int64[] target) => (T[Y...] y)
  let Y = sizes_in(target)
  require broadcasts_to(Y, S) else "the target does not broadcast to the input"

rule relax.collapse_sum_like since 1 (T[S...] x, U[Y...] like) => (T[Y...] y)
  require broadcasts_to(Y, S) else "the target does not broadcast to the input"

rule relax.expand_dims since 1 <ints axis> (T[S...] x) => (T[Y...] y)
  let Y = unsqueezed(S, axis)
  ensure size(y) == size(x)

rule relax.squeeze since 1 <ints axis?> (T[S...] x) => (T[Y...] y)
  let Y = given(axis) ? squeezed(S, axis) : [d for d in S if d != 1]
  ensure size(y) == size(x)

def permuted(S, axes) = [S[a] for a in axes_of(axes, len(S))]
  require len(axes) == len(S) else "one axis is needed for each dimension"

rule relax.permute_dims since 1 <ints axes?> (T[S...] x) => (T[Y...] y)
  let Y = given(axes) ? permuted(S, axes) : reverse(S)

# Of Relax's index maps, the language has the permutations.
rule relax.layout_transform since 1 <ints perm> (T[S...] x) => (T[Y...] y)
  let Y = permuted(S, perm)

rule relax.flip since 1 <int axis> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))

rule relax.repeat since 1 <int repeats, int axis?> (T[S...] x) => (T[Y...] y)
  require repeats >= 0 else "repeats is negative"
  let X = given(axis) ? S : [size(x)]
  let a = axis_of(or_else(axis, 0), len(X))
  let Y = with_dim(X, a, X[a] * repeats)

rule relax.tile since 1 <ints repeats> (T[S...] x) => (T[Y...] y)
  require none_negative(repeats) else "a repeat is negative"
  let r = max(rank(x), len(repeats))
  let Y = [d * n for d, n in zip(repeat(1, r - rank(x)) + S, repeat(1, r - len(repeats)) + repeats)]

rule relax.concat since 1 <int axis = 0> (xs...) => (T[Y...] y)
  let parts = tensors_in(xs)
  let T = dtype(parts[0])
  let Y = concatenated([shape(x) for x in parts], axis)
  value y = joined_values(parts, product(Y[:from_front(axis, len(Y))]))

rule relax.stack since 1 <int axis = 0> (xs...) => (T[Y...] y)
  let parts = tensors_in(xs)
  let T = dtype(parts[0])
  require all([shape(x) == shape(parts[0]) for x in parts]) else "the tensors differ in shape"
  let Y = with_new_dim(shape(parts[0]), axis, len(parts))

rule relax.split since 1 <int axis = 0, int sections?, ints indices?> (T[S...] x) => (ys...)
  require given(sections) != given(indices) else "exactly one of sections and indices is needed"
  let a = axis_of(axis, rank(x))
  let count = given(sections) ? sections : len(indices) + 1
  require 2 <= count && count <= 64 else "the language has splits into 2 to 64 parts"
  let ends = given(indices) ? [clamp(i, 0, S[a]) for i in indices] + [S[a]] : []
  let lengths = given(indices) ? [max(end - start, 0) for start, end in zip([0] + ends[:-1], ends)]
    : near_equal_parts(S[a], count)
  let ys = tuple_or_items([tensor(T, with_dim(S, a, length)) for length in lengths], outputs)

rule relax.strided_slice since 1 <ints axes, ints begin, ints end, ints strides?, int assume_inbound = 0>
    (T[S...] x) => (T[Y...] y)
  require assume_inbound in [0, 1] else "assume_inbound must be 0 or 1"
  let steps = or_else(strides, repeat(1, len(axes)))
  let A = slice_axes(rank(x), begin, end, axes, steps)
  require assume_inbound == 0
    || all([0 <= b && b <= e && e <= S[a] && step > 0 for a, b, e, step in zip(A, begin, end, steps)])
    else "a bound is not within its axis, as assume_inbound says"
  let Y = with_dims(S, A, [step < 0 && b < -S[a] ? 0 : slice_length(S[a], b, e, step)
                           for a, b, e, step in zip(A, begin, end, steps)])

rule relax.nn.pad since 1 <ints pad_width, string pad_mode = "constant", float pad_value = 0.0>
    (T[S...] x) => (T[Y...] y)
  require pad_mode in ["constant", "reflect", "replicate", "circular"] else "pad_mode is not known"
  require len(pad_width) == 2 * rank(x) else "pad_width needs two items for each axis"
  require none_negative(pad_width) else "a pad is negative"
  require pad_mode == "constant" || all([pad_width[i] < S[i / 2] for i in range(len(pad_width))])
    else "only a constant can pad by the axis's length or more"
  let Y = [S[i] + pad_width[2 * i] + pad_width[2 * i + 1] for i in range(rank(x))]

rule relax.nn.pixel_shuffle since 1 <int upscale_factor> (T[B..., C, H, W] x)
    => (T[B..., C / (upscale_factor * upscale_factor), H * upscale_factor, W * upscale_factor] y)
  require upscale_factor >= 1 else "upscale_factor must be positive"
  require C % (upscale_factor * upscale_factor) == 0 else "the square of upscale_factor does not divide the channels"

rule relax.take since 1 <int axis?, string mode = "fast"> (T[S...] x, I[J...] indices)
    => (T[S[:a]..., J..., S[a + 1:]...] y)
  require mode in ["fast", "clip", "wrap", "nan"] else "mode is not known"
  require given(axis) || rank(x) == 1 else "without an axis, the input must be a vector"
  let a = axis_of(or_else(axis, 0), rank(x))
  require S[a] >= 1 || size(indices) == 0 else "the axis is empty"

rule relax.gather_elements since 1 <int axis = 0> (T[] x, I[J...] indices) => (T[J...] y)
  let a = element_axis(x, indices, axis)

rule relax.scatter_elements since 1 <int axis = 0, string reduction = "update">
    (T[S...] x, I[J...] indices, T[J...] updates) => (T[S...] y)
  require reduction in ["update", "add", "mul", "mean", "max", "min"] else "reduction is not known"
  let a = element_axis(x, indices, axis)

rule relax.scatter_nd since 1 <string reduction = "update"> (T[S...] x, I[J..., K] indices, T[U...] updates)
    => (T[S...] y)
  require reduction in ["update", "add", "mul", "max", "min"] else "reduction is not known"
  require 1 <= K && K <= rank(x) else "an index needs from one item to as many as the data has dimensions"
  require U == J + S[K:] else "updates does not have the shape of the indexed slices"
  require can_index_tuples(indices, S[:K]) else "an index is out of range"
