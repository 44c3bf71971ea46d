# Runs of nodes that only move data, and become one.

pattern transposes <ints first, ints second> (T[S...] x) => (y)
  triggers onnxoptimizer.fuse_consecutive_transposes, onnxscript.transpose_transpose,
           onnxsim.fuse_consecutive_transposes, onnxslim.EliminationTranspose, openvino.TransposeFuse
  require rank(x) >= 2 && rank(x) <= 4
  when single_use(turned)
{
  turned = Transpose <perm = @first> (x)
  y = Transpose <perm = @second> (turned)
} becomes {
  y = Transpose <perm = @([first[p] for p in second])> (x)
}

pattern concats <int axis = 0> (T[S...] x, T[S...] b, T[S...] c) => (y)
  triggers onnxoptimizer.fuse_consecutive_concats, onnxsim.fuse_consecutive_concats, onnxslim.EliminationConcat,
           openvino.ConcatFusion
  when single_use(inner)
{
  inner = Concat <axis = @axis> (x, b)
  y = Concat <axis = @axis> (c, inner)
} becomes {
  y = Concat <axis = @axis> (c, x, b)
}

pattern unsqueezes <int a = 0, int b = 1> (T[S...] x, const int64[1] first = [a], const int64[1] second = [b]) => (y)
  triggers onnxoptimizer.fuse_consecutive_unsqueezes, onnxscript.unsqueeze_unsqueeze,
           onnxsim.fuse_consecutive_unsqueezes, onnxslim.EliminationUnsqueeze, openvino.EliminateUnsqueeze
  when a >= 0
  when b >= 0
  when single_use(raised)
{
  raised = Unsqueeze(x, first)
  y = Unsqueeze(raised, second)
} becomes (const int64[2] both = [b, a < b ? a : a + 1]) {
  y = Unsqueeze(x, both)
}

pattern unsqueezes_by_attribute <int a = 0, int b = 1> (T[S...] x) => (y)
  triggers onnxoptimizer.fuse_consecutive_unsqueezes, onnxsim.fuse_consecutive_unsqueezes, onnxslim.EliminationUnsqueeze
  when a >= 0
  when b >= 0
  when single_use(raised)
{
  raised = Unsqueeze <axes = [@a]> (x)
  y = Unsqueeze <axes = [@b]> (raised)
} becomes {
  y = Unsqueeze <axes = [@b, @(a < b ? a : a + 1)]> (x)
}

pattern squeezes <int a = 0, int b = 0> (T[S...] x, const int64[1] first = [a], const int64[1] second = [b]) => (y)
  triggers onnxoptimizer.fuse_consecutive_squeezes, onnxsim.fuse_consecutive_squeezes, openvino.EliminateSqueeze
  when a >= 0
  when b >= 0
  when single_use(lowered)
{
  lowered = Squeeze(x, first)
  y = Squeeze(lowered, second)
} becomes (const int64[2] both = [a, b < a ? b : b + 1]) {
  y = Squeeze(x, both)
}

pattern squeeze_unsqueeze <int axis = 0> (T[S...] x, const int64[1] first = [axis], const int64[1] second = [axis]) => (y)
  triggers onnxsim.fuse_consecutive_squeeze_unsqueeze, openvino.EliminateSqueeze
{
  lowered = Squeeze(x, first)
  raised = Unsqueeze(lowered, second)
  y = Neg(raised)
} becomes {
  y = Neg(x)
}

pattern reshapes (T[A, B, C] x, const int64[2] first = [A * B, C], const int64[2] second = [A, -1]) => (y)
  triggers onnxoptimizer.eliminate_consecutive_idempotent_ops, onnxscript.reshape_reshape,
           onnxsim.fuse_consecutive_reshapes, onnxslim.EliminationReshape
  when single_use(between)
{
  between = Reshape(x, first)
  y = Reshape(between, second)
} becomes {
  y = Reshape(x, second)
}

pattern flatten_unsqueeze (T[A, B, C] x, const int64[1] axes = 1) => (y)
  triggers onnxsim.fuse_reshape_family
  when static(x)
  when single_use(flat)
{
  flat = Flatten(x)
  y = Unsqueeze(flat, axes)
} becomes (const int64[3] sizes = [A, 1, B * C]) {
  y = Reshape(x, sizes)
}

pattern flatten <int axis = 1> (T[S...] x) => (T[M, N] y)
  triggers onnxscript.flatten_to_reshape
{
  y = Flatten <axis = @axis> (x)
} becomes (const int64[2] sizes = [M, N]) {
  y = Reshape(x, sizes)
}

pattern squeeze_vector (T[N] x, const int64[1] line = -1) => (T[N] y)
  triggers onnxscript.squeeze_reshape_1d
  when N == 1
{
  lowered = Squeeze(x)
  y = Reshape(lowered, line)
} becomes {
  y = Identity(x)
}

pattern slices <int a = 0, int b = 1>
    (T[M, N, S...] x, const int64[1] from = 1, const int64[1] to = [M], const int64[1] first = [a], const int64[1] by = 1,
     const int64[1] start = 0, const int64[1] end = -1, const int64[1] second = [b], const int64[1] step = 2) => (y)
  triggers onnxoptimizer.fuse_consecutive_slices, onnxsim.fuse_consecutive_slices, onnxslim.EliminationSlice,
           openvino.SliceSequenceToSingleSlice
  when a >= 0 && b >= 0
  when a != b
  when single_use(part)
{
  part = Slice(x, from, to, first, by)
  y = Slice(part, start, end, second, step)
} becomes (const int64[2] starts = [1, 0], const int64[2] ends = [M, -1], const int64[2] axes = [a, b],
           const int64[2] steps = [1, 2]) {
  y = Slice(x, starts, ends, axes, steps)
}

pattern halves (T[S..., N] x, const int64[1] origin = 0, const int64[1] middle = [N / 2], const int64[1] end = [N],
                const int64[1] last = -1) => (y)
  triggers onnxscript.slice_split, openvino.GroupedSliceToVSplitOptimization
  require N >= 2
  when N % 2 == 0
  when opset >= 18
  when static(x)
{
  right = Slice(x, middle, end, last)
  left = Slice(x, origin, middle, last)
  y = Concat <axis = -1> (right, left)
} becomes {
  left, right = Split <axis = -1, num_outputs = 2> (x)
  y = Concat <axis = -1> (right, left)
}

pattern transpose_of_one_reshape (T[N, 1, C] x, const int64[2] sizes = [N, C]) => (y)
  triggers onnxslim.EliminationTransposeAsReshape, openvino.TransposeToReshape
  when static(x)
{
  turned = Transpose <perm = [1, 0, 2]> (x)
  y = Reshape(turned, sizes)
} becomes {
  y = Reshape(x, sizes)
}

pattern transpose_reshape_transpose (T[A, 2 * B] x, const int64[3] sizes = [2, B, A]) => (y)
  triggers onnxslim.EliminationTransposeViewTranspose
  when A > 1 && B > 1
  when static(x)
  when single_use(turned)
  when single_use(view)
{
  turned = Transpose <perm = [1, 0]> (x)
  view = Reshape(turned, sizes)
  y = Transpose <perm = [0, 2, 1]> (view)
} becomes (const int64[3] parts = [A, 2, B]) {
  view = Reshape(x, parts)
  y = Transpose <perm = [1, 0, 2]> (view)
}

pattern transpose_unsqueeze_transpose (T[A, B] x, const int64[1] axes = 1) => (y)
  triggers onnxslim.EliminationTransposeViewTranspose
  when static(x)
  when single_use(turned)
  when single_use(view)
{
  turned = Transpose <perm = [1, 0]> (x)
  view = Unsqueeze(turned, axes)
  y = Transpose <perm = [2, 0, 1]> (view)
} becomes {
  view = Unsqueeze(x, axes)
  y = Transpose <perm = [0, 2, 1]> (view)
}

pattern transpose_squeeze_transpose (T[A, 1, B, C] x, const int64[1] axes = 0) => (y)
  triggers onnxslim.EliminationTransposeViewTranspose
  when static(x)
  when single_use(turned)
  when single_use(view)
{
  turned = Transpose <perm = [1, 2, 0, 3]> (x)
  view = Squeeze(turned, axes)
  y = Transpose <perm = [0, 2, 1]> (view)
} becomes (const int64[1] second = 1) {
  view = Squeeze(x, second)
  y = Transpose <perm = [1, 2, 0]> (view)
}

pattern reshape_around_elementwise (T[A * B, C] x, const int64[3] deep = [A, B, C], const int64[2] flat = [-1, C]) => (y)
  triggers onnxsim.eliminate_reshape_around_elementwise
  when static(x)
  when single_use(raised)
  when single_use(positive)
{
  raised = Reshape(x, deep)
  positive = Relu(raised)
  y = Reshape(positive, flat)
} becomes {
  y = Relu(x)
}

pattern reshape_constant (T[S..., N] x, const T[1, N] c, const int64[1] sizes = [N]) => (y)
  triggers onnxscript.fold_constants, onnxsim.eliminate_reshape_family_on_constant, onnxslim.constant_folding
{
  row = Reshape(c, sizes)
  y = Add(x, row)
} becomes (const row = reshape(c, [N])) {
  y = Add(x, row)
}

pattern gathers_of_split (T[N, S...] x, int64[2 * K] rows in [0, N - 1], const int64[2] sizes = [K, K]) => (y)
  triggers onnxsim.fuse_split_gather_concat
{
  front, back = Split(rows, sizes)
  upper = Gather(x, front)
  lower = Gather(x, back)
  y = Concat <axis = 0> (upper, lower)
} becomes {
  y = Gather(x, rows)
}
