# Valid nodes that have no plain translation to PyTorch, or that eager mode refuses. `gen` stays out of them.
# `graftsmith rules test --against inductor` finds what is missing here.

# Convolution and pooling

corner Conv, ConvTranspose, MaxPool, AveragePool, Resize (x) => (y)
  require rank(x) >= 3 && rank(x) <= 5 else "PyTorch has one to three spatial axes"
  require all_positive(shape(x)[1:] + shape(y)[1:]) else "in PyTorch only the batch may be empty"

corner ConvTranspose <string auto_pad = "NOTSET", ints output_shape?, ints output_padding?, ints strides?> (x) => (y)
  require !pads_to_same(auto_pad) && !given(output_shape) else "PyTorch takes explicit pads only"
  require !given(output_padding) || all([e < s for e, s in zip(output_padding, per_axis(strides, rank(x) - 2))])
    else "PyTorch needs an output_padding below the stride"

corner MaxPool, AveragePool <ints kernel_shape, ints pads?, int ceil_mode = 0, int count_include_pad = 0,
                             string auto_pad = "NOTSET"> (x) => (y, indices?)
  let n = len(kernel_shape)
  let P = or_else(pads, repeat(0, 2 * n))
  let native = !pads_to_same(auto_pad) && all([P[i] == P[n + i] && 2 * P[i] <= kernel_shape[i] for i in range(n)])
  require native || ceil_mode == 0 && (op == "MaxPool" || count_include_pad == 1)
    else "PyTorch pads both sides alike, by at most half a window"
  require !given(indices) else "PyTorch numbers the indices of each channel from 0"

corner AveragePool <ints dilations?, ints kernel_shape> (T[N, C, D...] x) => (y)
  require all([d == 1 for d in or_else(dilations, [])]) else "PyTorch has no dilated average"
  require len(D) < 3 || T in [float, double] && all([k <= d for k, d in zip(kernel_shape, D)])
    else "PyTorch's average over three axes needs a window within the input, and has no 16-bit kernel"

corner Resize <string mode = "nearest", string coordinate_transformation_mode = "half_pixel",
               string nearest_mode = "round_prefer_floor", string keep_aspect_ratio_policy = "stretch",
               int antialias = 0, ints axes?> (x, roi?, scales?, sizes?) => (y)
  let origin = coordinate_transformation_mode
  let repeats = all([m % n == 0 for n, m in zip(shape(x), shape(y))])
  require opset >= 11 && !given(axes) && antialias == 0 && keep_aspect_ratio_policy == "stretch"
      && shape(y)[:2] == shape(x)[:2] && (given(sizes) || all([s == floor(s) for s in values(scales)]))
    else "PyTorch stretches the spatial axes to whole sizes"
  require mode == "linear" && origin in ["half_pixel", "align_corners"]
      || mode == "nearest" && origin == "asymmetric" && nearest_mode == "floor"
      || mode == "nearest" && origin == "half_pixel" && repeats && !(nearest_mode in ["floor", "ceil"])
    else "PyTorch has no such mode"

# Normalisation

corner BatchNormalization <int training_mode = 0, int spatial = 1, float epsilon = 1e-5> (x) => (y, mean?)
  require training_mode == 0 && spatial == 1 && !given(mean) else "only inference is translated"
  require rank(x) >= 2 && epsilon > 0 else "PyTorch needs channels and a positive epsilon"

corner BatchNormalization, InstanceNormalization, GroupNormalization (x, gain) => (y)
  require size(gain) > 0 else "PyTorch needs a channel"

corner InstanceNormalization (x) => (y)
  require product(shape(x)[2:]) > 1 else "PyTorch needs several elements in a channel"

corner GroupNormalization until 20 (x) => (y)
  require false else "PyTorch scales each channel, not each group"

corner LayerNormalization (x) => (y, mean?, deviation?)
  require !given(mean) && !given(deviation) else "F.layer_norm returns no statistics"

# Arithmetic

corner Div, Mod (T[] a, b) => (y)
  require !is_integer(T) || !known(b) || all([v != 0 for v in values(b)]) else "PyTorch refuses an integer divisor of 0"

corner ArgMax, ArgMin, ReduceMax, ReduceMin, GlobalMaxPool (x) => (y)
  require size(x) > 0 else "PyTorch has no extreme of nothing"

corner IsInf <int detect_negative = 1, int detect_positive = 1> (x) => (y)
  require detect_negative != 0 || detect_positive != 0 else "PyTorch has no such test"

corner Celu <float alpha = 1.0> (x) => (y)
  require alpha != 0 else "PyTorch refuses an alpha of 0"

corner Dropout (x, ratio?, training?) => (y)
  require !given(training) || known(training) && values(training) == [0] else "only inference is translated"

corner QuantizeLinear, DequantizeLinear <int block_size = 0, int output_dtype = 0> (x) => (y)
  require block_size == 0 && (op == "QuantizeLinear" || output_dtype == 0)
    else "blocks and conversions are not translated"

corner MatMulInteger (a, b, a_zero?, b_zero?) => (y)
  require shape_if_given(a_zero, []) && shape_if_given(b_zero, []) else "only scalar zero points are translated"

# Shapes and indices

def torch_pads(S, A, pads, mode) = true
  let sides = [[S[A[i]], pads[i], pads[len(A) + i]] for i in range(len(A))]
  require all([n + min(before, 0) + min(after, 0) >= 0 for n, before, after in sides])
    else "PyTorch crops an axis before it pads it"
  require mode == "constant" || all_positive(S) && none_negative(pads)
      && all([A[i] >= len(S) - 3 || pads[i] + pads[len(A) + i] == 0 for i in range(len(A))])
    else "in this mode PyTorch only widens the last three axes"
  require mode in ["constant", "edge"] || all([max(before, after) < n for n, before, after in sides])
    else "in this mode PyTorch needs pads that are shorter than the axis"

corner Pad since 11 <string mode = "constant"> (x, pads, fill?, axes?) => (y)
  require torch_pads(shape(x), given(axes) ? axes_of(values(axes), rank(x)) : range(rank(x)), values(pads), mode)
  require mode == "constant" || dtype(x) != bool else "PyTorch pads booleans with a constant only"

corner Pad until 10 <string mode = "constant", ints pads> (x) => (y)
  require torch_pads(shape(x), range(rank(x)), pads, mode)
