# says: warning: the rewrite of pattern 'times_zero' holds for real numbers, but changes a NaN or an infinity
# says: before and 0 after
# says: with x = [
pattern times_zero (float[N] x) => (y)
{
  y = Sub(x, x)
} becomes (const float[N] zeros = 0) {
  y = Identity(zeros)
}
