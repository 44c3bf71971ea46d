# Halving twice and doubling twice gives the size back only for a multiple of 4.
# says: requires H % 4 == 0  (H=5 fails at Concat that makes 'y')
# never: H >= 4
<ir_version: 8, opset_import: ["" : 17]>
g (float[1, 1, H] x, float[1, 1, 2] w) => (float[] y)
{
  half = MaxPool <kernel_shape = [2], strides = [2]> (x)
  quarter = MaxPool <kernel_shape = [2], strides = [2]> (half)
  up = ConvTranspose <strides = [2]> (quarter, w)
  whole = ConvTranspose <strides = [2]> (up, w)
  y = Concat <axis = 1> (x, whole)
}
