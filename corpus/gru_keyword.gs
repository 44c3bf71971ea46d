# Keyword spotting: a 1-D convolution over audio features, then a GRU's last state.

<ir_version: 4, opset_import: ["" : 7]>
gru_keyword (float[3, 4, 9] spectrum, const float[6, 4, 3] front in [-0.5, 0.5],
             const float[1, 24, 6] w in [-0.6, 0.6], const float[1, 24, 8] r in [-0.5, 0.5],
             const float[8, 4] words in [-1, 1], const float[4] word_bias in [-0.5, 0.5])
  => (float[3, 4] logits)
{
  frames = Conv <strides = [2]> (spectrum, front)
  active = Softsign(frames)
  time_first = Transpose <perm = [2, 0, 1]> (active)
  states, last = GRU <hidden_size = 8> (time_first, w, r)
  state = Flatten <axis = 2> (last)
  logits = Gemm(state, words, word_bias)
}
