# TransposeOptimizer moves Transposes through an operator that broadcasts: it cancels those on its inputs, and gives a
# constant input the rank and the layout that it then needs.

pattern transpose_add (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Add(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Add(x, other)
}

pattern transpose_sub (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Sub(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Sub(x, other)
}

pattern transpose_mul (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Mul(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Mul(x, other)
}

pattern transpose_max (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Max(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Max(x, other)
}

pattern transpose_min (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Min(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Min(x, other)
}

pattern transpose_sum (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Sum(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Sum(x, other)
}

pattern transpose_mean (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Mean(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Mean(x, other)
}

pattern transpose_prelu (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = PRelu(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = PRelu(x, other)
}

pattern transpose_div (T[S...] x, T[S...] other in [1, 4]) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Div(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Div(x, other)
}

pattern transpose_mod (T[S...] x, T[S...] other in [1, 4]) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Mod <fmod = 1> (turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Mod <fmod = 1> (x, other)
}

pattern transpose_pow (T[S...] x, T[S...] other in [0.5, 3]) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Sigmoid(x)
  turned = Transpose <perm = @there> (source)
  other_turned = Transpose <perm = @there> (other)
  result = Pow(turned, other_turned)
  y = Transpose <perm = @back> (result)
} becomes {
  source = Sigmoid(x)
  y = Pow(source, other)
}

pattern transpose_equal (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Equal(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  restored = Equal(x, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_greater (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Greater(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  restored = Greater(x, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_greater_or_equal (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = GreaterOrEqual(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  restored = GreaterOrEqual(x, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_less (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Less(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  restored = Less(x, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_less_or_equal (T[S...] x, T[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = LessOrEqual(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  restored = LessOrEqual(x, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_and (T[S...] x, const T limit, bool[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Less(x, limit)
  turned = Transpose <perm = @there> (source)
  other_turned = Transpose <perm = @there> (other)
  result = And(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  source = Less(x, limit)
  restored = And(source, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_or (T[S...] x, const T limit, bool[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Less(x, limit)
  turned = Transpose <perm = @there> (source)
  other_turned = Transpose <perm = @there> (other)
  result = Or(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  source = Less(x, limit)
  restored = Or(source, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_xor (T[S...] x, const T limit, bool[S...] other) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  source = Less(x, limit)
  turned = Transpose <perm = @there> (source)
  other_turned = Transpose <perm = @there> (other)
  result = Xor(turned, other_turned)
  restored = Transpose <perm = @back> (result)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
} becomes {
  source = Less(x, limit)
  restored = Xor(source, other)
  flags = Cast <to = @T> (restored)
  y = Add(x, flags)
}

pattern transpose_bit_shift (T[S...] x, uint32[S...] other in [0, 3]) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  magnitude = Abs(x)
  source = Cast <to = @(uint32)> (magnitude)
  turned = Transpose <perm = @there> (source)
  other_turned = Transpose <perm = @there> (other)
  result = BitShift <direction = "LEFT"> (turned, other_turned)
  restored = Transpose <perm = @back> (result)
  shifted = Cast <to = @T> (restored)
  y = Add(x, shifted)
} becomes {
  magnitude = Abs(x)
  source = Cast <to = @(uint32)> (magnitude)
  restored = BitShift <direction = "LEFT"> (source, other)
  shifted = Cast <to = @T> (restored)
  y = Add(x, shifted)
}

pattern transpose_where (T[S...] x, bool[S...] other, const T otherwise) => (T[S...] y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  let there = range(rank(x))[1:] + range(rank(x))[:1]
  let back = [index(there, i) for i in range(rank(x))]
{
  turned = Transpose <perm = @there> (x)
  other_turned = Transpose <perm = @there> (other)
  result = Where(other_turned, turned, otherwise)
  y = Transpose <perm = @back> (result)
} becomes {
  y = Where(other, x, otherwise)
}

pattern transpose_add_constant <ints perm> (T[S...] x, const T[N] c) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when shape(result) == shape(turned)
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Add(turned, c)
  y = Transpose <perm = @back> (result)
}

pattern transpose_mul_constant <ints perm> (T[S...] x, const T[M, N] c) => (y)
  triggers onnxruntime.TransposeOptimizer
  when rank(x) >= 2 && size(x) > 1
  when shape(result) == shape(turned)
  let back = [index(perm, i) for i in range(len(perm))]
{
  turned = Transpose <perm = @perm> (x)
  result = Mul(c, turned)
  y = Transpose <perm = @back> (result)
}
