# The unoptimised side is ONNX Runtime's.
def own_kernels = 0

# Its kernels and its transformations promise nothing for NaN and infinities.
def assumes_finite = 1

# It takes the default of an input for a constant.
def constant_defaults = 1

# It rearranges arithmetic: a quantisation becomes x * a + b, and Softplus takes a difference. Their errors are of the
# size of the operands' last places, however small the result is. OpenVINO is not known to state a bound. These are
# from campaigns on 2026.5.1, whose largest such error was 3.8e-6, in Softplus at -50.
def tolerance = 0.00002
def rounding_slack = 8
