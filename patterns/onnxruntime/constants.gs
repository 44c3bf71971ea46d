# Work that is done once at load time, or once for two nodes.

pattern fold_unary (T[S..., N] x, const T[N] c) => (T[S..., N] y)
  triggers onnxruntime.ConstantFolding, onnxscript.fold_constants, onnxsim.constant_folding, onnxslim.constant_folding
  when T != float16
{
  negated = Neg(c)
  y = Add(x, negated)
} becomes (const negated = -c) {
  y = Add(x, negated)
}

pattern fold_binary (T[S..., N] x, const T[N] a, const T b in [2, 4]) => (T[S..., N] y)
  triggers onnxruntime.ConstantFolding, onnxscript.fold_constants, onnxsim.constant_folding, onnxslim.constant_folding
  when T != float16
{
  quotient = Div(a, b)
  y = Sub(x, quotient)
} becomes (const quotient = a / b) {
  y = Sub(x, quotient)
}

pattern fold_transpose (T[B..., K] x, const T[N, K] w) => (T[B..., N] y)
  triggers onnxruntime.ConstantFolding, onnxscript.fold_constants, onnxsim.constant_folding, onnxslim.constant_folding
{
  turned = Transpose(w)
  y = MatMul(x, turned)
} becomes (const turned = transpose(w, [1, 0])) {
  y = MatMul(x, turned)
}

pattern fold_shape (T[S...] x) => (T[S...] y)
  triggers onnxruntime.ConstantFolding, onnxoptimizer.eliminate_shape_op, onnxscript.fold_Shape,
           onnxsim.eliminate_shape_op, onnxslim.constant_folding
  when static(x)
  when rank(x) >= 1
{
  sizes = Shape(x)
  flat = Flatten <axis = 0> (x)
  y = Reshape(flat, sizes)
} becomes (const int64[len(S)] sizes = S) {
  flat = Flatten <axis = 0> (x)
  y = Reshape(flat, sizes)
}

pattern unsqueeze_constant <int axis = 0> (T[S...] x, const T[N] c) => (y)
  triggers onnxruntime.UnsqueezeElimination
{
  raised = Unsqueeze <axes = [@axis]> (c)
  y = Add(x, raised)
}

pattern equal_scalars (T[S...] x, const T a = 3, const T b = 3) => (T[S...] y)
  triggers onnxruntime.ConstantSharing
  when T in [float16, float, int32, int64]
{
  shifted = Add(x, a)
  y = Mul(shifted, b)
} becomes {
  shifted = Add(x, a)
  y = Mul(shifted, a)
}

pattern equal_vectors (T[S..., N] x, const T[N] a = 3, const T[N] b = 3) => (T[S..., N] y)
  triggers onnxruntime.ConstantSharing, onnxoptimizer.eliminate_duplicate_initializer,
           onnxscript.DeduplicateInitializersPass, onnxsim.eliminate_duplicate_initializer, onnxslim.weight_tying
  when T in [float16, float, int32, int64]
  when N <= 8
{
  shifted = Sub(x, a)
  y = Mul(b, shifted)
} becomes {
  shifted = Sub(x, a)
  y = Mul(a, shifted)
}

pattern repeated_unary (T[S...] x) => (T[S...] y)
  triggers onnxruntime.CommonSubexpressionElimination, onnxoptimizer.eliminate_common_subexpression,
           onnxscript.CommonSubexpressionEliminationPass, onnxsim.eliminate_common_subexpression,
           onnxslim.subexpression_elimination
{
  a = Neg(x)
  b = Neg(x)
  y = Add(a, b)
} becomes {
  a = Neg(x)
  y = Add(a, a)
}

pattern repeated_binary (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.CommonSubexpressionElimination, onnxoptimizer.eliminate_common_subexpression,
           onnxscript.CommonSubexpressionEliminationPass, onnxsim.eliminate_common_subexpression,
           onnxslim.subexpression_elimination, openvino.SharedOpOptimization
{
  a = Sub(x, other)
  b = Sub(x, other)
  y = Add(a, b)
} becomes {
  a = Sub(x, other)
  y = Add(a, a)
}

pattern repeated_with_attribute <int axis = -1> (T[S...] x) => (T[S...] y)
  triggers onnxruntime.CommonSubexpressionElimination, onnxoptimizer.eliminate_common_subexpression,
           onnxscript.CommonSubexpressionEliminationPass, onnxsim.eliminate_common_subexpression,
           onnxslim.subexpression_elimination, openvino.SharedOpOptimization
{
  a = Softmax <axis = @axis> (x)
  b = Softmax <axis = @axis> (x)
  c = Add(x, a)
  y = Mul(c, b)
} becomes {
  a = Softmax <axis = @axis> (x)
  c = Add(x, a)
  y = Mul(c, a)
}
