# A squeeze has a negative axis: `std::bad_alloc`.
# verdict: error
# passes: ConvertLayout
# config: ConvertLayout=1
<ir_version: 8, opset_import: ["" : 18]>
layout_negative_squeeze (float[1, 1, 1, 1] x) => (float[1, 1, 1] y)
  <int64[1] axes = {-4}>
{
  y = Squeeze(x, axes)
}
