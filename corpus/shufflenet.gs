# A ShuffleNet unit: a grouped convolution, then a channel shuffle through rank 5.

<ir_version: 8, opset_import: ["" : 12]>
shufflenet (float[2, 8, 3, 4] x,
            const float[8, 4, 1, 1] grouped in [-0.8, 0.8], const float[8, 1, 3, 3] depthwise in [-0.5, 0.5])
  => (float[2, 8, 3, 4] y)
  <int64[5] by_group = {2, 2, 4, 3, 4}, int64[4] by_channel = {2, 8, 3, 4}>
{
  mixed = Conv <group = 2> (x, grouped)
  active = Softplus(mixed)
  groups = Reshape(active, by_group)
  swapped = Transpose <perm = [0, 2, 1, 3, 4]> (groups)
  shuffled = Reshape(swapped, by_channel)
  filtered = Conv <group = 8, pads = [1, 1, 1, 1]> (shuffled, depthwise)
  y = Add(filtered, x)
}
