# One level of a U-Net: down, up by a transposed convolution, and a skip connection.

<ir_version: 8, opset_import: ["" : 11]>
unet (float[1, 2, 8, 8] image,
      const float[4, 2, 3, 3] encode in [-0.5, 0.5], const float[8, 4, 3, 3] middle in [-0.3, 0.3],
      const float[8, 4, 2, 2] upsample in [-0.5, 0.5], const float[3, 8, 1, 1] decode in [-0.6, 0.6])
  => (float[1, 3, 8, 8] mask)
{
  encoded = Conv <pads = [1, 1, 1, 1]> (image, encode)
  skip = Elu(encoded)
  down = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (skip)
  deep = Conv <pads = [1, 1, 1, 1]> (down, middle)
  deep_active = Elu(deep)
  up = ConvTranspose <strides = [2, 2]> (deep_active, upsample)
  merged = Concat <axis = 1> (up, skip)
  decoded = Conv(merged, decode)
  mask = Sigmoid(decoded)
}
