# A surrogate model in double precision, as scientific codes export them.

<ir_version: 8, opset_import: ["" : 15]>
double_regression (double[N, 5] x, const double[5] centre in [-0.5, 0.5], const double[5] spread in [0.8, 2],
                   const double[5, 8] w1 in [-0.7, 0.7], const double[8, 2] w2 in [-0.7, 0.7],
                   const double[2] intercept in [-1, 1])
  => (double[N, 2] y)
{
  centred = Sub(x, centre)
  standardised = Div(centred, spread)
  projected = MatMul(standardised, w1)
  hidden = Tanh(projected)
  response = MatMul(hidden, w2)
  y = Add(response, intercept)
}
