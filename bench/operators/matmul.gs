<ir_version: 8, opset_import: ["" : 17]>
matmul (float[512, 512] a, float[512, 512] b) => (float[512, 512] y) {
  y = MatMul(a, b)
}
