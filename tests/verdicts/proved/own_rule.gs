# says: proved    pattern twice
rule example.Twice since 1 (T[N] x) => (T[2 * N] y)

pattern twice (float[N] x) => (float[4 * N] y)
{
  h = example.Twice(x)
  y = example.Twice(h)
}
