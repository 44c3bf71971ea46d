# A vision transformer's patch embedding and a token-mixing layer.

<ir_version: 10, opset_import: ["" : 22]>
vit_patches (float[1, 3, 8, 8] image,
             const float[16, 3, 4, 4] patch in [-0.2, 0.2], const float[1, 1, 16] class_token in [-1, 1],
             const float[1, 5, 16] positions in [-0.5, 0.5], const float[5, 5] token_mix in [-0.7, 0.7])
  => (float[1, 5, 16] tokens, float[1, 16] summary)
  <int64[3] flat_patches = {1, 16, 4}, int64 first = {0}>
{
  patches = Conv <strides = [4, 4]> (image, patch)
  flat = Reshape(patches, flat_patches)
  sequence = Transpose <perm = [0, 2, 1]> (flat)
  with_class = Concat <axis = 1> (class_token, sequence)
  placed = Add(with_class, positions)
  mixed = MatMul(token_mix, placed)
  tokens = Tanh(mixed)
  summary = Gather <axis = 1> (tokens, first)
}
