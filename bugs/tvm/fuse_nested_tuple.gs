# An item is picked from a tuple in a tuple, and the fused function has no kernel.
# verdict: error
# passes: FuseTIR
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
fuse_nested_tuple (float x, float z) => (float y)
{
  inner = relax.tuple(x, z)
  outer = relax.tuple(inner)
  again = relax.tuple_item <index = 0> (outer)
  y = relax.tuple_item <index = 1> (again)
}
