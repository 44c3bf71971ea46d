# A click model: integer features, embeddings, and a mask for missing ones.

<ir_version: 8, opset_import: ["" : 13]>
recommender (int32[4, 3] category in [0, 4], bool[4, 3, 1] present,
             const float[16, 4] table in [-1, 1], const float[4] fallback in [-0.5, 0.5],
             const float[12, 2] readout in [-0.6, 0.6])
  => (float[4, 2] click)
  <int32[3] field_offset = {0, 5, 10}>
{
  row = Add(category, field_offset)
  wide_row = Cast <to = 7> (row)
  embedded = Gather(table, wide_row)
  missing = Not(present)
  filled = Where(missing, fallback, embedded)
  features = Flatten(filled)
  logits = MatMul(features, readout)
  click = Sigmoid(logits)
}
