# Passes that remove Casts, and those that insert them where the CPU has no float16 kernel.

pattern cast_to_own_type (T[S...] x) => (T[S...] y)
  triggers onnxruntime.CastElimination, onnxoptimizer.eliminate_nop_cast, onnxscript.fold_Cast,
           onnxsim.eliminate_nop_cast, onnxslim.eliminate_Cast, openvino.EliminateConvert
  when T != float16
{
  same = Cast <to = @T> (x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

# The pass is opt-in because it drops the rounding to float16.
pattern cast_chain (T[S...] x) => (T[S...] y)
  triggers onnxruntime.CastChainElimination
  config "optimization.enable_cast_chain_elimination" = "1"
  when T in [float, double]
  when single_use(half)
{
  half = Cast <to = @(float16)> (x)
  widened = Cast <to = @T> (half)
  y = Neg(widened)
} becomes approximately {
  widened = Cast <to = @T> (x)
  y = Neg(widened)
}

pattern cast_before_shape <int to = 6> (T[S...] x) => (T[S...] y)
  triggers onnxruntime.PreShapeNodeElimination
  when to in [float16, float, double, int32, int64, bool]
  when opset >= 13
  when to != T
  when rank(x) >= 1
  when single_use(converted)
{
  converted = Cast <to = @to> (x)
  sizes = Shape(converted)
  y = Reshape(x, sizes)
} becomes {
  sizes = Shape(x)
  y = Reshape(x, sizes)
}

pattern widen_and_narrow (T[S...] x) => (T[S...] y)
  triggers onnxruntime.RemoveDuplicateCastTransformer
  when T in [float16, float]
{
  wide = Cast <to = @(double)> (x)
  narrow = Cast <to = @T> (wide)
  y = Neg(narrow)
} becomes {
  y = Neg(x)
}

pattern float16_without_kernel (T[S...] x) => (T[S...] y)
  triggers onnxruntime.CastFloat16Transformer
  when T in [float, double]
{
  half = Cast <to = @(float16)> (x)
  sine = Sin(half)
  cosine = Cos(sine)
  y = Cast <to = @T> (cosine)
}

pattern float16_weights (float[B..., K] x, const float16[K, N] w) => (float[B..., N] y)
  triggers onnxruntime.FuseFp16InitializerToFp32NodeTransformer
{
  half = Cast <to = @(float16)> (x)
  p = MatMul(half, w)
  y = Cast <to = @(float)> (p)
}
