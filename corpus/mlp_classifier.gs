# A plain three-layer perceptron.

<ir_version: 4, opset_import: ["" : 7]>
mlp_classifier (float[4, 10] x,
                const float[10, 16] w1 in [-0.5, 0.5], const float[16] b1 in [0, 0.5],
                const float[16, 8] w2 in [-0.4, 0.4], const float[8] b2 in [-0.3, 0.3],
                const float[8, 3] w3 in [-0.7, 0.7])
  => (float[4, 3] probabilities)
{
  layer1 = Gemm(x, w1, b1)
  hidden1 = Relu(layer1)
  layer2 = Gemm(hidden1, w2, b2)
  hidden2 = Tanh(layer2)
  logits = MatMul(hidden2, w3)
  probabilities = Softmax <axis = 1> (logits)
}
