# A dense layer in integer arithmetic, rescaled to floats for the next one.

<ir_version: 7, opset_import: ["" : 10]>
quantised_dense (uint8[4, 16] x, const uint8[16, 8] weight, const int32[8] bias in [-2000, 2000],
                 const float[8, 3] readout in [-0.7, 0.7])
  => (float[4, 3] y)
  <uint8 x_zero = {128}, uint8 weight_zero = {127}, float rescale = {0.00005}>
{
  accumulated = MatMulInteger(x, weight, x_zero, weight_zero)
  biased = Add(accumulated, bias)
  widened = Cast <to = 1> (biased)
  rescaled = Mul(widened, rescale)
  active = Tanh(rescaled)
  y = MatMul(active, readout)
}
