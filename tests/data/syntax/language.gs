def kinds = [float16, float]

def wrap(value, range) = value < 0 ? value + range : value
  require -range <= value && !(value >= range) else "out of \"range\""

rule Abs, com.example.Op since 6 until 12 <int kernel, ints perm?, float value = -1.5, string mode = "a"> (T[S...] x,
    T[] b?, seq(T[]) s, xs...) => (T[product(S[:kernel]), S[1:]..., ?, 2] y, ys...)
  let range = [a * b % 2 for a, b in zip(S, S) if a in [1, S..., -2]]
  value y = range(len(range)) + values(x)[1:-1]
  ensure optional(x) || value / (kernel - 1) != 0

signature Clip since 13 (T, T?, T...) => (T)
  require T in kinds

kernel Constant () => (T)

corner Squeeze (x, axes?) => (y)
  require !given(axes)

ranges Sqrt (x) => (y)
  prefer low(x) >= 0
  range y = [0, sqrt(high(x))]

pattern all <int s = 1, ints to> (T[M, 2 * M] x in [0, M - 1], const T c = 0.5, const int64[2] in = [M, -1]) => (y)
  triggers onnxruntime.Pass, iree."two-words"
  config "key" = "1"
  import "ai.onnx.ml" = 4
  require s > 0
  when single_use(when)
{
  when = Op <a = @s, b = [@s, 1, @to...], to = @T, d: ints = @(reverse(to))> (x, c, in)
  y = If (when) <
    then_branch = t () => (T[M] u)
    {
      u = local.F <a = @s> (x)
    }
  >
} becomes {
  y = Identity(x)
}

<domain: "local", opset_import: ["" : 17]>
F <a> (x) => (y)
{
  y = Neg(x)
}

<ir_version: 8, opset_import: ["" : 17]>
seed (const float[2] w in [-0.5, 0.5]) => (float[2] y)
  <uint8[2] absent = ...>
{
  y = Constant <sparse_value: sparse_tensor = [float[2] ..., float[1] {3.0}, int64[1] {1}]> ()
}
