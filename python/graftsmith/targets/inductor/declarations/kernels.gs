# The operators that operators.py and layers.py translate, with the dtypes that eager mode runs.

def torch_floats = [float, double, float16, bfloat16]
def torch_numbers = torch_floats + [int8, int16, int32, int64, uint8]
def torch_dtypes = torch_numbers + [bool]

kernel Acos, Acosh, Asin, Asinh, Atan, Atanh, AveragePool, BatchNormalization, Ceil, Celu, Conv, ConvTranspose, Cos,
       Cosh, Dropout, Elu, Erf, Exp, Floor, Gelu, Gemm, GlobalAveragePool, GlobalMaxPool, GroupNormalization,
       HardSigmoid, HardSwish, InstanceNormalization, IsInf, IsNaN, LayerNormalization, LeakyRelu, Log, LogSoftmax,
       MaxPool, Mean, Mish, RMSNormalization, Reciprocal, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceMean, Resize,
       Round, Selu, Sigmoid, Sin, Sinh, Softmax, Softplus, Softsign, Sqrt, Tan, Tanh, ThresholdedRelu (T) => (Y)
  require T in torch_floats

kernel Abs, Add, ArgMax, ArgMin, BitwiseAnd, BitwiseNot, BitwiseOr, BitwiseXor, Clip, CumSum, Div, Einsum, Greater,
       GreaterOrEqual, Less, LessOrEqual, MatMul, Max, Min, Mod, Mul, Neg, PRelu, Range, ReduceL1, ReduceProd,
       ReduceSum, ReduceSumSquare, Relu, Sign, Sub, Sum (T) => (Y)
  require T in torch_numbers

kernel And, Cast, CastLike, Concat, ConstantOfShape, DepthToSpace, Equal, Expand, Flatten, Gather, GatherElements,
       Identity, Not, Or, Pad, ReduceMax, ReduceMin, Reshape, ScatterElements, Shape, Size, Slice, SpaceToDepth, Split,
       Squeeze, Tile, Transpose, Trilu, Unsqueeze, Where, Xor (T) => (Y)
  require T in torch_dtypes && Y in torch_dtypes

kernel Constant () => (Y)
  require Y in torch_dtypes

kernel Pow (T, E) => (T)
  require T in torch_floats && E in torch_numbers

kernel QuantizeLinear (T) => (Q)
  require T in torch_floats && Q in [int8, uint8]

kernel DequantizeLinear (Q, T) => (T)
  require T in torch_floats && Q in [int8, uint8, int32]

kernel MatMulInteger, If, Loop () => ()
