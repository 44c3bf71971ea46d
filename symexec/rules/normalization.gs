# Softmax and the normalisations.

rule Hardmax, LogSoftmax, Softmax since 1 <int axis = 1> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))
  element y[I...] = softmax_like(op, x, I, range(a, rank(x)))

rule Hardmax, LogSoftmax, Softmax since 13 <int axis = -1> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))
  element y[I...] = softmax_like(op, x, I, [a])

def softmax_like(name, x, I, A) =
    name == "Softmax" ? softmax_along(x, I, A)
    : name == "LogSoftmax" ? log_softmax_along(x, I, A)
    : argmax(K < D: x[with_dims(I, A, K)]) == row_major(along(I, A), D) ? 1 : 0
  let D = along(shape(x), A)

rule BatchNormalization since 7 <float epsilon = 1e-5, float momentum = 0.9, int spatial = 1>
    (T[S...] x, T[P...] gain, T[P...] bias, T[P...] mean, T[P...] variance)
    => (T[S...] y, T[P...] running_mean?, T[P...] running_variance?, T[P...] saved_mean?, T[P...] saved_variance?)
  require epsilon >= 0.0 else "epsilon is negative"
  require spatial in [0, 1] else "spatial must be 0 or 1"
  require outputs in [1, 5] else "there is one output, or five in training"
  require P == (spatial == 1 ? [batch_channels(S)] : S[1:]) else "the parameters do not match the channels"
  element y[I...] = batch_normalised(x[I], gain[J], bias[J], mean[J], variance[J], epsilon) if outputs == 1
  where J = spatial == 0 ? I[1:] : rank(x) == 1 ? [0] : [I[1]]

rule BatchNormalization since 14 <float epsilon = 1e-5, float momentum = 0.9, int training_mode = 0>
    (T[S...] x, U[C] gain, U[C] bias, V[C] mean, V[C] variance)
    => (T[S...] y, V[C] running_mean?, V[C] running_variance?)
  require epsilon >= 0.0 else "epsilon is negative"
  require training_mode in [0, 1] else "training_mode must be 0 or 1"
  require opset >= 15 || U == T else "before opset 15, scale and bias have the dtype of the input"
  require outputs == (training_mode == 1 ? 3 : 1) else "there is one output, or three in training"
  require C == batch_channels(S) else "the parameters do not match the channels"
  element y[I...] = batch_normalised(x[I], gain[c], bias[c], mean[c], variance[c], epsilon) if training_mode == 0
  element y[I...] = batch_normalised(x[I], gain[c], bias[c], centre, variance_along(x, I, A, centre), epsilon)
  element running_mean[i] = mean[i] * momentum + cast(mean_along(x, J, A, T), V) * spelled(1 - momentum, V)
  element running_variance[i] =
    variance[i] * momentum + cast(variance_along(x, J, A, mean_along(x, J, A, T)), V) * spelled(1 - momentum, V)
  where c = rank(x) == 1 ? 0 : I[1]
  where A = [a for a in range(rank(x)) if a != 1]
  where J = repeat(i, rank(x))
  where centre = mean_along(x, I, A, T)

# Runtimes fold the mean into the bias, and so round the two terms before they cancel.
def batch_normalised(v, gain, bias, mean, variance, epsilon) =
    roughly((v - cast(mean, T)) * factor + cast(bias, T), 2 * (abs(v) + abs(cast(mean, T))) * factor)
  let T = dtype(v)
  let factor = cast(gain, T) / sqrt(cast(variance, T) + epsilon)

def batch_channels(S) = len(S) == 1 ? 1 : S[1]
  require len(S) >= 1 else "the input needs a batch dimension"

rule InstanceNormalization since 6 <float epsilon = 1e-5> (T[N, C, D...] x, T[C] gain, T[C] bias) => (T[N, C, D...] y)
  require epsilon >= 0.0 else "epsilon is negative"
  require len(D) >= 1 else "the input needs a spatial dimension"
  element y[I...] = batch_normalised(x[I], gain[I[1]], bias[I[1]], centre, variance_along(x, I, A, centre), epsilon)
  where A = range(2, rank(x))
  where centre = mean_along(x, I, A, T)

# These two compute in the dtype U, and give that of x.
def standardised(x, I, A, epsilon, U) =
    cast((cast(x[I], U) - centre) / sqrt(variance_along(x, I, A, centre) + epsilon), dtype(x))
  let centre = mean_along(x, I, A, U)
def root_mean_square(x, I, A, epsilon, U) =
    sqrt(sum(K < D: squared(cast(x[with_dims(I, A, K)], U))) / product(D) + epsilon)
  let D = along(shape(x), A)
def rms_normalised(x, I, A, epsilon, U) = cast(cast(x[I], U) / root_mean_square(x, I, A, epsilon, U), dtype(x))
# One real number, computed in its own dtype and in the stash type. Runtimes need not narrow to the stash type.
def stashed(own, other, U) =
    dtype(own) == U ? own : bits(U) > bits(dtype(own)) ? stably(own, other) : either(own, other)

rule GroupNormalization since 21 <int num_groups, float epsilon = 1e-5, int stash_type = 1>
    (T[N, C, D...] x, T[C] gain, T[C] bias) => (T[N, C, D...] y)
  require epsilon >= 0.0 else "epsilon is negative"
  require num_groups >= 1 else "num_groups must be positive"
  require stash_type in stash_types else "stash_type is not a float dtype"
  require C % num_groups == 0 else "num_groups does not divide the channels"
  element y[n, c, O...] = stashed(normal(T), normal(stash_type), stash_type) * gain[c] + bias[c]
  where width = C / num_groups
  where count = width * product(D)
  where member(k, K, U) = cast(x[n, c / width * width + k, K...], U)
  where centre(U) = sum(k < width, K < D: member(k, K, U)) / count
  # The specification's own body takes the square of the mean from the mean of the squares.
  where variance(U, mean) = either(sum(k < width, K < D: squared(member(k, K, U) - mean)) / count,
                                   sum(k < width, K < D: squared(member(k, K, U))) / count - squared(mean))
  where standard(U, mean) = (cast(x[n, c, O...], U) - mean) / sqrt(variance(U, mean) + epsilon)
  where normal(U) = cast(standard(U, centre(U)), T)

rule LayerNormalization since 17 <int axis = -1, float epsilon = 1e-5, int stash_type = 1>
    (T[S...] x, T[G...] gain, T[B...] bias?) => (T[S...] y, stash_type[R...] mean?, stash_type[R...] inverse_deviation?)
  require epsilon >= 0.0 else "epsilon is negative"
  require stash_type in [float, bfloat16] else "stash_type must be float or bfloat16"
  let R = statistics_shape(S, axis, G)
  require !given(bias) || broadcasts_to(B, S) else "the bias does not broadcast to the input"
  element y[I...] = plus_item(normal * at(gain, I), bias, I)
  element mean[I...] = roughly(centre, centre)
  element inverse_deviation[I...] = 1 / sqrt(variance_along(x, I, A, centre) + epsilon)
  where A = range(from_front(axis, rank(x)), rank(x))
  where centre = mean_along(x, I, A, stash_type)
  where normal = stashed(standardised(x, I, A, epsilon, T), standardised(x, I, A, epsilon, stash_type), stash_type)

rule RMSNormalization since 23 <int axis = -1, float epsilon = 1e-5, int stash_type = 1> (T[S...] x, V[G...] gain)
    => (V[S...] y)
  require epsilon >= 0.0 else "epsilon is negative"
  require stash_type in stash_types else "stash_type is not a float dtype"
  let R = statistics_shape(S, axis, G)
  element y[I...] = rms_scaled(x, gain, I, axis, epsilon, stash_type)

def rms_scaled(x, gain, I, axis, epsilon, U) = cast(normal, dtype(gain)) * at(gain, I)
  let A = range(from_front(axis, rank(x)), rank(x))
  let normal = stashed(rms_normalised(x, I, A, epsilon, dtype(x)), rms_normalised(x, I, A, epsilon, U), U)

def stash_types = [float16, bfloat16, float, double]
def statistics_shape(S, axis, G) = [i < a ? S[i] : 1 for i in range(len(S))]
  let a = axis_of(axis, len(S))
  require broadcasts_to(G, S) else "the scale does not broadcast to the input"

rule LpNormalization since 1 <int axis = -1, int p = 2> (T[S...] x) => (T[S...] y)
  require p in [1, 2] else "p must be 1 or 2"
  let a = axis_of(axis, rank(x))
  element y[I...] = norm == 0 ? 0 : x[I] / norm
  where norm = root_of(sum(k < S[a]: size_to(x[with_dim(I, a, k)], p)), p)

rule MeanVarianceNormalization since 9 <ints axes = [0, 2, 3], float epsilon = 1e-9> (T[S...] x) => (T[S...] y)
  let A = axes_of(axes, rank(x))
  element y[I...] = (x[I] - centre) / (sqrt(variance) + epsilon)
  where over_axes = len(A) == 0 ? range(rank(x)) : A
  where centre = mean_along(x, I, over_axes, T)
  # Before opset 29, the specification takes the square of the mean from the mean of the squares.
  where variance = opset >= 29 ? variance_along(x, I, over_axes, centre)
    : reduction_of("ReduceSumSquare", x, I, over_axes) / product(along(S, over_axes)) - centre * centre

rule LRN since 1 <int size, float alpha = 0.0001, float beta = 0.75, float bias = 1.0> (T[N, C, D...] x)
    => (T[N, C, D...] y)
  require size >= 1 else "size must be positive"
  element y[n, c, O...] = x[n, c, O...] / pow(bias + spelled(alpha / size, T) * total, beta)
  where first = c - (size - 1) / 2
  # Runtimes slide the window along the channels, so that a large square leaves its rounding behind.
  where total = roughly(sum(k < size if is_inside([first + k], [C]): squared(x[n, first + k, O...])),
                        sum(k < C: squared(x[n, k, O...])) * size)
