# Each pair is one transformer, which runs at two levels under two names.
def twin_passes = [
  "GeluFusionL1", "GeluFusionL2", "LayerNormFusionL1", "LayerNormFusionL2", "TransposeOptimizer",
  "TransposeOptimizer_CPUExecutionProvider"]
