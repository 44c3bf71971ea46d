# Valid nodes that OpenVINO refuses. `gen` stays out of them, and out of ONNX Runtime's corners.

corner Bernoulli, BitCast, CausalConvWithState, CumProd, Det, ImageDecoder, LinearAttention, MelWeightMatrix, Optional,
       OptionalGetElement, OptionalHasElement, SequenceErase, SequenceInsert, SequenceMap, SwiGLU, TfIdfVectorizer () => ()
  require false else "OpenVINO's importer lacks the operator"

corner SequenceAt, SequenceConstruct, SequenceEmpty, SequenceLength, SplitToSequence, ConcatFromSequence () => ()
  require false else "OpenVINO's importer takes sequences in a few forms only, and loses the dtypes of their items"

corner Constant since 12 until 12 <tensor value?> () => (y)
  require given(value) else "OpenVINO reads value_int and the like from opset 13 on"

corner Resize (x) => (y)
  require rank(x) < 4 || shape(x)[:2] == shape(y)[:2] else "OpenVINO resizes the spatial axes only"

corner Pad <string mode = "constant"> (x) => (y)
  require mode != "wrap" else "OpenVINO's importer lacks the mode"
  require dtype(x) != bool else "OpenVINO does not pad booleans"

corner ReduceMean, ReduceSum, ReduceProd, ReduceL1, ReduceL2, ReduceLogSum, ReduceLogSumExp, ReduceSumSquare (x) => (y)
  require bits(dtype(x)) >= 32 else "OpenVINO does not add up bytes"

corner Pow (x) => (y)
  require is_float(dtype(x)) else "nothing defines an integer to a negative power, and OpenVINO computes it in floats"
