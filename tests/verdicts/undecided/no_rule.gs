# says: no_rule.gs:6:7: warning: undecided
# says: example.Mystery
<ir_version: 8, opset_import: ["" : 17, "example" : 1]>
g (float[2] x) => (float[2] y)
{
  y = example.Mystery(x)
}
