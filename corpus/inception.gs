# An Inception module: three parallel branches, concatenated.

<ir_version: 7, opset_import: ["" : 9]>
inception (float[1, 6, 5, 7] x,
           const float[4, 6, 1, 1] pointwise in [-0.6, 0.6], const float[3, 6, 1, 1] reduce in [-0.6, 0.6],
           const float[8, 3, 3, 3] spatial in [-0.3, 0.3], const float[4, 6, 1, 1] after_pool in [-0.5, 0.5])
  => (float[1, 16, 3, 4] y)
{
  first = Conv(x, pointwise)
  reduced = Conv(x, reduce)
  reduced_active = Relu(reduced)
  second = Conv <pads = [1, 1, 1, 1]> (reduced_active, spatial)
  pooled = MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x)
  third = Conv(pooled, after_pool)
  branches = Concat <axis = 1> (first, second, third)
  y = AveragePool <kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]> (branches)
}
