# A squeeze-and-excitation block: channels are scaled by gates computed from their means.

<ir_version: 8, opset_import: ["" : 14]>
squeeze_excite (float[2, 3, 6, 4] image,
                const float[16, 3, 3, 3] stem in [-0.4, 0.4], const float[16] stem_bias in [-0.3, 0.3],
                const float[4, 16, 1, 1] squeeze in [-0.6, 0.6], const float[4] squeeze_bias in [0, 1],
                const float[16, 4, 1, 1] excite in [-1, 1])
  => (float[2, 16, 3, 2] y)
{
  features = Conv <pads = [1, 1, 1, 1]> (image, stem, stem_bias)
  means = GlobalAveragePool(features)
  squeezed = Conv(means, squeeze, squeeze_bias)
  active = Relu(squeezed)
  excited = Conv(active, excite)
  gates = Sigmoid(excited)
  scaled = Mul(features, gates)
  y = AveragePool <kernel_shape = [2, 2], strides = [2, 2]> (scaled)
}
