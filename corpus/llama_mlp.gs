# A Llama-style feed-forward block: RMS normalisation written out, then SwiGLU.

<ir_version: 10, opset_import: ["" : 21]>
llama_mlp (float[1, length, 8] x, const float[8] gain in [0.5, 1.5],
           const float[8, 24] gate_weight in [-0.5, 0.5], const float[8, 24] up_weight in [-0.5, 0.5],
           const float[24, 8] down_weight in [-0.4, 0.4])
  => (float[1, length, 8] y)
  <int64[1] last_axis = {-1}, float two = {2}, float epsilon = {0.01}>
{
  squares = Pow(x, two)
  mean_square = ReduceMean(squares, last_axis)
  padded = Add(mean_square, epsilon)
  root = Sqrt(padded)
  unit = Div(x, root)
  normalised = Mul(unit, gain)
  gate = MatMul(normalised, gate_weight)
  opening = Sigmoid(gate)
  swish = Mul(gate, opening)
  up = MatMul(normalised, up_weight)
  gated = Mul(swish, up)
  down = MatMul(gated, down_weight)
  y = Add(x, down)
}
