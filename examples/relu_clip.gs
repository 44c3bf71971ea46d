pattern relu_clip (T[S...] x, const T lo in [-1, 0.25], const T hi in [1, 6]) => (T[S...] y)
  triggers onnxruntime.FuseReluClip
  when single_use(r)
{
  r = Relu(x)
  y = Clip(r, lo, hi)
}
