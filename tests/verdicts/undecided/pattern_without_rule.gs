# says: pattern_without_rule.gs:4:7: warning: pattern 'mystery' is undecided
pattern mystery (float[N] x) => (float[N] y)
{
  y = example.Mystery(x)
}
