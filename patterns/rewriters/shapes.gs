# The arithmetic on shapes that exporters leave behind. A Slice that ends at a run-time input hides a size.

pattern shape_gather <int at = 0> (T[S...] x, const int64[1] index = [at]) => (y)
  triggers onnxoptimizer.eliminate_shape_gather, onnxscript.fold_Shape
  when static(x)
{
  sizes = Shape(x)
  size = Gather <axis = 0> (sizes, index)
  factor = Cast <to = @T> (size)
  y = Mul(x, factor)
} becomes (const int64[1] size = [S[at]]) {
  factor = Cast <to = @T> (size)
  y = Mul(x, factor)
}

pattern fixed_size_of_open_shape (T[N, C, S...] x, int64[1] count = [N], const int64[1] origin = 0, const int64[1] axes = 0,
                                  const int64[1] index = 1) => (y)
  triggers onnxscript.fold_Gather
  when static(x)
{
  rows = Slice(x, origin, count, axes)
  sizes = Shape(rows)
  size = Gather <axis = 0> (sizes, index)
  factor = Cast <to = @T> (size)
  y = Mul(rows, factor)
} becomes (const int64[1] size = [C]) {
  factor = Cast <to = @T> (size)
  y = Mul(x, factor)
}

pattern shape_slice <int start = 1, int end = 2> (T[S...] x, const int64[1] starts = [start], const int64[1] ends = [end]) => (y)
  triggers onnxoptimizer.eliminate_slice_after_shape, onnxsim.eliminate_slice_after_shape
  when start >= 0 && start < end && end <= rank(x)
  when static(x)
{
  sizes = Shape(x)
  some = Slice(sizes, starts, ends)
  total = ReduceProd <keepdims = 0> (some)
  factor = Cast <to = @T> (total)
  y = Mul(x, factor)
} becomes (const int64 total = product(S[start:end])) {
  factor = Cast <to = @T> (total)
  y = Mul(x, factor)
}

pattern part_of_shape <int start = 1, int end = -1> (T[S...] x) => (y)
  triggers onnxoptimizer.eliminate_shape_op, onnxscript.fold_Shape, onnxsim.eliminate_shape_op,
           onnxslim.constant_folding
  when static(x)
{
  sizes = Shape <start = @start, end = @end> (x)
  total = ReduceSum <keepdims = 0> (sizes)
  shift = Cast <to = @T> (total)
  y = Add(x, shift)
}

pattern size (T[S...] x) => (y)
  triggers onnxscript.fold_Size
  when static(x)
{
  count = Size(x)
  shift = Cast <to = @T> (count)
  y = Add(x, shift)
} becomes (const int64 count = product(S)) {
  shift = Cast <to = @T> (count)
  y = Add(x, shift)
}

pattern sum_of_sizes (T[N, S...] x, const int64[1] more in [-3, 3]) => (y)
  triggers onnxscript.fold_Abs, onnxscript.fold_Add, onnxscript.fold_Squeeze, openvino.AbsSinking
{
  length = Shape <start = 0, end = 1> (x)
  longer = Add(length, more)
  positive = Abs(longer)
  number = Squeeze(positive)
  shift = Cast <to = @T> (number)
  y = Add(x, shift)
}

pattern reshape_by_concat (T[N, A, B] x, int64[1] count = [N], const int64[1] origin = 0, const int64[1] axes = 0,
                           const int64[1] index = 0, const int64[1] rest = [A * B]) => (T[N, A * B] y)
  triggers onnxoptimizer.fuse_concat_into_reshape, onnxsim.fuse_concat_into_reshape, onnxslim.FusionConcatReshape
  when static(x)
{
  rows = Slice(x, origin, count, axes)
  sizes = Shape(rows)
  length = Gather <axis = 0> (sizes, index)
  target = Concat <axis = 0> (length, rest)
  y = Reshape(rows, target)
} becomes (const int64[2] target = [-1, A * B]) {
  y = Reshape(x, target)
}

pattern reshape_as (T[M * N] x, T[M, N] like, int64[2] counts = [M, N], const int64[2] origin = 0, const int64 first = 0,
                    const int64 second = 1, const int64[1] front = 0) => (T[M, N] y)
  triggers onnxslim.EliminationReshapeAs
{
  open = Slice(like, origin, counts)
  sizes = Shape(open)
  height = Gather(sizes, first)
  width = Gather(sizes, second)
  heights = Unsqueeze(height, front)
  widths = Unsqueeze(width, front)
  target = Concat <axis = 0> (heights, widths)
  y = Reshape(x, target)
} becomes {
  sizes = Shape(like)
  y = Reshape(x, sizes)
}

pattern reshape_to_run_time_size (T[N] x, int64[1] sizes = [N], const T[3, N] w) => (y)
  triggers onnxscript.materialize_reshape_shape
{
  row = Reshape(x, sizes)
  y = Add(row, w)
} becomes {
  y = Add(x, w)
}

pattern cast_of_filled (T[S...] x, int64[len(S)] sizes = [S...]) => (y)
  triggers onnxscript.cast_constant_of_shape
  when T != double
  when rank(x) >= 1
{
  filled = ConstantOfShape <value = double[1] {2.5}> (sizes)
  shift = Cast <to = @T> (filled)
  y = Add(x, shift)
} becomes (const double value = 2.5) {
  shift = Cast <to = @T> (value)
  y = Add(x, shift)
}

pattern cast_of_zeros (T[S...] x, int64[len(S)] sizes = [S...]) => (y)
  triggers onnxscript.cast_constant_of_shape_without_value
  when rank(x) >= 1
{
  filled = ConstantOfShape(sizes)
  whole = Cast <to = @(int32)> (filled)
  shift = Cast <to = @T> (whole)
  y = Sub(shift, x)
} becomes (const T zero = 0) {
  y = Sub(zero, x)
}

pattern constant_node (float[S...] x) => (float[S...] y)
  triggers onnxoptimizer.extract_constant_to_initializer, onnxscript.LiftConstantsToInitializersPass
{
  c = Constant <value = float {1.5}> ()
  y = Mul(x, c)
} becomes (const float c = 1.5) {
  y = Mul(x, c)
}

pattern constant_list (T[M, N] x) => (y)
  triggers onnxscript.LiftConstantsToInitializersPass
{
  sizes = Constant <value_ints = [1, -1]> ()
  y = Reshape(x, sizes)
} becomes (const int64[2] sizes = [1, -1]) {
  y = Reshape(x, sizes)
}

# How exporters spell "keep this size, unless it is that one".
pattern size_or_one (T[N, S...] x, const int64[1] special in [-1, 48], const int64[1] one = 1) => (y)
  triggers onnxslim.constant_folding
{
  length = Shape <start = 0, end = 1> (x)
  is_special = Equal(length, special)
  sizes = Where(is_special, one, length)
  ones = ConstantOfShape <value = float[1] {1}> (sizes)
  counted = Shape(ones)
  number = Squeeze(counted)
  shift = Cast <to = @T> (number)
  y = Add(x, shift)
}

pattern length_of_last_rows (T[N, S...] x, const int64[1] starts = [-K], const int64[1] ends = 9223372036854775807) => (y)
  triggers onnxslim.constant_folding
  when K <= N
{
  rows = Slice(x, starts, ends)
  length = Shape <start = 0, end = 1> (rows)
  number = Squeeze(length)
  shift = Cast <to = @T> (number)
  y = Add(x, shift)
}

# Exporters pass sizes through other dtypes, mostly int32 and float.
pattern size_through_cast <int to = 6> (T[N, S...] x) => (y)
  triggers onnxsim.constant_folding, onnxslim.shape_inference
  require to in [int8, uint8, int16, uint16, int32, float16, float]
{
  length = Shape <start = 0, end = 1> (x)
  converted = Cast <to = @to> (length)
  back = Cast <to = @(int64)> (converted)
  lost = Sub(length, back)
  number = Squeeze(lost)
  shift = Cast <to = @T> (number)
  y = Add(x, shift)
}

# How many items of a sequence a table of positions has no row for.
pattern rows_that_a_table_lacks (T[N, S...] x, const float[512] table, const int64[1] origin = 0) => (y)
  triggers onnxslim.shape_inference
{
  length = Shape <start = 0, end = 1> (x)
  rows = Slice(table, origin, length)
  covered = Shape(rows)
  lacking = Sub(length, covered)
  number = Squeeze(lacking)
  shift = Cast <to = @T> (number)
  y = Add(x, shift)
}
