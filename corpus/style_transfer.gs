# A style-transfer block as old exporters wrote it, with pads and clip bounds as attributes.

<ir_version: 5, opset_import: ["" : 10]>
style_transfer (float[1, 3, 6, 6] image,
                const float[8, 3, 3, 3] encode in [-0.4, 0.4],
                const float[8] gamma in [0.5, 1.5], const float[8] beta in [-0.3, 0.3],
                const float[8, 1, 1] slope in [0.05, 0.3], const float[3, 8, 1, 1] decode in [-0.5, 0.5])
  => (float[1, 3, 6, 6] styled)
{
  padded = Pad <mode = "reflect", pads = [0, 0, 1, 1, 0, 0, 1, 1]> (image)
  encoded = Conv(padded, encode)
  normalised = InstanceNormalization <epsilon = 0.01> (encoded, gamma, beta)
  active = PRelu(normalised, slope)
  residual = Conv(active, decode)
  joined = Add(residual, image)
  styled = Clip <min = -3.0, max = 3.0> (joined)
}
