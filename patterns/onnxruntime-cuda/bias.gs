# Fusions that run only on the CUDA provider. `--gpus` adds these to the patterns of ../onnxruntime.

# The mask of an attention layer: the same for each head.
pattern bias_softmax_inner_broadcast (T[B, H, S, L] x, T[B, 1, 1, L] mask) => (T[B, H, S, L] y)
  triggers onnxruntime.BiasSoftmaxFusion
  when single_use(masked) && static(x)
{
  masked = Add(x, mask)
  y = Softmax <axis = 3> (masked)
}

pattern bias_softmax_outer_broadcast (T[S..., L] x, T[L] bias) => (T[S..., L] y)
  triggers onnxruntime.BiasSoftmaxFusion
  when single_use(biased) && static(x)
{
  biased = Add(x, bias)
  y = Softmax <axis = @(len(S))> (biased)
}

# EliminateDropout leaves a Dropout alone while its mask is read.
pattern bias_dropout (T[S..., L] x, const T[L] bias) => (T[S..., L] y, bool[S..., L] dropped)
  triggers onnxruntime.BiasDropoutFusion
  when opset >= 12
  when single_use(biased) && static(x)
{
  biased = Add(x, bias)
  y, mask = Dropout(biased)
  dropped = Not(mask)
}

pattern bias_dropout_residual (T[S..., L] x, const T[L] bias, T[S..., L] skip) => (T[S..., L] y, bool[S..., L] dropped)
  triggers onnxruntime.BiasDropoutFusion
  when opset >= 12
  when single_use(biased) && single_use(kept) && static(x)
{
  biased = Add(x, bias)
  kept, mask = Dropout(biased)
  y = Add(kept, skip)
  dropped = Not(mask)
}
