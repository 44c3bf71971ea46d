# The `relax.*` operators that TVM can lower for the CPU, and the forms of them that it cannot (docs/reference/relax.md).

kernel relax.alias, relax.closure, relax.tuple, relax.tuple_item () => ()

# NumPy has no bfloat16, and TVM cannot lower relax.ewise_fma or relax.nn.pixel_shuffle.
kernel relax.abs, relax.acos, relax.acosh, relax.add, relax.arange, relax.argmax, relax.argmin, relax.asin, relax.asinh,
    relax.astype, relax.atan, relax.atan2, relax.atanh, relax.bitwise_and, relax.bitwise_not, relax.bitwise_or,
    relax.bitwise_xor, relax.broadcast_to, relax.ceil, relax.clip, relax.collapse_sum_like, relax.collapse_sum_to,
    relax.concat, relax.cos, relax.cosh, relax.cumprod, relax.cumsum, relax.dequantize, relax.divide, relax.einsum,
    relax.equal, relax.erf, relax.exp, relax.expand_dims, relax.flatten, relax.flip, relax.floor, relax.floor_divide,
    relax.floor_mod, relax.full, relax.full_like, relax.gather_elements, relax.greater, relax.greater_equal,
    relax.image.resize2d, relax.isfinite, relax.isinf, relax.isnan, relax.layout_transform, relax.left_shift,
    relax.less, relax.less_equal, relax.log, relax.log_add_exp, relax.logical_and, relax.logical_not, relax.logical_or,
    relax.logical_xor, relax.match_cast, relax.matmul, relax.max, relax.maximum, relax.mean, relax.min, relax.minimum,
    relax.mod, relax.multiply, relax.negative, relax.nn.adaptive_avg_pool1d, relax.nn.adaptive_avg_pool2d,
    relax.nn.adaptive_avg_pool3d, relax.nn.attention, relax.nn.avg_pool1d, relax.nn.avg_pool2d, relax.nn.avg_pool3d,
    relax.nn.batch_flatten, relax.nn.batch_norm, relax.nn.conv1d, relax.nn.conv1d_transpose, relax.nn.conv2d,
    relax.nn.conv2d_transpose, relax.nn.conv3d, relax.nn.conv3d_transpose, relax.nn.cross_entropy_with_logits,
    relax.nn.dropout, relax.nn.gelu, relax.nn.gelu_tanh, relax.nn.group_norm, relax.nn.instance_norm,
    relax.nn.layer_norm, relax.nn.leakyrelu, relax.nn.log_softmax, relax.nn.max_pool1d, relax.nn.max_pool2d,
    relax.nn.max_pool3d, relax.nn.nll_loss, relax.nn.pad, relax.nn.prelu, relax.nn.relu, relax.nn.rms_norm,
    relax.nn.selu, relax.nn.silu, relax.nn.softmax, relax.nn.softplus, relax.not_equal, relax.ones, relax.ones_like,
    relax.outer, relax.permute_dims, relax.power, relax.prod, relax.quantize, relax.repeat, relax.reshape,
    relax.right_shift, relax.round, relax.rsqrt, relax.scatter_elements, relax.scatter_nd, relax.shape_of,
    relax.shape_to_tensor, relax.sigmoid, relax.sign, relax.sin, relax.sinh, relax.size, relax.split, relax.sqrt,
    relax.square, relax.squeeze, relax.stack, relax.std, relax.strided_slice, relax.subtract, relax.sum, relax.take,
    relax.tan, relax.tanh, relax.tensor_to_shape, relax.tile, relax.tril, relax.triu, relax.trunc, relax.variance,
    relax.where, relax.zeros, relax.zeros_like (T...) => (T...)
  require T in classic_numbers + [bool]

corner relax.arange <int step = 1> () => (y)
  require step > 0 else "TVM miscounts the elements for a negative step"

corner relax.nn.adaptive_avg_pool3d <ints output_size?> (x) => (y)
  require !given(output_size) || len(output_size) == 3 else "TVM repeats a single size only once"

corner relax.nn.avg_pool1d, relax.nn.avg_pool2d, relax.nn.avg_pool3d, relax.nn.max_pool1d, relax.nn.max_pool2d,
       relax.nn.max_pool3d <ints pool_size?, ints padding?> (x) => (y)
  let K = for_each_axis(pool_size, rank(x) - 2, 1)
  require all([p < k for p, k in zip(for_each_end(padding, rank(x) - 2), K + K)])
    else "a window that holds only padding has no defined value"

corner relax.einsum (xs...) => (y)
  require all([size(x) > 0 for x in tensors_in(xs)]) else "TVM broadcasts sizes of 0 and 1 to 1"

corner relax.negative, relax.sign (x) => (y)
  require !(dtype(x) in [uint8, uint16, uint32, uint64]) else "TVM makes a -1 of the unsigned dtype"

corner relax.nn.rms_norm <ints axes> (x) => (y)
  require axes_of(axes, rank(x)) == range(rank(x) - len(axes), rank(x)) else "TVM lowers it over the last axes only"
