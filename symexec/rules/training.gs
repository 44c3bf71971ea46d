# The optimisers of ai.onnx.preview.training. Their inputs are the tensors, their gradients, then each kind of state.

rule ai.onnx.preview.training.Adagrad since 1 (R[] rate, int64[] count, T[] xs...) => (ys...)
  let ys = optimized(rate, count, xs, 1, outputs)

rule ai.onnx.preview.training.Momentum since 1 <string mode> (R[] rate, int64[] count, T[] xs...) => (ys...)
  require mode in ["standard", "nesterov"] else "mode is not known"
  let ys = optimized(rate, count, xs, 1, outputs)

rule ai.onnx.preview.training.Adam since 1 (R[] rate, int64[] count, T[] xs...) => (ys...)
  let ys = optimized(rate, count, xs, 2, outputs)

def optimized(rate, count, xs, states, results) = [tensor(dtype(x), shape(x)) for x in xs[:n] + xs[2 * n:]]
  require all_scalars([rate, count]) else "the learning rate and the update count must be scalars"
  let n = len(xs) / (states + 2)
  require n >= 1 && len(xs) == n * (states + 2) else "each tensor needs a gradient and its states"
  require results == n * (states + 1) else "each tensor and each state needs an output"
  require all([broadcasts_to(shape(xs[i]), shape(xs[i % n])) for i in range(len(xs))])
    else "a gradient or a state does not match its tensor"
