# A recurrent cell that a Loop applies three times.

<ir_version: 8, opset_import: ["" : 16]>
rnn_loop (float[2, 6] x, const float[6, 8] input_weight in [-0.6, 0.6],
          const float[8, 8] state_weight in [-0.4, 0.4], const float[8, 3] readout in [-0.8, 0.8])
  => (float[2, 3] y)
  <int64 steps = {3}, bool keep_going = {1}>
{
  drive = MatMul(x, input_weight)
  start = Tanh(drive)
  settled = Loop(steps, keep_going, start) <
    body = cell (int64 step, bool going, float[2, 8] state) => (bool still_going, float[2, 8] next_state)
    {
      still_going = Identity(going)
      recurrent = MatMul(state, state_weight)
      total = Add(recurrent, drive)
      next_state = Tanh(total)
    }
  >
  with_skip = Add(settled, start)
  y = MatMul(with_skip, readout)
}
