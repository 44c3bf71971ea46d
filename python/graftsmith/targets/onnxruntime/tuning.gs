# The session options that `tune` may choose for ONNX Runtime (docs/reference/tuning.md). `--primitives FILE` adds to them.
#
# A definition called session_NAME gives an option, then the values to try besides its default.

def session_level = ["graph_optimization_level", "ORT_ENABLE_EXTENDED", "ORT_ENABLE_BASIC"]
def session_order = ["execution_order", "PRIORITY_BASED"]
def session_arena = ["enable_cpu_mem_arena", false]
def session_memory_pattern = ["enable_mem_pattern", false]
def session_memory_reuse = ["enable_mem_reuse", false]
def session_prepacking = ["session.disable_prepacking", "1"]

def session_threads(cores) = ["intra_op_num_threads", [n for n in [1, 2, 4, 8, 16, 32, 64] if n < cores]...]
  require cores > 1
def session_mode(cores) = ["execution_mode", "ORT_PARALLEL"]
  require cores > 1
def session_spinning(cores) = ["session.intra_op.allow_spinning", "0"]
  require cores > 1
def session_blocks(cores) = ["session.dynamic_block_base", "4"]
  require cores > 1
