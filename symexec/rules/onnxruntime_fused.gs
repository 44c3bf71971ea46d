# The operators that ONNX Runtime's fusions produce and consume. Their kernels are their specification.

rule com.microsoft.Gelu since 1 (T[S...] x) => (T[S...] y)
  element y[I...] = gelu_of(x[I], "none")

rule com.microsoft.QuickGelu since 1 <float alpha = 1.702> (T[S...] x) => (T[S...] y)
  element y[I...] = x[I] * sigmoid_of(weighted(alpha, x[I]))

rule com.microsoft.BiasGelu since 1 (T[B..., C] x, T[C] bias) => (T[B..., C] y)
  element y[I..., c] = gelu_of(x[I..., c] + bias[c], "none")

rule com.microsoft.FastGelu since 1 (T[B..., C] x, T[C] bias?) => (T[B..., C] y)
  element y[I..., c] = gelu_of(plus_item(x[I..., c], bias, [c]), "tanh")

rule com.microsoft.FusedGemm since 1 <float alpha = 1.0, float beta = 1.0, int transA = 0, int transB = 0,
                                      string activation?, float activation_alpha?, float activation_beta?,
                                      float activation_gamma?> (T[] a, T[] b, T[] c?) => (T[Y...] y)
  require given(activation) else "an activation is needed"
  require activation in ["Elu", "HardSigmoid", "LeakyRelu", "ParametricSoftplus", "Relu", "ScaledTanh", "Selu",
                         "Sigmoid", "Softplus", "Softsign", "Tanh", "ThresholdedRelu"] else "activation is not known"
  let Y = gemm_shape(shape(a), shape(b), c, transA, transB)
  element y[I...] = activated(gemm_item(a, b, c, I, alpha, beta, transA, transB), activation,
    or_else(activation_alpha, unknown), or_else(activation == "Selu" ? activation_gamma : activation_beta, unknown))

# `p` and `q` are the activation's parameters.
def activated(v, name, p, q) =
    name == "Relu" ? max(v, 0)
    : name == "Clip" ? clamp(v, p, q)
    : name == "Tanh" ? tanh(v)
    : name == "ScaledTanh" ? p * tanh(q * v)
    : name == "Sigmoid" ? sigmoid_of(v)
    : name == "HardSigmoid" ? hard_sigmoid_of(v, p, q)
    : name == "LeakyRelu" ? leaky_of(v, p)
    : name == "ThresholdedRelu" ? (v > p ? v : 0)
    : name == "Elu" ? elu_of(v, p)
    : name == "Selu" ? q * elu_of(v, p)
    : name == "Softplus" ? softplus_of(v)
    : name == "ParametricSoftplus" ? p * softplus_of(q * v)
    : v / (1 + abs(v))

rule com.microsoft.FusedMatMul since 1 <float alpha = 1.0, int transA = 0, int transB = 0, int transBatchA = 0,
                                        int transBatchB = 0> (T[A...] a, T[B...] b) => (T[Y...] y)
  require all([flag in [0, 1] for flag in [transA, transB, transBatchA, transBatchB]]) else "a flag must be 0 or 1"
  require transBatchA + transBatchB == 0 || len(A) >= 3 && len(B) == len(A)
    else "transposing a batch needs operands of one rank, at least 3"
  let Y = matrix_product(fused_operand(A, transBatchA, transA), fused_operand(B, transBatchB, transB))
  element y[I...] = weighted(alpha, sum(k < P[-1]:
    fused_item(a, in_left(I, P, Q, k), transBatchA, transA) * fused_item(b, in_right(I, P, Q, k), transBatchB, transB)))
  where P = fused_operand(A, transBatchA, transA)
  where Q = fused_operand(B, transBatchB, transB)

def fused_item(t, I, batch, matrix) = at(t, batch == 1 ? [J[-2]] + J[:-2] + [J[-1]] : J)
  let J = swapped_if(matrix, I)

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
  element y[n, m, O...] = given(activation) ? activated(total, activation, P[0], P[1]) : total
  where G = geometry(X[2:], W[1:], Y[2:], strides, dilations, pads, auto_pad)
  where total = plus_item(plus_item(convolution_of(x, w, n, m, O, group, G), bias, [m]), addend, [n, m, O...])
  where P = or_else(activation_params, []) + [0.0, 0.0]

# ONNX Runtime puts this one in the default domain.
rule SimplifiedLayerNormalization since 1 <int axis = -1, float epsilon = 1e-5, int stash_type = 1>
    (T[S...] x, V[G...] gain) => (V[S...] y, stash_type[R...] inverse_deviation?)
  require epsilon >= 0.0 else "epsilon is negative"
  require stash_type in [float, double] else "stash_type must be float or double"
  let R = statistics_shape(S, axis, G)
  element y[I...] = rms_scaled(x, gain, I, axis, epsilon, stash_type)
  element inverse_deviation[I...] =
    1 / root_mean_square(x, I, range(from_front(axis, rank(x)), rank(x)), epsilon, stash_type)

rule com.microsoft.SkipLayerNormalization since 1 <float epsilon = 1e-12>
    (T[B..., H] x, T[K..., H] skip, T[H] gain, T[H] shift?, T[H] bias?)
    => (T[B..., H] y, float[B..., 1] mean?, float[B..., 1] inverse_deviation?, T[B..., H] total?)
  require skips(B, K, epsilon) else "skip must match the input, or one sample of it"
  element y[I..., h] = plus_item((item(h) - centre) / sqrt(variance + epsilon) * gain[h], shift, [h])
  element total[I..., h] = item(h)
  where item(k) = plus_item(x[I..., k] + at(skip, I + [k]), bias, [k])
  where centre = sum(k < H: item(k)) / H
  where variance = sum(k < H: squared(item(k) - centre)) / H

rule com.microsoft.SkipSimplifiedLayerNormalization since 1 <float epsilon = 1e-12>
    (T[B..., H] x, T[K..., H] skip, T[H] gain, T[H] bias?)
    => (T[B..., H] y, float[B..., 1] mean?, float[B..., 1] inverse_deviation?, T[B..., H] total?)
  require skips(B, K, epsilon) else "skip must match the input, or one sample of it"
  element y[I..., h] = item(h) / sqrt(sum(k < H: squared(item(k))) / H + epsilon) * gain[h]
  element total[I..., h] = item(h)
  where item(k) = plus_item(x[I..., k] + at(skip, I + [k]), bias, [k])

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
  element y[n, l, h] = (item(h) - centre) / sqrt(variance + epsilon) * gain[h] + shift[h]
  element mask_index[n] = given(mask) ? sum(k < L: cast(mask[n, k] == 1, int32)) : 0
  element total[n, l, h] = item(h)
  where placed(k) = word_table[words[n, l], k] + position_table[given(positions) ? at(positions, [n, l]) : l, k]
  where item(k) = given(segments) ? placed(k) + segment_table[segments[n, l], k] : placed(k)
  where centre = sum(k < H: item(k)) / H
  where variance = sum(k < H: squared(item(k) - centre)) / H

rule com.microsoft.Attention since 1 <int num_heads, int unidirectional = 0, ints qkv_hidden_sizes?, float scale?,
                                      float mask_filter_value?, int past_present_share_buffer = 0, int do_rotary = 0>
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
  element y[n, i, c] = sum(j < L: softmax_term(score(j), top, plain_total, stable_total) * projected(j, 2 * H[0] + c))
    if !given(past) && do_rotary == 0 && (unidirectional == 0 || !given(mask))
       && (!given(mask) || M == [N, L] || M == [N, L, L] || M == [N])
  where width = H[0] / num_heads
  where head = c / (H[2] / num_heads)
  where projected(l, column) = plus_item(sum(k < I: x[n, l, k] * w[k, column]), bias, [column])
  where dots(j) = sum(d < width: projected(i, head * width + d) * projected(j, H[0] + head * width + d))
  where biased(j) = plus_item(or_else(scale, 0.0) == 0.0 ? dots(j) / sqrt(cast(width, T)) : scale * dots(j), score_bias,
                              [n, head, i, j])
  where is_kept(j) = len(M) == 1 ? j < mask[n] : len(M) == 2 ? mask[n, j] > 0 : mask[n, i, j] > 0
  where score(j) = unidirectional == 1 ? (j <= i ? biased(j) : -inf)
    : given(mask) ? biased(j) + (is_kept(j) ? 0.0 : or_else(mask_filter_value, -10000.0)) : biased(j)
  where top = max(j < L: score(j))
  where plain_total = sum(j < L: exp(score(j)))
  where stable_total = sum(j < L: exp(below_top(score(j), top)))

# Lengths; ends and starts; packed offsets; a flag for each key, or for each query and key; a square of the longest
# length.
def is_attention_mask(M, batch, queries, keys) =
    len(M) == 1 ? M[0] in [batch, 2 * batch, 3 * batch + 2]
    : len(M) == 2 ? M == [batch, keys] || M[0] in [1, batch] && M[1] == 1
    : len(M) == 3 ? M == [batch, queries, keys]
    : len(M) == 4 && M[:2] == [batch, 1] && M[2] == M[3] && M[2] >= keys
