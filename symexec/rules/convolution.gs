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

rule Col2Im since 18 <ints strides?, ints dilations?, ints pads?>
    (T[N, B, L] x, int64[] image_shape, int64[] block_shape)
    => (T[N, B / product(K), D...] y)
  let D = vector_of(image_shape)
  let K = vector_of(block_shape)
  require len(D) >= 2 && all_positive(D) else "the image needs at least two positive dimensions"
  require L == product(window_counts(D, K, strides, dilations, pads, "NOTSET", 0))
    else "the number of blocks does not match the image"
  require B % product(K) == 0 else "the block's size does not divide the second dimension"

# Pools

rule MaxPool since 1 <ints kernel_shape, ints strides?, ints dilations?, ints pads?, string auto_pad = "NOTSET",
                      int ceil_mode = 0, int storage_order = 0>
    (T[N, C, D...] x) => (T[N, C, Y...] y, int64[N, C, Y...] indices?)
  require storage_order in [0, 1] else "storage_order must be 0 or 1"
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)

rule AveragePool since 7 <ints kernel_shape, ints strides?, ints dilations?, ints pads?, string auto_pad = "NOTSET",
                          int ceil_mode = 0, int count_include_pad = 0> (T[N, C, D...] x) => (T[N, C, Y...] y)
  require count_include_pad in [0, 1] else "count_include_pad must be 0 or 1"
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)

rule LpPool since 2 <ints kernel_shape, ints strides?, ints dilations?, ints pads?, string auto_pad = "NOTSET",
                     int ceil_mode = 0, int p = 2> (T[N, C, D...] x) => (T[N, C, Y...] y)
  require p >= 1 else "p must be positive"
  let Y = window_counts(D, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)

rule GlobalAveragePool, GlobalMaxPool since 1 (T[S...] x) => (T[Y...] y)
  let Y = globally_pooled(S)

rule GlobalLpPool since 2 <int p = 2> (T[S...] x) => (T[Y...] y)
  require p >= 1 else "p must be positive"
  let Y = globally_pooled(S)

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
