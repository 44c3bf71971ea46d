# Reshapes whose target becomes a constant, and runs of them that become one.
#
# ConstantFolding takes a Shape first if it knows the sizes. A Reshape to sizes that arrive at run time hides them.

pattern reshape_keeping_batch (T[B, S...] x, int64[len(S) + 1] sizes = [B, S...], const int64 first = 0,
                               const int64[1] front = 0, const int64[1] rest = -1) => (T[B, product(S)] y)
  triggers onnxruntime.ReshapeFusion
  when opset <= 20
  when single_use(target)
{
  dynamic = Reshape(x, sizes)
  measured = Shape(dynamic)
  batch = Gather(measured, first)
  batch_list = Unsqueeze(batch, front)
  target = Concat <axis = 0> (batch_list, rest)
  y = Reshape(dynamic, target)
} becomes {
  kept = Concat <axis = 0> (front, rest)
  dynamic = Reshape(x, sizes)
  y = Reshape(dynamic, kept)
}

pattern reshape_into_heads (T[B, L, 2 * D] x, int64[3] sizes = [B, L, 2 * D], const int64 first = 0,
                            const int64 second = 1, const int64[2] heads = [2, D]) => (T[B, L, 2, D] y)
  triggers onnxruntime.ReshapeFusion
  when single_use(target)
{
  dynamic = Reshape(x, sizes)
  measured = Shape(dynamic)
  batch = Gather(measured, first)
  length = Gather(measured, second)
  batch_list = Unsqueeze <axes = [0]> (batch)
  length_list = Unsqueeze <axes = [0]> (length)
  target = Concat <axis = 0> (batch_list, length_list, heads)
  y = Reshape(dynamic, target)
}

pattern reshape_with_one_unknown (T[S..., N] x, int64[1] rows = [product(S)], const int64[1] columns = [N])
    => (T[product(S), N] y)
  triggers onnxruntime.ReshapeFusion, onnxoptimizer.fuse_concat_into_reshape, onnxsim.fuse_concat_into_reshape,
           onnxslim.FusionConcatReshape
  when opset <= 20
  when single_use(target)
{
  target = Concat <axis = 0> (rows, columns)
  y = Reshape(x, target)
}

pattern reshape_twice (T[S...] x, const int64[1] line = -1, const int64[len(S)] sizes = [S...]) => (T[S...] y)
  triggers onnxruntime.ReshapeFusion, onnxscript.reshape_reshape, onnxsim.fuse_consecutive_reshapes,
           onnxslim.EliminationReshape
  when opset <= 20
  when rank(x) >= 1
  when static(x)
  when single_use(flat)
{
  flat = Reshape(x, line)
  y = Reshape(flat, sizes)
} becomes {
  y = Reshape(x, sizes)
}

pattern reshape_squeeze (T[S...] x, const int64[len(S) + 1] sizes = [1, S...], const int64[1] front = 0) => (T[S...] y)
  triggers onnxruntime.ReshapeFusion, onnxsim.fuse_reshape_family
  when opset <= 20
  when rank(x) >= 1
  when static(x)
  when single_use(raised)
{
  raised = Reshape(x, sizes)
  y = Squeeze(raised, front)
} becomes (const int64[len(S)] merged = S) {
  y = Reshape(x, merged)
}
