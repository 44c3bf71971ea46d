# The unoptimised side is ONNX Runtime's.
def own_kernels = 0

# Its kernels and its transformations promise nothing for NaN and infinities.
def assumes_finite = 1

# It takes the default of an input for a constant.
def constant_defaults = 1
