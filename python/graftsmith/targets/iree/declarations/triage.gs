# A compilation takes about a second.
def grafts_a_test = 16
def reduction_steps = 30

# Its CPU runtime sets the processor to flush subnormal numbers (runtime/src/iree/base/internal/fpu_state.h).
def flushes_subnormals = 1

# Exp, Sin, Tanh and the like become short polynomials (https://github.com/iree-org/iree/pull/19922).
def function_slack = 8

# The extensions that `convert` asks this target to write.
def converts_to = [".mlir"]
