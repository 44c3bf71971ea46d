# Normalisations written out as arithmetic, and the Adds that move into one. From opset 17 the first kind becomes the
# standard LayerNormalization, at level 1; before that, ONNX Runtime's own, at level 2.

pattern layer_norm_by_attribute
    (T[S..., N] x, const T two = 2, const T epsilon in [0.00001, 0.001], const T[N] gain,
     const T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.LayerNormFusionL1, onnxsim.fuse_layer_norm, openvino.MVNFusionWithoutConstants
  when opset >= 17
  when single_use(square) && single_use(variance) && single_use(padded)
  when single_use(deviation) && single_use(normal) && single_use(scaled)
{
  mean = ReduceMean <axes = [-1]> (x)
  centred = Sub(x, mean)
  square = Pow(centred, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  normal = Div(centred, deviation)
  scaled = Mul(normal, gain)
  y = Add(scaled, bias)
} becomes {
  y = LayerNormalization <epsilon = @(values(epsilon)[0])> (x, gain, bias)
}

pattern layer_norm
    (T[S..., N] x, const T two = 2, const T epsilon in [0.00001, 0.001], const T[N] gain, const T[N] bias,
     const int64[1] axes = -1) => (T[S..., N] y)
  triggers onnxruntime.LayerNormFusionL1
  when single_use(square) && single_use(variance) && single_use(padded)
  when single_use(deviation) && single_use(normal) && single_use(scaled)
{
  mean = ReduceMean(x, axes)
  centred = Sub(x, mean)
  square = Pow(centred, two)
  variance = ReduceMean(square, axes)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  normal = Div(centred, deviation)
  scaled = Mul(normal, gain)
  y = Add(scaled, bias)
} becomes {
  y = LayerNormalization <epsilon = @(values(epsilon)[0])> (x, gain, bias)
}

pattern layer_norm_centred_twice
    (T[S..., N] x, const T two = 2, const T epsilon in [0.00001, 0.001], const T[N] gain, const T[N] bias,
     const int64[1] axes = [len(S)]) => (T[S..., N] y)
  triggers onnxruntime.LayerNormFusionL1, openvino.MVNFusionWithoutConstants
  when single_use(square) && single_use(variance) && single_use(padded)
  when single_use(deviation) && single_use(normal) && single_use(scaled)
{
  mean = ReduceMean(x, axes)
  centred = Sub(x, mean)
  again = Sub(x, mean)
  square = Pow(again, two)
  variance = ReduceMean(square, axes)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  normal = Div(centred, deviation)
  scaled = Mul(gain, normal)
  y = Add(bias, scaled)
} becomes {
  y = LayerNormalization <epsilon = @(values(epsilon)[0])> (x, gain, bias)
}

pattern contrib_layer_norm
    (T[S..., N] x, const T two = 2, const T epsilon in [0.00001, 0.001], const T[N] gain,
     const T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.LayerNormFusionL2
  when opset < 17
  when T in [float, double]
  when single_use(square) && single_use(variance) && single_use(padded)
  when single_use(deviation) && single_use(normal) && single_use(scaled)
{
  mean = ReduceMean <axes = [-1]> (x)
  centred = Sub(x, mean)
  square = Pow(centred, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  normal = Div(centred, deviation)
  scaled = Mul(normal, gain)
  y = Add(scaled, bias)
}

pattern contrib_layer_norm_centred_twice
    (T[S..., N] x, const T two = 2, const T epsilon in [0.00001, 0.001], const T[N] gain,
     const T[N] bias) => (T[S..., N] y)
  triggers onnxruntime.LayerNormFusionL2
  when opset < 17
  when T in [float, double]
  when single_use(square) && single_use(variance) && single_use(padded)
  when single_use(deviation) && single_use(normal) && single_use(scaled)
{
  mean = ReduceMean <axes = [-1]> (x)
  centred = Sub(x, mean)
  again = Sub(x, mean)
  square = Pow(again, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  normal = Div(centred, deviation)
  scaled = Mul(gain, normal)
  y = Add(bias, scaled)
}

pattern rms_norm_by_attribute
    (T[S..., N] x, const T two = 2, const T epsilon in [0.00001, 0.001], const T[N] gain) => (T[S..., N] y)
  triggers onnxruntime.SimplifiedLayerNormFusion, openvino.RMSFusionMatcher
  when T in [float, double]
  when single_use(square) && single_use(power) && single_use(padded) && single_use(root) && single_use(normal)
{
  square = Pow(x, two)
  power = ReduceMean <axes = [-1]> (square)
  padded = Add(power, epsilon)
  root = Sqrt(padded)
  normal = Div(x, root)
  y = Mul(normal, gain)
}

pattern rms_norm
    (T[S..., N] x, const T two = 2, const T epsilon in [0.00001, 0.001], const T[N] gain,
     const int64[1] axes = -1) => (T[S..., N] y)
  triggers onnxruntime.SimplifiedLayerNormFusion, openvino.RMSFusionMatcher
  when T in [float, double]
  when single_use(square) && single_use(power) && single_use(padded) && single_use(root) && single_use(normal)
{
  square = Pow(x, two)
  power = ReduceMean(square, axes)
  padded = Add(power, epsilon)
  root = Sqrt(padded)
  normal = Div(x, root)
  y = Mul(gain, normal)
}

pattern rms_norm_in_float
    (float[S..., N] input, const float two = 2, const float epsilon in [0.00001, 0.001], const float16[N] gain,
     const int64[1] axes = -1) => (float[S..., N] y)
  triggers onnxruntime.SimplifiedLayerNormFusion
  when single_use(square) && single_use(power) && single_use(padded) && single_use(root) && single_use(normal) && single_use(narrow)
{
  half = Cast <to = @(float16)> (input)
  x = Cast <to = @(float)> (half)
  square = Pow(x, two)
  power = ReduceMean(square, axes)
  padded = Add(power, epsilon)
  root = Sqrt(padded)
  normal = Div(x, root)
  narrow = Cast <to = @(float16)> (normal)
  scaled = Mul(gain, narrow)
  y = Cast <to = @(float)> (scaled)
}

pattern skip_layer_norm (T[B, L, H] x, T[B, L, H] skip, const T[H] gain, const T[H] bias) => (T[B, L, H] y)
  triggers onnxruntime.SkipLayerNormFusion
  when T == float
  when static(x) && static(skip)
  when single_use(total)
{
  total = Add(x, skip)
  y = LayerNormalization <epsilon = 0.001> (total, gain, bias)
} becomes {
  y = com.microsoft.SkipLayerNormalization <epsilon = 0.001> (x, skip, gain, bias)
}

pattern biased_skip_layer_norm
    (T[B, L, H] x, T[B, L, H] skip, const T[H] shift, const T[H] gain, const T[H] bias) => (T[B, L, H] y)
  triggers onnxruntime.SkipLayerNormFusion
  when T == float
  when static(x) && static(skip)
  when single_use(shifted) && single_use(total)
{
  shifted = Add(x, shift)
  total = Add(shifted, skip)
  y = LayerNormalization(total, gain, bias)
} becomes {
  y = com.microsoft.SkipLayerNormalization <epsilon = 0.00001> (x, skip, gain, bias, shift)
}

pattern skip_biased_layer_norm (T[B, L, H] x, T[B, L, H] skip, const T[H] shift, const T[H] gain) => (T[B, L, H] y)
  triggers onnxruntime.SkipLayerNormFusion
  when T == float
  when static(x) && static(skip)
  when single_use(shifted) && single_use(total)
{
  shifted = Add(skip, shift)
  total = Add(x, shifted)
  y = LayerNormalization(total, gain)
} becomes {
  y = com.microsoft.SkipLayerNormalization <epsilon = 0.00001> (skip, x, gain, "", shift)
}

# MatMulAddFusion takes the MatMul and the Add first if it knows the sizes. A Slice whose end arrives at run time
# hides them.

pattern dense_skip_layer_norm
    (T[B, L, H] skip, const int64[1] origin = 0, int64[1] batches = [B], const T[H, H] w, const T[H] shift,
     const T[H] gain, const T[H] bias) => (T[B, L, H] y)
  triggers onnxruntime.BiasSkipLayerNormFusion
  when T == float
  when single_use(p) && single_use(shifted)
{
  dynamic = Slice(skip, origin, batches)
  p = MatMul(dynamic, w)
  shifted = Add(p, shift)
  y = com.microsoft.SkipLayerNormalization(shifted, skip, gain, bias)
} becomes {
  dynamic = Slice(skip, origin, batches)
  p = MatMul(dynamic, w)
  y = com.microsoft.SkipLayerNormalization(p, skip, gain, bias, shift)
}

pattern skip_dense_layer_norm
    (T[B, L, H] skip, const int64[1] origin = 0, int64[1] batches = [B], const T[H, H] w, const T[H] shift,
     const T[H] gain, const T[H] bias) => (T[B, L, H] y)
  triggers onnxruntime.BiasSkipLayerNormFusion
  when T == float
  when single_use(p) && single_use(shifted)
{
  dynamic = Slice(skip, origin, batches)
  p = MatMul(dynamic, w)
  shifted = Add(p, shift)
  y = com.microsoft.SkipLayerNormalization(skip, shifted, gain, bias)
} becomes {
  dynamic = Slice(skip, origin, batches)
  p = MatMul(dynamic, w)
  y = com.microsoft.SkipLayerNormalization(p, skip, gain, bias, shift)
}
