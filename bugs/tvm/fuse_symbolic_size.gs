# A fused function loses the size that a `match_cast` defines.
# verdict: error
# passes: FuseOps
# config: DecomposeOpsForTraining=1
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
fuse_symbolic_size (float[7] x) => (float[7] y)
  <int64[1] seven = {7}>
{
  a = Abs(x)
  sizes = Identity(seven)
  r = relax.reshape(a, sizes)
  y = Abs(r)
}
