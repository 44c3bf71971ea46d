pattern div_mul (T[S...] a, T[S...] b, const T one = 1) => (y)
  triggers onnxruntime.DivMulFusion
{
  r = Div(one, a)
  y = Mul(r, b)
}
