# How Inductor is tested (docs/reference/workers.md).

# PyTorch never sees the ONNX node, and takes much that ONNX does not.
def judges_validity = false
# Eager mode only stands in for the specification, through a translation that is not PyTorch's.
def own_kernels = 0

# The vectorised erf, and so Gelu, is a polynomial of five terms (ATen/cpu/vec/vec256/vec256_float.h).
def function_slack = 8

# A compilation costs a second or two, however small the model.
def grafts_a_test = 16
def reduction_steps = 24

def default_share = 0.8
def usages = [
  "backward=1", "sharing=1", "dynamic=1",
  "mutation=operands", "mutation=views", "mutation=slices", "mutation=buffers",
  "inputs=transposed", "inputs=channels_last", "inputs=strided", "inputs=sliced", "inputs=aliased"]

def stages = ["decompositions", "codegen", "vectorization", "loop_fusion", "inplace_buffers", "layout_optimization"]
