# A slice of a table of positions limits the sequence, as in BERT.
# says: requires seq <= 512  (batch=1, seq=513 fails at Add that makes 'y')
<ir_version: 8, opset_import: ["" : 17]>
g (float[batch, seq, 8] x, float[512, 8] table) => (float[] y)
<int64[1] zero = {0}>
{
  length = Shape <start = 1, end = 2> (x)
  positions = Slice(table, zero, length, zero)
  y = Add(x, positions)
}
