# Loops for the scheduler to fuse and the C++ back end to vectorise, around operators with much index arithmetic.

pattern padded_rows <int axis = 0, string mode = "constant"> (T[M, N] x, const int64[4] pads = [0, P, 0, Q]) => (y)
  triggers inductor.codegen
  require P <= 3 && Q <= 3
{
  wide = Pad <mode = @mode> (x, pads)
  top = ReduceMax <axes = [@axis]> (wide)
  y = Sub(wide, top)
}

pattern strided_slice_of_transpose (T[M, N] x, const int64[1] start, const int64[1] end, const int64[1] axes,
                                    const int64[1] step) => (y)
  triggers inductor.codegen
  when values(step)[0] != 1
{
  t = Transpose(x)
  part = Slice(t, start, end, axes, step)
  y = Mul(part, part)
}

pattern position_of_maximum <int axis = 0, int keepdims = 1> (T[A, B, C] x) => (y)
  triggers inductor.codegen
{
  t = Transpose <perm = [0, 2, 1]> (x)
  r = Relu(t)
  position = ArgMax <axis = @axis, keepdims = @keepdims> (r)
  y = Cast <to = @T> (position)
}

pattern narrow_integers (T[S...] x in [-100, 100], const int8 divisor in [2, 5]) => (T[S...] y)
  triggers inductor.vectorization
  when size(x) >= 8
{
  small = Cast <to = 3> (x)
  square = Mul(small, small)
  rest = Mod(square, divisor)
  y = Cast <to = @T> (rest)
}

pattern masked_select (T[S...] x, T[S...] other, const T limit) => (T[S...] y)
  triggers inductor.vectorization
  when size(x) >= 8
{
  above = Greater(x, limit)
  below = Less(x, other)
  mask = Xor(above, below)
  y = Where(mask, x, other)
}

pattern pooled_twice <int k = 2, int stride = 1, int pad = 0, int ceil_mode = 0, int count_include_pad = 0>
    (T[N, C, H, W] x) => (y)
  triggers inductor.codegen
{
  mean = AveragePool <kernel_shape = [@k, @k], strides = [@stride, @stride], pads = [@pad, @pad, @pad, @pad],
                      ceil_mode = @ceil_mode, count_include_pad = @count_include_pad> (x)
  y = MaxPool <kernel_shape = [2, 2], strides = [@stride, @stride], pads = [1, 1, 1, 1], ceil_mode = @ceil_mode> (mean)
}

pattern scatter_then_read (T[M, N] x, int64[1, N] rows in [0, M - 1], T[1, N] updates) => (T[M, N] y)
  triggers inductor.codegen
{
  fresh_copy = Neg(x)
  written = ScatterElements(fresh_copy, rows, updates)
  y = Add(written, fresh_copy)
}

pattern two_statistics <int axis = 0> (T[A, B, C] x) => (y)
  triggers inductor.loop_fusion
  when A > 1 && B > 1 && C > 1
{
  top = ReduceMax <axes = [@axis]> (x)
  bottom = ReduceMin <axes = [@axis]> (x)
  y = Sub(top, bottom)
}
