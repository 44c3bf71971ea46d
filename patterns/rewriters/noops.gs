# Nodes that do nothing. Those that ONNX Runtime drops too are in ../onnxruntime/eliminations.gs.

pattern pad_by_nothing (T[S...] x, const int64[2 * len(S)] pads = 0) => (T[S...] y)
  triggers onnxoptimizer.eliminate_nop_pad, onnxsim.eliminate_nop_pad, onnxslim.eliminate_Pad, openvino.EliminatePad
  when rank(x) >= 1
{
  same = Pad(x, pads)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern flatten_matrix <int axis = 1> (T[M, N] x) => (y)
  triggers onnxoptimizer.eliminate_nop_flatten, onnxsim.eliminate_nop_flatten, openvino.EliminateReshape
  when axis == 1
{
  same = Flatten <axis = @axis> (x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern concat_of_one <int axis = 0> (T[S...] x) => (T[S...] y)
  triggers onnxoptimizer.eliminate_nop_concat, onnxscript.fold_Concat, onnxsim.eliminate_nop_concat,
           onnxslim.eliminate_Concat, openvino.EliminateConcat
{
  same = Concat <axis = @axis> (x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern concat_with_empty (T[N, S...] x, T[M, S...] other, const T[0, S...] nothing) => (y)
  triggers onnxscript.fold_Concat, onnxslim.eliminate_Concat
{
  y = Concat <axis = 0> (x, nothing, other)
} becomes {
  y = Concat <axis = 0> (x, other)
}

pattern split_into_one <int axis = 0> (T[S...] x, const int64[1] sizes) => (T[S...] y)
  triggers onnxoptimizer.eliminate_nop_split, onnxsim.eliminate_nop_split, onnxslim.eliminate_Split
  when static(x)
{
  same = Split <axis = @axis> (x, sizes)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern transpose_in_place (T[S...] x) => (T[S...] y)
  triggers onnxoptimizer.eliminate_nop_transpose, onnxscript.no_op_transpose, onnxsim.eliminate_nop_transpose,
           onnxslim.eliminate_Transpose, openvino.EliminateTranspose
  when rank(x) >= 1
{
  same = Transpose <perm = @(range(rank(x)))> (x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern reshape_to_own_shape (T[S...] x, const int64[len(S)] sizes = [S...]) => (y)
  triggers onnxoptimizer.eliminate_nop_reshape, onnxscript.fold_Reshape, onnxsim.eliminate_nop_reshape,
           onnxslim.eliminate_Reshape, openvino.EliminateReshape
  when rank(x) >= 1
  when static(x)
{
  same = Reshape(x, sizes)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern expand_exactly (T[S...] x, const int64[len(S)] sizes = [S...]) => (y)
  triggers onnxoptimizer.eliminate_nop_expand, onnxscript.fold_Expand, onnxscript.no_op_expand,
           onnxsim.eliminate_nop_expand, onnxslim.eliminate_Expand, openvino.EliminateBroadcast
  when rank(x) >= 1
  when static(x)
{
  same = Expand(x, sizes)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern slice_to_the_end (T[N, S...] x, const int64[1] starts = 0, const int64[1] ends = [N], const int64[1] axes = 0,
                          const int64[1] steps = 1) => (y)
  triggers onnxscript.collapse_slice, onnxslim.eliminate_Slice, openvino.EliminateStridedSliceByShape
  when static(x)
{
  same = Slice(x, starts, ends, axes, steps)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern one_times (T[S...] x, const T[U...] one = 1) => (y)
  triggers onnxoptimizer.eliminate_nop_with_unit, onnxscript.mul_by_1, onnxsim.eliminate_nop_with_unit,
           onnxslim.eliminate_Mul, openvino.EliminateEltwise
  when rank(one) == 0
{
  same = Mul(one, x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern power_of_one (T[S...] x, const T one = 1) => (y)
  triggers onnxoptimizer.eliminate_nop_with_unit, onnxsim.eliminate_nop_with_unit
{
  same = Pow(x, one)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern and_true (T[S...] x, T[S...] other, const bool yes = 1) => (y)
  triggers onnxoptimizer.eliminate_nop_with_unit, onnxsim.eliminate_nop_with_unit
{
  less = Less(x, other)
  same = And(less, yes)
  y = Where(same, x, other)
} becomes {
  less = Less(x, other)
  y = Where(less, x, other)
}

pattern or_false (T[S...] x, T[S...] other, const bool no = 0) => (y)
  triggers onnxoptimizer.eliminate_nop_with_unit, onnxsim.eliminate_nop_with_unit
{
  less = Less(x, other)
  same = Or(less, no)
  y = Where(same, x, other)
} becomes {
  less = Less(x, other)
  y = Where(less, x, other)
}

pattern dropout_of_nothing (T[S...] x) => (T[S...] y)
  triggers onnxoptimizer.eliminate_nop_dropout, onnxscript.dropout_zero, onnxsim.eliminate_nop_dropout,
           onnxslim.eliminate_Dropout
{
  same = Dropout <ratio = 0.0> (x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern dropout_not_training (T[S...] x, const float ratio in [0.1, 0.9], const bool training = 0) => (T[S...] y)
  triggers onnxscript.fold_Dropout, openvino.SelectWithOneValueCondition
{
  same, mask = Dropout(x, ratio, training)
  y = Where(mask, same, x)
} becomes {
  y = Identity(x)
}

pattern cast_like_own_type (T[S...] x, U[A...] other) => (y)
  triggers onnxscript.fold_CastLike, openvino.ConvertConvertLike
{
  converted = CastLike(x, other)
  y = CastLike(converted, x)
}

pattern narrow_through_float (T[S...] x) => (y)
  triggers onnxscript.cast_cast, onnxscript.no_op_cast
  when T == float16
{
  wide = Cast <to = @(float)> (x)
  narrow = Cast <to = @(float16)> (wide)
  y = Neg(narrow)
} becomes {
  narrow = Cast <to = @(float16)> (x)
  y = Neg(narrow)
}

pattern reduce_one_element <int keepdims = 1> (T[N, 1, S...] x, const int64[1] axes = 1) => (y)
  triggers onnxsim.eliminate_nop_reduce
  when keepdims == 1
{
  same = ReduceSum <keepdims = @keepdims> (x, axes)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern softmax_of_one_element <int axis = -1> (T[S..., 1] x) => (y)
  triggers onnxsim.eliminate_nop_softmax
  when axis == -1
{
  ones = Softmax <axis = @axis> (x)
  y = Add(x, ones)
} becomes (const T one = 1) {
  y = Add(x, one)
}

pattern resize_by_default (T[N, C, H, W] x, const int64[4] sizes = [N, C, 2 * H, 2 * W]) => (y)
  triggers onnxslim.eliminate_Resize, openvino.ConvertInterpolate11ToInterpolate4
{
  y = Resize(x, "", "", sizes)
} becomes {
  y = Resize <mode = "nearest"> (x, "", "", sizes)
}

pattern scatter_every_row (T[3, S...] x, T[3, S...] updates, const int64[3, 1] rows = [0, 1, 2]) => (y)
  triggers onnxscript.no_op_static_scatter_nd
  when static(x)
{
  replaced = ScatterND(x, rows, updates)
  y = Sub(replaced, x)
} becomes {
  y = Sub(updates, x)
}

# The rule is reached only where the number of rows has a name: a fixed one is folded first.
pattern scatter_counted_rows (T[N, S...] x, const int64 axis = 0, const int64 zero = 0, const int64 one = 1,
                              const int64[1] last = -1) => (y)
  triggers onnxscript.fold_Shape, onnxscript.no_op_dynamic_scatter_nd
{
  updates = Neg(x)
  sizes = Shape <start = 0> (x)
  length = Gather <axis = 0> (sizes, axis)
  numbers = Range(zero, length, one)
  rows = Unsqueeze(numbers, last)
  replaced = ScatterND <reduction = "none"> (x, rows, updates)
  y = Sub(replaced, x)
} becomes {
  updates = Neg(x)
  y = Sub(updates, x)
}

pattern dead_node (T[S...] x) => (T[S...] y)
  triggers onnxoptimizer.eliminate_deadend, onnxscript.RemoveUnusedNodesPass, onnxsim.eliminate_deadend
{
  unused = Abs(x)
  y = Neg(x)
} becomes {
  y = Neg(x)
}

pattern dead_constant (T[S...] x, const T c) => (T[S...] y)
  triggers onnxoptimizer.eliminate_unused_initializer
{
  unused = Add(x, c)
  y = Neg(x)
} becomes {
  y = Neg(x)
}

pattern unused_pool_indices <int kernel = 2> (T[N, C, H, W] x) => (y)
  triggers onnxscript.RemoveUnusedNodesPass, openvino.ConvertMaxPool8ToMaxPool1
{
  y, indices = MaxPool <kernel_shape = [@kernel, @kernel]> (x)
} becomes {
  y = MaxPool <kernel_shape = [@kernel, @kernel]> (x)
}

pattern unused_norm_outputs (T[S..., N] x, const T[N] gain) => (y)
  triggers onnxscript.RemoveUnusedNodesPass
{
  y, mean, spread = LayerNormalization(x, gain)
} becomes {
  y = LayerNormalization(x, gain)
}
