# A camera frame's way into a network: bytes, channels last, normalised, then a stem.

<ir_version: 8, opset_import: ["" : 13]>
image_preprocess (uint8[N, 6, 8, 3] frame,
                  const float[3] mean in [100, 130], const float[3] deviation in [55, 65],
                  const float[8, 3, 3, 3] stem in [-0.3, 0.3])
  => (float[N, 8, 3, 4] features)
{
  pixels = Cast <to = 1> (frame)
  centred = Sub(pixels, mean)
  scaled = Div(centred, deviation)
  image = Transpose <perm = [0, 3, 1, 2]> (scaled)
  features = Conv <pads = [1, 1, 1, 1], strides = [2, 2]> (image, stem)
}
