# The module has a `match_cast`.
# verdict: error
# passes: MergeCompositeFunctions
# config: MergeCompositeFunctions=1
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
merge_match_cast (float x) => (float y)
{
  y = relax.match_cast(x)
}
