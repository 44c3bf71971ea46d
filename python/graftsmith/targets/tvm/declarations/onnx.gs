# The operators of ONNX that ../tvm_onnx.py writes in Relax: their dtypes, and the forms that Relax has no attribute for.

def reduction_steps = 80
def default_share = 0.5
def usages = ["frontend=onnx"]

def tvm_floats = [float16, float, double]
def tvm_numbers = tvm_floats + [int8, int16, int32, int64, uint8, uint16, uint32, uint64]
def tvm_dtypes = tvm_numbers + [bool]

kernel Acos, Acosh, Asin, Asinh, Atan, Atanh, AveragePool, Ceil, Conv, ConvTranspose, Cos, Cosh, Elu, Erf, Exp, Floor,
       Gelu, Gemm, GlobalAveragePool, GlobalMaxPool, HardSigmoid, HardSwish, InstanceNormalization, LayerNormalization,
       LeakyRelu, Log, LogSoftmax, Pow, Reciprocal, ReduceMean, Round, Selu, Sigmoid, Sin, Sinh, Softmax, Softplus,
       Softsign, Sqrt, Sum, Tan, Tanh (T) => ()
  require T in tvm_floats

kernel Abs, Add, ArgMax, ArgMin, Clip, Div, Greater, GreaterOrEqual, Less, LessOrEqual, MatMul, MatMulInteger, Max,
       MaxPool, Min, Mul, Neg, PRelu, ReduceMax, ReduceMin, ReduceProd, ReduceSum, Relu, Sign, Sub (T) => ()
  require T in tvm_numbers

kernel And, Concat, Equal, Expand, Flatten, Gather, Identity, If, Not, Or, Pad, Reshape, Shape, Slice, Split, Squeeze,
       Tile, Transpose, Trilu, Unsqueeze, Xor (T) => ()
  require T in tvm_dtypes

kernel Cast (T) => (U) require T in tvm_dtypes require U in tvm_dtypes
kernel Constant () => (T) require T in tvm_dtypes
kernel ConstantOfShape (I) => (T) require T in tvm_dtypes
kernel Where (B, T) => () require T in tvm_dtypes
kernel BatchNormalization (T) => () require T in [float, double]  # LegalizeOps makes float of float16.
kernel Resize since 11 (T) => () require T in [float]
kernel QuantizeLinear (T, T) => (Q) require T in [float] require Q in [int8, uint8]
kernel DequantizeLinear (Q, T) => (T) require T in [float] require Q in [int8, uint8]

corner Conv, ConvTranspose, MaxPool, AveragePool (x) => (y)
  require rank(x) <= 5 else "Relax has windows of up to three dimensions"
  require all_positive(shape(x) + shape(y)) else "TVM cannot lower windows over an empty tensor"

corner ConvTranspose <string auto_pad = "NOTSET", ints output_shape?, ints dilations?, ints output_padding?,
                      ints strides?> (x) => (y)
  require auto_pad == "NOTSET" && !given(output_shape) else "Relax takes explicit pads only"
  require rank(x) == 4 else "TVM lowers all forms of this for images only"
  require all([e < s for e, s in zip(or_else(output_padding, [0, 0]), per_axis(strides, 2))])
    else "Relax needs output_padding below the stride"

corner MaxPool, AveragePool <int ceil_mode = 0, ints kernel_shape, ints pads?> (x) => (y, indices?)
  require ceil_mode == 0 else "Relax and ONNX round the last window differently"
  require !given(indices) else "Relax's pooling gives no indices"
  require !given(pads) || all([p < k for p, k in zip(pads, kernel_shape + kernel_shape)])
    else "a window that holds only padding has no defined value"

corner BatchNormalization <int training_mode = 0, int spatial = 1> (x, gain, shift, mean, variance) => (ys...)
  require training_mode == 0 && spatial == 1 && outputs == 1 else "it is built for inference, by channel"
  require rank(x) >= 2 && dtype(gain) == dtype(x) && dtype(mean) == dtype(x) else "Relax needs channels, and one dtype"

corner LayerNormalization <int axis = -1> (x, gain, shift?) => (ys...)
  require outputs == 1 else "Relax's layer_norm gives no statistics"
  require shape(gain) == shape(x)[axis:] && shape_if_given(shift, shape(gain)) else "Relax does not broadcast the gain"

corner ArgMax, ArgMin <int select_last_index = 0> (x) => (y)
  require select_last_index == 0 else "Relax selects the first index"

corner Pad until 10 <ints pads> (x) => (y)
  require none_negative(pads) else "Relax's pad does not crop"

corner Pad since 11 (x, pads) => (y)
  require none_negative(values(pads)) else "Relax's pad does not crop"

corner Pad <string mode = "constant"> (x) => (y)
  require rank(x) >= 1 else "TVM does not pad a scalar"
  require mode == "constant" || all([m < 2 * n for m, n in zip(shape(y), shape(x))])
    else "TVM reflects and wraps only once"

corner Resize since 11 <string mode = "nearest", string coordinate_transformation_mode = "half_pixel", int antialias = 0,
                        ints axes?, string keep_aspect_ratio_policy = "stretch"> (x) => (y)
  require rank(x) == 4 && shape(y)[:2] == shape(x)[:2] && !given(axes) else "Relax resizes the height and the width"
  require all_positive(shape(x) + shape(y)) && all([m % n == 0 for m, n in zip(shape(y), shape(x))])
    else "Relax takes sizes, which are the same as scales only for whole multiples"
  require mode != "cubic" && antialias == 0 && keep_aspect_ratio_policy == "stretch" else "Relax has no such resize"
  require coordinate_transformation_mode in ["half_pixel", "asymmetric"] else "Relax has no such resize"

corner QuantizeLinear, DequantizeLinear <int axis = 1, int block_size = 0> (x, step) => (y)
  require block_size == 0 && rank(x) >= 1 else "Relax quantises along an axis, not in blocks"
  require rank(step) == 0 || -rank(x) <= axis && axis < rank(x) && shape(step) == [shape(x)[axis]]
    else "Relax needs a scalar, or a scale for each index"

corner MatMulInteger (a, b, a_zero?, b_zero?) => (y)
  require all_scalars([a_zero, b_zero]) else "it is built with one zero point for each matrix"

corner Sign (x) => (y)
  require !(dtype(x) in [uint8, uint16, uint32, uint64]) else "TVM makes a -1 of the unsigned dtype"

corner Split (x) => (ys...)
  require all([size(y) > 0 for y in ys]) else "TVM cannot lower a split with an empty part"

corner Slice (x) => (y)
  require size(y) > 0 else "Relax infers a negative size where the start lies beyond the end"
