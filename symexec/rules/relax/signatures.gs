# The attributes, arity and dtypes of Relax's operators. Names are those of the functions of `tvm.relax.op`.

def relax_floats = ieee_floats + [bfloat16]
def relax_numbers = classic_numbers + [bfloat16]
def relax_dtypes = relax_numbers + [bool]

signature relax.tuple since 1 (T...) => (U)
signature relax.tuple_item since 1 <int index> (T) => (U)
signature relax.alias since 1 (T) => (T)
signature relax.closure since 1 <graph body, string Composite?, string Codegen?, int Primitive?> (T...) => (U...)
signature relax.shape_of, relax.size since 1 (T) => (I)
  require T in relax_dtypes && I == int64
signature relax.shape_to_tensor, relax.tensor_to_shape since 1 (I) => (I)
  require I == int64
signature relax.match_cast since 1 (T, I?) => (T)
  require T in relax_dtypes && I == int64

signature relax.abs, relax.ceil, relax.floor, relax.negative, relax.round, relax.sign, relax.square, relax.trunc,
    relax.nn.relu since 1 (T) => (T)
  require T in relax_numbers
signature relax.acos, relax.acosh, relax.asin, relax.asinh, relax.atan, relax.atanh, relax.cos, relax.cosh, relax.erf,
    relax.exp, relax.log, relax.rsqrt, relax.sigmoid, relax.sin, relax.sinh, relax.sqrt, relax.tan, relax.tanh,
    relax.nn.gelu, relax.nn.gelu_tanh, relax.nn.selu, relax.nn.silu since 1 (T) => (T)
  require T in relax_floats
signature relax.bitwise_not since 1 (T) => (T)
  require T in classic_integers
signature relax.logical_not since 1 (T) => (T)
  require T == bool
signature relax.isfinite, relax.isinf, relax.isnan since 1 (T) => (B)
  require T in relax_numbers && B == bool
signature relax.nn.leakyrelu since 1 <float alpha?> (T) => (T)
  require T in relax_floats
signature relax.nn.softplus since 1 <float beta?, float threshold?> (T) => (T)
  require T in relax_floats
signature relax.clip since 1 <float min, float max> (T) => (T)
  require T in relax_numbers
signature relax.astype since 1 <int dtype> (T) => (U)
  require T in relax_dtypes && U in relax_dtypes
signature relax.add, relax.divide, relax.floor_divide, relax.floor_mod, relax.maximum, relax.minimum, relax.mod,
    relax.multiply, relax.outer, relax.power, relax.subtract since 1 (T, T) => (T)
  require T in relax_numbers
signature relax.atan2, relax.log_add_exp, relax.nn.cross_entropy_with_logits since 1 (T, T) => (T)
  require T in relax_floats
signature relax.bitwise_and, relax.bitwise_or, relax.bitwise_xor, relax.left_shift, relax.right_shift
    since 1 (T, T) => (T)
  require T in classic_integers
signature relax.logical_and, relax.logical_or, relax.logical_xor since 1 (T, T) => (T)
  require T == bool
signature relax.equal, relax.greater, relax.greater_equal, relax.less, relax.less_equal, relax.not_equal
    since 1 (T, T) => (B)
  require T in relax_dtypes && B == bool
signature relax.where since 1 (B, T, T) => (T)
  require T in relax_dtypes && B == bool
signature relax.ewise_fma since 1 (T, T, T) => (T)
  require T in relax_numbers
signature relax.nn.prelu since 1 <int axis?> (T, T) => (T)
  require T in relax_floats
signature relax.quantize since 1 <int axis?, int out_dtype?> (T, U, V) => (W)
  require T in [float16, float] && U in [float16, float]
  require V in [int8, uint8, int16, uint16, int32, uint32, float16] && W in [int8, uint8, int16, uint16]
signature relax.dequantize since 1 <int axis?, int out_dtype?> (T, U, V) => (W)
  require T in [int8, uint8, int16, uint16, int32] && U in [float16, float]
  require V in [int8, uint8, int16, uint16, int32, uint32, float16] && W in [float16, float]

signature relax.ones, relax.zeros since 1 <int dtype> (I) => (T)
  require T in relax_dtypes && I == int64
signature relax.ones_like, relax.zeros_like since 1 <int dtype?> (T) => (U)
  require T in relax_dtypes && U in relax_dtypes
signature relax.full since 1 <int dtype?> (I, T) => (U)
  require T in relax_dtypes && U in relax_dtypes && I == int64
signature relax.full_like since 1 <int dtype?> (T, V) => (U)
  require T in relax_dtypes && U in relax_dtypes && V in relax_dtypes
signature relax.arange since 1 <int start?, int end, int step?, int dtype?> () => (T)
  require T in relax_numbers
signature relax.tril, relax.triu since 1 <int k?> (T) => (T)
  require T in relax_dtypes
signature relax.broadcast_to, relax.reshape since 1 (T, I) => (T)
  require T in relax_dtypes && I == int64
signature relax.flatten, relax.nn.batch_flatten since 1 (T) => (T)
  require T in relax_dtypes
signature relax.collapse_sum_to since 1 (T, I) => (T)
  require T in relax_numbers && I == int64
signature relax.collapse_sum_like since 1 (T, U) => (T)
  require T in relax_numbers && U in relax_dtypes
signature relax.expand_dims since 1 <ints axis> (T) => (T)
  require T in relax_dtypes
signature relax.squeeze since 1 <ints axis?> (T) => (T)
  require T in relax_dtypes
signature relax.permute_dims since 1 <ints axes?> (T) => (T)
  require T in relax_dtypes
signature relax.layout_transform since 1 <ints perm> (T) => (T)
  require T in relax_dtypes
signature relax.flip since 1 <int axis> (T) => (T)
  require T in relax_dtypes
signature relax.repeat since 1 <int repeats, int axis?> (T) => (T)
  require T in relax_dtypes
signature relax.tile since 1 <ints repeats> (T) => (T)
  require T in relax_dtypes
signature relax.concat, relax.stack since 1 <int axis?> (T...) => (T)
  require T in relax_dtypes
signature relax.split since 1 <int axis?, int sections?, ints indices?> (T) => (T...)
  require T in relax_dtypes
signature relax.strided_slice since 1 <ints axes, ints begin, ints end, ints strides?, int assume_inbound?> (T) => (T)
  require T in relax_dtypes
signature relax.nn.pad since 1 <ints pad_width, string pad_mode?, float pad_value?> (T) => (T)
  require T in relax_numbers
signature relax.nn.pixel_shuffle since 1 <int upscale_factor> (T) => (T)
  require T in relax_dtypes
signature relax.take since 1 <int axis?, string mode?> (T, I) => (T)
  require T in relax_dtypes && I in classic_integers
signature relax.gather_elements since 1 <int axis?> (T, I) => (T)
  require T in relax_dtypes && I in [int32, int64]
signature relax.scatter_elements since 1 <int axis?, string reduction?> (T, I, T) => (T)
  require T in relax_numbers && I in [int32, int64]
signature relax.scatter_nd since 1 <string reduction?> (T, I, T) => (T)
  require T in relax_numbers && I in [int32, int64]

signature relax.max, relax.min, relax.prod, relax.sum since 1 <ints axis?, int keepdims?> (T) => (T)
  require T in relax_numbers
signature relax.mean, relax.std, relax.variance since 1 <ints axis?, int keepdims?> (T) => (T)
  require T in relax_floats
signature relax.argmax, relax.argmin since 1 <int axis?, int keepdims?> (T) => (I)
  require T in relax_numbers && I == int64
signature relax.cumprod, relax.cumsum since 1 <int axis?, int dtype?, int exclusive?> (T) => (U)
  require T in relax_numbers && U in relax_numbers
signature relax.nn.log_softmax, relax.nn.softmax since 1 <int axis?> (T) => (T)
  require T in relax_floats
signature relax.matmul since 1 <int out_dtype?> (T, U) => (V)
  require T in relax_numbers && U in relax_numbers && V in relax_numbers
signature relax.einsum since 1 <string subscripts> (T...) => (T)
  require T in relax_numbers
signature relax.nn.batch_norm since 1
    <int axis, float epsilon?, int center?, int scale?, float momentum?, int training?> (T, T, T, T, T) => (T, T?, T?)
  require T in relax_floats
signature relax.nn.layer_norm since 1 <ints axes, float epsilon?, int center?, int scale?> (T, T, T) => (T)
  require T in relax_floats
signature relax.nn.rms_norm since 1 <ints axes, float epsilon?> (T, T) => (T)
  require T in relax_floats
signature relax.nn.group_norm since 1
    <int num_groups, int channel_axis, ints axes, float epsilon?, int center?, int scale?> (T, T, T) => (T)
  require T in relax_floats
signature relax.nn.instance_norm since 1
    <int channel_axis, ints axes, float epsilon?, int center?, int scale?> (T, T, T) => (T)
  require T in relax_floats
signature relax.nn.dropout since 1 <float rate?> (T) => (T, T?)
  require T in relax_floats
signature relax.nn.attention since 1 <float scale?, string causal_mask?> (T, T, T, T?) => (T)
  require T in relax_floats
signature relax.nn.nll_loss since 1 <string reduction?, int ignore_index?> (T, I, T?) => (T)
  require T in relax_floats && I in classic_integers

signature relax.nn.conv1d, relax.nn.conv2d, relax.nn.conv3d since 1
    <ints strides?, ints padding?, ints dilation?, int groups?, string data_layout?, string kernel_layout?,
     string out_layout?, int out_dtype?> (T, U) => (V)
  require T in relax_numbers && U in relax_numbers && V in relax_numbers
signature relax.nn.conv1d_transpose, relax.nn.conv2d_transpose, relax.nn.conv3d_transpose since 1
    <ints strides?, ints padding?, ints output_padding?, ints dilation?, int groups?, string data_layout?,
     string kernel_layout?, string out_layout?, int out_dtype?> (T, U) => (V)
  require T in relax_numbers && U in relax_numbers && V in relax_numbers
signature relax.nn.avg_pool1d, relax.nn.avg_pool2d, relax.nn.avg_pool3d, relax.nn.max_pool1d, relax.nn.max_pool2d,
    relax.nn.max_pool3d since 1
    <ints pool_size?, ints strides?, ints padding?, ints dilation?, int ceil_mode?, int count_include_pad?,
     string layout?, string out_layout?> (T) => (T)
  require T in relax_numbers
signature relax.nn.adaptive_avg_pool1d, relax.nn.adaptive_avg_pool2d, relax.nn.adaptive_avg_pool3d since 1
    <ints output_size?, string layout?, string out_layout?> (T) => (T)
  require T in relax_numbers
signature relax.image.resize2d since 1
    <string layout?, string method?, string coordinate_transformation_mode?, string rounding_method?,
     float cubic_alpha?, int cubic_exclude?, float extrapolation_value?, int out_dtype?> (T, I) => (U)
  require T in relax_numbers && U in relax_numbers && I == int64
