# A WaveNet layer: dilated causal 1-D convolutions with a gate, over any length.

<ir_version: 8, opset_import: ["" : 15]>
wavenet (float[1, 4, samples] audio,
         const float[8, 4, 2] filter_weight in [-0.6, 0.6], const float[8, 4, 2] gate_weight in [-0.6, 0.6],
         const float[4, 8, 1] mix in [-0.7, 0.7])
  => (float[1, 4, samples] y)
{
  filter = Conv <dilations = [2], pads = [2, 0]> (audio, filter_weight)
  gate = Conv <dilations = [2], pads = [2, 0]> (audio, gate_weight)
  signal = Tanh(filter)
  opening = Sigmoid(gate)
  gated = Mul(signal, opening)
  mixed = Conv(gated, mix)
  y = Add(mixed, audio)
}
