# The top-down path of a feature pyramid, with a detection head in channels-last order.

<ir_version: 8, opset_import: ["" : 16]>
feature_pyramid (float[1, 4, 6, 6] fine,
                 const float[8, 4, 3, 3] downsample in [-0.3, 0.3], const float[8, 4, 1, 1] lateral in [-0.7, 0.7],
                 const float[6, 8, 3, 3] head in [-0.2, 0.2])
  => (float[1, 36, 6] boxes)
  <float[4] scales = {1, 1, 2, 2}, int64[3] per_anchor = {1, -1, 6}>
{
  coarse = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (fine, downsample)
  coarse_active = LeakyRelu <alpha = 0.1> (coarse)
  enlarged = Resize <mode = "nearest"> (coarse_active, "", scales)
  side = Conv(fine, lateral)
  level = Add(enlarged, side)
  predictions = Conv <pads = [1, 1, 1, 1]> (level, head)
  channels_last = Transpose <perm = [0, 2, 3, 1]> (predictions)
  boxes = Reshape(channels_last, per_anchor)
}
