# What the oracle and the reducer know of operators (docs/reference/triage.md). Each definition is a plain list of names.

# These move, select or compare values, and so add no rounding error; except where they narrow a float.
def exact_operators = [
  "Abs", "ArgMax", "ArgMin", "Cast", "CastLike", "Ceil", "CenterCropPad", "Clip", "Compress", "Concat", "Constant",
  "ConstantOfShape", "DepthToSpace", "Equal", "Expand", "EyeLike", "Flatten", "Floor", "Gather", "GatherElements",
  "GatherND", "GlobalMaxPool", "Greater", "GreaterOrEqual", "Hardmax", "Identity", "IsInf", "IsNaN", "Less",
  "LessOrEqual", "Max", "MaxPool", "Min", "Neg", "NonZero", "OneHot", "Pad", "ReduceMax", "ReduceMin", "Relu",
  "Reshape", "ReverseSequence", "Round", "Shape", "Sign", "Size", "Slice", "SpaceToDepth", "Split", "Squeeze", "Tile",
  "TopK", "Transpose", "Trilu", "Unique", "Unsqueeze", "Where",
  "relax.abs", "relax.alias", "relax.argmax", "relax.argmin", "relax.astype", "relax.broadcast_to", "relax.ceil",
  "relax.clip", "relax.concat", "relax.equal", "relax.expand_dims", "relax.flatten", "relax.flip", "relax.floor",
  "relax.full", "relax.full_like", "relax.gather_elements", "relax.greater", "relax.greater_equal", "relax.isfinite",
  "relax.isinf", "relax.isnan", "relax.layout_transform", "relax.less", "relax.less_equal", "relax.match_cast",
  "relax.max", "relax.maximum", "relax.min", "relax.minimum", "relax.negative", "relax.nn.batch_flatten",
  "relax.nn.max_pool1d", "relax.nn.max_pool2d", "relax.nn.max_pool3d", "relax.nn.pad", "relax.nn.pixel_shuffle",
  "relax.nn.relu", "relax.not_equal", "relax.ones", "relax.ones_like", "relax.permute_dims", "relax.repeat",
  "relax.reshape", "relax.round", "relax.shape_of", "relax.shape_to_tensor", "relax.sign", "relax.size", "relax.split",
  "relax.squeeze", "relax.stack", "relax.strided_slice", "relax.take", "relax.tensor_to_shape", "relax.tile",
  "relax.tril", "relax.triu", "relax.trunc", "relax.tuple", "relax.tuple_item", "relax.where", "relax.zeros",
  "relax.zeros_like"]

# These round their first input to a multiple of their second. A compiler may be a step off.
def quantising_operators = ["QuantizeLinear", "com.microsoft.QuantizeLinear", "relax.quantize"]

# These take the shape of their result, in which 0 or -1 may stand for a size.
def shaping_operators = ["Reshape"]

# Their second input is an exponent.
def raising_operators = ["Pow", "relax.power"]

def random_operators = [
  "Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"]

def commutative_operators = [
  "Add", "And", "Equal", "Max", "Min", "Mul", "Or", "Sum", "Xor", "relax.add", "relax.equal", "relax.maximum",
  "relax.minimum", "relax.multiply"]

# Stand-ins for a node that a failure needs only as a neighbour. They take one input and keep its type.
def neutral_operators = ["Identity", "Neg", "Abs", "Not"]

# These pack their inputs into a tuple, and pick the item at their attribute `index`.
def tuple_operators = ["relax.tuple"]
def tuple_item_operators = ["relax.tuple_item"]
