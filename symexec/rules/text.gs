# Operators on strings and tokens.

rule StringConcat since 20 (string[A...] a, string[B...] b) => (string[Y...] y)
  let Y = broadcast(A, B)

rule RegexFullMatch since 20 (string[S...] x) => (bool[S...] y)

rule StringSplit since 20 (string[S...] x) => (string[S..., size(x) == 0 ? 0 : data_size(0)] parts, int64[S...] counts)

# If every word is a stop word, one empty string is left.
rule StringNormalizer since 10 <string case_change_action = "NONE", int is_case_sensitive = 0, strings stopwords?>
    (string[B..., C] x) => (string[B..., count] y)
  require case_change_action in ["NONE", "LOWER", "UPPER"] else "case_change_action is not known"
  require is_case_sensitive in [0, 1] else "is_case_sensitive must be 0 or 1"
  require len(B) == 0 || B == [1] else "the input must be [C] or [1, C]"
  let count = len(or_else(stopwords, [])) == 0 ? max(C, 1) : data_size(1, max(C, 1))

rule TfIdfVectorizer since 9 <string mode, int min_gram_length, int max_gram_length, int max_skip_count,
                              ints ngram_counts, ints ngram_indexes, ints pool_int64s?, strings pool_strings?,
                              floats weights?> (T[B..., C] x) => (float[B..., max(ngram_indexes) + 1] y)
  require mode in ["TF", "IDF", "TFIDF"] else "mode is not known"
  require len(B) <= 1 else "the input must have rank 1 or 2"
  require 1 <= min_gram_length && min_gram_length <= max_gram_length else "the gram lengths are out of order"
  require max_gram_length <= len(ngram_counts) else "the pool has no grams of max_gram_length"
  require max_skip_count >= 0 else "max_skip_count is negative"
  require len(ngram_indexes) >= 1 && none_negative(ngram_indexes) else "ngram_indexes needs items that are not negative"
  require given(pool_strings) == (T == string) && given(pool_int64s) == (T != string)
    else "exactly one pool is needed, of the input's kind"
  require !given(weights) || len(weights) == len(ngram_indexes) else "weights needs one item for each gram"
