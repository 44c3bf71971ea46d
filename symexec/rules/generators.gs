# Operators that make a tensor from attributes, scalars or a shape.

rule Constant since 1 <tensor value?, sparse_tensor sparse_value?, int value_int?, ints value_ints?, float value_float?,
                       floats value_floats?, string value_string?, strings value_strings?> () => (y)
  require count_true([given(value), given(sparse_value), given(value_int), given(value_ints), given(value_float),
                      given(value_floats), given(value_string), given(value_strings)]) == 1
    else "exactly one attribute must give the constant"
  let y = given(value) ? value
    : given(sparse_value) ? sparse_value
    : given(value_int) ? tensor(int64, [], [value_int])
    : given(value_ints) ? tensor(int64, [len(value_ints)], value_ints)
    : given(value_float) ? tensor(float, [], [value_float])
    : given(value_floats) ? tensor(float, [len(value_floats)], value_floats)
    : tensor(string, given(value_string) ? [] : [len(value_strings)])
  element y[] = or_else(value_int, value_float) if given(value_int) || given(value_float)
  element y[i] = size(y) == 0 ? 0 : or_else(value_ints, value_floats)[i] if given(value_ints) || given(value_floats)

rule ConstantOfShape since 9 <tensor value?> (int64[] target) => (T[Y...] y)
  let fill = or_else(value, tensor(float, [1], [0.0]))
  require size(fill) == 1 else "the value must have one element"
  let T = dtype(fill)
  let Y = vector_of(target)
  require none_negative(Y) else "a dimension is negative"
  value y = repeat(values(fill)[0], product(Y))
  element y[I...] = values(fill)[0]

rule Range since 11 (T[] start, T[] limit, T[] delta) => (T[count] y)
  let first = scalar_of(start)
  let span = scalar_of(limit) - first
  let step = scalar_of(delta)
  require !known(delta) || step != 0 else "delta is 0"
  let count = !known(start) || !known(limit) || !known(delta) ? data_size(0)
    : is_float(T) ? max(integer(ceil(span / step)), 0)
    : max(step > 0 ? ceil_div(span, step) : ceil_div(-span, -step), 0)
  value y = is_integer(T) ? [first + i * step for i in range(count)] : unknown
  # The specification also describes it as adding delta again and again.
  element y[i] = !is_float(T) ? direct
    : concrete(count) && count <= 1024 ? stably(direct, sum(k < count if k <= i: k == 0 ? flat(start, 0) : delta))
    : roughly(direct, i * max(abs(start), abs(direct)))
  where direct = start + i * flat(delta, 0)

rule EyeLike since 9 <int dtype?, int k = 0> (T[M, N] x) => (U[M, N] y)
  let U = or_else(dtype, T)
  element y[i, j] = j == i + k ? 1 : 0

rule OneHot since 9 <int axis = -1> (I[S...] indices, D[] depth, T[2] off_on) => (T[Y...] y)
  require is_scalar(depth) else "depth must be a scalar"
  let classes = !known(depth) ? data_size(1) : is_float(D) ? integer(scalar_of(depth)) : scalar_of(depth)
  require classes >= 1 else "depth must be positive"
  let Y = with_new_dim(S, axis, classes)
  element y[O...] = opset < 11 && i < 0 ? undefined(T) : from_front(i, classes) == O[a] ? off_on[1] : off_on[0]
  where a = from_front(axis, len(Y))
  where i = integer(indices[without_dim(O, a)])

rule RandomNormal since 1 <ints shape, int dtype = 1, float mean = 0.0, float scale = 1.0, float seed?> ()
    => (dtype[shape...] y)
  require none_negative(shape) else "a dimension is negative"
  require scale >= 0.0 else "scale is negative"

rule RandomUniform since 1 <ints shape, int dtype = 1, float low = 0.0, float high = 1.0, float seed?> ()
    => (dtype[shape...] y)
  require none_negative(shape) else "a dimension is negative"
  require low <= high else "low is above high"

rule RandomNormalLike since 1 <int dtype?, float mean = 0.0, float scale = 1.0, float seed?> (T[S...] x) => (U[S...] y)
  require scale >= 0.0 else "scale is negative"
  let U = or_else(dtype, T)

rule RandomUniformLike since 1 <int dtype?, float low = 0.0, float high = 1.0, float seed?> (T[S...] x) => (U[S...] y)
  require low <= high else "low is above high"
  let U = or_else(dtype, T)

rule Bernoulli since 15 <int dtype?, float seed?> (T[S...] x) => (U[S...] y)
  let U = or_else(dtype, T)

rule Multinomial since 7 <int dtype = 6, int sample_size = 1, float seed?> (T[N, C] x) => (dtype[N, sample_size] y)
  require sample_size >= 1 else "sample_size must be positive"
  require C >= 1 else "there is no class"
