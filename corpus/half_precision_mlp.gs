# A mixed-precision block: float16 inside, float at both ends.

<ir_version: 8, opset_import: ["" : 17]>
half_precision_mlp (float[2, 3, 8] x, const float16[8, 16] up in [-0.5, 0.5], const float16[16] bias in [0, 0.5],
                    const float16[16, 8] down in [-0.4, 0.4])
  => (float[2, 3, 8] y)
{
  halved = Cast <to = 10> (x)
  wide = MatMul(halved, up)
  biased = Add(wide, bias)
  active = Relu(biased)
  narrow = MatMul(active, down)
  restored = Cast <to = 1> (narrow)
  y = Add(restored, x)
}
