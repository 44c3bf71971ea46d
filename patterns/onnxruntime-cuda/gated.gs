# The gate of a feed-forward block. Only the CUDA provider has a kernel for what it becomes.

pattern swiglu (T[S...] gate, T[S...] up) => (T[S...] y)
  triggers onnxruntime.SwiGluFusion
  when T in [float16, float]
  when single_use(active) && static(gate)
{
  active = com.microsoft.QuickGelu <alpha = 1.0> (gate)
  y = Mul(active, up)
}
