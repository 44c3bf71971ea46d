# says: proved if you add: when low(lo) >= 0
pattern relu_clip (float[N] x, const float lo, const float hi) => (y)
{
  r = Relu(x)
  y = Clip(r, lo, hi)
} becomes {
  y = Clip(x, lo, hi)
}
