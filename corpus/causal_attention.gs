# A GPT-style attention head: one fused projection, split, and a causal mask.

<ir_version: 9, opset_import: ["" : 18]>
causal_attention (float[2, 5, 8] x, const float[8, 12] wqkv in [-0.5, 0.5], const float[4, 8] wo in [-0.7, 0.7])
  => (float[2, 5, 8] y)
  <int64[5, 1] query_position = {0, 1, 2, 3, 4}, int64[5] key_position = {0, 1, 2, 3, 4}, float masked_score = {-30}>
{
  qkv = MatMul(x, wqkv)
  q, k, v = Split <axis = 2, num_outputs = 3> (qkv)
  k_transposed = Transpose <perm = [0, 2, 1]> (k)
  scores = MatMul(q, k_transposed)
  future = Greater(key_position, query_position)
  masked = Where(future, masked_score, scores)
  weights = Softmax <axis = -1> (masked)
  context = MatMul(weights, v)
  projected = MatMul(context, wo)
  y = Add(x, projected)
}
