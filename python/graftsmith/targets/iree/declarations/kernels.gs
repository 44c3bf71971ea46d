# What IREE's ONNX front end lowers and its CPU backend runs. IREE has no table to ask, so these were found by compiling
# each operator for each dtype, and comparing with ONNX's reference evaluator. What is not listed was wrong or not tried.

def iree_narrow_floats = [float16, float]
def iree_floats = iree_narrow_floats + [double]
def iree_wide_numbers = iree_floats + [int32, int64]
def iree_signed = iree_wide_numbers + [int8]
def iree_numbers = iree_signed + [uint8]
def iree_dtypes = iree_numbers + [bool]

kernel Concat, Sum, Mean, Max, Min since 1 (T...) => (T) require T in iree_dtypes

kernel Identity, Transpose, Flatten, Reshape, Squeeze, Unsqueeze, Expand, Tile, Slice, Split, Gather, Pad, Trilu, Cast,
       Constant, ConstantOfShape, Shape, DepthToSpace, SpaceToDepth, Where, Equal, Not, And, Or, Xor, ReduceMax,
       ReduceMin since 1 (T) => (U)
  require T in iree_dtypes
  require U in iree_dtypes

kernel If since 1 (T) => (U...) require U in iree_dtypes

kernel Add, Sub, Mul, Div, Sign, Clip, Less, Greater, LessOrEqual, GreaterOrEqual, ArgMax, ArgMin, BitwiseAnd, BitwiseOr,
       BitwiseXor, BitwiseNot since 1 (T) => (U)
  require T in iree_numbers

# With uint8, these read the values as signed.
kernel Abs, Neg, Relu, MaxPool since 1 (T) => (U) require T in iree_signed

kernel MatMul, PRelu, CumSum, ReduceSum, ReduceProd, ReduceL1 since 1 (T) => (T) require T in iree_wide_numbers

kernel Ceil, Floor, Round, Reciprocal, Sqrt, Gemm, Conv, ConvTranspose, AveragePool, GlobalAveragePool, ReduceMean,
       ReduceL2, ReduceSumSquare, BatchNormalization, InstanceNormalization, LayerNormalization since 1 (T) => (T)
  require T in iree_floats

# An executable is linked without libm, and IREE has its own approximations only up to single precision.
kernel Exp, Log, Tanh, Sigmoid, Erf, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Asinh, Atanh, Acosh, Softplus, Elu,
       Selu, Celu, LeakyRelu, HardSigmoid, HardSwish, Mish, Gelu, ThresholdedRelu, Shrink, Softmax, LogSoftmax, Hardmax,
       IsNaN, IsInf, LpNormalization, ReduceLogSum, ReduceLogSumExp, Resize since 1 (T) => (U)
  require T in iree_narrow_floats

kernel Softsign since 22 (T) => (T) require T in iree_narrow_floats

kernel Pow since 1 (T, U) => (T)
  require T in iree_narrow_floats
  require U in iree_narrow_floats

kernel Mod since 1 (T) => (T) require T in iree_narrow_floats + [int8, int32, int64]

kernel QuantizeLinear since 1 (T) => (Q)
  require T in [float]
  require Q in [int8, uint8]

kernel DequantizeLinear since 1 (Q) => (T)
  require T in [float]
  require Q in [int8, uint8]

kernel MatMulInteger since 1 (Q) => (T) require Q in [int8, uint8]
