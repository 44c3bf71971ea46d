# says: wrong_at_some_ranks.gs:5:33: error: pattern 'narrow' declares a type that does not follow
# says: S = [1, 1, 1, 1]
rule example.Narrow since 1 (T[S...] x) => (y)
  let y = tensor(rank(x) > 3 ? float16 : T, S)
pattern narrow (T[S...] x) =>  (T[Y...] y)
{
  y = example.Narrow(x)
}
