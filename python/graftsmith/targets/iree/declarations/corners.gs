# Valid nodes that IREE refuses or gets wrong even unoptimised. `gen` stays out of them, and out of those in
# ../onnx/corners.gs. `graftsmith rules test --against iree --op OPERATOR` finds what is missing here.

corner MaxPool <int storage_order = 0> (x) => (y)
  require storage_order == 0 else "IREE does not implement storage_order"

corner Conv, ConvTranspose, MaxPool, AveragePool (x) => (y)
  require rank(x) <= 5 else "IREE's windows have at most three dimensions"

corner QuantizeLinear, DequantizeLinear <int block_size = 0> (x, step, zero?) => (y)
  require block_size == 0 else "IREE does not quantise by blocks"

corner Resize <string mode = "nearest", string coordinate_transformation_mode = "half_pixel", int antialias = 0,
               int exclude_outside = 0, ints axes?, string keep_aspect_ratio_policy = "stretch"> (x) => (y)
  require rank(x) == 4 && shape(x)[:2] == shape(y)[:2] else "IREE resizes the height and width of images only"
  require mode != "cubic" && coordinate_transformation_mode in ["half_pixel", "asymmetric"] && antialias == 0
      && exclude_outside == 0 && !given(axes) && keep_aspect_ratio_policy == "stretch"
    else "IREE implements only the common modes of Resize"
  require mode != "linear" || dtype(x) != float16 else "IREE mixes dtypes when it interpolates float16"

def iree_fills_lone_windows(X, Y, K, pads, dilations) = true
  let n = len(K)
  let P = or_else(pads, repeat(0, 2 * n))
  let E = kernel_extents(X[2:], K, dilations)
  require all([Y[2 + i] > 1 || K[i] == 1 || X[2 + i] + P[i] + P[n + i] <= E[i] for i in range(n)])
    else "IREE fails on an axis that has one window, and room to spare"

corner Conv <ints pads?, ints dilations?> (x, w) => (y)
  require iree_fills_lone_windows(shape(x), shape(y), shape(w)[2:], pads, dilations)

corner MaxPool, AveragePool <ints kernel_shape, ints pads?, ints dilations?> (x) => (y)
  require iree_fills_lone_windows(shape(x), shape(y), kernel_shape, pads, dilations)

corner Pad <string mode = "constant"> (x) => (y)
  require mode == "constant" || rank(x) in [3, 4] && shape(x)[:2] == shape(y)[:2]
    else "IREE repeats and reflects only the spatial axes of signals and images"
  require size(x) > 0 else "IREE does not pad an empty tensor"

corner Slice, Gather, Split (x) => (y)
  require size(x) > 0 else "IREE takes no part of an empty tensor"

def iree_sees(t) = !given(t) || is_constant(t)

corner ReduceSum, ReduceMean, ReduceMax, ReduceMin, ReduceProd, ReduceL1, ReduceL2, ReduceSumSquare, ReduceLogSum,
       ReduceLogSumExp, Squeeze, Unsqueeze, Reshape, Expand, Tile, Split, Pad, CumSum (x, operand?) => (y)
  require iree_sees(operand) else "IREE needs axes, shapes and pads to be constants"

corner Slice (x, starts, ends, axes?, steps?) => (y)
  require iree_sees(starts) && iree_sees(ends) && iree_sees(axes) && iree_sees(steps)
    else "IREE needs the bounds of a slice to be constants"

corner MatMul, MatMulInteger (a, b) => (y)
  require min(rank(a), rank(b)) >= 2 || max(rank(a), rank(b)) <= 2
    else "IREE does not multiply a vector by a batch of matrices"

corner Max, Min, Sum, Mean (a, b?) => (y)
  require !given(b) || broadcast(shape(a), shape(b)) == shape(y)
    else "IREE gives the first two operands' result the shape of the whole"

corner Pad since 11 (x, pads) => (y)
  require !known(pads) || none_negative(values(pads)) else "IREE does not crop by negative pads"
