# Two LabelEncoders in a row become one.

pattern encode_through_strings (T[S...] x) => (T[S...] y)
  triggers onnxruntime.LabelEncoderFusion
  import "ai.onnx.ml" = 4
  when single_use(names)
{
  signs = Sign(x)
  keys = Cast <to = @(int64)> (signs)
  names = ai.onnx.ml.LabelEncoder <keys_int64s = [-1, 0, 1], values_strings = ["minus", "zero", "plus"],
                                   default_string = "other"> (keys)
  codes = ai.onnx.ml.LabelEncoder <keys_strings = ["plus", "minus"], values_int64s = [2, 1], default_int64 = 3> (names)
  factors = Cast <to = @T> (codes)
  y = Mul(x, factors)
} becomes {
  signs = Sign(x)
  keys = Cast <to = @(int64)> (signs)
  codes = ai.onnx.ml.LabelEncoder <keys_int64s = [-1, 0, 1], values_int64s = [1, 3, 2], default_int64 = 3> (keys)
  factors = Cast <to = @T> (codes)
  y = Mul(x, factors)
}

pattern encode_through_integers (T[S...] x, int64[S...] keys in [0, 4]) => (T[S...] y)
  triggers onnxruntime.LabelEncoderFusion
  import "ai.onnx.ml" = 4
  when single_use(middle)
{
  middle = ai.onnx.ml.LabelEncoder <keys_int64s = [0, 1, 2], values_int64s = [10, 20, 30], default_int64 = 40> (keys)
  codes = ai.onnx.ml.LabelEncoder <keys_int64s = [20, 30, 40], values_int64s = [1, 2, 3], default_int64 = 4> (middle)
  shifts = Cast <to = @T> (codes)
  y = Add(x, shifts)
} becomes {
  codes = ai.onnx.ml.LabelEncoder <keys_int64s = [0, 1, 2], values_int64s = [4, 1, 2], default_int64 = 3> (keys)
  shifts = Cast <to = @T> (codes)
  y = Add(x, shifts)
}
