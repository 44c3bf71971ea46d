# says: data_dependent.gs:5:7: warning: undecided at NonZero that makes 'y': the shape of 'y' depends on data
<ir_version: 8, opset_import: ["" : 17]>
g (float[2, 3] x) => (int64[] y)
{
  y = NonZero(x)
}
