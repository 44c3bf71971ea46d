# The operators that ONNX Runtime's fusions produce and consume. Their kernels are their specification.

rule com.microsoft.Gelu since 1 (T[S...] x) => (T[S...] y)
rule com.microsoft.QuickGelu since 1 <float alpha = 1.702> (T[S...] x) => (T[S...] y)
rule com.microsoft.BiasGelu since 1 (T[B..., C] x, T[C] bias) => (T[B..., C] y)
rule com.microsoft.FastGelu since 1 (T[B..., C] x, T[C] bias?) => (T[B..., C] y)

rule com.microsoft.FusedGemm since 1 <float alpha = 1.0, float beta = 1.0, int transA = 0, int transB = 0,
                                      string activation?> (T[] a, T[] b, T[] c?) => (T[Y...] y)
  require given(activation) else "an activation is needed"
  require activation in ["Elu", "HardSigmoid", "LeakyRelu", "ParametricSoftplus", "Relu", "ScaledTanh", "Selu",
                         "Sigmoid", "Softplus", "Softsign", "Tanh", "ThresholdedRelu"] else "activation is not known"
  let Y = gemm_shape(shape(a), shape(b), c, transA, transB)

rule com.microsoft.FusedMatMul since 1 <float alpha = 1.0, int transA = 0, int transB = 0, int transBatchA = 0,
                                        int transBatchB = 0> (T[A...] a, T[B...] b) => (T[Y...] y)
  require all([flag in [0, 1] for flag in [transA, transB, transBatchA, transBatchB]]) else "a flag must be 0 or 1"
  require transBatchA + transBatchB == 0 || len(A) >= 3 && len(B) == len(A)
    else "transposing a batch needs operands of one rank, at least 3"
  let Y = matrix_product(fused_operand(A, transBatchA, transA), fused_operand(B, transBatchB, transB))

# Transposing the batch moves the first dimension behind the other batch dimensions.
def fused_operand(S, batch, matrix) = len(S) >= 2 && matrix == 1 ? R[:-2] + [R[-1], R[-2]] : R
  let R = len(S) >= 3 && batch == 1 ? S[1:-1] + [S[0], S[-1]] : S

rule com.microsoft.FusedConv since 1 <int group = 1, ints kernel_shape?, ints strides?, ints dilations?, ints pads?,
                                      string auto_pad = "NOTSET", string activation?, floats activation_params?>
    (T[X...] x, T[F, W...] w, T[F] bias?, T[] addend?) => (T[Y...] y)
  let Y = convolved(X, shape(w), group, kernel_shape, strides, dilations, pads, auto_pad)
  require shape_if_given(addend, Y) else "Z must have the shape of the result"
  require !given(activation) || activation in ["Relu", "Tanh", "Sigmoid", "LeakyRelu", "Clip", "HardSigmoid"]
    else "activation is not known"
  let needed = !given(activation) ? 0 : activation == "LeakyRelu" ? 1 : activation in ["Clip", "HardSigmoid"] ? 2 : 0
  require needed == 0 || len(or_else(activation_params, [])) == needed
    else "activation_params does not suit the activation"

# ONNX Runtime puts this one in the default domain.
rule SimplifiedLayerNormalization since 1 <int axis = -1, float epsilon = 1e-5, int stash_type = 1>
    (T[S...] x, V[G...] gain) => (V[S...] y, stash_type[R...] inverse_deviation?)
  require epsilon >= 0.0 else "epsilon is negative"
  require stash_type in [float, double] else "stash_type must be float or double"
  let R = statistics_shape(S, axis, G)

rule com.microsoft.SkipLayerNormalization since 1 <float epsilon = 1e-12>
    (T[B..., H] x, T[K..., H] skip, T[H] gain, T[H] shift?, T[H] bias?)
    => (T[B..., H] y, float[B..., 1] mean?, float[B..., 1] inverse_deviation?, T[B..., H] total?)
  require skips(B, K, epsilon) else "skip must match the input, or one sample of it"

rule com.microsoft.SkipSimplifiedLayerNormalization since 1 <float epsilon = 1e-12>
    (T[B..., H] x, T[K..., H] skip, T[H] gain, T[H] bias?)
    => (T[B..., H] y, float[B..., 1] mean?, float[B..., 1] inverse_deviation?, T[B..., H] total?)
  require skips(B, K, epsilon) else "skip must match the input, or one sample of it"

def skips(B, K, epsilon) = K == B || len(B) == 2 && (K == [B[1]] || K == [1, B[1]])
  require epsilon >= 0.0 else "epsilon is negative"
  require len(B) in [1, 2] else "the input must have rank 2 or 3"

rule com.microsoft.EmbedLayerNormalization since 1 <float epsilon = 1e-12>
    (int32[N, L] words, int32[N, L] segments?, T[V, H] word_table, T[P, H] position_table, T[G, H] segment_table?,
     T[H] gain, T[H] shift, int32[N, L] mask?, int32[M, L] positions?)
    => (T[N, L, H] y, int32[N] mask_index?, T[N, L, H] total?)
  require epsilon >= 0.0 else "epsilon is negative"
  require given(segments) == given(segment_table) else "segment_ids and segment_embedding go together"
  require given(positions) ? M in [1, N] : L <= P else "the positions do not cover the sequence"

rule com.microsoft.Attention since 1 <int num_heads, int unidirectional = 0, ints qkv_hidden_sizes?, float scale?,
                                      float mask_filter_value?, int past_present_share_buffer = 0>
    (T[N, L, I] x, T[I, W] w, T[W] bias?, int32[M...] mask?, T[] past?, T[B...] score_bias?, int32[] past_length?)
    => (T[N, L, H[2]] y, T[2, N, num_heads, total, H[2] / num_heads] present?)
  require unidirectional in [0, 1] && past_present_share_buffer in [0, 1] else "a flag must be 0 or 1"
  let H = or_else(qkv_hidden_sizes, repeat(W / 3, 3))
  require len(H) == 3 && all_positive(H) && sum(H) == W else "the weights do not split into queries, keys and values"
  require H[0] == H[1] else "queries and keys differ in hidden size"
  require num_heads >= 1 && all([h % num_heads == 0 for h in H]) else "num_heads does not divide the hidden size"
  require !given(past) || H[2] == H[1] && same_except(shape(past), [2, N, num_heads, 0, H[1] / num_heads], 3)
    else "past does not match the keys and values"
  require past_present_share_buffer == 0 || given(past) && given(past_length)
    else "a shared buffer needs past and past_sequence_length"
  let total = !given(past) ? L : shape(past)[3] + (past_present_share_buffer == 1 ? 0 : L)
  require !given(mask) || past_present_share_buffer == 1 || is_attention_mask(M, N, L, total)
    else "mask_index has none of the shapes that are supported"
  require !given(score_bias) || len(B) == 4 && B[0] in [1, N] && B[1] in [1, num_heads] && B[2:] == [L, total]
    else "attention_bias does not match the scores"

# Lengths; ends and starts; packed offsets; a flag for each key, or for each query and key; a square of the longest
# length.
def is_attention_mask(M, batch, queries, keys) =
    len(M) == 1 ? M[0] in [batch, 2 * batch, 3 * batch + 2]
    : len(M) == 2 ? M == [batch, keys] || M[0] in [1, batch] && M[1] == 1
    : len(M) == 3 ? M == [batch, queries, keys]
    : len(M) == 4 && M[:2] == [batch, 1] && M[2] == M[3] && M[2] >= keys
