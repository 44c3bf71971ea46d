# What `mine` knows of operators (docs/reference/mining.md).

# Each keeps its input's type, and hardly any pass looks for it. The first that a target has for a dtype stands in for
# a producer or a consumer that was cut away, unless the pass turns out to rewrite it.
def stand_in_operators = ["Neg", "Abs", "Not", "Sin", "Atan"]

# One of these combines a block of constants with a tensor of the seed, where the model has no node that does.
def joining_operators = ["Sub", "Xor"]
