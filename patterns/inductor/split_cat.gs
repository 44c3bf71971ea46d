# Splits and Concats: pre_grad.py, split_cat.py, and the patterns of post_grad.py for them. Those of split_cat.py are
# opt-in, and most match only the calls that `normalization` has rewritten.

pattern cat_relu <int axis = 0> (T[S...] a, T[S...] b) => (y)
  triggers inductor.sink_cat_after_pointwise
  when single_use(c)
{
  c = Concat <axis = @axis> (a, b)
  y = Relu(c)
} becomes {
  p = Relu(a)
  q = Relu(b)
  y = Concat <axis = @axis> (p, q)
}

pattern cat_tanh (T[S..., M] a, T[S..., N] b) => (y)
  triggers inductor.sink_cat_after_pointwise
  when single_use(c)
{
  c = Concat <axis = -1> (a, b, a)
  y = Tanh(c)
} becomes {
  p = Tanh(a)
  q = Tanh(b)
  y = Concat <axis = -1> (p, q, p)
}

pattern normalised_clip_and_cat <int axis = -1> (T[S...] x, const T lo in [-1, 0], const T hi in [0.5, 2]) => (y)
  triggers inductor.normalization
  config "pre_grad_fusion_options.normalization_pass" = "1"
{
  c = Clip(x, lo, hi)
  y = Concat <axis = @axis> (c, x)
}

pattern split_in_one (T[S..., N] x, const int64[1] sizes = [N]) => (T[S..., N] y)
  triggers inductor.remove_split_with_size_one
  config "pre_grad_fusion_options.remove_split_with_size_one_pass" = "1"
{
  whole = Split <axis = -1> (x, sizes)
  y = Neg(whole)
} becomes {
  y = Neg(x)
}

pattern split_twice (T[S..., A + B + C] x, const int64[2] outer = [A + B, C], const int64[2] inner = [A, B])
    => (T[S..., A + B + C] y)
  triggers inductor.merge_splits
  config "pre_grad_fusion_options.normalization_pass" = "1"
  config "pre_grad_fusion_options.merge_splits_pass" = "1"
  when single_use(front)
{
  front, c = Split <axis = -1> (x, outer)
  a, b = Split <axis = -1> (front, inner)
  y = Concat <axis = -1> (c, b, a)
} becomes (const int64[3] sizes = [A, B, C]) {
  a, b, c = Split <axis = -1> (x, sizes)
  y = Concat <axis = -1> (c, b, a)
}

pattern cat_of_neighbours (T[S..., A + B + C] x, const int64[3] sizes = [A, B, C]) => (T[S..., A + B + C] y)
  triggers inductor.merge_getitem_cat
  config "pre_grad_fusion_options.normalization_pass" = "1"
  config "pre_grad_fusion_options.merge_getitem_cat_pass" = "1"
  when single_use(a) && single_use(b)
{
  a, b, c = Split <axis = -1> (x, sizes)
  front = Concat <axis = -1> (a, b)
  back = Neg(c)
  y = Concat <axis = -1> (back, front)
} becomes (const int64[2] merged = [A + B, C]) {
  front, c = Split <axis = -1> (x, merged)
  back = Neg(c)
  y = Concat <axis = -1> (back, front)
}

pattern cat_becomes_slice (T[S..., A + B + C] x, const int64[3] sizes = [A, B, C]) => (T[S..., A + B + C] y)
  triggers inductor.mutate_cat_node
  config "pre_grad_fusion_options.normalization_pass" = "1"
  config "pre_grad_fusion_options.mutate_cat_pass" = "1"
{
  a, b, c = Split <axis = -1> (x, sizes)
  back = Concat <axis = -1> (b, c)
  front = Neg(a)
  y = Concat <axis = -1> (back, front)
} becomes (const int64[1] start = [A], const int64[1] end = [A + B + C], const int64[1] axes = -1) {
  a, b, c = Split <axis = -1> (x, sizes)
  back = Slice(x, start, end, axes)
  front = Neg(a)
  y = Concat <axis = -1> (back, front)
}

pattern split_squeeze (T[2, S...] x, const int64[2] sizes = [1, 1], const int64[1] axes = 0) => (T[S...] y)
  triggers inductor.merge_split_squeeze
  config "pre_grad_fusion_options.normalization_pass" = "1"
  config "pre_grad_fusion_options.split_cat_pass" = "1"
  when single_use(a) && single_use(b)
{
  a, b = Split <axis = 0> (x, sizes)
  first = Squeeze(a, axes)
  second = Squeeze(b, axes)
  y = Sub(first, second)
} becomes (const int64 first = 0, const int64 second = 1) {
  a = Gather(x, first)
  b = Gather(x, second)
  y = Sub(a, b)
}

pattern split_cat_with_other (T[S..., A + B + C] x, const int64[3] sizes = [A, B, C]) => (T[S..., A + B + C] y)
  triggers inductor.simplify_split_cat
  config "pre_grad_fusion_options.normalization_pass" = "1"
  config "pre_grad_fusion_options.split_cat_pass" = "1"
{
  a, b, c = Split <axis = -1> (x, sizes)
  other = Neg(a)
  y = Concat <axis = -1> (b, c, other)
} becomes (const int64[2] merged = [A, B + C]) {
  a, rest = Split <axis = -1> (x, merged)
  other = Neg(a)
  y = Concat <axis = -1> (rest, other)
}

pattern split_cat_across (T[M, 2 * N] x, const int64[2] sizes = [N, N]) => (T[2 * M, N] y)
  triggers inductor.simplify_split_cat
  config "pre_grad_fusion_options.normalization_pass" = "1"
  config "pre_grad_fusion_options.split_cat_pass" = "1"
{
  a, b = Split <axis = 1> (x, sizes)
  y = Concat <axis = 0> (a, b)
} becomes (const int64[3] halves = [M, 2, N], const int64[2] rows = [2 * M, N]) {
  parted = Reshape(x, halves)
  turned = Transpose <perm = [1, 0, 2]> (parted)
  y = Reshape(turned, rows)
}

pattern split_cat_slices (T[S..., A + B + C] x, const int64[3] sizes = [A, B, C]) => (T[S..., A + B + C] y)
  triggers inductor.split_cat_to_slices
  config "pre_grad_fusion_options.normalization_pass" = "1"
  config "pre_grad_fusion_options.split_cat_to_slices_pass" = "2"
{
  a, b, c = Split <axis = -1> (x, sizes)
  other = Neg(c)
  y = Concat <axis = -1> (other, a, b)
} becomes (const int64[1] start = 0, const int64[1] end = [A + B], const int64[1] axes = -1) {
  a, b, c = Split <axis = -1> (x, sizes)
  front = Slice(x, start, end, axes)
  other = Neg(c)
  y = Concat <axis = -1> (other, front)
}

pattern split_then_cat <int axis = 0, int cut = 1> (T[S...] x, const int64[2] sizes = [cut, S[axis] - cut])
    => (T[S...] y)
  triggers inductor.splitwithsizes_cat
  require -rank(x) <= axis && axis < rank(x)
  when 0 < cut && cut < S[axis]
  when single_use(a) && single_use(b)
{
  a, b = Split <axis = @axis> (x, sizes)
  whole = Concat <axis = @axis> (a, b)
  y = Neg(whole)
} becomes {
  y = Neg(x)
}

pattern cat_then_split <int axis = 0> (T[S...] x, T[S...] other, const int64[2] sizes = [S[axis], S[axis]])
    => (T[S...] y)
  triggers inductor.cat_splitwithsizes
  require -rank(x) <= axis && axis < rank(x)
  when single_use(both)
{
  both = Concat <axis = @axis> (x, other)
  a, b = Split <axis = @axis> (both, sizes)
  y = Sub(a, b)
} becomes {
  y = Sub(x, other)
}

pattern cat_slice_cat (T[N, A, S...] x, T[N, B, S...] other, const int64[1] start = 0, const int64[1] end = [E],
                       const int64[1] axes = 1) => (y)
  triggers inductor.cat_slice_cat
  when E <= A
{
  both = Concat <axis = 1> (x, other)
  front = Slice(both, start, end, axes)
  y = Concat <axis = 1> (both, front)
} becomes {
  front = Slice(x, start, end, axes)
  y = Concat <axis = 1> (x, other, front)
}

pattern split_cat_aten (T[M, A + B + C] x, const int64[3] sizes = [A, B, C]) => (T[M, A + B + C] y)
  triggers inductor.merge_split_cat_aten, inductor.normalization_aten
  config "post_grad_fusion_options.normalization_aten_pass" = "1"
  config "post_grad_fusion_options.split_cat_aten_pass" = "2"
{
  a, b, c = Split <axis = 1> (x, sizes)
  other = Neg(c)
  y = Concat <axis = 1> (other, a, b)
} becomes (const int64[1] start = 0, const int64[1] end = [A + B], const int64[1] axes = 1) {
  a, b, c = Split <axis = 1> (x, sizes)
  front = Slice(x, start, end, axes)
  other = Neg(c)
  y = Concat <axis = 1> (other, front)
}

pattern select_cat_aten (T[M, 2, N] x, const int64 first = 0, const int64 second = 1) => (T[M, 2 * N] y)
  triggers inductor.merge_select_cat_aten
  config "post_grad_fusion_options.normalization_aten_pass" = "1"
  config "post_grad_fusion_options.select_cat_aten_pass" = "1"
{
  a = Gather <axis = 1> (x, first)
  b = Gather <axis = 1> (x, second)
  y = Concat <axis = 1> (a, b)
} becomes (const int64[2] rows = [M, 2 * N]) {
  y = Reshape(x, rows)
}

pattern split_view_cat (T[2, M, N] x, const int64[2] sizes = [1, 1], const int64[2] matrix = [M, N]) => (T[M, 2 * N] y)
  triggers inductor.move_view_after_cat
  config "post_grad_fusion_options.normalization_aten_pass" = "1"
  config "post_grad_fusion_options.move_view_after_cat_aten_pass" = "1"
{
  a, b = Split <axis = 0> (x, sizes)
  first = Reshape(a, matrix)
  second = Reshape(b, matrix)
  y = Concat <axis = 1> (first, second)
} becomes (const int64[2] rows = [M, 2 * N]) {
  turned = Transpose <perm = [1, 0, 2]> (x)
  y = Reshape(turned, rows)
}
