# A transformer's pre-norm feed-forward block.

<ir_version: 9, opset_import: ["" : 20]>
transformer_mlp (float[batch, 4, 16] x,
                 const float[16] gamma in [0.5, 1.5], const float[16] beta in [-0.3, 0.3],
                 const float[16, 32] up in [-0.3, 0.3], const float[32] up_bias in [-0.3, 0.3],
                 const float[32, 16] down in [-0.3, 0.3])
  => (float[batch, 4, 16] y)
{
  normalised = LayerNormalization <epsilon = 0.001> (x, gamma, beta)
  wide = MatMul(normalised, up)
  biased = Add(wide, up_bias)
  active = Gelu(biased)
  narrow = MatMul(active, down)
  y = Add(x, narrow)
}
