# The parts of a split are joined on another axis, with a tensor from elsewhere. The rewritten `cat` gets unequal sizes.
# verdict: error
# passes: simplify_split_cat
# config: pre_grad_fusion_options.normalization_pass=1 pre_grad_fusion_options.split_cat_pass=1
<ir_version: 8, opset_import: ["" : 18]>
split_cat_other_axis (float[1, 2] x) => (float[4, 1] y)
  <int64[2] parts = {1, 1}, float[2, 1] other = {1.0, 2.0}>
{
  a, b = Split <axis = 1> (x, parts)
  y = Concat <axis = 0> (a, b, other)
}
