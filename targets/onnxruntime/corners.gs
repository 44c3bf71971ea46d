# Valid nodes that ONNX Runtime or ONNX's checker refuses, or gives another shape than the specification does.
# `gen` stays out of them. Keep each as narrow as the fault, since optimiser bugs live next to them.
# `graftsmith rules test --against onnxruntime` finds what is missing here.

def pads_same(auto_pad) = auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER"
def undilated(dilations) = !given(dilations) || all([d == 1 for d in dilations])

# Convolution and pooling

corner Conv, ConvInteger, QLinearConv, MaxPool, AveragePool, LpPool <string auto_pad = "NOTSET", ints dilations?> (x) => (y)
  require !pads_same(auto_pad) || undilated(dilations) else "ONNX Runtime does not combine SAME padding with dilations"

corner MaxPool, AveragePool, LpPool <ints kernel_shape, ints pads?> (x) => (y)
  require !given(pads) || len(pads) != 2 * len(kernel_shape)
    || all([p < k for p, k in zip(pads, kernel_shape + kernel_shape)])
    else "ONNX Runtime needs pads smaller than the kernel"

def ceil_window_starts_inside(n, k, stride, dilation, before, after) =
  -((dilation * (k - 1) + 1 - n - before - after) / stride) * stride < n + before

corner MaxPool, AveragePool, LpPool
  <ints kernel_shape, ints pads?, ints strides?, ints dilations?, int ceil_mode = 0, string auto_pad = "NOTSET">
  (T[N, C, D...] x) => (y)
  let n = len(D)
  let P = given(pads) ? pads : repeat(0, 2 * n)
  let S = given(strides) ? strides : repeat(1, n)
  let L = given(dilations) ? dilations : repeat(1, n)
  require ceil_mode == 0 || auto_pad == "NOTSET" else "implementations disagree on ceil_mode with auto_pad"
  require ceil_mode == 0 || opset >= 22
    || all([ceil_window_starts_inside(D[i], kernel_shape[i], S[i], L[i], P[i], P[n + i]) for i in range(n)])
    else "before opset 22, ONNX's inference counts a last window that starts in the padding"

corner MaxPool, AveragePool, LpPool, GlobalMaxPool, GlobalAveragePool, GlobalLpPool (x) => (y)
  require 3 <= rank(x) && rank(x) <= 5 else "ONNX Runtime pools over one to three dimensions"
  require all([d > 0 for d in shape(x)[1:]]) else "in ONNX Runtime's pooling only the batch may be empty"

corner ConvTranspose <string auto_pad = "NOTSET", ints strides?> (x, w) => (y)
  require !pads_same(auto_pad) || !given(strides) || all([s <= k for s, k in zip(strides, shape(w)[2:])])
    else "with SAME padding and a stride longer than the kernel, ONNX and ONNX Runtime give a short output"

# Normalisation

corner InstanceNormalization (x) => (y)
  require rank(x) >= 3 else "ONNX Runtime needs a spatial dimension"

corner LRN <int size> (x) => (y)
  require rank(x) == 4 && size % 2 == 1 else "ONNX Runtime implements LRN for images and odd sizes"

corner LayerNormalization, RMSNormalization <int axis = -1> (x) => (y)
  require all([shape(x)[i] > 0 || i < (axis < 0 ? axis + rank(x) : axis) for i in range(rank(x))])
    else "ONNX Runtime does not normalise an empty slice"

# Shapes and indices

corner Squeeze until 12 <ints axes?> (x) => (y)
  require !given(axes) || len(axes) > 0 else "implementations disagree on an empty list of axes"

corner Squeeze since 13 (x, axes?) => (y)
  require !given(axes) || size(axes) > 0 else "implementations disagree on an empty list of axes"

corner Split since 18 <int axis = 0, int num_outputs?> (x) => (ys...)
  require !given(num_outputs) || -(-shape(x)[axis] / num_outputs) * (num_outputs - 1) < shape(x)[axis]
    else "ONNX Runtime needs the last part not to be empty"

corner Slice (x) => (y)
  require rank(x) > 0 else "ONNX Runtime does not slice a scalar"

corner Slice since 10 (x, starts, ends, axes?, steps?) => (y)
  require !given(steps) || !known(steps) || !known(ends)
    || all([step > 0 || end < 2147483647 for end, step in zip(values(ends), values(steps))])
    else "ONNX Runtime takes a backward slice that ends at INT_MAX to run to the start"

corner Pad (x) => (y)
  require rank(x) > 0 else "ONNX Runtime does not pad a scalar"

corner Pad since 11 <string mode = "constant"> (x, pads, fill?, axes?) => (y)
  let D = given(axes) ? [shape(x)[a] for a in values(axes)] : shape(x)
  require mode != "reflect" || all([p < d for p, d in zip(values(pads), D + D)])
    else "ONNX Runtime reflects at most once"

corner Resize since 11 <string coordinate_transformation_mode = "half_pixel"> (x, roi?, scales?) => (y)
  require coordinate_transformation_mode != "tf_crop_and_resize" || !given(scales) || size(scales) == 0
    else "implementations disagree on whether the region of interest scales the output"
  require !given(scales) || !known(scales) || all([s * 64.0 == floor(s * 64.0) for s in values(scales)])
    else "implementations round the product of a size and an inexact scale differently"

corner Resize, Upsample <string mode = "nearest"> (x) => (y)
  require rank(x) > 0 else "ONNX Runtime does not resize a scalar"
  require mode == "nearest" || rank(x) >= 2 && rank(x) <= 5 else "ONNX Runtime interpolates images and volumes only"
