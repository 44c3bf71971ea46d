# A perceptron whose layers are calls of a local function, as exporters keep modules.

<ir_version: 8, opset_import: ["" : 18, "modules" : 1]>
dense_functions (float[N, 6] x,
                 const float[6, 8] w1 in [-0.6, 0.6], const float[8] b1 in [-0.3, 0.3],
                 const float[8, 8] w2 in [-0.5, 0.5], const float[8] b2 in [-0.3, 0.3],
                 const float[8, 3] readout in [-0.7, 0.7])
  => (float[N, 3] y)
{
  first = modules.Dense <slope = 0.1> (x, w1, b1)
  squashed = Tanh(first)
  second = modules.Dense <slope = 0.3> (squashed, w2, b2)
  joined = Add(first, second)
  y = MatMul(joined, readout)
}

<domain: "modules", opset_import: ["" : 18]>
Dense <slope> (input, weight, bias) => (output)
{
  weighted = MatMul(input, weight)
  biased = Add(weighted, bias)
  output = LeakyRelu <alpha: float = @slope> (biased)
}
