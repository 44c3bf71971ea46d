# says: pattern narrow (opsets 8-9, 11,
pattern narrow (float[N] x) => (float[N] y)
  require 7 < opset && opset <= 11 && opset != 10
{
  y = Neg(x)
}
