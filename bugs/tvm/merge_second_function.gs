# The module has a second function, whose variables are in no group.
# verdict: error
# passes: MergeCompositeFunctions
# config: MergeCompositeFunctions=1
<ir_version: 8, opset_import: ["" : 18, "private" : 1]>
merge_second_function (float x) => (float y)
{
  y = private.negate(x)
}

<domain: "private", opset_import: ["" : 18]>
negate (a) => (b) { b = Neg(a) }
