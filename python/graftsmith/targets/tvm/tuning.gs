# The schedule primitives that `tune` may choose for TVM (docs/reference/tuning.md). `--primitives FILE` adds to them.
#
# A definition called PLACE_NAME is a primitive for that place of a loop nest. It takes the facts that it needs, by
# name, and gives its steps. The solver keeps tile sizes within what it requires.

def vectors(width, lanes) = (width + lanes - 1) / lanes

def outer_parallel(cores, outer) = [["parallel", "$loop"]]
  require cores > 1 && outer > 1

def in_pieces(piece) = [["split", "$loop", ["$none", piece], "->", "$pieces", "$piece"], ["vectorize", "$piece"]]

# LLVM handles a long vector badly unless its length is a power of two.
def vectorised(width, lanes) =
  width <= lanes || width in [2 * lanes, 4 * lanes, 8 * lanes] || width % lanes != 0
    ? [["vectorize", "$loop"]]
    : [in_pieces(width % (2 * lanes) == 0 ? 2 * lanes : lanes)..., ["unroll", "$pieces"]]

def inner_vectorize(width, lanes) = vectorised(width, lanes)
  require width > 1 && width <= 8 * lanes

def tile_unroll(height, width, lanes, registers) = [["unroll", "$loop"]]
  require height * vectors(width, lanes) <= 2 * registers

# The limit keeps LLVM's time down.
def reduction_unroll(depth, height, width, lanes) = [["unroll", "$loop"]]
  require depth <= 16 && depth * height * vectors(width, lanes) <= 128

def copy_vectorize(extent, lanes) = extent <= 8 * lanes ? vectorised(extent, lanes) : in_pieces(lanes)
  require extent > 1 && (extent <= 2 * lanes || extent % lanes == 0)
