# Operators that add many elements up: reductions, products, convolutions and normalisations.

def terms_of(x, y) = size(y) == 0 ? 0 : size(x) / size(y)

ranges ReduceSum, relax.sum, relax.collapse_sum_like, relax.collapse_sum_to (x) => (y)
  range y = times_by(bounds(x), terms_of(x, y))

ranges ReduceMean, relax.mean (x) => (y)
  prefer size(x) > 0 || size(y) == 0 else "the mean of nothing is undefined"
  range y = bounds(x)

ranges ReduceL1 (x) => (y)
  range y = times_by(magnitudes(bounds(x)), terms_of(x, y))

ranges ReduceL2 (x) => (y)
  range y = [magnitudes(bounds(x))[0], peak(x) * sqrt(real(terms_of(x, y)))]

ranges ReduceSumSquare (x) => (y)
  range y = times_by(squares(bounds(x)), terms_of(x, y))

ranges ReduceProd, relax.prod (x) => (y)
  let Y = powers(magnitudes(bounds(x)), repeat(real(terms_of(x, y)), 2))
  range y = low(x) >= 0 ? Y : either_sign(Y[1])

ranges ReduceLogSum (x) => (y)
  prefer low(x) > 0 && size(x) > 0 else "the sum may be 0 or negative"
  range y = [low(x) > 0 ? floor(log(low(x))) : -745, log(max(high(x) * real(terms_of(x, y)), 1.0))]

ranges LogCumSumExp (x) => (y)
  range y = [low(x), high(x) + log(real(max(size(x), 1)))]

ranges ReduceLogSumExp (x) => (y)
  prefer size(x) > 0 || size(y) == 0 else "the sum of nothing has no logarithm"
  range y = [low(x), high(x) + log(real(max(terms_of(x, y), 1)))]

ranges CumSum (x, axis) => (y)
  require stays_within(axis, rank(x)) else "the axis may be out of range"
  range y = times_by(with_zero(bounds(x)), max([1, shape(x)...]))

ranges Softmax, relax.nn.softmax (x) => (y)
  range y = [high(x) - low(x) < 9 ? exp(low(x) - high(x)) / real(max(size(x), 1)) : 0, 1]

ranges LogSoftmax, relax.nn.log_softmax (x) => (y)
  range y = [low(x) - high(x) - log(real(max(size(x), 1))), 0]

ranges MaxPool (x) => (y, positions?)
  range y = bounds(x)
  range positions = [0, size(x) - 1]

ranges AveragePool <int count_include_pad = 0> (x) => (y)
  range y = count_include_pad == 0 ? bounds(x) : with_zero(bounds(x))

ranges LpPool, GlobalLpPool (x) => (y)
  range y = [0, peak(x) * real(product(shape(x)[2:]))]

ranges MatMul, relax.matmul (a, b) => (y)
  range y = dot(a, b, shape(a)[-1])

ranges com.microsoft.FusedMatMul <float alpha = 1.0> (a, b) => (y)
  range y = times_by(with_zero(dot(a, b, max(shape(a)))), alpha)

ranges Gemm <float alpha = 1.0, float beta = 1.0, int transA = 0> (a, b, c?) => (y)
  let terms = shape(a)[transA == 0 || rank(a) == 1 ? -1 : -2]
  range y = plus(times_by(dot(a, b, terms), alpha), times_by(bounds_or(c, 0.0), beta))

ranges GroupedMatMul (x, w, groups, bias?) => (y)
  require low(groups) >= 0 && high(groups) < shape(w)[0] else "a group index may be out of bounds"
  range y = plus(dot(x, w, shape(x)[1]), bounds_or(bias, 0.0))

# No sum has more terms than the operands have combinations of elements.
ranges Einsum (xs...) => (y)
  range y = either_sign(product([peak(x) * real(size(x)) for x in xs]))

# Padding takes terms away.
ranges Conv (x, w, bias?) => (y)
  range y = plus(with_zero(dot(x, w, product(shape(w)[1:]))), bounds_or(bias, 0.0))

ranges ConvTranspose (x, w, bias?) => (y)
  range y = plus(with_zero(dot(x, w, shape(w)[0] * product(shape(w)[2:]))), bounds_or(bias, 0.0))

ranges BatchNormalization <float epsilon = 0.00001, int training_mode = 0> (x, gain, bias, mean, variance) => (y)
  let training = training_mode != 0 || outputs > 1
  prefer training || low(variance) + epsilon > 0 else "the variance may be negative"
  let Deviation = [sqrt(max(v + epsilon, 0.0)) for v in bounds(variance)]
  let Normal = training ? either_sign(sqrt(real(size(x)))) : over(minus(bounds(x), bounds(mean)), Deviation)
  range y = plus(times(Normal, bounds(gain)), bounds(bias))

# One of n normalised elements is at most sqrt(n) in magnitude.
def normalised(n, gain, bias) = plus(either_sign(sqrt(real(n)) * peak(gain)), bounds_or(bias, 0.0))

ranges LayerNormalization, RMSNormalization, SimplifiedLayerNormalization <int axis = -1, float epsilon = 0.00001>
    (x, gain, bias?) => (y)
  prefer epsilon > 0 else "epsilon is not positive"
  range y = normalised(product(shape(x)[axis:]), gain, bias)

ranges InstanceNormalization, GroupNormalization <float epsilon = 0.00001> (x, gain, bias) => (y)
  prefer epsilon > 0 else "epsilon is not positive"
  range y = normalised(product(shape(x)[op == "GroupNormalization" ? 1 : 2:]), gain, bias)

ranges com.microsoft.SkipLayerNormalization (x, skip, gain, bias?) => (y)
  range y = normalised(shape(x)[-1], gain, bias)

ranges com.microsoft.EmbedLayerNormalization (ids, segments?, words, positions, kinds?, gain, bias, mask?, places?)
    => (y)
  require low(ids) >= 0 && high(ids) < shape(words)[0] else "a word's index may be out of bounds"
  require !given(segments) || (low(segments) >= 0 && high(segments) < shape(kinds)[0])
      else "a segment's index may be out of bounds"
  require !given(places) || (low(places) >= 0 && high(places) < shape(positions)[0])
      else "a position may be out of bounds"
  range y = normalised(shape(words)[-1], gain, bias)

ranges com.microsoft.Attention (x, w, bias?, mask?) => (y)
  require !given(mask) || (low(mask) >= 0 && high(mask) <= (rank(mask) == 1 ? shape(x)[1] : 1))
      else "the mask may be out of bounds"
  range y = with_zero(plus(dot(x, w, shape(x)[-1]), bounds_or(bias, 0.0)))

ranges Attention (q, k, v, mask?, past_keys?, past_values?) => (y)
  range y = with_zero(hull(bounds(v), bounds_or(past_values, 0.0)))

ranges RotaryEmbedding (x, cosines, sines, positions?) => (y)
  require !given(positions) || (low(positions) >= 0 && high(positions) < shape(cosines)[0])
      else "a position may be out of bounds"
  range y = either_sign(peak(x) * max(peak(cosines) + peak(sines), 1.0))

ranges MeanVarianceNormalization (x) => (y)
  range y = either_sign(sqrt(real(size(x))))

ranges LpNormalization (x) => (y)
  range y = [-1, 1]

ranges LRN <float alpha = 0.0001, float beta = 0.75, float bias = 1.0> (x) => (y)
  prefer bias > 0 && alpha >= 0 else "the divisor may be 0 or negative"
  range y = bias > 0 && alpha >= 0 && beta >= 0 ? times_by(with_zero(bounds(x)), pow(bias, -beta)) : unknown

# With the default activations, a state is a mix of the first one and of values of tanh.
ranges RNN, GRU, LSTM <strings activations?, int layout = 0> (x, w, r, bias?, lengths?, first?, first_cell?)
    => (ys?, last?, cell?)
  let steps = shape(x)[layout]
  require !given(lengths) || (low(lengths) >= 1 && high(lengths) <= steps) else "a length may exceed the sequence's"
  let Y = given(activations) ? unknown : hull([-1.0, 1.0], bounds_or(first, 0.0))
  range ys = Y
  range last = Y
  range cell = given(activations) ? unknown : plus(either_sign(real(steps)), with_zero(bounds_or(first_cell, 0.0)))

ranges NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss (scores, labels) => (y)
  require low(labels) >= 0 && high(labels) < shape(scores)[1] else "a label may be out of bounds"

ranges RoiAlign (x, regions, batches) => (y)
  require low(batches) >= 0 && high(batches) < shape(x)[0] else "a batch index may be out of bounds"
  range y = with_zero(bounds(x))

ranges GridSample (x) => (y)
  range y = either_sign(peak(x) * pow(2.0, real(rank(x))))
