# Branches, loops, functions and containers whose outcome is known beforehand.

pattern constant_condition (T[S...] x, const bool yes = 1, const T c) => (T[S...] y)
  triggers onnxoptimizer.eliminate_if_with_const_cond, onnxscript.fold_If, onnxsim.eliminate_if_with_const_cond,
           openvino.UnrollIf
{
  y = If <then_branch = taken () => (a) { a = Add(x, c) }, else_branch = other () => (b) { b = Neg(x) }> (yes)
} becomes {
  y = Add(x, c)
}

pattern constants_in_branches (float[S...] x, bool which) => (float[S...] y)
  triggers onnxscript.LiftSubgraphInitializersToMainGraphPass
{
  y = If <then_branch = twice () => (a) { c = Constant <value = float {2}> () a = Mul(x, c) },
          else_branch = thrice () => (b) { c = Constant <value = float {3}> () b = Mul(x, c) }> (which)
}

pattern branch_passes_on (T[S...] x, bool which) => (T[S...] y)
  triggers onnxscript.fold_Identity
{
  y = If <then_branch = same () => (a) { a = Identity(x) }, else_branch = other () => (b) { b = Neg(x) }> (which)
}

pattern counted_loop (T[S...] x, const int64 rounds = 2, const T c) => (T[S...] y)
  triggers onnxsim.eliminate_loop_with_const_trip_count
{
  y = Loop <body = round (int64 i, bool go, value) => (bool again, next) { again = Identity(go) next = Add(value, c) }>
      (rounds, "", x)
} becomes {
  once = Add(x, c)
  y = Add(once, c)
}

pattern call (T[S...] x) => (T[S...] y)
  triggers onnxscript.InlinePass, onnxscript.RemoveUnusedOpsetsPass
  import "local" = 1
{
  y = local.leaky <slope = 0.25> (x)
} becomes {
  y = LeakyRelu <alpha = 0.25> (x)
}

<domain: "local", opset_import: ["" : 16]>
leaky <slope> (a) => (b)
{
  b = LeakyRelu <alpha: float = @slope> (a)
}

pattern item_of_sequence <int at = 1> (T[S...] x, T[S...] other, const int64 position = at) => (y)
  triggers onnxscript.fold_SequenceAt, onnxscript.fold_SequenceConstruct, onnxsim.eliminate_sequence_at_construct
  require at >= -2 && at < 2
  when at == 1
{
  both = SequenceConstruct(other, x)
  item = SequenceAt(both, position)
  y = Neg(item)
} becomes {
  y = Neg(x)
}

pattern length_of_sequence (T[S...] x) => (y)
  triggers onnxsim.eliminate_sequence_length_construct
{
  both = SequenceConstruct(x, x)
  length = SequenceLength(both)
  shift = Cast <to = @T> (length)
  y = Add(x, shift)
} becomes (const T shift = 2) {
  y = Add(x, shift)
}

pattern concat_of_sequence <int axis = 0, int new_axis = 0> (T[S...] x, T[S...] other) => (y)
  triggers onnxscript.fold_ConcatFromSequence
  when new_axis == 0
{
  both = SequenceConstruct(x, other)
  y = ConcatFromSequence <axis = @axis, new_axis = @new_axis> (both)
} becomes {
  y = Concat <axis = @axis> (x, other)
}

pattern split_to_sequence (T[A + B, S...] x, const int64[2] sizes = [A, B], const int64 position = 1) => (y)
  triggers onnxscript.fold_SplitToSequence
  when opset >= 13
{
  parts = SplitToSequence(x, sizes)
  y = SequenceAt(parts, position)
} becomes {
  first, y = Split(x, sizes)
}

pattern element_of_optional (T[S...] x) => (T[S...] y)
  triggers onnxsim.eliminate_optional_get_element
{
  maybe = Optional(x)
  same = OptionalGetElement(maybe)
  y = Neg(same)
} becomes {
  y = Neg(x)
}

pattern optional_is_there (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxsim.eliminate_optional_has_element
{
  maybe = Optional(x)
  there = OptionalHasElement(maybe)
  y = Where(there, x, other)
} becomes {
  y = Identity(x)
}
