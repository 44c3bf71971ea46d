# Rules that drop a node which does nothing. None drops a node that makes a graph output, so a Neg reads each result.

pattern identity (T[S...] x) => (T[S...] y)
  triggers onnxruntime.EliminateIdentity
{
  same = Identity(x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern identity_of_node (T[S...] x) => (T[S...] y)
  triggers onnxruntime.EliminateIdentity
  when single_use(negated)
{
  negated = Neg(x)
  y = Identity(negated)
} becomes {
  y = Neg(x)
}

pattern whole_slice (T[S...] x, const int64[1] starts = 0, const int64[1] ends = 9223372036854775807,
                     const int64[1] axes) => (T[S...] y)
  triggers onnxruntime.EliminateSlice
{
  whole = Slice(x, starts, ends, axes)
  y = Neg(whole)
} becomes {
  y = Neg(x)
}

pattern whole_slice_with_steps (T[S...] x, const int64[2] starts = 0, const int64[2] ends = 9223372036854775807,
                                const int64[2] axes, const int64[2] steps = 1) => (T[S...] y)
  triggers onnxruntime.EliminateSlice
{
  whole = Slice(x, starts, ends, axes, steps)
  y = Neg(whole)
} becomes {
  y = Neg(x)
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
  triggers onnxruntime.EliminateDropout
{
  kept = Dropout(x)
  y = Neg(kept)
} becomes {
  y = Neg(x)
}

pattern dropout_with_ratio (T[S...] x, const float ratio in [0.1, 0.9]) => (T[S...] y)
  triggers onnxruntime.EliminateDropout
{
  kept, mask = Dropout(x, ratio)
  y = Neg(kept)
} becomes {
  y = Neg(x)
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
  triggers onnxruntime.ExpandElimination
  when R >= 1
  when rank(expanded) == rank(x)
  when shape(expanded) == S
  when static(x)
{
  expanded = Expand(x, target)
  y = Neg(expanded)
} becomes {
  y = Neg(x)
}

pattern add_zero (T[S...] x, const T[U...] zero = 0) => (y)
  triggers onnxruntime.NoopElimination
  when T in [float16, float, double, int32, int64]
  when product(U) == 1
  when rank(zero) <= rank(x)
{
  same = Add(x, zero)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern zero_add (T[S...] x, const T zero = 0) => (T[S...] y)
  triggers onnxruntime.NoopElimination
  when T in [float16, float, double, int32, int64]
{
  same = Add(zero, x)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern subtract_zero (T[S...] x, const T zero = 0) => (T[S...] y)
  triggers onnxruntime.NoopElimination
  when T in [float16, float, double, int32, int64]
{
  same = Sub(x, zero)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern multiply_by_one (T[S...] x, const T one = 1) => (T[S...] y)
  triggers onnxruntime.NoopElimination
  when T in [float16, float, double, int32, int64]
{
  same = Mul(x, one)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern divide_by_one (T[S...] x, const T one = 1) => (T[S...] y)
  triggers onnxruntime.NoopElimination
  when T in [float16, float, double, int32, int64]
{
  same = Div(x, one)
  y = Neg(same)
} becomes {
  y = Neg(x)
}
