# Relax's convolutions, pools and resizing. Shapes are brought to the order batch, channels, spatial dimensions.

def spatial_count(name) =
    name in ["relax.nn.conv1d", "relax.nn.conv1d_transpose", "relax.nn.avg_pool1d", "relax.nn.max_pool1d",
             "relax.nn.adaptive_avg_pool1d"] ? 1
    : name in ["relax.nn.conv3d", "relax.nn.conv3d_transpose", "relax.nn.avg_pool3d", "relax.nn.max_pool3d",
               "relax.nn.adaptive_avg_pool3d"] ? 3
    : 2

def has_channels_last(layout, n) = given(layout) && layout == names[1]
  let names = [["NCW", "NWC"], ["NCHW", "NHWC"], ["NCDHW", "NDHWC"]][n - 1]
  require !given(layout) || layout in names else "the language has only layouts with the channels second or last"
def from_layout(S, layout, n) = [last ? moved : d for d, moved in zip(S, [S[0], S[-1]] + S[1:-1])]
  require len(S) == n + 2 else "the input's rank does not match the layout"
  let last = has_channels_last(layout, n)
def to_layout(S, layout, n) = [last ? moved : d for d, moved in zip(S, [S[0]] + S[2:] + [S[1]])]
  let last = has_channels_last(layout, n)

# To the order output channels, input channels, spatial dimensions.
def from_kernel_layout(W, layout, n) =
    [layout == names[0] ? a : layout == names[1] ? b : layout == names[2] ? c : d
     for a, b, c, d in zip(W, [W[1], W[0]] + W[2:], [W[0], W[-1]] + W[1:-1], [W[-1], W[-2]] + W[:-2])]
  require len(W) == n + 2 else "the weights' rank does not match the layout"
  let names = kernel_layouts(n)
  require layout in names else "the language does not have this layout of weights"
def kernel_layouts(n) =
    [["OIW", "IOW", "OWI", "WIO"], ["OIHW", "IOHW", "OHWI", "HWIO"], ["OIDHW", "IODHW", "ODHWI", "DHWIO"]][n - 1]

# One number stands for every axis, and a padding for both ends.
def for_each_axis(V, n, usual) = !given(V) ? repeat(usual, n) : len(V) == 1 ? repeat(V[0], n) : V
  require !given(V) || len(V) in [1, n] else "a list needs one item, or one for each spatial dimension"
def for_each_end(padding, n) = given(padding) && len(padding) == 2 * n ? padding : P + P
  let P = given(padding) && len(padding) == 2 * n ? [] : for_each_axis(padding, n, 0)

rule relax.nn.conv1d, relax.nn.conv2d, relax.nn.conv3d since 1
    <ints strides?, ints padding?, ints dilation?, int groups = 1, string data_layout?, string kernel_layout?,
     string out_layout?, int out_dtype?> (T[S...] x, U[K...] w) => (V[Y...] y)
  let n = spatial_count(op)
  let V = accumulated_dtype(T, U, out_dtype)
  let W = from_kernel_layout(K, or_else(kernel_layout, kernel_layouts(n)[0]), n)
  let Z = convolved(from_layout(S, data_layout, n), W, groups, W[2:], for_each_axis(strides, n, 1),
                    for_each_axis(dilation, n, 1), for_each_end(padding, n), "NOTSET")
  let Y = to_layout(Z, or_else(out_layout, data_layout), n)

rule relax.nn.conv1d_transpose, relax.nn.conv2d_transpose, relax.nn.conv3d_transpose since 1
    <ints strides?, ints padding?, ints output_padding?, ints dilation?, int groups = 1, string data_layout?,
     string kernel_layout?, string out_layout?, int out_dtype?> (T[S...] x, U[K...] w) => (V[Y...] y)
  let n = spatial_count(op)
  let V = accumulated_dtype(T, U, out_dtype)
  let X = from_layout(S, data_layout, n)
  let W = from_kernel_layout(K, or_else(kernel_layout, kernel_layouts(n)[1]), n)
  require X[1] == W[1] else "the input's channels differ from the weights'"
  require groups >= 1 && X[1] % groups == 0 else "groups does not divide the channels"
  let steps = for_each_axis(strides, n, 1)
  let full = unrolled_lengths(X[2:], W[2:], steps, for_each_axis(dilation, n, 1))
  let P = explicit_pads(for_each_end(padding, n), "NOTSET", n)
  let extra = for_each_axis(output_padding, n, 0)
  require all([0 <= e && e < s for e, s in zip(extra, steps)]) else "output_padding must be below the stride"
  let D = [full[i] + extra[i] - P[i] - P[n + i] for i in range(n)]
  require all_positive(D) else "the output would be empty"
  let Y = to_layout([X[0], W[0] * groups] + D, or_else(out_layout, data_layout), n)

rule relax.nn.avg_pool1d, relax.nn.avg_pool2d, relax.nn.avg_pool3d, relax.nn.max_pool1d, relax.nn.max_pool2d,
     relax.nn.max_pool3d since 1
    <ints pool_size?, ints strides?, ints padding?, ints dilation?, int ceil_mode = 0, int count_include_pad?,
     string layout?, string out_layout?> (T[S...] x) => (T[Y...] y)
  require or_else(count_include_pad, 0) in [0, 1] else "count_include_pad must be 0 or 1"
  let n = spatial_count(op)
  let X = from_layout(S, layout, n)
  let D = window_counts(X[2:], for_each_axis(pool_size, n, 1), for_each_axis(strides, n, 1),
                        for_each_axis(dilation, n, 1), for_each_end(padding, n), "NOTSET", ceil_mode)
  let Y = to_layout(X[:2] + D, or_else(out_layout, layout), n)

rule relax.nn.adaptive_avg_pool1d, relax.nn.adaptive_avg_pool2d, relax.nn.adaptive_avg_pool3d since 1
    <ints output_size?, string layout?, string out_layout?> (T[S...] x) => (T[Y...] y)
  let n = spatial_count(op)
  let X = from_layout(S, layout, n)
  let D = given(output_size) ? for_each_axis(output_size, n, 1) : X[2:]
  require all_positive(D) else "the output would be empty"
  let Y = to_layout(X[:2] + D, or_else(out_layout, layout), n)

rule relax.image.resize2d since 1
    <string layout?, string method = "linear", string coordinate_transformation_mode = "half_pixel",
     string rounding_method = "round", int out_dtype?> (T[S...] x, int64[2] target) => (U[Y...] y)
  require method in ["nearest_neighbor", "linear", "cubic"] else "method is not known"
  require coordinate_transformation_mode in ["half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel",
                                             "tf_half_pixel_for_nn"]
    else "the language does not have this coordinate_transformation_mode"
  require rounding_method in ["round", "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]
    else "rounding_method is not known"
  let U = or_else(out_dtype, T)
  let Y = to_layout(from_layout(S, layout, 2)[:2] + sizes_in(target), layout, 2)
