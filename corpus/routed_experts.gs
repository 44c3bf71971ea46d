# Two experts, of which a flag chooses one with an If.

<ir_version: 8, opset_import: ["" : 13]>
routed_experts (float[3, 8] x, bool use_first, const float[8, 8] shared in [-0.5, 0.5],
                const float[8, 6] first in [-0.6, 0.6], const float[8, 6] second in [-0.6, 0.6],
                const float[6] gain in [0.5, 1.5])
  => (float[3, 6] y)
{
  projected = MatMul(x, shared)
  hidden = Elu(projected)
  routed = If(use_first) <
    then_branch = first_expert () => (float[3, 6] first_output)
    {
      first_logits = MatMul(hidden, first)
      first_output = Tanh(first_logits)
    },
    else_branch = second_expert () => (float[3, 6] second_output)
    {
      second_logits = MatMul(hidden, second)
      second_output = Softsign(second_logits)
    }
  >
  scaled = Mul(routed, gain)
  y = Softmax <axis = 1> (scaled)
}
