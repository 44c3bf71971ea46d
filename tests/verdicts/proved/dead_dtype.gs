# says: dead_dtype.gs:4:24: warning: pattern 'root' has no valid instance with T == int32
# never: T == float
pattern root (T[N] x) => (T[N] y)
  require T in [float, int32]
{
  y = Sqrt(x)
}
