# Convolutions and pools: a window slides over the spatial dimensions.

def per_axis(V, n) = or_else(V, repeat(1, n))
  require !given(V) || len(V) == n else "strides and dilations need one item for each spatial dimension"
  require !given(V) || all_positive(V) else "strides and dilations must be positive"
def explicit_pads(pads, auto_pad, n) = or_else(pads, repeat(0, 2 * n))
  require auto_pad in ["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"] else "auto_pad is not known"
  require !given(pads) || auto_pad == "NOTSET" else "pads cannot be used with auto_pad"
  require !given(pads) || len(pads) == 2 * n else "pads needs two items for each spatial dimension"
  require !given(pads) || none_negative(pads) else "a pad is negative"
def pads_to_same(auto_pad) = auto_pad in ["SAME_UPPER", "SAME_LOWER"]
# How far the kernel reaches along each axis, once dilated.
def kernel_extents(D, K, dilations) = [(k - 1) * d + 1 for k, d in zip(K, per_axis(dilations, len(D)))]
  require len(D) >= 1 else "the input needs a spatial dimension"
  require len(K) == len(D) else "the kernel needs one dimension for each spatial dimension"
  require all_positive(K) else "the kernel is empty"

def window_counts(D, K, strides, dilations, pads, auto_pad, ceil_mode) =
    [pads_to_same(auto_pad) ? ceil_div(D[i], steps[i]) : window_count(D[i] + P[i], P[n + i], E[i], steps[i], rounds_up)
     for i in range(n)]
  require ceil_mode in [0, 1] else "ceil_mode must be 0 or 1"
  let n = len(D)
  let E = kernel_extents(D, K, dilations)
  let steps = per_axis(strides, n)
  let P = explicit_pads(pads, auto_pad, n)
  let rounds_up = ceil_mode == 1 && auto_pad == "NOTSET"
# `length` includes the padding in front. Rounding up lets the last window overhang, but not start in the padding
# behind.
def window_count(length, behind, extent, stride, rounds_up) = last_start / stride + 1
  let last_start = length + (rounds_up ? min(behind - extent + stride - 1, -1) : behind - extent)
  require last_start >= 0 else "the kernel is larger than the padded input"

def convolved(X, W, group, kernel_shape, strides, dilations, pads, auto_pad) =
    [X[0], W[0]] + window_counts(X[2:], W[2:], strides, dilations, pads, auto_pad, 0)
  require len(X) >= 3 else "the input needs a batch, channels and a spatial dimension"
  require len(W) == len(X) else "the weights must have the rank of the input"
  require group >= 1 else "group must be positive"
  require X[1] == W[1] * group else "the input's channels differ from the weights' channels times group"
  require W[0] % group == 0 else "group does not divide the number of filters"
  require or_else(kernel_shape, W[2:]) == W[2:] else "kernel_shape differs from the weights"

rule Conv since 1 <int group = 1, ints kernel_shape?, ints strides?, ints dilations?, ints pads?,
                   string auto_pad = "NOTSET">
    (T[X...] x, T[W...] w, T[] bias?) => (T[Y...] y)
  let Y = convolved(X, W, group, kernel_shape, strides, dilations, pads, auto_pad)
  require shape_if_given(bias, [W[0]]) else "the bias needs one item for each filter"
  element y[n, m, O...] = plus_item(convolution_of(x, w, n, m, O, group, G), bias, [m])
  where G = geometry(X[2:], W[2:], Y[2:], strides, dilations, pads, auto_pad)

# For each spatial axis: the stride, the dilation, and the padding in front and behind.
def geometry(D, K, Y, strides, dilations, pads, auto_pad) =
    [[steps[i], spacing[i]]
      + (pads_to_same(auto_pad) ? halves(total[i], steps[i] > E[i] + 1, auto_pad) : [P[i], P[n + i]])
     for i in range(n)]
  let n = len(D)
  let steps = per_axis(strides, n)
  let spacing = per_axis(dilations, n)
  let P = or_else(pads, repeat(0, 2 * n))
  let E = kernel_extents(D, K, dilations)
  let total = [(Y[i] - 1) * steps[i] + E[i] - D[i] for i in range(n)]
# Runtimes differ on whether a negative amount of padding shifts the windows.
def halves(total, may_shift, auto_pad) = may_shift && total < -1 ? unknown : [front, max(total, 0) - front]
  let front = (max(total, 0) + integer(auto_pad != "SAME_UPPER")) / 2
# The input position that tap K of the window O reads.
def tap(O, K, G) = [o * g[0] + k * g[1] - g[2] for o, k, g in zip(O, K, G)]
def first_channel(m, W, group) = group == 1 ? 0 : m / (W[0] / group) * W[1]
# Where padding is multiplied as zeros, an infinite weight gives NaN.
def convolution_of(x, w, n, m, O, group, G) = concrete(padding) && all([p == 0 for p in padding]) ? total
    : either(total, total + sum(K < W[1:]: 0 * w[m, K...]))
  let padding = flatten([g[2:] for g in G])
  let W = shape(w)
  let total = sum(c < W[1], K < W[2:] if is_inside(tap(O, K, G), shape(x)[2:]):
    x[n, first_channel(m, W, group) + c, tap(O, K, G)...] * w[m, c, K...])

rule DeformConv since 19 <int group = 1, int offset_group = 1, ints kernel_shape?, ints strides?, ints dilations?,
                          ints pads?>
    (T[X...] x, T[W...] w, T[O...] offset, T[] bias?, T[] mask?) => (T[Y...] y)
  let Y = convolved(X, W, group, kernel_shape, strides, dilations, pads, "NOTSET")
  require shape_if_given(bias, [W[0]]) else "the bias needs one item for each filter"
  require offset_group >= 1 && X[1] % offset_group == 0 else "offset_group does not divide the channels"
  let taps = offset_group * product(W[2:])
  require O == with_dim(Y, 1, taps * (len(X) - 2)) else "offset needs a vector for each tap and output position"
  require shape_if_given(mask, with_dim(Y, 1, taps)) else "mask needs an item for each tap and output position"

rule ConvTranspose since 1 <int group = 1, ints kernel_shape?, ints strides?, ints dilations?, ints pads?,
                            string auto_pad = "NOTSET", ints output_padding?, ints output_shape?>
    (T[N, C, D...] x, T[C, F, K...] w, T[] bias?) => (T[N, F * group, Y...] y)
  require group >= 1 && C % group == 0 else "group does not divide the channels"
  require or_else(kernel_shape, K) == K else "kernel_shape differs from the weights"
  require shape_if_given(bias, [F * group]) else "the bias needs one item for each output channel"
  let n = len(D)
  let full = unrolled_lengths(D, K, strides, dilations)
  let steps = per_axis(strides, n)
  let P = explicit_pads(pads, auto_pad, n)
  let extra = or_else(output_padding, repeat(0, n))
  require len(extra) == n else "output_padding needs one item for each spatial dimension"
  require all([0 <= e && e < max(s, d) for e, s, d in zip(extra, steps, per_axis(dilations, n))])
    else "output_padding must be below the stride or the dilation"
  let Y = given(output_shape) ? output_shape
    : [pads_to_same(auto_pad) ? D[i] * steps[i] : full[i] + extra[i] - P[i] - P[n + i] for i in range(n)]
  require len(Y) == n else "output_shape needs one item for each spatial dimension"
  require all_positive(Y) else "the output would be empty"
  element y[n, m, O...] = plus_item(total, bias, [m])
  where spacing = per_axis(dilations, len(D))
  where cut = [full[i] + extra[i] - Y[i] for i in range(len(D))]
  # Before opset 11, the specification put the odd item of the padding at the other end.
  where front = !given(output_shape) && !pads_to_same(auto_pad) ? P[:len(D)]
    : [opset < 11 && t % 2 == 1 && t > 0 ? unknown : halves(t, true, auto_pad)[0] for t in cut]
  where first = group == 1 ? 0 : m / F * (C / group)
  where total = sum(c < C / group, J < K if is_source(spread_from(O, J, front, spacing), steps, D):
    x[n, first + c, [p / s for p, s in zip(spread_from(O, J, front, spacing), steps)]...]
    * w[first + c, group == 1 ? m : m % F, J...])

def spread_from(O, K, front, dilations) = [o + f - k * d for o, k, f, d in zip(O, K, front, dilations)]
def is_source(P, strides, D) = all([p % s == 0 && 0 <= p && p < d * s for p, s, d in zip(P, strides, D)])

# The lengths that D windows cover, before padding is removed.
def unrolled_lengths(D, K, strides, dilations) =
    [s * (d - 1) + e for d, s, e in zip(D, per_axis(strides, len(D)), kernel_extents(D, K, dilations))]

rule CausalConvWithState since 27 <string activation = "none", int dilation = 1>
    (T[N, C, L] x, T[C, 1, K] w, T[C] bias?, T[] past?) => (T[N, C, L] y, T[N, C, history] present)
  require activation in ["none", "silu", "swish"] else "activation is not known"
  require K >= 1 else "the kernel is empty"
  require dilation >= 1 else "dilation must be positive"
  let history = (K - 1) * dilation
  require shape_if_given(past, [N, C, history]) else "the state must be one shorter than the dilated kernel"
  element y[n, c, l] = activation == "none" ? total : total * sigmoid_of(total)
  element present[n, c, l] = sample(L + l)
  where sample(p) = p >= history ? x[n, c, p - history] : given(past) ? past[n, c, p] : 0
  where total = plus_item(sum(k < K: sample(l + k * dilation) * w[c, 0, k]), bias, [c])

rule Col2Im since 18 <ints strides?, ints dilations?, ints pads?>
    (T[N, B, L] x, int64[] image_shape, int64[] block_shape)
    => (T[N, B / product(K), D...] y)
  let D = vector_of(image_shape)
  let K = vector_of(block_shape)
  require len(D) >= 2 && all_positive(D) else "the image needs at least two positive dimensions"
  require L == product(window_counts(D, K, strides, dilations, pads, "NOTSET", 0))
    else "the number of blocks does not match the image"
  require B % product(K) == 0 else "the block's size does not divide the second dimension"
  element y[n, c, O...] = sum(J < K if is_source(spread_from(O, J, front, spacing), steps, blocks):
    x[n, c * product(K) + row_major(J, K),
      row_major([p / s for p, s in zip(spread_from(O, J, front, spacing), steps)], blocks)])
  where blocks = window_counts(D, K, strides, dilations, pads, "NOTSET", 0)
  where front = explicit_pads(pads, "NOTSET", len(D))[:len(D)]
  where spacing = per_axis(dilations, len(D))
  where steps = per_axis(strides, len(D))

# Pools

rule MaxPool since 1 <ints kernel_shape, ints strides?, ints dilations?, ints pads?, string auto_pad = "NOTSET",
                      int ceil_mode = 0, int storage_order = 0>
    (T[N, C, D...] x) => (T[N, C, Y...] y, int64[N, C, Y...] indices?)
  require storage_order in [0, 1] else "storage_order must be 0 or 1"
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
  element y[n, c, O...] = if_covered(max(K < kernel_shape if is_inside(tap(O, K, G), D): x[n, c, tap(O, K, G)...]), O,
    kernel_shape, G, D)
  element indices[n, c, O...] =
    (n * C + c) * product(D) + (storage_order == 0 ? row_major(P, D) : row_major(reverse(P), reverse(D)))
  where G = geometry(D, kernel_shape, Y, strides, dilations, pads, auto_pad)
  where best = argmax(K < kernel_shape if is_inside(tap(O, K, G), D): x[n, c, tap(O, K, G)...])
  where P = tap(O, unravelled(best, kernel_shape), G)

def taps_inside(O, K, G, D) = sum(J < K if is_inside(tap(O, J, G), D): 1)
# A window that holds only padding has no greatest or mean element.
def if_covered(v, O, K, G, D) = may_miss && taps_inside(O, K, G, D) == 0 ? undefined(dtype(v)) : v
  let may_miss = any([g[1] > 1 && g[2] > 0 || max(g[2], g[3]) >= k for k, g in zip(K, G)])

rule AveragePool since 7 <ints kernel_shape, ints strides?, ints dilations?, ints pads?, string auto_pad = "NOTSET",
                          int ceil_mode = 0, int count_include_pad = 0> (T[N, C, D...] x) => (T[N, C, Y...] y)
  require count_include_pad in [0, 1] else "count_include_pad must be 0 or 1"
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
  # From onnx 1.24, ONNX's reference also counts what overhangs the padding. Runtimes do not.
  element y[n, c, O...] = ceil_mode == 1 && count_include_pad == 1 ? either(mean, total / product(kernel_shape)) : mean
  where G = geometry(D, kernel_shape, Y, strides, dilations, pads, auto_pad)
  where total = sum(K < kernel_shape if is_inside(tap(O, K, G), D): x[n, c, tap(O, K, G)...])
  where mean = average_of(total, O, kernel_shape, G, D, count_include_pad)

# What overhangs the padding, where the number of windows is rounded up, never counts.
def average_of(total, O, K, G, D, count_include_pad) = count_include_pad == 0
    ? if_covered(total / taps_inside(O, K, G, D), O, K, G, D)
    : total / taps_inside(O, K, [[g[0], g[1], 0] for g in G], [d + g[2] + g[3] for d, g in zip(D, G)])

rule LpPool since 2 <ints kernel_shape, ints strides?, ints dilations?, ints pads?, string auto_pad = "NOTSET",
                     int ceil_mode = 0, int p = 2> (T[N, C, D...] x) => (T[N, C, Y...] y)
  require p >= 1 else "p must be positive"
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
  element y[n, c, O...] =
    root_of(sum(K < kernel_shape if is_inside(tap(O, K, G), D): size_to(x[n, c, tap(O, K, G)...], p)), p)
  where G = geometry(D, kernel_shape, Y, strides, dilations, pads, auto_pad)

def size_to(v, p) = p == 1 ? abs(v) : p == 2 ? v * v : pow(abs(v), p)
def root_of(v, p) = p == 1 ? v : p == 2 ? sqrt(v) : pow(v, 1.0 / p)

rule GlobalAveragePool, GlobalMaxPool since 1 (T[S...] x) => (T[Y...] y)
  let Y = globally_pooled(S)
  element y[I...] = reduction_of(op == "GlobalMaxPool" ? "ReduceMax" : "ReduceMean", x, I, range(2, rank(x)))

rule GlobalLpPool since 2 <int p = 2> (T[S...] x) => (T[Y...] y)
  require p >= 1 else "p must be positive"
  let Y = globally_pooled(S)
  element y[n, c, O...] = root_of(sum(K < S[2:]: size_to(x[n, c, K...], p)), p)

def globally_pooled(S) = S[:2] + repeat(1, len(S) - 2)
  require len(S) >= 3 else "the input needs a batch, channels and a spatial dimension"

rule MaxUnpool since 9 <ints kernel_shape, ints strides?, ints pads?>
    (T[N, C, D...] x, int64[N, C, D...] indices, int64[] output_shape?) => (T[Y...] y)
  let n = len(D)
  let full = unrolled_lengths(D, kernel_shape, strides, repeat(1, n))
  let P = explicit_pads(pads, "NOTSET", n)
  let Y = vector_or(output_shape, [N, C] + [full[i] - P[i] - P[n + i] for i in range(n)])
  require len(Y) == n + 2 && Y[:2] == [N, C] else "output_shape must keep the rank, the batch and the channels"
  require all_positive(Y[2:]) else "the output would be empty"
