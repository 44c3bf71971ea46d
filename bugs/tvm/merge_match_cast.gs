<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
merge_match_cast (float x) => (float y)
{
  y = relax.match_cast(x)
}
