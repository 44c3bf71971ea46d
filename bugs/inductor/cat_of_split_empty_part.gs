# All parts of a split but the last, which is empty, are concatenated: `KeyError`.
# verdict: error
# passes: merge_getitem_cat
# config: pre_grad_fusion_options.normalization_pass=1 pre_grad_fusion_options.merge_getitem_cat_pass=1
<ir_version: 8, opset_import: ["" : 18]>
cat_of_split_empty_part (float[2, 5] x) => (float[2, 5] y, float[2, 0] c)
  <int64[3] sizes = {3, 2, 0}>
{
  a, b, c = Split <axis = 1> (x, sizes)
  y = Concat <axis = 1> (a, b)
}
