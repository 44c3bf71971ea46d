# Operators that move, pick or make elements without computing with them.

ranges Identity, Reshape, Flatten, Squeeze, Unsqueeze, Transpose, Expand, Tile, Slice, DepthToSpace, SpaceToDepth,
    Compress, Upsample, ReduceMax, ReduceMin, GlobalMaxPool, GlobalAveragePool, com.microsoft.NhwcMaxPool (x) => (y)
  range y = bounds(x)

ranges Trilu, CenterCropPad (x) => (y)
  range y = with_zero(bounds(x))

ranges Split, relax.split (x) => (ys...)
  range ys = bounds(x)

ranges Concat (xs...) => (y)
  range y = hull_of(xs)

ranges Pad until 10 <string mode = "constant", float value = 0.0> (x) => (y)
  range y = mode == "constant" ? hull(bounds(x), [value, value]) : bounds(x)

ranges Pad since 11 <string mode = "constant"> (x, pads, filler?) => (y)
  range y = mode == "constant" ? hull(bounds(x), bounds_or(filler, 0.0)) : bounds(x)

# The weights of a cubic kernel add up to less than 2 in magnitude, along each axis.
ranges Resize <string mode = "nearest", string coordinate_transformation_mode = "", float extrapolation_value = 0.0>
    (x) => (y)
  let Y = mode == "cubic" ? either_sign(peak(x) * pow(2.0, real(rank(x)))) : bounds(x)
  range y = coordinate_transformation_mode == "tf_crop_and_resize" ? hull(Y, repeat(extrapolation_value, 2)) : Y

# The shape rules check indices whose values are known.
def stays_within(indices, n) = size(indices) == 0 || has_values(indices) || (low(indices) >= least && high(indices) < n)
  let least = opset >= 11 ? -n : 0

ranges Gather, GatherElements <int axis = 0> (x, indices) => (y)
  require stays_within(indices, shape(x)[axis]) else "an index may be out of bounds"
  range y = bounds(x)

ranges GatherND <int batch_dims = 0> (x, indices) => (y)
  let Indexed = shape(x)[batch_dims:batch_dims + shape(indices)[-1]]
  require all([stays_within(indices, n) for n in Indexed]) else "an index may be out of bounds"
  range y = bounds(x)

def scattered(x, updates, reduction) =
    reduction == "add" ? plus(bounds(x), times_by(with_zero(bounds(updates)), size(updates)))
    : reduction == "mul" ? unknown
    : hull(bounds(x), bounds(updates))

ranges Scatter, ScatterElements <int axis = 0, string reduction = "none"> (x, indices, updates) => (y)
  require stays_within(indices, shape(x)[axis]) else "an index may be out of bounds"
  range y = scattered(x, updates, reduction)

ranges ScatterND <string reduction = "none"> (x, indices, updates) => (y)
  require all([stays_within(indices, n) for n in shape(x)[:shape(indices)[-1]]]) else "an index may be out of bounds"
  range y = scattered(x, updates, reduction)

ranges ReverseSequence <int time_axis = 0> (x, lengths) => (y)
  require low(lengths) >= 0 && high(lengths) <= shape(x)[time_axis] else "a length may exceed the sequence's"
  range y = bounds(x)

ranges MaxUnpool (x, indices) => (y)
  require low(indices) >= 0 && high(indices) < size(y) else "an index may be out of bounds"
  range y = with_zero(bounds(x))

ranges ai.onnx.ml.ArrayFeatureExtractor (x, indices) => (y)
  require low(indices) >= 0 && high(indices) < shape(x)[-1] else "an index may be out of bounds"
  range y = bounds(x)

ranges OneHot (indices, depth, choices) => (y)
  range y = bounds(choices)

ranges TopK <int axis = -1> (x) => (y, positions)
  range y = bounds(x)
  range positions = [0, shape(x)[axis] - 1]

ranges ArgMax, ArgMin <int axis = 0> (x) => (y)
  range y = [0, shape(x)[axis] - 1]

ranges NonZero (x) => (y)
  range y = [0, max([1, shape(x)...]) - 1]

ranges ConstantOfShape <tensor value?> (sizes) => (y)
  range y = bounds_or(value, 0.0)

ranges Range (start, limit, step) => (y)
  require excludes_zero(step) else "the step may be 0"
  let whole = is_integer(dtype(y)) && low(step) > 0
  range y = hull(bounds(start), whole ? plus(bounds(limit), [-1.0, -1.0]) : bounds(limit))

ranges HammingWindow <float alpha = 0.54, float beta = 0.46> (length) => (y)
  range y = hull([0.0, 1.0], [alpha - abs(beta), alpha + abs(beta)])

ranges EyeLike, Hardmax, HannWindow, ai.onnx.ml.Binarizer (x) => (y)
  range y = [0, 1]

# Two runs must agree.
ranges RandomNormal, RandomUniform, RandomNormalLike, RandomUniformLike, Bernoulli, Multinomial <float seed?> () => (y)
  require given(seed) else "its values are random"

ranges Dropout <int seed?> (x, ratio?, training?) => (y)
  let drops = given(training) && high(training) > 0 && (!given(ratio) || peak(ratio) > 0)
  require !drops || given(seed) else "its values are random in training mode"
  require !given(ratio) || (low(ratio) >= 0 && high(ratio) < 1) else "the ratio may lie outside [0, 1)"
  range y = drops ? times_by(with_zero(bounds(x)), 1 / (1 - bounds_or(ratio, 0.5)[1])) : bounds(x)
