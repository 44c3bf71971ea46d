# says: pattern_claims_data.gs:2:9: warning: pattern 'found' is undecided: a type that it claims depends on data
pattern found (float[N] x) => (int64[1, N] y)
{
  y = NonZero(x)
}
