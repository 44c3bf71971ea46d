# A C3D-style video classifier: 3-D convolution and pooling.

<ir_version: 4, opset_import: ["" : 8]>
video_conv3d (float[1, 2, 4, 4, 6] clip,
              const float[4, 2, 3, 3, 3] kernel in [-0.3, 0.3], const float[4] bias in [-0.3, 0.3],
              const float[48, 5] classes in [-0.3, 0.3])
  => (float[1, 5] probabilities)
{
  features = Conv <pads = [1, 1, 1, 1, 1, 1]> (clip, kernel, bias)
  active = Selu(features)
  pooled = AveragePool <kernel_shape = [2, 2, 2], strides = [2, 2, 2]> (active)
  flat = Flatten(pooled)
  logits = MatMul(flat, classes)
  probabilities = Softmax <axis = 1> (logits)
}
