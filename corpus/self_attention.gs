# Two-headed self-attention for any batch and length, with its shapes computed as exporters do.

<ir_version: 8, opset_import: ["" : 14]>
self_attention (float[batch, length, 8] x,
                const float[8, 8] wq in [-0.5, 0.5], const float[8, 8] wk in [-0.5, 0.5],
                const float[8, 8] wv in [-0.5, 0.5], const float[8, 8] wo in [-0.5, 0.5])
  => (float[batch, length, 8] y)
  <int64[2] leading_axes = {0, 1}, int64[2] heads = {2, 4}, float root_depth = {2}>
{
  x_shape = Shape(x)
  leading = Gather(x_shape, leading_axes)
  split_shape = Concat <axis = 0> (leading, heads)
  q = MatMul(x, wq)
  k = MatMul(x, wk)
  v = MatMul(x, wv)
  q_split = Reshape(q, split_shape)
  k_split = Reshape(k, split_shape)
  v_split = Reshape(v, split_shape)
  q_heads = Transpose <perm = [0, 2, 1, 3]> (q_split)
  k_heads = Transpose <perm = [0, 2, 3, 1]> (k_split)
  v_heads = Transpose <perm = [0, 2, 1, 3]> (v_split)
  scores = MatMul(q_heads, k_heads)
  scaled = Div(scores, root_depth)
  weights = Softmax <axis = 3> (scaled)
  context = MatMul(weights, v_heads)
  context_last = Transpose <perm = [0, 2, 1, 3]> (context)
  merged = Reshape(context_last, x_shape)
  y = MatMul(merged, wo)
}
