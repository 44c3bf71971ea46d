# A ResNet basic block and its classifier head.

<ir_version: 8, opset_import: ["" : 17]>
resnet_block (float[N, 8, 6, 6] image,
              const float[8, 8, 3, 3] w1 in [-0.2, 0.2], const float[8, 8, 3, 3] w2 in [-0.2, 0.2],
              const float[8] gamma in [0.5, 1.5], const float[8] beta in [-0.2, 0.5],
              const float[8] mean in [-0.2, 0.2], const float[8] variance in [0.5, 1.5],
              const float[5, 8] head in [-0.5, 0.5], const float[5] head_bias in [-0.5, 0.5])
  => (float[N, 5] logits)
{
  conv1 = Conv <pads = [1, 1, 1, 1]> (image, w1)
  normalised = BatchNormalization(conv1, gamma, beta, mean, variance)
  hidden = Relu(normalised)
  conv2 = Conv <pads = [1, 1, 1, 1]> (hidden, w2)
  joined = Add(conv2, image)
  block = Relu(joined)
  pooled = GlobalAveragePool(block)
  features = Flatten(pooled)
  logits = Gemm <transB = 1> (features, head, head_bias)
}
