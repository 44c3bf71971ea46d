# An `rms_norm` over height and width is moved to axes that cannot be lowered.
# verdict: error
# passes: ConvertLayout
# config: ConvertLayout=1
<ir_version: 8, opset_import: ["" : 18, "relax.nn" : 1]>
layout_rms_norm (float[1, 1, 2, 2] x, float[1, 1, 1, 1] w, float[2, 2] gain) => (float[1, 1, 2, 2] y)
{
  c = Conv(x, w)
  y = relax.nn.rms_norm <axes = [2, 3]> (c, gain)
}
