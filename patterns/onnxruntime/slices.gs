# Gathers and Slices that become a Split, a Slice or a SpaceToDepth. A Split replaces every reader of a tensor, so a
# Neg gives those patterns a tensor of their own.

pattern gathers_to_split (T[S...] x, T[S...] other, const int64 first = 0, const int64 second = 1,
                          const int64[1] axes) => (T[S...] y)
  triggers onnxruntime.GatherSliceToSplitFusion
  when static(x)
{
  left = Unsqueeze(x, axes)
  right = Unsqueeze(other, axes)
  pair = Concat <axis = @(values(axes)[0])> (left, right)
  a = Gather <axis = @(values(axes)[0])> (pair, first)
  b = Gather <axis = @(values(axes)[0])> (pair, second)
  y = Sub(a, b)
}

pattern slices_to_split <int axis = 0, int cut = 1>
    (T[S...] x, const int64[1] start = 0, const int64[1] middle = [cut], const int64[1] end = 9223372036854775807,
     const int64[1] axes = [axis]) => (T[S...] y)
  triggers onnxruntime.GatherSliceToSplitFusion
  require -rank(x) <= axis && axis < rank(x)
  when opset >= 13
  when 0 < cut && cut < S[axis]
  when static(x)
{
  whole = Neg(x)
  a = Slice(whole, start, middle, axes)
  b = Slice(whole, middle, end, axes)
  y = Concat <axis = @axis> (b, a)
} becomes (const int64[2] parts = [cut, S[axis] - cut]) {
  whole = Neg(x)
  a, b = Split <axis = @axis> (whole, parts)
  y = Concat <axis = @axis> (b, a)
}

pattern gather_and_slice_to_split (T[S..., N] x, const int64[1] first = 0, const int64[1] start = 1,
                                   const int64[1] end = [N], const int64[1] axes = -1) => (T[S..., N] y)
  triggers onnxruntime.GatherSliceToSplitFusion
  when opset >= 13
  when N >= 2
  when static(x)
{
  whole = Neg(x)
  a = Gather <axis = -1> (whole, first)
  b = Slice(whole, start, end, axes)
  y = Concat <axis = -1> (b, a)
} becomes (const int64[2] parts = [1, N - 1]) {
  whole = Neg(x)
  a, b = Split <axis = -1> (whole, parts)
  y = Concat <axis = -1> (b, a)
}

pattern gather_range <int axis = 0> (T[S...] x, const int64 start = 0, int64 limit = L, const int64 step = 1) => (y)
  triggers onnxruntime.GatherToSliceFusion
  require -rank(x) <= axis && axis < rank(x) && L <= S[axis]
  when single_use(indices)
{
  indices = Range(start, limit, step)
  y = Gather <axis = @axis> (x, indices)
}

pattern gather_strided_range (T[S..., N] x, const int32 start = 1, int32 limit = N, const int32 step = 2) => (y)
  triggers onnxruntime.GatherToSliceFusion
  when N >= 2
  when single_use(indices)
{
  indices = Range(start, limit, step)
  y = Gather <axis = -1> (x, indices)
}

pattern space_to_depth (T[N, C, 2 * H, 2 * W] x, const int64[2] at_00 = [0, 0], const int64[2] at_01 = [0, 1],
                        const int64[2] at_10 = [1, 0], const int64[2] at_11 = [1, 1],
                        const int64[2] ends = 9223372036854775807, const int64[2] axes = [2, 3],
                        const int64[2] steps = 2) => (T[N, 4 * C, H, W] y)
  triggers onnxruntime.SliceConcatToSpaceToDepthFusion
  when T in [float, double]
  when single_use(a) && single_use(b) && single_use(c) && single_use(d)
{
  a = Slice(x, at_00, ends, axes, steps)
  b = Slice(x, at_01, ends, axes, steps)
  c = Slice(x, at_10, ends, axes, steps)
  d = Slice(x, at_11, ends, axes, steps)
  y = Concat <axis = 1> (a, b, c, d)
} becomes {
  y = SpaceToDepth <blocksize = 2> (x)
}

# YOLO's Focus layer takes the blocks column by column, so a Gather of channels follows the SpaceToDepth.
pattern space_to_depth_reordered (T[N, C, 2 * H, 2 * W] x, const int64[2] at_00 = [0, 0], const int64[2] at_01 = [0, 1],
                                  const int64[2] at_10 = [1, 0], const int64[2] at_11 = [1, 1],
                                  const int64[2] ends = [2 * H, 2 * W], const int64[2] axes = [-2, -1],
                                  const int64[2] steps = 2) => (T[N, 4 * C, H, W] y)
  triggers onnxruntime.SliceConcatToSpaceToDepthFusion
  when T in [float, double]
  when static(x)
  when single_use(a) && single_use(b) && single_use(c) && single_use(d)
{
  a = Slice(x, at_00, ends, axes, steps)
  b = Slice(x, at_10, ends, axes, steps)
  c = Slice(x, at_01, ends, axes, steps)
  d = Slice(x, at_11, ends, axes, steps)
  y = Concat <axis = -3> (a, b, c, d)
}
