# Valid nodes that ONNX's checker refuses or infers wrongly, or that the specification leaves open to dispute.
# `gen` stays out of them on every target. `graftsmith rules test --against onnx` finds what is missing here.

# Convolution and pooling

def counts_last_window(n, k, stride, dilation, before, after) =
    ceil_div(n + before + after - dilation * (k - 1) - 1, stride) * stride < n + before

corner MaxPool, AveragePool, LpPool <ints kernel_shape, ints pads?, ints strides?, ints dilations?, int ceil_mode = 0,
                                     string auto_pad = "NOTSET"> (T[N, C, D...] x) => (y)
  let n = len(D)
  let P = or_else(pads, repeat(0, 2 * n))
  let S = or_else(strides, repeat(1, n))
  let L = or_else(dilations, repeat(1, n))
  require ceil_mode == 0 || auto_pad == "NOTSET" || all([s == 1 for s in S])
    else "implementations disagree on ceil_mode with auto_pad"
  require ceil_mode == 0 || auto_pad != "NOTSET" || opset >= 22
      || all([counts_last_window(D[i], kernel_shape[i], S[i], L[i], P[i], P[n + i]) for i in range(n)])
    else "with ceil_mode, ONNX counts a last window that starts in the padding"

corner ConvTranspose <string auto_pad = "NOTSET", ints strides?> (x, w) => (y)
  require !pads_to_same(auto_pad) || !given(strides) || all([s <= k for s, k in zip(strides, shape(w)[2:])])
    else "with SAME padding and a stride longer than the kernel, ONNX gives a short output"

# Shapes and indices

corner Squeeze until 12 <ints axes?> (x) => (y)
  require !given(axes) || len(axes) > 0 else "implementations disagree on an empty list of axes"

corner Squeeze since 13 (x, axes?) => (y)
  require !given(axes) || size(axes) > 0 else "implementations disagree on an empty list of axes"

corner Range (start, limit, delta) => (y)
  require rank(start) + rank(limit) + rank(delta) == 0 else "ONNX takes no vector of one element for a scalar here"

corner NonZero (x) => (y)
  require rank(x) > 0 else "implementations disagree on the indices of a scalar"

corner Resize since 11 <string coordinate_transformation_mode = "half_pixel"> (x, roi?, scales?) => (y)
  require coordinate_transformation_mode != "tf_crop_and_resize" || !given(scales) || size(scales) == 0
    else "implementations ignore the region of interest in the size of the output"
  require !given(scales) || !known(scales) || are_exact(values(scales))
    else "implementations round the product of a size and an inexact scale differently"

corner Resize, Upsample since 9 until 10 (x, scales) => (y)
  require !known(scales) || are_exact(values(scales))
    else "implementations round the product of a size and an inexact scale differently"

def are_exact(scales) = all([s * 64.0 == floor(s * 64.0) for s in scales])

corner SimplifiedLayerNormalization (x) => (y)
  require false else "ONNX's checker does not know this operator"
