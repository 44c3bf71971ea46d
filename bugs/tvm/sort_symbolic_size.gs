# A binding is moved before the `match_cast` that defines its size.
# verdict: error
# passes: TopologicalSort
# config: DecomposeOpsForTraining=1 TopologicalSort=breadth-first,from-inputs
<ir_version: 8, opset_import: ["" : 18, "relax" : 1]>
sort_symbolic_size (int64[1] sizes = {1}) => (float[1] y)
  <float one = {1.0}>
{
  y = relax.broadcast_to(one, sizes)
}
