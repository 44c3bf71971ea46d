# says: requires N == 1  (N=2 contradicts a declared type)
<ir_version: 8, opset_import: ["" : 17]>
g (float[N, 3] x) => (float[1, 3] y)
{
  y = Relu(x)
}
