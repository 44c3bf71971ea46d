# A bidirectional LSTM that tags each token of a sentence.

<ir_version: 8, opset_import: ["" : 14]>
lstm_tagger (int64[length, 2] tokens in [0, 11], const float[12, 6] words in [-1, 1],
             const float[2, 16, 6] w in [-0.6, 0.6], const float[2, 16, 4] r in [-0.6, 0.6],
             const float[2, 32] b in [-0.3, 0.3], const float[8, 5] tags in [-1, 1])
  => (float[length, 2, 5] scores)
  <int64[3] join_directions = {0, 0, 8}>
{
  embedded = Gather(words, tokens)
  states = LSTM <hidden_size = 4, direction = "bidirectional"> (embedded, w, r, b)
  batch_first = Transpose <perm = [0, 2, 1, 3]> (states)
  joined = Reshape(batch_first, join_directions)
  logits = MatMul(joined, tags)
  scores = LogSoftmax <axis = 2> (logits)
}
