version 1

pattern relu_clip (T[S...] x, const T lo, const T hi) => (T[S...] y)
  triggers onnxruntime.FuseReluClip
  require opset >= 11
  when single_use(r)
{
  r = Relu(x)
  y = Clip(r, lo, hi)
}

<ir_version: 8, opset_import: ["" : 17]>
dense (float[N, 3] x, const float[3, 3] w) => (float[N, 3] y)
{
  p = MatMul(x, w)
  y = Relu(p)
}
