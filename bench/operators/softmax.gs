<ir_version: 8, opset_import: ["" : 17]>
softmax (float[512, 512] x) => (float[512, 512] y) {
  y = Softmax(x)
}
