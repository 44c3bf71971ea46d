# What the oracle and the reducer know of operators (docs/triage.md). Each definition is a plain list of names.

# These move, select or compare values, and so add no rounding error; except where they narrow a float.
def exact_operators = [
  "Abs", "ArgMax", "ArgMin", "Cast", "CastLike", "Ceil", "CenterCropPad", "Clip", "Compress", "Concat", "Constant",
  "ConstantOfShape", "DepthToSpace", "Equal", "Expand", "EyeLike", "Flatten", "Floor", "Gather", "GatherElements",
  "GatherND", "GlobalMaxPool", "Greater", "GreaterOrEqual", "Hardmax", "Identity", "IsInf", "IsNaN", "Less",
  "LessOrEqual", "Max", "MaxPool", "Min", "Neg", "NonZero", "OneHot", "Pad", "ReduceMax", "ReduceMin", "Relu",
  "Reshape", "ReverseSequence", "Round", "Shape", "Sign", "Size", "Slice", "SpaceToDepth", "Split", "Squeeze", "Tile",
  "TopK", "Transpose", "Trilu", "Unique", "Unsqueeze", "Where"]

# These round their first input to a multiple of their second. A compiler may be a step off.
def quantising_operators = ["QuantizeLinear", "com.microsoft.QuantizeLinear"]

def random_operators = [
  "Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"]

def commutative_operators = ["Add", "And", "Equal", "Max", "Min", "Mul", "Or", "Sum", "Xor"]

# Stand-ins for a node that a failure needs only as a neighbour. They take one input and keep its type.
def neutral_operators = ["Identity", "Neg", "Abs", "Not"]
