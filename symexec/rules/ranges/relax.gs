# Relax's operators. Those whose bounds are an ONNX operator's may be listed with that one instead.

ranges relax.reshape, relax.flatten, relax.nn.batch_flatten, relax.broadcast_to, relax.expand_dims, relax.squeeze,
    relax.permute_dims, relax.layout_transform, relax.flip, relax.repeat, relax.tile, relax.strided_slice,
    relax.nn.pixel_shuffle, relax.match_cast, relax.tensor_to_shape, relax.shape_to_tensor, relax.max, relax.min,
    relax.nn.max_pool1d, relax.nn.max_pool2d, relax.nn.max_pool3d, relax.nn.adaptive_avg_pool1d,
    relax.nn.adaptive_avg_pool2d, relax.nn.adaptive_avg_pool3d (x) => (y)
  range y = bounds(x)

ranges relax.tril, relax.triu, relax.trunc, relax.nn.silu, relax.nn.avg_pool1d, relax.nn.avg_pool2d, relax.nn.avg_pool3d
    (x) => (y)
  range y = with_zero(bounds(x))

ranges relax.concat, relax.stack (xs...) => (y)
  range y = hull_of(tensors_in(xs))

ranges relax.nn.dropout (x) => (ys...)
  range ys = hull(bounds(x), [0.0, 1.0])

ranges relax.zeros, relax.zeros_like () => (y)
  range y = [0, 0]

ranges relax.ones, relax.ones_like () => (y)
  range y = [1, 1]

ranges relax.full, relax.full_like (target, filler) => (y)
  prefer cast_is_defined(filler, dtype(y)) else "the value may not fit the integer dtype"
  range y = cast_bounds(filler, dtype(y))

ranges relax.arange <int start = 0, int end> () => (y)
  range y = ordered(start, end)

ranges relax.ceil, relax.floor, relax.round (x) => (y)
  range y = [floor(loosely(x)[0]), ceil(loosely(x)[1])]

ranges relax.square (x) => (y)
  range y = squares(bounds(x))

ranges relax.rsqrt (x) => (y)
  prefer low(x) > 0 else "the input may be 0 or negative"
  range y = low(x) > 0 ? [1 / sqrt(high(x)), 1 / sqrt(low(x))] : unknown

ranges relax.asin, relax.acos (x) => (y)
  prefer peak(x) <= 1 else "the input may lie outside [-1, 1]"
  range y = [-1.571, 3.143]

ranges relax.atan, relax.atan2 () => (y)
  range y = either_sign(3.143)

ranges relax.asinh (x) => (y)
  range y = with_zero(bounds(x))

ranges relax.nn.softplus <float beta = 1.0> (x) => (y)
  prefer beta > 0 else "beta is not positive"
  range y = beta > 0 ? [0, max(high(x), 0.0) + 0.7 / beta] : unknown

ranges relax.clip <float min, float max> (x) => (y)
  require min <= max else "the bounds are in the wrong order"
  require !is_integer(dtype(x)) || lowest(dtype(x)) <= min && max <= highest(dtype(x)) else "a bound does not fit the dtype"
  range y = clipped_to(bounds(x), repeat(floor(min), 2), repeat(ceil(max), 2))

ranges relax.floor_divide (a, b) => (y)
  require can_divide(a, b)
  prefer excludes_zero(b) else "the divisor may be 0"
  range y = plus(over(bounds(a), bounds(b)), [-1.0, 0.0])

ranges relax.mod, relax.floor_mod (a, b) => (y)
  require can_divide(a, b)
  prefer excludes_zero(b) else "the divisor may be 0"
  range y = either_sign(peak(b))

ranges relax.log_add_exp (a, b) => (y)
  prefer exp(max(peak(a), peak(b))) < highest(dtype(a)) / 2 else "an exponential may overflow"
  range y = [max(low(a), low(b)), max(high(a), high(b)) + 0.7]

ranges relax.left_shift, relax.right_shift (x, amount) => (y)
  require low(amount) >= 0 && high(amount) < bits(dtype(x)) else "a shift may be negative, or as wide as the dtype"
  range y = times_by(with_zero(bounds(x)), op == "relax.left_shift" ? pow(2.0, high(amount)) : 1.0)

ranges relax.ewise_fma (a, b, c) => (y)
  range y = plus(times(bounds(a), bounds(b)), bounds(c))

ranges relax.nn.pad <float pad_value = 0.0> (x) => (y)
  range y = hull(bounds(x), [pad_value, pad_value])

ranges relax.image.resize2d <string method = "linear"> (x) => (y)
  range y = method == "cubic" ? either_sign(4 * peak(x)) : bounds(x)

# Relax does not count a negative index from the end.
def counts_from_front(indices, n) = size(indices) == 0 || low(indices) >= 0 && high(indices) < n

ranges relax.take, relax.gather_elements <int axis = 0, string mode = "fast"> (x, indices) => (y)
  require mode in ["clip", "wrap"] || counts_from_front(indices, shape(x)[axis]) else "an index may be out of bounds"
  range y = bounds(x)

ranges relax.scatter_elements <int axis = 0, string reduction = "update"> (x, indices, updates) => (y)
  require counts_from_front(indices, shape(x)[axis]) else "an index may be out of bounds"
  range y = scattered(x, updates, reduction)

ranges relax.scatter_nd <string reduction = "update"> (x, indices, updates) => (y)
  require all([counts_from_front(indices, n) for n in shape(x)[:shape(indices)[-1]]]) else "an index may be out of bounds"
  range y = scattered(x, updates, reduction)

ranges relax.argmax, relax.argmin <int axis?> (x) => (y)
  range y = [0, (given(axis) ? shape(x)[axis] : size(x)) - 1]

ranges relax.std, relax.variance (x) => (y)
  prefer size(x) > 0 || size(y) == 0 else "the variance of nothing is undefined"
  let width = high(x) - low(x)
  range y = [0, op == "relax.std" ? width : width * width]

ranges relax.cumsum (x) => (y)
  range y = times_by(with_zero(bounds(x)), size(x))

ranges relax.outer (a, b) => (y)
  range y = times(bounds(a), bounds(b))

ranges relax.einsum (xs...) => (y)
  range y = either_sign(product([peak(x) * real(size(x)) for x in tensors_in(xs)]))

# Whatever the layout, no output has more terms than there are weights for each output channel.
ranges relax.nn.conv1d, relax.nn.conv2d, relax.nn.conv3d, relax.nn.conv1d_transpose, relax.nn.conv2d_transpose,
    relax.nn.conv3d_transpose <int groups = 1, string data_layout?, string out_layout?> (x, w) => (y)
  let channels = from_layout(shape(y), or_else(out_layout, data_layout), rank(y) - 2)[1]
  range y = with_zero(dot(x, w, size(w) * groups / max(channels, 1)))

ranges relax.nn.batch_norm <float epsilon = 0.00001, int training = 1> (x, gain, bias, mean, variance) => (ys...)
  prefer epsilon > 0 && (training == 1 || low(variance) >= 0) else "the variance may be 0 or negative"
  let deviations = training == 1 ? sqrt(real(size(x))) : (peak(x) + peak(mean)) / sqrt(max(low(variance), 0.0) + epsilon)
  let most = max(deviations * max(peak(gain), 1.0) + peak(bias), peak(mean), peak(variance), 4 * peak(x) * peak(x), 1.0)
  range ys = either_sign(most)

ranges relax.nn.layer_norm, relax.nn.rms_norm, relax.nn.group_norm, relax.nn.instance_norm <float epsilon = 0.00001>
    (x, gain, bias?) => (y)
  prefer epsilon > 0 else "epsilon is not positive"
  range y = either_sign(sqrt(real(size(x))) * max(peak(gain), 1.0) + (given(bias) ? peak(bias) : 0.0))

ranges relax.nn.attention (query, key, content) => (y)
  range y = with_zero(bounds(content))

ranges relax.nn.cross_entropy_with_logits (predictions, labels) => (y)
  range y = either_sign(peak(predictions) * peak(labels) * real(size(labels)))

ranges relax.nn.nll_loss (x, labels, weights?) => (y)
  require counts_from_front(labels, shape(x)[min(rank(x) - 1, 1)]) else "a label may be out of bounds"
  prefer !given(weights) || low(weights) > 0 else "the weights may add up to 0"
  range y = either_sign(peak(x) * real(size(labels)) * max(bounds_or(weights, 1.0)[1], 1.0))
