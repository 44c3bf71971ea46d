# Resampling, regions of interest and decoding.

rule Upsample since 7 <floats scales, string mode = "nearest"> (T[S...] x) => (T[Y...] y)
  require mode in ["nearest", "linear"] else "mode is not known"
  require all([s >= 1.0 for s in scales]) else "a scale is below 1"
  let Y = scaled(S, scales)
  element y[I...] = x[[i / integer(s) for i, s in zip(I, scales)]]
    if mode == "nearest" && all([s == floor(s) for s in scales])

rule Upsample since 9 until 9 <string mode = "nearest"> (T[S...] x, float[R] scales) => (T[Y...] y)
  require mode in ["nearest", "linear"] else "mode is not known"
  require !known(scales) || all([s >= 1.0 for s in values(scales)]) else "a scale is below 1"
  let Y = scaled_by(S, scales, repeat(1.0, rank(x)))
  element y[I...] = x[[i / integer(s) for i, s in zip(I, values(scales))]]
    if mode == "nearest" && all([s == floor(s) for s in values(scales)])

rule Resize since 10 <string mode = "nearest"> (T[S...] x, float[R] scales) => (T[Y...] y)
  require mode in ["nearest", "linear"] else "mode is not known"
  let Y = scaled_by(S, scales, repeat(1.0, rank(x)))
  element y[I...] = x[[i / integer(s) for i, s in zip(I, values(scales))]]
    if mode == "nearest" && all([s == floor(s) for s in values(scales)])

rule Resize since 11 <string mode = "nearest", string coordinate_transformation_mode = "half_pixel",
                      string nearest_mode = "round_prefer_floor", float cubic_coeff_a = -0.75, int exclude_outside = 0,
                      float extrapolation_value = 0.0, int antialias = 0, ints axes?,
                      string keep_aspect_ratio_policy = "stretch">
    (T[S...] x, U[] roi?, float[] scales?, int64[] sizes?) => (T[Y...] y)
  require mode in ["nearest", "linear", "cubic"] else "mode is not known"
  require exclude_outside in [0, 1] else "exclude_outside must be 0 or 1"
  require antialias in [0, 1] else "antialias must be 0 or 1"
  require nearest_mode in ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] else "nearest_mode is not known"
  require keep_aspect_ratio_policy in ["stretch", "not_larger", "not_smaller"]
    else "keep_aspect_ratio_policy is not known"
  require is_coordinate_mode(coordinate_transformation_mode)
    else "coordinate_transformation_mode is not one of this opset"
  let A = axes_of(or_else(axes, range(rank(x))), rank(x))
  let D = [S[a] for a in A]
  # An empty tensor stands for an input that is left out.
  let by_scales = given(scales) && (!given(sizes) || size(scales) > 0)
  require by_scales ? !given(sizes) || size(sizes) == 0 : given(sizes) else "exactly one of scales and sizes is needed"
  require !by_scales || keep_aspect_ratio_policy == "stretch" else "keep_aspect_ratio_policy needs sizes"
  let crops = coordinate_transformation_mode == "tf_crop_and_resize"
  require !crops || given(roi) && shape(roi) == [2 * len(A)] else "roi needs a start and an end for each axis"
  let Y = with_dims(S, A, !by_scales ? fitted(D, vector_of(sizes), keep_aspect_ratio_policy)
    : given(roi) && crops ? scaled_by(D, scales, [values(roi)[len(A) + i] - values(roi)[i] for i in range(len(A))])
    : scaled_by(D, scales, repeat(1.0, len(A))))
  element y[I...] = stably(x[with_dims(I, A, [nearest(i) for i in range(len(A))])],
                           x[with_dims(I, A, [nearest_in_float(i) for i in range(len(A))])])
    if mode == "nearest" && is_settled
  element y[I...] = stably(blend, is_finite(peak) ? roughly(blend, peak * reach) : undefined(T))
    if is_settled && is_float(T) && exclude_outside == 0
  # The scale of an axis, and the source position of the output's element, as fractions.
  where ratio(i) = by_scales ? as_fraction(values(scales)[i]) : [Y[A[i]], max(D[i], 1)]
  where is_kept(i) = concrete(ratio(i)[0] == ratio(i)[1]) && ratio(i)[0] == ratio(i)[1]
  where source(i) = source_position(coordinate_transformation_mode, I[A[i]], ratio(i)[0], ratio(i)[1], D[i], Y[A[i]])
  # Implementations differ where the resized length is no whole number and the position depends on it.
  where is_whole(i) =
    coordinate_transformation_mode == "pytorch_half_pixel" ? Y[A[i]] != 1 || D[i] * ratio(i)[0] == ratio(i)[1]
    : coordinate_transformation_mode != "align_corners" || D[i] * ratio(i)[0] == Y[A[i]] * ratio(i)[1]
  where is_settled = antialias == 0 && keep_aspect_ratio_policy == "stretch"
    && !(coordinate_transformation_mode in ["tf_crop_and_resize", "tf_half_pixel_for_nn"])
    && (!by_scales || all([is_whole(i) for i in range(len(A))]))
  where nearest(i) = is_kept(i) ? I[A[i]] : clamp(nearest_to(source(i)[0], source(i)[1], nearest_mode), 0, D[i] - 1)
  where nearest_in_float(i) = is_kept(i) || is_binary(ratio(i)) && coordinate_transformation_mode != "align_corners"
    ? nearest(i) : clamp(nearest_about(cast(source(i)[0], float) / source(i)[1], nearest_mode), 0, D[i] - 1)
  where width = mode == "linear" ? 2 : 4
  where offset(k) = k + 1 - width / 2
  where taken(i, k) = is_kept(i) ? I[A[i]] : clamp(source(i)[0] / source(i)[1] + offset(k), 0, D[i] - 1)
  where gap(i, k) = cast(abs(source(i)[0] % source(i)[1] - offset(k) * source(i)[1]), T) / source(i)[1]
  where share(i, k) = mode == "linear" ? 1 - gap(i, k) : cubic_share(gap(i, k), cubic_coeff_a)
  where blend = sum(K < [is_kept(i) ? 1 : width for i in range(len(A))]:
    product([x[with_dims(I, A, [taken(i, K[i]) for i in range(len(A))])]]
            + [share(i, K[i]) for i in range(len(A)) if !is_kept(i)]))
  # Positions are computed in float, and an error in one shifts weight between any two elements.
  where peak = max(K < S: abs(x[K]))
  where reach = cast(sum([is_kept(i) ? 0 : 4 * width * D[i] for i in range(len(A))]), T) * (T == double ? 536870912 : 1)

def denominator_of(s) = s == floor(s) ? 1 : 2 * denominator_of(2 * s)
def as_fraction(s) = [integer(s * denominator_of(s)), denominator_of(s)]
def source_position(mode, o, p, q, length, resized) =
    mode == "asymmetric" ? [o * q, max(p, 1)]
    : mode == "align_corners" ? [o * (length - 1), max(resized - 1, 1)]
    : mode == "half_pixel_symmetric" ? [centred + length * p - resized * q, max(2 * p, 1)]
    : [mode == "pytorch_half_pixel" && resized <= 1 ? 0 : centred, max(2 * p, 1)]
  let centred = (2 * o + 1) * q - p
def nearest_to(n, d, mode) = mode == "floor" ? n / d : mode == "ceil" ? ceil_div(n, d)
    : mode == "round_prefer_ceil" ? (2 * n + d) / (2 * d) : ceil_div(2 * n - d, 2 * d)
def nearest_about(position, mode) = integer(
    mode == "floor" ? floor(v) : mode == "ceil" ? ceil(v) : mode == "round_prefer_ceil" ? floor(v + 0.5)
    : ceil(v - 0.5))
  let v = roughly(position, 4 * (abs(position) + 1))
# Whether float holds the scale and its reciprocal exactly.
def is_binary(R) = concrete(R) && R[0] > 0 && (1024 * R[0]) % R[1] == 0 && 1048576 % (1024 * R[0] / R[1]) == 0
def cubic_share(t, a) = t <= 1 ? ((a + 2) * t - (a + 3)) * t * t + 1 : ((a * t - 5 * a) * t + 8 * a) * t - 4 * a

def is_coordinate_mode(mode) =
    mode in ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
    || mode == "tf_half_pixel_for_nn" && opset < 13 || mode == "half_pixel_symmetric" && opset >= 19
def scaled(D, factors) = [scale(d, s) for d, s in zip(D, factors)]
  require len(factors) == len(D) else "scales needs one item for each axis"
  require all([s > 0.0 for s in factors]) else "a scale is not positive"
# `shares` are the parts of each axis that are kept.
def scaled_by(D, scales, shares) = known(scales) && concrete(shares)
    ? scaled(D, [s * share for s, share in zip(values(scales), shares)])
    : [data_size(0) for d in D]
  require shape(scales) == [len(D)] else "scales needs one item for each axis"
def fitted(D, sizes, policy) = policy == "stretch" ? sizes : [in_proportion(d, D, sizes, policy) for d in D]
  require len(sizes) == len(D) else "sizes needs one item for each axis"
  require none_negative(sizes) else "a size is negative"
  require all([d >= 1 || n == 0 && policy == "stretch" for d, n in zip(D, sizes)])
    else "an empty axis cannot be resized"
# d times the least or the greatest of the ratios, with halves rounded up.
def in_proportion(d, D, sizes, policy) = policy == "not_larger" ? min(candidates) : max(candidates)
  let candidates = [(2 * d * n + other) / (2 * other) for other, n in zip(D, sizes)]

rule GridSample since 16 <string mode = "bilinear", string padding_mode = "zeros", int align_corners = 0>
    (T[N, C, H, W] x, U[N, P, Q, 2] grid) => (T[N, C, P, Q] y)
  require mode in ["bilinear", "nearest", "bicubic"] else "mode is not known"
  require padding_mode in ["zeros", "border", "reflection"] else "padding_mode is not known"
  require align_corners in [0, 1] else "align_corners must be 0 or 1"

rule GridSample since 20 <string mode = "linear", string padding_mode = "zeros", int align_corners = 0>
    (T[N, C, D...] x, U[N, Y..., R] grid) => (T[N, C, Y...] y)
  require mode in ["linear", "nearest", "cubic"] else "mode is not known"
  require padding_mode in ["zeros", "border", "reflection"] else "padding_mode is not known"
  require align_corners in [0, 1] else "align_corners must be 0 or 1"
  require len(D) >= 1 && len(Y) == len(D) && R == len(D) else "the grid needs a coordinate for each spatial dimension"

rule AffineGrid since 20 <int align_corners = 0> (T[N, R, R + 1] theta, int64[] target) => (T[N, V[2:]..., R] grid)
  require align_corners in [0, 1] else "align_corners must be 0 or 1"
  let V = vector_of(target)
  require len(V) in [4, 5] && R == len(V) - 2 else "theta and size must both be for two or for three dimensions"
  require V[0] == N else "the batch sizes differ"
  require none_negative(V) else "a size is negative"

rule MaxRoiPool since 1 <ints pooled_shape, float spatial_scale = 1.0> (T[N, C, H, W] x, T[R, 5] rois)
    => (T[R, C, pooled_shape...] y)
  require len(pooled_shape) == 2 else "pooled_shape needs a height and a width"
  require all_positive(pooled_shape) else "pooled_shape must be positive"
  require spatial_scale > 0.0 else "spatial_scale must be positive"

rule RoiAlign since 10 <string mode = "avg", int output_height = 1, int output_width = 1, int sampling_ratio = 0,
                        float spatial_scale = 1.0, string coordinate_transformation_mode = "half_pixel">
    (T[N, C, H, W] x, T[R, 4] rois, int64[R] batch_indices) => (T[R, C, output_height, output_width] y)
  require mode in ["avg", "max"] else "mode is not known"
  require coordinate_transformation_mode in ["half_pixel", "output_half_pixel"]
    else "coordinate_transformation_mode is not known"
  require output_height >= 1 else "output_height must be positive"
  require output_width >= 1 else "output_width must be positive"
  require sampling_ratio >= 0 else "sampling_ratio is negative"
  require !known(batch_indices) || all([0 <= i && i < N for i in values(batch_indices)])
    else "a batch index is out of range"

rule ImageDecoder since 20 <string pixel_format = "RGB"> (uint8[L] encoded)
    => (uint8[data_size(0), data_size(0), pixel_format == "Grayscale" ? 1 : 3] image)
  require pixel_format in ["RGB", "BGR", "Grayscale"] else "pixel_format is not known"
