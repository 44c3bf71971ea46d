# Rules that drop a node which does nothing. None drops a node that makes a graph output, or one with several inputs
# that reads a graph input, so Negs stand in between.

pattern identity (T[S...] x) => (T[S...] y)
  triggers onnxruntime.EliminateIdentity, onnxoptimizer.eliminate_identity, onnxscript.fold_Identity,
           onnxsim.eliminate_identity, onnxslim.eliminate_Identity
{
  same = Identity(x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern identity_of_node (T[S...] x) => (T[S...] y)
  triggers onnxruntime.EliminateIdentity, onnxoptimizer.eliminate_identity, onnxsim.eliminate_identity,
           onnxslim.eliminate_Identity
  when single_use(negated)
{
  negated = Neg(x)
  y = Identity(negated)
} becomes {
  y = Neg(x)
}

pattern whole_slice (T[S...] x, const int64[1] starts = 0, const int64[1] ends = 9223372036854775807,
                     const int64[1] axes) => (T[S...] y)
  triggers onnxruntime.EliminateSlice, openvino.EliminateSlice
{
  negated = Neg(x)
  whole = Slice(negated, starts, ends, axes)
  y = Neg(whole)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern whole_slice_with_steps (T[S...] x, const int64[2] starts = 0, const int64[2] ends = 9223372036854775807,
                                const int64[2] axes, const int64[2] steps = 1) => (T[S...] y)
  triggers onnxruntime.EliminateSlice, onnxscript.collapse_slice2, onnxslim.eliminate_Slice, openvino.EliminateSlice
{
  negated = Neg(x)
  whole = Slice(negated, starts, ends, axes, steps)
  y = Neg(whole)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern whole_slice_by_attributes <int axis = 0> (T[S...] x) => (T[S...] y)
  triggers onnxruntime.EliminateSlice
{
  whole = Slice <starts = [0], ends = [9223372036854775807], axes = [@axis]> (x)
  y = Neg(whole)
} becomes {
  y = Neg(x)
}

pattern dropout (T[S...] x) => (T[S...] y)
  triggers onnxruntime.EliminateDropout, onnxslim.eliminate_Dropout
{
  kept = Dropout(x)
  y = Neg(kept)
} becomes {
  y = Neg(x)
}

pattern dropout_with_ratio (T[S...] x, const float ratio in [0.1, 0.9]) => (T[S...] y)
  triggers onnxruntime.EliminateDropout, onnxscript.fold_Dropout, onnxslim.eliminate_Dropout
{
  negated = Neg(x)
  kept, mask = Dropout(negated, ratio)
  y = Neg(kept)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern dropout_with_ratio_attribute (T[S...] x) => (T[S...] y)
  triggers onnxruntime.EliminateDropout
{
  kept = Dropout <ratio = 0.25> (x)
  y = Neg(kept)
} becomes {
  y = Neg(x)
}

pattern expand_to_own_shape (T[S...] x, const int64[R] target) => (y)
  triggers onnxruntime.ExpandElimination, onnxoptimizer.eliminate_nop_expand, onnxsim.eliminate_nop_expand,
           onnxslim.eliminate_Expand
  when R >= 1
  when rank(expanded) == rank(x)
  when shape(expanded) == S
  when static(x)
{
  negated = Neg(x)
  expanded = Expand(negated, target)
  y = Neg(expanded)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern add_zero (T[S...] x, const T[U...] zero = 0) => (y)
  triggers onnxruntime.NoopElimination, onnxoptimizer.eliminate_nop_with_unit, onnxsim.eliminate_nop_with_unit,
           onnxslim.eliminate_Add
  when T in [float16, float, double, int32, int64]
  when product(U) == 1
  when rank(zero) <= rank(x)
{
  negated = Neg(x)
  same = Add(negated, zero)
  y = Neg(same)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern zero_add (T[S...] x, const T zero = 0) => (T[S...] y)
  triggers onnxruntime.NoopElimination, onnxoptimizer.eliminate_nop_with_unit, onnxscript.add_0,
           onnxsim.eliminate_nop_with_unit, onnxslim.eliminate_Add
  when T in [float16, float, double, int32, int64]
{
  negated = Neg(x)
  same = Add(zero, negated)
  y = Neg(same)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern subtract_zero (T[S...] x, const T zero = 0) => (T[S...] y)
  triggers onnxruntime.NoopElimination, onnxoptimizer.eliminate_nop_with_unit, onnxscript.sub_0,
           onnxsim.eliminate_nop_with_unit, onnxslim.eliminate_Sub, openvino.EliminateEltwise
  when T in [float16, float, double, int32, int64]
{
  negated = Neg(x)
  same = Sub(negated, zero)
  y = Neg(same)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern multiply_by_one (T[S...] x, const T one = 1) => (T[S...] y)
  triggers onnxruntime.NoopElimination, onnxoptimizer.eliminate_nop_with_unit, onnxscript.mul_by_1,
           onnxsim.eliminate_nop_with_unit, onnxslim.eliminate_Mul
  when T in [float16, float, double, int32, int64]
{
  negated = Neg(x)
  same = Mul(negated, one)
  y = Neg(same)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}

pattern divide_by_one (T[S...] x, const T one = 1) => (T[S...] y)
  triggers onnxruntime.NoopElimination, onnxoptimizer.eliminate_nop_with_unit, onnxscript.div_by_1,
           onnxsim.eliminate_nop_with_unit, onnxslim.eliminate_Div
  when T in [float16, float, double, int32, int64]
{
  negated = Neg(x)
  same = Div(negated, one)
  y = Neg(same)
} becomes {
  negated = Neg(x)
  y = Neg(negated)
}
