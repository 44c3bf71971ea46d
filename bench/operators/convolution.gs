<ir_version: 8, opset_import: ["" : 17]>
convolution (float[1, 64, 56, 56] x, float[64, 64, 3, 3] w) => (float[1, 64, 56, 56] y) {
  y = Conv<pads = [1, 1, 1, 1]>(x, w)
}
