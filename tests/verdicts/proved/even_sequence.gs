# The rule's condition mentions the batch too, which has no bearing on it.
# says: requires S % 2 == 0  (B=1, S=3 fails at Reshape
# never: requires (
<ir_version: 8, opset_import: ["" : 17]>
g (float[B, S, 384] x) => (float[] y)
<int64[3] pairs = {0, -1, 768}>
{
  y = Reshape(x, pairs)
}
