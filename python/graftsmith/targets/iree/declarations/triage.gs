# A compilation takes about a second.
def reduction_steps = 30

# The extensions that `convert` asks this target to write.
def converts_to = [".mlir"]
