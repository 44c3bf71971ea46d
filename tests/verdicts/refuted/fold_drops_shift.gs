# says: changes the value of 'y'
pattern conv_batchnorm (float[N, C, H, W] x, const float[F, C, 1, 1] w, const float[F] gain, const float[F] shift,
                        const float[F] mean, const float[F] variance in [0.25, 2]) => (y)
{
  c = Conv(x, w)
  y = BatchNormalization(c, gain, shift, mean, variance)
} becomes (const factor = gain / sqrt(variance + float32(0.00001)), const weights = w * reshape(factor, [F, 1, 1, 1]),
           const offset = -mean * factor) {
  y = Conv(x, weights, offset)
}
