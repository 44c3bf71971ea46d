# The first operand is a scalar constant, and the index of the second is out of range.
# verdict: error
# passes: DataflowUseInplaceCalls
# config: DataflowUseInplaceCalls=1
<ir_version: 8, opset_import: ["" : 18]>
inplace_constant_first (float x) => (float y)
{
  y = Elu(x)
}
