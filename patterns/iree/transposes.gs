# Transposes that IREE moves through their neighbours, or folds into their indexing maps.

pattern transposed_operand (T[K, M] a, T[K, N] b) => (T[M, N] y)
  triggers iree.PropagateLinalgTranspose
{
  turned = Transpose <perm = [1, 0]> (a)
  y = MatMul(turned, b)
}

pattern transposed_product <ints perm> (T[B, M, K] a, T[B, K, N] b) => (y)
  triggers iree.PropagateLinalgTranspose
  when perm != [0, 1, 2]
  when B > 1 && M > 1 && N > 1
{
  p = MatMul(a, b)
  y = Transpose <perm = @perm> (p)
}

pattern transposes_around_add <ints first, ints second> (T[A, B, C] x, T[S...] other) => (y)
  triggers iree.PropagateLinalgTranspose
  when first != [0, 1, 2]
  when A > 1 && B > 1 && C > 1
{
  turned = Transpose <perm = @first> (x)
  added = Add(turned, other)
  y = Transpose <perm = @second> (added)
}

pattern transposed_slice <ints perm, int axis> (T[A, B, C] x, const int64 index = 0) => (y)
  triggers iree.PropagateLinalgTranspose
  when perm != [0, 1, 2]
  when A > 1 && B > 1 && C > 1
{
  turned = Transpose <perm = @perm> (x)
  picked = Gather <axis = @axis> (turned, index)
  y = Abs(picked)
} becomes {
  picked = Gather <axis = @(perm[axis])> (x, index)
  turned = Transpose <perm = @(perm[(axis + 3) % 3 == 0 ? 1 : 0] < perm[(axis + 3) % 3 == 2 ? 1 : 2] ? [0, 1] : [1, 0])>
      (picked)
  y = Abs(turned)
}

pattern transposed_reshape (T[A, B, 2 * C] x, const int64[4] target = [2, C, A, B]) => (y)
  triggers iree.PropagateLinalgTranspose
  when A > 1 && B > 1
{
  turned = Transpose <perm = [2, 0, 1]> (x)
  split = Reshape(turned, target)
  y = Abs(split)
} becomes (const int64[4] sizes = [A, B, 2, C]) {
  split = Reshape(x, sizes)
  positive = Abs(split)
  y = Transpose <perm = [2, 3, 0, 1]> (positive)
}

pattern transposed_pad (T[A, B, C] x, const int64[6] pads = [0, 1, 2, 1, 0, 1], const T fill) => (y)
  triggers iree.PropagateLinalgTranspose
  config "iree-global-opt-enable-sink-transpose-through-pad" = "true"
  when A > 1 && B > 1 && C > 1
{
  turned = Transpose <perm = [2, 0, 1]> (x)
  padded = Pad(turned, pads, fill)
  y = Abs(padded)
} becomes (const int64[6] moved = [1, 2, 0, 0, 1, 1]) {
  padded = Pad(x, moved, fill)
  positive = Abs(padded)
  y = Transpose <perm = [2, 0, 1]> (positive)
}

pattern channels_last_conv (T[N, H, W, C] x, const T[F, C, 2, 2] w) => (y)
  triggers iree.PropagateLinalgTranspose
  config "iree-global-opt-propagate-transposes-through-conv" = "true"
  when C > 1
{
  first = Transpose <perm = [0, 3, 1, 2]> (x)
  convolved = Conv(first, w)
  y = Transpose <perm = [0, 2, 3, 1]> (convolved)
}

pattern inner_concat <int axis = 1> (T[S...] a, T[R...] b) => (y)
  triggers iree.DecomposeConcat
  when axis > 0 && S[0] > 1
{
  y = Concat <axis = @axis> (a, b)
}
