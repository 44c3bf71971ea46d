# Valid nodes that ONNX Runtime refuses, or gives another shape than the specification does. `gen` stays out of them,
# and out of those in ../onnx/corners.gs. Keep each as narrow as the fault, since optimiser bugs live next to them.
# `graftsmith rules test --against onnxruntime` finds what is missing here.

# Convolution and pooling

corner Conv, ConvInteger, QLinearConv, com.microsoft.FusedConv, com.microsoft.QLinearConv, MaxPool, AveragePool,
       LpPool, com.microsoft.NhwcMaxPool
    <string auto_pad = "NOTSET", ints dilations?> (x) => (y)
  require !pads_to_same(auto_pad) || all([d == 1 for d in or_else(dilations, [])])
    else "ONNX Runtime does not combine SAME padding with dilations"

# What SAME padding would add along each axis; it is negative where the last window ends early.
def same_pads(x, y, K, strides) = [(m - 1) * s + k - n for n, m, s, k in zip(shape(x)[2:], shape(y)[2:], steps, K)]
  let steps = or_else(strides, repeat(1, len(K)))

def keeps_first_window(x, w, y, strides, auto_pad) = true
  require !pads_to_same(auto_pad) || all([p >= -1 for p in same_pads(x, y, shape(w)[2:], strides)])
    else "ONNX Runtime crops the input where SAME padding would be negative"

corner Conv, ConvInteger, com.microsoft.FusedConv <ints strides?, string auto_pad = "NOTSET"> (x, w) => (y)
  require keeps_first_window(x, w, y, strides, auto_pad)

corner QLinearConv <ints strides?, string auto_pad = "NOTSET"> (x, x_step, x_zero, w) => (y)
  require keeps_first_window(x, w, y, strides, auto_pad)

corner DeformConv (x) => (y)
  require rank(x) == 4 else "ONNX Runtime implements this for images only"

corner Col2Im (x) => (y)
  require rank(y) == 4 else "ONNX Runtime implements this for images only"
  require shape(x)[1] > 0 else "ONNX Runtime needs a channel"

corner MaxUnpool <ints kernel_shape, ints strides?, ints pads?> (T[N, C, D...] x, indices, output_shape?) => (y)
  let P = or_else(pads, repeat(0, 2 * len(D)))
  let full = unrolled_lengths(D, kernel_shape, strides, repeat(1, len(D)))
  require all([shape(y)[2 + i] >= full[i] - P[i] - P[len(D) + i] for i in range(len(D))])
    else "ONNX Runtime takes no output_shape below what the windows cover"
  require all([full[i] > P[i] + P[len(D) + i] for i in range(len(D))])
    else "ONNX Runtime needs the windows to cover more than the pads"

corner Conv, ConvInteger, QLinearConv, ConvTranspose, DeformConv, com.microsoft.FusedConv (x) => (y)
  require all_positive(shape(x)[1:] + shape(y)[1:]) else "in ONNX Runtime's convolutions only the batch may be empty"

corner ConvTranspose <ints output_shape?, ints output_padding?, ints strides?, ints dilations?> (x, w) => (y)
  let full = unrolled_lengths(shape(x)[2:], shape(w)[2:], strides, dilations)
  let extra = or_else(output_padding, repeat(0, len(full)))
  require !given(output_shape) || all([n <= f + e for n, f, e in zip(output_shape, full, extra)])
    else "ONNX Runtime takes no output_shape beyond what the windows cover"
  require all([e < s for e, s in zip(extra, per_axis(strides, len(full)))])
    else "ONNX Runtime may crash when output_padding is not below the stride"

corner MaxPool, AveragePool, LpPool, MaxUnpool, com.microsoft.QLinearAveragePool, com.microsoft.NhwcMaxPool
    <ints kernel_shape, ints pads?> (x) => (y)
  require !given(pads) || all([p < k for p, k in zip(pads, kernel_shape + kernel_shape)])
    else "ONNX Runtime needs pads smaller than the kernel"

corner com.microsoft.NhwcMaxPool, com.microsoft.QLinearAveragePool <int ceil_mode = 0, string auto_pad = "NOTSET">
    (x) => (y)
  require ceil_mode == 0 || auto_pad == "NOTSET" else "implementations disagree on ceil_mode with auto_pad"

corner MaxPool, AveragePool, LpPool, GlobalMaxPool, GlobalAveragePool, GlobalLpPool (x) => (y)
  require rank(x) <= 5 else "ONNX Runtime pools over at most three dimensions"
  require all_positive(shape(x)[1:]) else "in ONNX Runtime's pooling only the batch may be empty"

corner MaxPool, AveragePool <ints kernel_shape, ints strides?, string auto_pad = "NOTSET"> (x) => (y)
  require !pads_to_same(auto_pad) || none_negative(same_pads(x, y, kernel_shape, strides))
    else "ONNX Runtime makes SAME padding negative where the last window ends early"

# Arithmetic

corner Div, Mod (T[] a, b) => (y)
  require !is_integer(T) || !known(b) || all([v != 0 for v in values(b)])
    else "ONNX Runtime refuses an integer divisor of 0"

corner Clip until 10 <float min = -3.4028235e38, float max = 3.4028235e38> (x) => (y)
  require min <= max else "ONNX Runtime needs min not to be above max"

corner ArgMax, ArgMin <int axis = 0> (x) => (y)
  require axis >= 0 || size(x) > 0 else "ONNX Runtime does not reduce an empty tensor along a negative axis"

def multiplies(A, B) = true
  require all_positive(A[:-2] + B[:-2]) || A[:-2] == B[:-2] && len(A) == len(B)
    else "ONNX Runtime does not broadcast an empty batch of matrices"
  require A[-1] > 0 || len(A) == len(B) && A[:-2] == B[:-2]
    else "ONNX Runtime does not broadcast matrices whose inner dimension is 0"
  require len(A) >= 2 && len(B) >= 2 || all_positive(A + B) else "ONNX Runtime does not multiply a vector by nothing"

corner MatMul, MatMulInteger, com.microsoft.DynamicQuantizeMatMul (a, b) => (y)
  require multiplies(shape(a), shape(b))

corner QLinearMatMul (a, a_step, a_zero, b) => (y)
  require multiplies(shape(a), shape(b))

corner com.microsoft.FusedMatMul, com.microsoft.MatMulIntegerToFloat, OneHot, LpNormalization, GroupNormalization,
       DFT, STFT, Multinomial, MaxRoiPool, NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss, AffineGrid, Attention,
       com.microsoft.Attention, com.microsoft.BiasGelu, com.microsoft.FastGelu, com.microsoft.SkipLayerNormalization,
       com.microsoft.SkipSimplifiedLayerNormalization, com.microsoft.EmbedLayerNormalization, com.microsoft.NhwcMaxPool,
       com.microsoft.QLinearConv, com.microsoft.QLinearAveragePool, com.microsoft.QLinearGlobalAveragePool,
       ai.onnx.ml.ArrayFeatureExtractor, ai.onnx.ml.FeatureVectorizer, ai.onnx.ml.Imputer, ai.onnx.ml.Scaler,
       ai.onnx.ml.LinearClassifier, ai.onnx.ml.OneHotEncoder (x, other?) => (y)
  require size(x) > 0 && size(y) > 0 && (!given(other) || size(other) > 0)
    else "ONNX Runtime refuses or crashes on an empty tensor here"

def reduces_empty(x, axes, noop) = true
  require size(x) > 0 || none_negative(axes) else "ONNX Runtime does not reduce an empty tensor along a negative axis"
  require size(x) > 0 || len(axes) > 0 || noop == 0 && dtype(x) != float16
    else "ONNX Runtime gets an empty tensor without axes wrong"

corner ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum,
       ReduceSumSquare <ints axes?, int noop_with_empty_axes = 0> (x, listed?) => (y)
  require reduces_empty(x, given(listed) ? values(listed) : or_else(axes, []), noop_with_empty_axes)

corner ReduceMax, ReduceMin (x) => (y)
  require dtype(x) != bool || size(x) > 0 else "ONNX Runtime does not reduce an empty tensor of bool"

corner Einsum <string equation> (xs...) => (y)
  let sides = split(equation, "->")
  require len(sides) == 1 || len(split(sides[0], "...")) == 1 || len(split(sides[1], "...")) == 2
    else "ONNX Runtime does not sum over an ellipsis"
  require len(sides) == 2 || all([c < 65 || c > 90 for c in chars(equation)])
    else "ONNX Runtime needs an explicit output for capital labels"

corner Mish until 21 (T[] x) => (y)
  require T != double else "ONNX Runtime lacks the Softplus that a double Mish expands to"

corner Swish since 25 (x) => (y)
  require false else "ONNX Runtime expands Swish at opset 24 alone"

corner STFT (x, step, window?, length?) => (y)
  require given(window) || given(length) else "ONNX Runtime needs a window or a frame_length"

corner DFT <int inverse = 0, int onesided = 0> (x) => (y)
  require inverse == 0 || onesided == 0 else "ONNX Runtime gives a one-sided inverse another shape"
  require rank(x) > 2 else "ONNX Runtime takes a signal of rank 2 to have no axis for real and imaginary parts"

corner com.microsoft.Gelu (T[] x) => (y)
  require T != float16 else "ONNX Runtime expands a float16 Gelu into operators that older opsets lack"

corner com.microsoft.FusedGemm <string activation?, float activation_alpha?, float activation_beta?,
                                float activation_gamma?> (a) => (y)
  require (activation in ["Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"] || given(activation_alpha))
      && (!(activation in ["HardSigmoid", "ScaledTanh", "ParametricSoftplus"]) || given(activation_beta))
      && (activation != "Selu" || given(activation_gamma))
    else "ONNX Runtime has no defaults for the parameters of an activation"

# Recurrence and attention

corner Attention <int q_num_heads?, int kv_num_heads?, float scale?> (q, k, v, mask?, past?) => (y, keys?, values?, scores?)
  require !given(scores) || dtype(q) != float16 else "ONNX Runtime gives no scores in float16"
  let length = shape(k)[-2] + (given(past) ? shape(past)[-2] : 0)
  require !given(mask) || shape(mask)[-2:] == [shape(q)[-2], length]
    else "ONNX Runtime broadcasts a mask over batches and heads only"
  require !given(past) || given(values) else "ONNX Runtime needs the present state as an output when it has a past one"
  require rank(q) == 3 || or_else(q_num_heads, shape(q)[1]) == shape(q)[1]
      && or_else(kv_num_heads, shape(k)[1]) == shape(k)[1]
    else "ONNX Runtime holds the numbers of heads against inputs of rank 4 too"
  require or_else(scale, 1.0) > 0.0 else "ONNX Runtime needs a positive scale"

corner com.microsoft.Attention <ints qkv_hidden_sizes?, int past_present_share_buffer = 0>
    (x, w, bias?, mask?, past?, score_bias?) => (y, present?)
  require given(bias) else "ONNX Runtime crashes without a bias"
  require !given(past) || given(present) && !given(score_bias) && past_present_share_buffer == 0
    else "on the CPU, a past state needs a present one, no attention_bias and a buffer of its own"
  require !given(mask) || rank(mask) < 4 else "the CPU kernel takes no mask of rank 4"
  require !given(present) || !given(qkv_hidden_sizes) || qkv_hidden_sizes[1] == qkv_hidden_sizes[2]
    else "the present state has no room for keys and values of different sizes"

corner RotaryEmbedding <int num_heads = 0> (x, cosines, sines, positions?) => (y)
  require num_heads >= 0 else "ONNX Runtime holds the numbers of heads against inputs of rank 4 too"
  require !given(positions) || shape(positions)[-1] <= shape(cosines)[0]
    else "ONNX Runtime needs a cache as long as the sequence"

corner com.microsoft.EmbedLayerNormalization (words, segments?, table, places, kinds?) => (y, mask_index?)
  require given(mask_index) else "ONNX Runtime crashes without the output mask_index"
  require size(table) > 0 && size(places) > 0 && (!given(kinds) || size(kinds) > 0)
    else "ONNX Runtime refuses or crashes on an empty tensor here"

corner RNN <floats activation_alpha?, floats activation_beta?> (x, w) => (y?)
  require all([!given(V) || len(V) >= shape(w)[0] for V in [activation_alpha, activation_beta]])
    else "ONNX Runtime reads an alpha and a beta for each direction"

corner RNN, GRU, LSTM <int hidden_size?, int layout = 0> (x, w) => (y?)
  require given(hidden_size) else "ONNX Runtime needs hidden_size"
  require layout == 0 else "ONNX Runtime does not take the batch first"
  require size(x) > 0 && size(w) > 0 else "ONNX Runtime refuses or crashes on an empty recurrent layer"

# Quantisation

corner ConvInteger (x, w, x_zero?, w_zero?) => (y)
  require scalar_if_given(w_zero) else "ONNX Runtime has no zero point for each filter"

corner com.microsoft.QGemm (a, a_step, a_zero, b, b_step, b_zero) => (y)
  require rank(b_step) == rank(b_zero) else "ONNX Runtime needs a scale and its zero point to have one rank"

def plain_scalars(ts) = true
  require all([given(t) && rank(t) == 0 for t in ts]) else "ONNX Runtime needs every scale and zero point, as a scalar"

corner com.microsoft.QLinearAdd, com.microsoft.QLinearMul
    (a, a_step, a_zero?, b, b_step, b_zero?, y_step, y_zero?) => (y)
  require plain_scalars([a_step, a_zero, b_step, b_zero, y_step, y_zero])

corner com.microsoft.QLinearAveragePool (x, x_step, x_zero?, y_step, y_zero?) => (y)
  require plain_scalars([x_step, x_zero, y_step, y_zero])

corner com.microsoft.QLinearLeakyRelu, com.microsoft.QLinearSigmoid (x, x_step, x_zero?, y_step, y_zero?) => (y)
  require given(y_zero) else "ONNX Runtime crashes without the output's zero point"

corner com.microsoft.MatMulNBits <int bits = 4> (T[] a, b, steps, zeros?, groups?) => (y)
  require bits == 4 || (bits == 8 || T == float) && (!given(zeros) || dtype(zeros) == uint8) && !given(groups)
    else "ONNX Runtime has these dtypes and g_idx for 4 bits only"
  require rank(b) == 3 else "ONNX Runtime needs the weights in blocks, of rank 3"

corner MatMulInteger (a, b, a_zero?) => (y)
  require scalar_if_given(a_zero) else "ONNX Runtime has no scale or zero point for each row"

corner QLinearMatMul (a, a_step, a_zero, b, b_step, b_zero, y_step) => (y)
  require is_scalar(a_step) && is_scalar(y_step) else "ONNX Runtime has no scale or zero point for each row"

corner QuantizeLinear, DequantizeLinear since 21 <int block_size = 0> (x, step) => (y)
  require block_size == 0 || size(x) > 0 else "ONNX Runtime refuses or crashes on an empty tensor here"
  require block_size == 0 || !is_scalar(step) else "ONNX Runtime takes a single block for a whole tensor's scale"

corner DequantizeLinear (x, step) => (y)
  require dtype(y) == dtype(step) else "ONNX Runtime needs the scale to have the dtype of the real values"

corner QuantizeLinear (x, step) => (y)
  require dtype(x) == dtype(step) else "ONNX Runtime needs the scale to have the dtype of the real values"

corner Cast, CastLike, QuantizeLinear since 19 <int saturate = 1> (x) => (y)
  require saturate == 1 || dtype(y) in float8_dtypes else "ONNX Runtime takes saturate only for float8"

corner Cast, CastLike since 24 <string round_mode = "up"> (x) => (y)
  require round_mode == "up" || dtype(y) == float8e8m0 else "ONNX Runtime takes round_mode only for float8e8m0"

corner QuantizeLinear since 23 <int precision = 0> (x) => (y)
  require precision in [0, float, float16] else "ONNX Runtime divides in float or float16 only"

# Normalisation

corner BatchNormalization until 13 <int spatial = 1> (x) => (y)
  require outputs == 1 else "before opset 14, ONNX Runtime does not give all the outputs of training"
  require spatial == 1 || rank(x) >= 2 else "ONNX Runtime needs channels when spatial is 0"

corner com.microsoft.SkipLayerNormalization, com.microsoft.SkipSimplifiedLayerNormalization
    (x) => (y, mean?, deviation?)
  require !given(mean) && !given(deviation) else "ONNX Runtime never writes the mean and the deviation"

corner GroupNormalization <int stash_type = 1> (x) => (y)
  require stash_type != bfloat16 else "ONNX Runtime does not reduce bfloat16"

corner MeanVarianceNormalization <ints axes = [0, 2, 3]> (x) => (y)
  require len(axes) > 0 else "implementations disagree on an empty list of axes"

corner LRN <int size, float alpha = 0.0001, float beta = 0.75> (x) => (y)
  require alpha > 0.0 && beta > 0.0 else "ONNX Runtime needs a positive alpha and beta"
  require rank(x) == 4 && size % 2 == 1 else "ONNX Runtime implements LRN for images and odd sizes"

corner LayerNormalization, RMSNormalization <int axis = -1> (T[S...] x) => (y)
  require all([S[i] > 0 || i < from_front(axis, len(S)) for i in range(len(S))])
    else "ONNX Runtime does not normalise an empty slice"

# Shapes and indices

corner Squeeze since 13 (x, axes?) => (y)
  require !given(axes) || rank(axes) == 1 else "ONNX Runtime needs a vector of axes"

corner Split since 18 <int axis = 0, int num_outputs?> (x) => (ys...)
  require !given(num_outputs) || ceil_div(shape(x)[axis], num_outputs) * (num_outputs - 1) < shape(x)[axis]
    else "ONNX Runtime needs the last part not to be empty"

corner Slice, Pad, CenterCropPad (x) => (y)
  require rank(x) > 0 else "ONNX Runtime does not take a scalar here"

corner Slice since 10 (x, starts, ends, axes?, steps?) => (y)
  require !given(steps) || !known(steps) || !known(ends)
      || all([step > 0 || end < 2147483647 for end, step in zip(values(ends), values(steps))])
    else "ONNX Runtime takes a backward slice that ends at INT_MAX to run to the start"

# P has the pads in front of and behind the dimensions D of x.
def can_pad(x, D, P, mode) = true
  let kept = [D[i] + min(P[i], 0) + min(P[len(D) + i], 0) for i in range(len(D))]
  require mode == "constant" || size(x) > 0 && all_positive(kept) else "ONNX Runtime pads nothing only with a constant"
  require mode != "reflect" || all([p < n for p, n in zip(P, kept + kept)]) else "ONNX Runtime reflects at most once"

corner Pad until 10 <string mode = "constant", ints pads> (x) => (y)
  require can_pad(x, shape(x), pads, mode)

corner Pad since 11 <string mode = "constant"> (x, pads, fill?, axes?) => (y)
  require mode == "constant"
      || can_pad(x, given(axes) ? [shape(x)[a] for a in values(axes)] : shape(x), values(pads), mode)

corner ScatterND (x, indices) => (y)
  require shape(indices)[-1] > 0 else "ONNX Runtime crashes on an index of no items"

corner TopK, RoiAlign (x) => (y)
  require size(x) > 0 else "ONNX Runtime refuses or crashes on an empty tensor here"

corner SplitToSequence <int keepdims = 1> (x, split?) => (s)
  require keepdims == 1 || !given(split) || rank(split) == 1 else "ONNX Runtime heeds keepdims beside a scalar split"

corner SequenceErase (s) => (rest)
  require !known(items(s)) || len(items(s)) > 0 else "the rule takes an unknown position in an empty sequence"

corner StringNormalizer (x) => (y)
  require false else "ONNX Runtime needs a locale that the machine may lack"

corner TensorScatter (T[] cache) => (y)
  require T != string else "ONNX Runtime copies strings as raw memory, and crashes"

corner RandomNormal, RandomNormalLike <float scale = 1.0> () => (y)
  require scale > 0.0 else "ONNX Runtime needs a positive scale"

corner ai.onnx.ml.LinearClassifier <ints classlabels_ints?, strings classlabels_strings?> (x) => (y)
  require len(or_else(classlabels_ints, [])) + len(or_else(classlabels_strings, [])) > 1
    else "ONNX Runtime needs two labels"

corner ai.onnx.ml.OneHotEncoder <int zeros = 1> (x) => (y)
  require zeros == 1 else "without zeros, whether it runs depends on the data"

corner ai.onnx.ml.Scaler <floats offset?, floats scale?> (x) => (y)
  require rank(x) <= 2 else "ONNX Runtime takes the features from the second axis"

corner ConstantOfShape (target) => (y)
  require !(dtype(y) in float8_dtypes) else "ONNX Runtime fills no float8 tensor"

corner RegexFullMatch <string pattern?> (x) => (y)
  require given(pattern) else "ONNX Runtime needs a pattern"

corner ai.onnx.ml.LabelEncoder until 1 <strings classes_strings?, int default_int64?, string default_string?> (x) => (y)
  require given(classes_strings) else "ONNX Runtime needs the classes"

corner ScatterElements, ScatterND since 16 <string reduction = "none"> (T[] x) => (y)
  require reduction == "none" || !(T in [float16, bfloat16]) && T != string
      && (T != bool || reduction in ["add", "mul"])
    else "ONNX Runtime lacks this reduction for this dtype"

corner Cast, CastLike (x) => (y)
  require dtype(x) != float16 || dtype(y) != float16
    else "ONNX Runtime fails to load a Cast of float16 to itself between nodes that it runs as float"

# Resampling

# K has a 1 for each axis whose scale is 1.
def interpolates(T, mode, K) = true
  require len(K) > 0 else "ONNX Runtime does not take a scalar here"
  require mode != "cubic" || is_float(T) else "ONNX Runtime interpolates cubically on floats only"
  require mode == "nearest" || len(K) == 2 || len(K) == 4 && K[0] + K[1] == 2
      || mode == "linear" && (len(K) == 3 || len(K) == 4 && K[0] + K[3] == 2 || len(K) == 5 && K[0] + K[1] == 2)
    else "ONNX Runtime interpolates the spatial axes of images and volumes only"
def unscaled(scales) = [integer(s == 1.0) for s in scales]

corner Upsample until 8 <string mode = "nearest", floats scales> (T[] x) => (y)
  require interpolates(T, mode, unscaled(scales))

corner Resize, Upsample since 9 until 10 <string mode = "nearest"> (T[] x, scales) => (y)
  require interpolates(T, mode, unscaled(values(scales)))

corner Resize since 11 <string mode = "nearest", ints axes?, int antialias = 0, int exclude_outside = 0,
                        string keep_aspect_ratio_policy = "stretch"> (T[S...] x, roi?, scales?, sizes?) => (y)
  require none_negative(or_else(axes, [])) else "ONNX Runtime gets negative axes wrong, or crashes on them"
  require !given(sizes) || size(sizes) > 0 else "ONNX Runtime does not take an empty sizes for one that is missing"
  require !given(sizes) || size(y) > 0 else "ONNX Runtime does not resize to a size of 0"
  require !given(roi) || size(roi) == 0 || dtype(roi) == float else "ONNX Runtime reads the roi as float"
  let A = [from_front(a, len(S)) for a in or_else(axes, range(len(S)))]
  let K = given(scales) && size(scales) > 0 ? unscaled(values(scales))
    : [integer(S[a] == shape(y)[a] && keep_aspect_ratio_policy == "stretch") for a in A]
  require interpolates(T, mode, with_dims(repeat(1, len(S)), A, K))
  require antialias == 0 || mode != "nearest" else "ONNX Runtime has no antialiasing for the nearest mode"
  require exclude_outside == 0 || mode == "cubic" || antialias == 1
    else "ONNX Runtime takes exclude_outside only for the cubic mode or antialiasing"

corner GridSample <string mode = "linear"> (x) => (y)
  require rank(x) in [4, 5] else "ONNX Runtime samples images and volumes only"
  require mode != "cubic" || rank(x) == 4 else "ONNX Runtime has cubic sampling for images only"
  require all_positive(shape(x)[2:]) else "ONNX Runtime does not sample an empty image"

# The share of tests that look like exported models, unless --exports gives it.
def exports = 0.3
