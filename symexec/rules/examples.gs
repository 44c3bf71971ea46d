# Strings that a rule takes apart cannot be solved for. `rules check` and `rules test` try those that a definition named
# `examples_OPERATOR_ATTRIBUTE` lists, invalid ones included.

def examples_Einsum_equation = [
  "", "->", "i", "i->", "ii", "ii->i", "ij", "ji", "ij->ji", "ij->j", "iji->j", "Az", "aZ->Za", " i j -> j ",
  "i,i", "i,j", "i,i->i", ",i->i", "ij,j", "ij,jk", "ij,jk->ik", "ij,ij->ij", "ij,kj->ki", "bij,bjk->bik", "i,i,i->i",
  "ij,jk,kl->il", "...", "...->...", "...i->...", "i...->...i", "i...j->j...i", "...ii->...i", "...i->i", "...,...",
  "...i,...i", "...ij,...jk->...ik", "i...,i->...",
  "i->j", "i->ii", "i->i->i", "i1", "i@", "i[", "i`", "i{", "i.", "...i...", "i->...i"]

# No rule reads a locale, but a runtime needs one that exists. This is the one that every machine has.
def examples_StringNormalizer_locale = ["C"]

def examples_einsum_subscripts = [
  "i->", "ii->i", "ij->ji", "ij->j", "i,i", "i,j", "ij,jk", "ij,jk->ik", "ij,ij->ij", "bij,bjk->bik", "...i->...",
  "...ij,...jk->...ik", "i->j", "i->ii"]
