# Relax's tuples, shape values and local functions (docs/reference/relax.md).

# The domain whose closures, tuples and shape values near misses bring in, for a target that has kernels for them.
def forms_domain = "relax"

# A tuple is a sequence whose items are known.
rule relax.tuple since 1 (xs...) => (t)
  let t = sequence(xs)

rule relax.tuple_item since 1 <int index> (t) => (y)
  require 0 <= index && index < len(items_of_tuple(t)) else "the index is out of range"
  let y = items(t)[index:][0]

def items_of_tuple(t) = items(t)
  require kind(t) == "sequence" && known(items(t)) else "a tuple is expected"

# An operator whose result is a tuple gives its items, or to a node with one output the whole.
def tuple_or_items(parts, count) = count == 1 ? [sequence(parts)] : parts
  require count in [1, len(parts)] else "the node needs one output for each item, or one for the tuple"
# One that takes a tuple takes its items too.
def tensors_in(xs) = parts
  let parts = len(xs) == 1 && kind(xs[0]) == "sequence" ? items_of_tuple(xs[0]) : xs
  require len(parts) >= 1 else "at least one tensor is needed"
  require all([kind(x) == "tensor" for x in parts]) else "the inputs must be tensors, or one tuple of them"
  require all([dtype(x) == dtype(parts[0]) for x in parts]) else "the tensors differ in dtype"

rule relax.alias since 1 (x) => (y)
  let y = x

rule relax.closure since 1 <graph body> (xs...) => (ys...)
  require inputs_of(body) == len(xs) else "the body needs one input for each of the node's"
  require outputs_of(body) == outputs else "the body needs one output for each of the node's"
  let ys = run(body, xs)

# A shape value is a vector of int64.
def sizes_in(s) = V
  let V = vector_of(s)
  require none_negative(V) else "a size is negative"

rule relax.shape_of since 1 (T[S...] x) => (int64[rank(x)] s)
  value s = S

rule relax.tensor_to_shape, relax.shape_to_tensor since 1 (int64[N] x) => (int64[N] y)
  require !known(x) || none_negative(values(x)) else "a size is negative"
  value y = values(x)

rule relax.size since 1 (T[] x) => (int64 y)
  value y = [size(x)]

rule relax.match_cast since 1 (T[S...] x, int64[] target?) => (T[S...] y)
  require !given(target) || vector_of(target) == S else "the tensor has another shape"
  value y = values(x)
