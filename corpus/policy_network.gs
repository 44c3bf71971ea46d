# An actor-critic network on one observation: vectors throughout.

<ir_version: 11, opset_import: ["" : 23]>
policy_network (float[12] observation, const float[12] offset in [-0.5, 0.5],
                const float[12, 16] trunk in [-0.4, 0.4], const float[16, 4] actor in [-0.5, 0.5],
                const float[16, 1] critic in [-0.5, 0.5], const float[4] action_range in [0.5, 2])
  => (float[4] action, float[1] worth)
{
  centred = Sub(observation, offset)
  projected = MatMul(centred, trunk)
  hidden = Tanh(projected)
  preference = MatMul(hidden, actor)
  bounded = Softsign(preference)
  action = Mul(bounded, action_range)
  worth = MatMul(hidden, critic)
}
