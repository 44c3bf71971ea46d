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
  require ceil_mode == 0 || opset < 22 || all([P[n + i] <= L[i] * (kernel_shape[i] - 1) for i in range(n)])
    else "with ceil_mode, ONNX drops only one of the windows that start in the padding"

corner Conv, ConvInteger, QLinearConv, MaxPool, AveragePool, LpPool <string auto_pad = "NOTSET"> (x) => (y)
  require !pads_to_same(auto_pad) || all_positive(shape(x)[2:]) else "with SAME padding, ONNX pads an empty axis to 1"

corner ConvTranspose <string auto_pad = "NOTSET", ints strides?, ints output_shape?, ints output_padding?> (x, w) => (y)
  require !given(output_shape) || all([n >= d for n, d in zip(output_shape, shape(x)[2:])])
    else "ONNX drops the axes from one on which output_shape is shorter than the input"
  require !pads_to_same(auto_pad) || given(output_shape) || all([p == 0 for p in or_else(output_padding, [])])
    else "ONNX adds output_padding to the size that SAME padding gives"
  require !pads_to_same(auto_pad) || !given(strides) || all([s <= k for s, k in zip(strides, shape(w)[2:])])
    else "with SAME padding and a stride longer than the kernel, ONNX gives a short output"

# Shapes and indices

corner Squeeze until 12 <ints axes?> (x) => (y)
  require !given(axes) || len(axes) > 0 else "implementations disagree on an empty list of axes"

corner Squeeze since 13 (x, axes?) => (y)
  require !given(axes) || size(axes) > 0 else "implementations disagree on an empty list of axes"

corner Squeeze until 10 <ints axes?> (x) => (y)
  require all([axes[i - 1] < axes[i] for i in range(1, len(or_else(axes, [])))]) else "ONNX needs the axes in order"

corner Pad since 18 (x, pads, fill?, axes?) => (y)
  require !given(axes) || dtype(axes) == int64 else "ONNX reads axes as int64 alone"

corner TopK <int axis = -1> (x) => (y)
  require shape(y)[axis] > 0 else "ONNX needs a positive k"

corner OneHot (indices) => (y)
  require rank(indices) > 0 else "ONNX takes no scalar indices"

corner ConstantOfShape <tensor value?> (target) => (y)
  require !given(value) || rank(value) == 1 else "ONNX needs the value to have rank 1"

corner SequenceEmpty <int dtype = 1> () => (s)
  require dtype != 0 else "the rule takes 0 for a dtype that is not known"

corner SplitToSequence (x, split?) => (s)
  require !given(split) || size(split) > 0 else "ONNX takes no empty split"

corner NonZero (x) => (y)
  require rank(x) > 0 else "implementations disagree on the indices of a scalar"

corner Resize since 11 <string coordinate_transformation_mode = "half_pixel"> (x, roi?, scales?, sizes?) => (y)
  require given(scales) && size(scales) > 0 || given(sizes) && size(sizes) > 0
    else "ONNX takes an empty list for one that is missing"
  require !given(scales) || size(scales) > 0 || known(scales) else "ONNX takes an empty scales only as a constant"
  require !given(sizes) || rank(sizes) == 1 else "ONNX needs even an empty sizes to have rank 1"
  require coordinate_transformation_mode != "tf_crop_and_resize" || !given(scales) || size(scales) == 0
    else "implementations ignore the region of interest in the size of the output"
  require !given(scales) || !known(scales) || are_exact(values(scales))
    else "implementations round the product of a size and an inexact scale differently"

corner Resize since 11 <ints axes?> (x, roi?) => (y)
  require !given(roi) || shape(roi) == [0] || shape(roi) == [2 * (given(axes) ? len(axes) : rank(x))]
    else "a region of interest that has no effect may still be read, so it needs two items for each axis"

corner Resize, Upsample since 9 until 10 (x, scales) => (y)
  require !known(scales) || are_exact(values(scales))
    else "implementations round the product of a size and an inexact scale differently"

def are_exact(scales) = all([s * 64.0 == floor(s * 64.0) for s in scales])

# Scalars that the rules also take as vectors of one element

def true_scalars(ts) = true
  require all([!given(t) || rank(t) == 0 for t in ts]) else "ONNX takes no vector of one element for a scalar here"

corner Range, BlackmanWindow, HammingWindow, HannWindow (a, b?, c?) => (y)
  require true_scalars([a, b, c])

corner Dropout, DFT (x, a?, b?) => (y)
  require true_scalars([a, b])

corner MelWeightMatrix (bins, length) => (y)
  require true_scalars([bins, length])

# Signals

corner BlackmanWindow, HammingWindow, HannWindow, MelWeightMatrix (x) => (y)
  require size(y) > 0 else "ONNX needs a positive size"

corner STFT <int onesided?> (x, step, window?, length?) => (y)
  require given(onesided) else "ONNX takes the default of onesided to be 0"
  require true_scalars([length])

# Normalisation

corner MeanVarianceNormalization <ints axes?> (T[] x) => (y)
  require T == float else "the function that defines it has float constants"
  require given(axes) || opset < 13 else "ONNX loses the default axes when it expands the function"

corner RMSNormalization (x, gain) => (y)
  require dtype(x) == dtype(gain) else "ONNX gives the output the dtype of the input, not that of the scale"

# Attention

corner Attention (q, k) => (y)
  require shape(k)[-2] > 0 else "ONNX leaves the past state out when there are no new keys"

corner Attention since 25 <int q_num_heads?, int kv_num_heads?> (q, k, v, mask?, past_key?, past_value?, lengths?)
    => (y, present_key?, present_value?)
  require given(present_key) == given(present_value) else "ONNX needs both present outputs or neither"
  require rank(q) == 3 || !given(q_num_heads) && !given(kv_num_heads) else "ONNX takes numbers of heads only at rank 3"
  require !given(lengths) || !given(past_key) && !given(present_key) else "ONNX takes no lengths with a cache"

corner LinearAttention (q, k, v) => (y)
  require shape(k)[-1] > 0 && shape(v)[-1] > 0 else "ONNX needs heads that are not empty"

# Einsum

# For each input, the dimensions that have labels and those of the ellipsis.
def einsum_inputs(equation, xs) =
    [einsum_operand(einsum_term(text), shape(x)) for text, x in zip(split(split(equation, "->")[0], ","), xs)]

corner Einsum <string equation> (xs...) => (y)
  let terms = [einsum_term(text) for text in split(split(equation, "->")[0], ",")]
  let inputs = einsum_inputs(equation, xs)
  let ranks = [len(input[1]) for input, term in zip(inputs, terms) if term[2]]
  require all([r == ranks[0] for r in ranks]) else "ONNX refuses ellipses of different ranks, or crashes on them"
  let labels = flatten([term[0] + term[1] for term in terms])
  let dims = flatten([input[0] for input in inputs])
  require all([d == dims[index(labels, label)] for label, d in zip(labels, dims)])
    else "ONNX does not broadcast a label of size 1"

# Operators whose attributes the rules do not check in full

corner ai.onnx.ml.TreeEnsemble, ai.onnx.ml.TreeEnsembleClassifier, ai.onnx.ml.TreeEnsembleRegressor,
       ai.onnx.ml.SVMClassifier, ai.onnx.ml.SVMRegressor, TfIdfVectorizer (x) => (y)
  require false else "the rule does not check that the attributes describe a trained model"

corner ai.onnx.ml.LabelEncoder <tensor default_tensor?, ints keys_int64s?, floats keys_floats?, strings keys_strings?,
                                tensor keys_tensor?> (x) => (y)
  require !given(default_tensor) || shape(default_tensor) == [1] else "ONNX needs the value to have rank 1"
  require opset < 2 || len(or_else(keys_int64s, or_else(keys_floats, or_else(keys_strings, [])))) > 0
      || given(keys_tensor) && size(keys_tensor) > 0 else "ONNX takes an empty list for one that is missing"

corner ai.onnx.ml.LinearClassifier, ai.onnx.ml.ZipMap <strings classlabels_strings?, ints classlabels_ints?,
                                                       ints classlabels_int64s?> (x) => (y)
  require len(or_else(classlabels_strings, or_else(classlabels_ints, or_else(classlabels_int64s, [])))) > 0
    else "ONNX takes an empty list for one that is missing"

corner ai.onnx.ml.LinearClassifier <floats intercepts?> (x) => (y)
  require given(intercepts) else "ONNX counts the classes by the intercepts"

corner SimplifiedLayerNormalization (x) => (y)
  require false else "ONNX's checker does not know this operator"

# Nodes that runtimes accept, but for which an optimiser's author may rightly ignore a report

corner If <graph then_branch, graph else_branch> (condition) => (ys...)
  require !known(condition) || all([kind(a) != "tensor" || shape(a) == shape(b)
                                    for a, b in zip(run(then_branch, []), run(else_branch, []))])
    else "the declared shape of an output must also suit the branch that is not taken"

corner QuantizeLinear, DequantizeLinear (x, step, zero?) => (y)
  require shape_if_given(zero, shape(step)) else "the scale and the zero point must have one shape"
  require opset >= 13 || rank(step) == 0 else "before opset 13 the scale must have rank 0"

corner Clip since 11 (x, low?, high?) => (y)
  require shape_if_given(low, []) && shape_if_given(high, [])
    else "the specification asks for scalar bounds, though ONNX's checker takes others"
