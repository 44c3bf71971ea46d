# BERT's input layer and pooler: token and position embeddings, normalised, masked and averaged.

<ir_version: 8, opset_import: ["" : 17]>
bert_embeddings (int64[batch, 6] tokens in [0, 19],
                 const float[20, 16] words in [-1, 1], const float[1, 6, 16] positions in [-0.5, 0.5],
                 const float[16] gamma in [0.5, 1.5], const float[16] beta in [-0.3, 0.3],
                 const float[16, 4] pooler in [-0.2, 0.2])
  => (float[batch, 4] sentence)
  <int64 padding = {0}, int64[1] sequence_axis = {1}, int64[1] feature_axis = {2}>
{
  embedded = Gather(words, tokens)
  placed = Add(embedded, positions)
  normalised = LayerNormalization(placed, gamma, beta)
  real_token = Greater(tokens, padding)
  mask = Cast <to = 1> (real_token)
  mask_column = Unsqueeze(mask, feature_axis)
  masked = Mul(normalised, mask_column)
  summed = ReduceSum <keepdims = 0> (masked, sequence_axis)
  pooled = MatMul(summed, pooler)
  sentence = Tanh(pooled)
}
