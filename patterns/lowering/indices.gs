# Operators that become index arithmetic, masked loads or writes to part of a buffer.

pattern padded_in_any_mode <string mode = "constant"> (T[N, C, H, W] x, const int64[8] pads = [0, 0, P, 1, 0, 0, 0, Q])
    => (y)
  triggers inductor.codegen, iree.FormDispatchRegions
  require P <= 3 && Q <= 3
{
  y = Pad <mode = @mode> (x, pads)
}

pattern padded_then_added (T[M, 8 * N + 9] x, const int64[4] pads = [1, 2, 0, -2], const T fill, T[8 * N + 9] other)
    => (y)
  triggers inductor.vectorization, iree.FormDispatchRegions
{
  moved = Pad(x, pads, fill)
  y = Add(moved, other)
}

pattern joined_then_sliced <int axis = 0> (T[M, N] x, T[?, ?] other, const int64[1] start, const int64[1] end,
                                           const int64[1] axes, const int64[1] step) => (y)
  triggers inductor.codegen, iree.DecomposeConcat
{
  joined = Concat <axis = @axis> (x, other, x)
  y = Slice(joined, start, end, axes, step)
}

pattern flattened_transpose_sliced (T[A, B, C] x, const int64[1] flat = -1, const int64[1] start, const int64[1] end,
                                    const int64[1] axes = 0, const int64[1] step) => (y)
  triggers inductor.codegen, iree.PropagateLinalgTranspose
{
  turned = Transpose <perm = [1, 2, 0]> (x)
  row = Reshape(turned, flat)
  y = Slice(row, start, end, axes, step)
}

pattern tiled_then_reshaped (T[M, N] x, const int64[2] repeats = [P, Q], const int64[2] extent = [N, -1]) => (y)
  triggers inductor.codegen, iree.BubbleUpExpandShapes
  require P <= 3 && Q <= 3
{
  tiles = Tile(x, repeats)
  y = Reshape(tiles, extent)
}

pattern gathered_from_either_end (T[M, N, K] x, I[P, Q] indices in [-N, N - 1]) => (y)
  triggers inductor.codegen, iree.FormDispatchRegions
{
  y = Gather <axis = 1> (x, indices)
}

pattern gathered_elements (T[M, N] x, int64[M, 8 * K + 9] indices in [-N, N - 1]) => (y)
  triggers inductor.vectorization
{
  y = GatherElements <axis = 1> (x, indices)
}

pattern scattered_with_reduction <string reduction = "add">
    (T[M, N] x, int64[M, K] indices in [0, N - 1], T[M, K] updates) => (y)
  triggers inductor.codegen
  require reduction != "none"
{
  y = ScatterElements <axis = 1, reduction = @reduction> (x, indices, updates)
}

pattern triangle <int upper = 1> (T[B, M, N] x, const int64 diagonal in [-3, 3]) => (y)
  triggers inductor.decompositions, iree.FormDispatchRegions
{
  y = Trilu <upper = @upper> (x, diagonal)
}

pattern blocks_to_space <string mode = "CRD"> (T[N, 4 * C, H, W] x) => (y)
  triggers inductor.decompositions, iree.PropagateLinalgTranspose
{
  y = DepthToSpace <blocksize = 2, mode = @mode> (x)
}

pattern resized <string mode = "linear", string origin = "half_pixel", string rounding = "floor">
    (T[N, C, H, W] x, const int64[4] sizes = [N, C, P, Q]) => (y)
  triggers inductor.decompositions, iree.FormDispatchRegions
{
  y = Resize <mode = @mode, coordinate_transformation_mode = @origin, nearest_mode = @rounding> (x, "", "", sizes)
}

pattern largest_in_window <int k = 2, int stride = 1, int pad = 0, int gap = 1, int ceil_mode = 0> (T[N, C, H, W] x)
    => (y)
  triggers inductor.codegen, iree.FormDispatchRegions
{
  y = MaxPool <kernel_shape = [@k, 2], strides = [@stride, @stride], pads = [@pad, 0, @pad, 0], dilations = [@gap, 1],
               ceil_mode = @ceil_mode> (x)
}

pattern mean_in_window <int k = 2, int stride = 1, int pad = 0, int ceil_mode = 0, int count_include_pad = 0>
    (T[N, C, L] x) => (y)
  triggers inductor.codegen, iree.FormDispatchRegions
{
  y = AveragePool <kernel_shape = [@k], strides = [@stride], pads = [@pad, @pad], ceil_mode = @ceil_mode,
                   count_include_pad = @count_include_pad> (x)
}

pattern transposed_convolution <int stride = 2, int pad = 0, int group = 1, int extra = 0>
    (T[N, C, H, W] x, T[C, F, K, K] w) => (y)
  triggers inductor.layout_optimization, iree.FormDispatchRegions
{
  y = ConvTranspose <strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad], group = @group,
                     output_padding = [@extra, 0]> (x, w)
}
