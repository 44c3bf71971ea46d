# The classical models of ai.onnx.ml. An input of rank 1 is a single sample.

def sample_count(S) = len(S) == 1 ? 1 : S[0]
  require len(S) in [1, 2] else "the input must have rank 1 or 2"
def score_transform(name) = name
  require name in ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"] else "post_transform is not known"
# The dtype and the number of the labels, which are given either as integers or as strings.
def label_set(numbers, names) = given(names) ? [string, len(names)] : [int64, len(numbers)]
  require given(numbers) != given(names) else "exactly one list of labels is needed"
def per_feature(V, n) = !given(V) || len(V) in [1, n]

rule ai.onnx.ml.ArrayFeatureExtractor since 1 (T[B..., C] x, int64[] indices) => (T[Y..., size(indices)] y)
  require !known(indices) || all([0 <= i && i < C for i in values(indices)]) else "an index is out of range"
  let Y = len(B) == 0 ? [1] : B
  element y[I..., k] = x[I[:len(B)]..., flat(indices, k)]

rule ai.onnx.ml.Binarizer since 1 <float threshold = 0.0> (T[S...] x) => (T[S...] y)
  element y[I...] = x[I] > threshold ? 1 : 0

rule ai.onnx.ml.CastMap since 1 <string cast_to = "TO_FLOAT", string map_form = "DENSE", int max_map = 1> (m)
    => (U[1, map_form == "SPARSE" ? max_map : data_size(0)] y)
  require kind(m) == "map" else "the input must be a map"
  require cast_to in ["TO_FLOAT", "TO_STRING", "TO_INT64"] else "cast_to is not known"
  require map_form == "DENSE" || map_form == "SPARSE" && max_map >= 1 else "map_form is DENSE, or SPARSE with a max_map"
  let U = cast_to == "TO_FLOAT" ? float : cast_to == "TO_STRING" ? string : int64

rule ai.onnx.ml.CategoryMapper since 1 <ints cats_int64s?, strings cats_strings?> (T[S...] x) => (U[S...] y)
  require given(cats_int64s) && given(cats_strings) && len(cats_int64s) == len(cats_strings)
    else "two lists of categories of one length are needed"
  let U = T == string ? int64 : string

rule ai.onnx.ml.DictVectorizer since 1 <ints int64_vocabulary?, strings string_vocabulary?> (m) => (T[1, count] y)
  require kind(m) == "map" else "the input must be a map"
  let T = dtype(m)
  let count = label_set(int64_vocabulary, string_vocabulary)[1]

rule ai.onnx.ml.FeatureVectorizer since 1 <ints inputdimensions?> (T[] xs...)
    => (float[counts[0], sum(inputdimensions)] y)
  require len(xs) >= 1 && given(inputdimensions) && len(inputdimensions) == len(xs) && none_negative(inputdimensions)
    else "inputdimensions needs a size for each input"
  let counts = [sample_count(shape(x)) for x in xs]
  require all([n == counts[0] for n in counts]) else "the inputs differ in their number of samples"

rule ai.onnx.ml.Imputer since 1 <floats imputed_value_floats?, ints imputed_value_int64s?> (T[B..., C] x)
    => (T[B..., C] y)
  require given(imputed_value_floats) == is_float(T) && given(imputed_value_int64s) == is_integer(T)
    else "exactly one list of values is needed, of the input's kind"
  require per_feature(or_else(imputed_value_floats, imputed_value_int64s), C)
    else "one value is needed, or one for each feature"

rule ai.onnx.ml.LabelEncoder since 1 (T[S...] x) => (U[S...] y)
  let U = T == string ? int64 : string

rule ai.onnx.ml.LabelEncoder since 2 <ints keys_int64s?, floats keys_floats?, strings keys_strings?,
                                      tensor keys_tensor?, ints values_int64s?, floats values_floats?,
                                      strings values_strings?, tensor values_tensor?, tensor default_tensor?,
                                      int default_int64 = -1, float default_float = -0.0>
    (T[S...] x) => (U[S...] y)
  let keys = encoder_list(keys_int64s, keys_floats, keys_strings, keys_tensor)
  let labels = encoder_list(values_int64s, values_floats, values_strings, values_tensor)
  require dtype(keys) == T else "the keys must have the dtype of the input"
  require rank(keys) == 1 && shape(labels) == shape(keys) else "each key needs one value"
  let U = dtype(labels)
  require !given(default_tensor) || dtype(default_tensor) == U && size(default_tensor) == 1
    else "default_tensor must be one element of the values' dtype"
  # Implementations differ on a key that is repeated, or is NaN.
  element y[I...] = hits == 0 ? fallback : hits == 1 ? sum(k < size(keys): is_key(k) ? label(k) : 0) : undefined(U)
    if T != string && U != string && size(keys) > 0 && (!is_float(T) || all([key == key for key in key_list]))
  where key_list = given(keys_tensor) ? values(keys_tensor) : or_else(keys_int64s, keys_floats)
  where is_key(k) = x[I] == key_list[k]
  where label(k) = cast((given(values_tensor) ? values(values_tensor) : or_else(values_int64s, values_floats))[k], U)
  where hits = sum(k < size(keys): is_key(k) ? 1 : 0)
  where fallback = given(default_tensor) ? values(default_tensor)[0] : U == int64 ? default_int64
    : U == float ? default_float : unknown

def encoder_list(numbers, reals, names, t) =
    given(t) ? t : given(numbers) ? tensor(int64, [len(numbers)]) : given(reals) ? tensor(float, [len(reals)])
    : tensor(string, [len(names)])
  require count_true([given(numbers), given(reals), given(names), given(t)]) == 1
    else "exactly one attribute must give the keys, and one the values"

# A binary classifier may have a single row of coefficients, and still scores both classes.
rule ai.onnx.ml.LinearClassifier since 1 <floats coefficients, floats intercepts?, ints classlabels_ints?,
                                          strings classlabels_strings?, string post_transform = "NONE">
    (T[S...] x) => (U[N] y, float[N, classes[1]] scores)
  let transform = score_transform(post_transform)
  let N = sample_count(S)
  let classes = label_set(classlabels_ints, classlabels_strings)
  let U = classes[0]
  let rows = given(intercepts) ? len(intercepts) : classes[1]
  require rows == classes[1] || rows == 1 && classes[1] == 2 else "intercepts needs one item for each class"
  require len(coefficients) == rows * S[-1] else "coefficients needs one item for each class and feature"

rule ai.onnx.ml.LinearRegressor since 1 <floats coefficients?, floats intercepts?, int targets = 1,
                                         string post_transform = "NONE"> (T[S...] x) => (float[N, targets] y)
  let transform = score_transform(post_transform)
  let N = sample_count(S)
  require targets >= 1 && given(coefficients) && len(coefficients) == targets * S[-1]
    else "coefficients needs one item for each target and feature"
  require !given(intercepts) || len(intercepts) == targets else "intercepts needs one item for each target"

rule ai.onnx.ml.Normalizer since 1 <string norm = "MAX"> (T[S...] x) => (float[S...] y)
  require norm in ["MAX", "L1", "L2"] else "norm is not known"
  let N = sample_count(S)

rule ai.onnx.ml.OneHotEncoder since 1 <ints cats_int64s?, strings cats_strings?, int zeros = 1> (T[S...] x)
    => (float[S..., categories[1]] y)
  require zeros in [0, 1] else "zeros must be 0 or 1"
  let categories = label_set(cats_int64s, cats_strings)
  require (categories[0] == string) == (T == string) else "the categories must be of the input's kind"

rule ai.onnx.ml.Scaler since 1 <floats offset?, floats scale?> (T[B..., C] x) => (float[B..., C] y)
  require given(offset) && given(scale) && len(offset) == len(scale) && per_feature(scale, C)
    else "offset and scale need one item, or one for each feature"
  element y[I..., c] = (cast(x[I..., c], float) - offset[len(offset) == 1 ? 0 : c]) * scale[len(scale) == 1 ? 0 : c]
    if T == float

# Without probabilities, support vectors give a score for each pair of classes.
rule ai.onnx.ml.SVMClassifier since 1 <ints classlabels_ints?, strings classlabels_strings?, ints vectors_per_class?,
                                       floats prob_a?, string post_transform = "NONE">
    (T[S...] x) => (U[N] y, float[N, by_pairs ? count * (count - 1) / 2 : count] scores)
  let transform = score_transform(post_transform)
  let N = sample_count(S)
  let classes = label_set(classlabels_ints, classlabels_strings)
  let U = classes[0]
  let count = classes[1]
  let by_pairs = count > 2 && sum(or_else(vectors_per_class, [])) > 0 && len(or_else(prob_a, [])) == 0

rule ai.onnx.ml.SVMRegressor since 1 <string post_transform = "NONE"> (T[S...] x) => (float[sample_count(S), 1] y)
  let transform = score_transform(post_transform)

rule ai.onnx.ml.TreeEnsembleClassifier since 1 until 4 <ints classlabels_int64s?, strings classlabels_strings?,
                                                        string post_transform = "NONE">
    (T[S...] x) => (U[N] y, float[N, classes[1]] scores)
  let transform = score_transform(post_transform)
  let N = sample_count(S)
  let classes = label_set(classlabels_int64s, classlabels_strings)
  let U = classes[0]

rule ai.onnx.ml.TreeEnsembleRegressor since 1 until 4 <int n_targets?, string post_transform = "NONE"> (T[S...] x)
    => (float[sample_count(S), n_targets] y)
  let transform = score_transform(post_transform)
  require given(n_targets) && n_targets >= 1 else "n_targets must be positive"

rule ai.onnx.ml.TreeEnsemble since 5 <ints nodes_featureids, int n_targets?> (T[N, F] x) => (T[N, n_targets] y)
  require given(n_targets) && n_targets >= 1 else "n_targets must be positive"
  require all([0 <= i && i < F for i in nodes_featureids]) else "a node reads a feature that the input lacks"

rule ai.onnx.ml.ZipMap since 1 <ints classlabels_int64s?, strings classlabels_strings?> (float[S...] x) => (maps)
  let N = sample_count(S)
  let classes = label_set(classlabels_int64s, classlabels_strings)
  require S[-1] == classes[1] else "each column needs one label"
  let maps = sequence_of(map_of(classes[0], tensor(float, [])))
