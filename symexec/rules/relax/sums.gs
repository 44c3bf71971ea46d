# Relax's reductions, products and normalisations.

rule relax.max, relax.mean, relax.min, relax.prod, relax.std, relax.sum, relax.variance
    since 1 <ints axis?, int keepdims = 0> (T[S...] x) => (T[Y...] y)
  let Y = reduced(S, given(axis) ? reduced_axes(rank(x), axis, 1) : range(rank(x)), keepdims)

rule relax.argmax, relax.argmin since 1 <int axis?, int keepdims = 0> (T[S...] x) => (int64[Y...] y)
  let Y = reduced(S, given(axis) ? [axis_of(axis, rank(x))] : range(rank(x)), keepdims)

rule relax.cumprod, relax.cumsum since 1 <int axis?, int dtype?, int exclusive = 0> (T[S...] x) => (U[Y...] y)
  require exclusive in [0, 1] else "exclusive must be 0 or 1"
  let U = or_else(dtype, T)
  let Y = given(axis) ? S : [size(x)]
  let a = axis_of(or_else(axis, 0), len(Y))

rule relax.nn.log_softmax, relax.nn.softmax since 1 <int axis = -1> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))

def accumulated_dtype(T, U, out_dtype) = or_else(out_dtype, T)
  require given(out_dtype) || T == U else "without out_dtype, the operands need one dtype"

rule relax.matmul since 1 <int out_dtype?> (T[A...] a, U[B...] b) => (V[Y...] y)
  let V = accumulated_dtype(T, U, out_dtype)
  let Y = matrix_product(A, B)

rule relax.outer since 1 (T[M] a, T[N] b) => (T[M, N] y)

rule relax.einsum since 1 <string subscripts> (xs...) => (T[Y...] y)
  let parts = tensors_in(xs)
  let T = dtype(parts[0])
  let Y = einsum_shape(subscripts, parts)

def are_flags(V) = all([v in [0, 1] for v in V])
def dims_at(S, axes) = [S[a] for a in axes_of(axes, len(S))]
  require len(axes) <= len(S) else "there are more axes than dimensions"

rule relax.nn.batch_norm since 1
    <int axis, float epsilon = 0.00001, int center = 1, int scale = 1, float momentum = 0.1, int training = 1>
    (T[S...] x, T[C] gain, T[C] bias, T[C] mean, T[C] variance) => (ys...)
  require are_flags([center, scale, training]) else "center, scale and training must be 0 or 1"
  require C == S[axis_of(axis, rank(x))] else "the parameters need one item for each channel"
  let ys = tuple_or_items([tensor(T, S), tensor(T, [C]), tensor(T, [C])], outputs)

rule relax.nn.layer_norm since 1 <ints axes, float epsilon = 0.00001, int center = 1, int scale = 1>
    (T[S...] x, T[G...] gain, T[G...] bias) => (T[S...] y)
  require are_flags([center, scale]) else "center and scale must be 0 or 1"
  require G == dims_at(S, axes) else "the parameters must have the sizes of the axes"

rule relax.nn.rms_norm since 1 <ints axes, float epsilon = 0.00001> (T[S...] x, T[G...] gain) => (T[S...] y)
  require G == dims_at(S, axes) else "the parameters must have the sizes of the axes"

rule relax.nn.group_norm since 1
    <int num_groups, int channel_axis, ints axes, float epsilon = 0.00001, int center = 1, int scale = 1>
    (T[S...] x, T[C] gain, T[C] bias) => (T[S...] y)
  require are_flags([center, scale]) else "center and scale must be 0 or 1"
  require has_channels(S, C, channel_axis, axes)
  require num_groups >= 1 && C % num_groups == 0 else "num_groups does not divide the channels"

rule relax.nn.instance_norm since 1 <int channel_axis, ints axes, float epsilon = 0.00001, int center = 1, int scale = 1>
    (T[S...] x, T[C] gain, T[C] bias) => (T[S...] y)
  require are_flags([center, scale]) else "center and scale must be 0 or 1"
  require has_channels(S, C, channel_axis, axes)

def has_channels(S, C, channel_axis, axes) = true
  let a = axis_of(channel_axis, len(S))
  require len(axes) < len(S) && !(a in axes_of(axes, len(S))) else "the channel axis is among the axes"
  require C == S[a] else "the parameters need one item for each channel"

rule relax.nn.dropout since 1 <float rate = 0.5> (T[S...] x) => (ys...)
  let ys = tuple_or_items([tensor(T, S), tensor(T, S)], outputs)

rule relax.nn.attention since 1 <float scale?, string causal_mask?>
    (T[B, Q, N, H] query, T[B, K, M, H] key, T[B, K, M, V] content, T[A...] bias?) => (T[B, Q, N, V] y)
  require !given(causal_mask) || causal_mask in ["TopLeft", "BottomRight"] else "causal_mask is not known"
  require M >= 1 && N % M == 0 else "the keys' heads do not divide the query's"
  require !given(bias) || len(A) == 4 && broadcasts_to(A, [B, N, Q, K]) && A[3] == K
    else "the bias does not broadcast to the scores"

rule relax.nn.cross_entropy_with_logits since 1 (T[S...] predictions, T[S...] labels) => (T y)

rule relax.nn.nll_loss since 1 <string reduction = "mean", int ignore_index = -100>
    (T[S...] x, I[J...] labels, T[C] weights?) => (T[Y...] loss)
  require rank(x) >= 1 else "the input is a scalar"
  let a = min(rank(x) - 1, 1)
  require J == without_dim(S, a) else "the labels need the shape of the input without its classes"
  require !given(weights) || C == S[a] else "the weights need one item for each class"
  let Y = loss_shape(labels, S[a], reduction, ignore_index)
