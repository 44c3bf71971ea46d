# Detection post-processing in integers: pixel boxes, their areas, and a filter by size.

<ir_version: 8, opset_import: ["" : 14]>
box_decoder (int64[6, 2] corner in [0, 20], int64[6, 2] extent in [1, 9], const float[6] confidence in [0.1, 1])
  => (int64[6, 4] boxes, float[6] scores)
  <int64 stride = {4}, int64 width_column = {0}, int64 height_column = {1}, int64 least_area = {100}>
{
  near = Mul(corner, stride)
  sides = Mul(extent, stride)
  far = Add(near, sides)
  boxes = Concat <axis = 1> (near, far)
  width = Gather <axis = 1> (sides, width_column)
  height = Gather <axis = 1> (sides, height_column)
  area = Mul(width, height)
  large = Greater(area, least_area)
  kept = Cast <to = 1> (large)
  scores = Mul(kept, confidence)
}
