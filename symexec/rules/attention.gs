# Attention and rotary embeddings.

rule Attention since 23 <int q_num_heads?, int kv_num_heads?, int is_causal = 0, int qk_matmul_output_mode = 0,
                         float scale?, float softcap = 0.0, int softmax_precision?, int left_window_size = -1,
                         int right_window_size = -1>
    (T[] q, T[] k, U[] v, M[] mask?, T[] past_key?, U[] past_value?, int64[] lengths?)
    => (T[Y...] y, T[K[0], K[1], total, K[3]] present_key?, U[V[0], V[1], total, V[3]] present_value?, T[S...] scores?)
  require is_causal in [0, 1] else "is_causal must be 0 or 1"
  require left_window_size >= -1 && right_window_size >= -1 else "a window size is below -1"
  require qk_matmul_output_mode in [0, 1, 2, 3] else "qk_matmul_output_mode is out of range"
  require or_else(softmax_precision, float) in stash_types else "softmax_precision is not a float dtype"
  require rank(k) == rank(q) && rank(v) == rank(q) else "Q, K and V differ in rank"
  let Q = by_heads(shape(q), q_num_heads)
  let K = by_heads(shape(k), kv_num_heads)
  let V = by_heads(shape(v), kv_num_heads)
  let O = attended(Q, K, V)
  require given(past_key) == given(past_value) else "past_key and past_value go together"
  require !given(past_key) || same_except(shape(past_key), K, 2) else "past_key does not match K"
  let past = given(past_key) ? shape(past_key)[2] : 0
  require shape_if_given(past_value, with_dim(V, 2, past)) else "past_value does not match V and past_key"
  let total = past + K[2]
  let S = with_dim(Q, 3, total)
  require !given(mask) || masks_scores(shape(mask), S) else "the mask does not broadcast to the scores"
  require !given(lengths) || !given(past_key) else "nonpad_kv_seqlen cannot be used with a past state"
  require shape_if_given(lengths, [Q[0]]) else "nonpad_kv_seqlen needs one item for each sample"
  let Y = rank(q) == 4 ? O : [O[0], O[2], O[1] * O[3]]
  element y[I...] = if_attended(sum(j < total: cast(weight(j), U) * held(past_value, v, V, j, J[3])))
    if is_settled && U == T
  element present_key[b, g, j, d] = cached(past_key, k, [b, g, j, d], K)
  element present_value[b, g, j, d] = cached(past_value, v, [b, g, j, d], V)
  element scores[I...] = dots(I[3]) if qk_matmul_output_mode == 0 && softcap == 0.0
  element scores[I...] = capped(I[3]) if qk_matmul_output_mode == 1 && softcap >= 0.0
  element scores[I...] = score(I[3]) if qk_matmul_output_mode == 2 && is_settled
  element scores[I...] = if_attended(weight(I[3])) if qk_matmul_output_mode == 3 && is_settled
  # Releases of ONNX differ on where the diagonal lies beside `lengths`, and on a mask of one column.
  where is_settled =
    softcap >= 0.0 && (!given(lengths) || is_causal == 0) && bits(or_else(softmax_precision, T)) >= bits(T)
    && (!given(mask) || M in [bool, T] && rank(mask) > 0 && (shape(mask)[-1] > 1 || total == 1))
  where J = len(I) == 4 ? I : [I[0], I[2] / V[3], I[1], I[2] % V[3]]
  where held(before, t, H, j, d) = cached(before, t, [J[0], J[1] / (Q[1] / K[1]), j, d], H)
  where product_with(j) = sum(d < Q[3]: head_item(q, J[:3] + [d], Q) * held(past_key, k, K, j, d))
  # The specification's body takes the root of the scale in float, and applies that twice.
  where in_single(c) = roughly(cast(c, T), cast(c, T) * (T == double ? 2147483648.0 : 4.0))
  where dots(j) = given(scale) ? in_single(scale) * product_with(j)
    : product_with(j) / sqrt(in_single(Q[3]))
  where capped(j) = softcap == 0.0 ? dots(j) : softcap * tanh(dots(j) / softcap)
  where distance(j) = J[2] + (given(lengths) ? lengths[J[0]] - Q[2] : past) - j
  where is_seen(j) = (is_causal == 0 || distance(j) >= 0) && (left_window_size < 0 || distance(j) <= left_window_size)
    && (right_window_size < 0 || -distance(j) <= right_window_size) && (!given(lengths) || j < lengths[J[0]])
    && (!given(mask) || j < shape(mask)[-1] && (M != bool || at(mask, J[:3] + [j])))
  where score(j) = !is_seen(j) ? either(cast(-inf, T), capped(j) - inf)
    : given(mask) && M != bool ? capped(j) + at(mask, J[:3] + [j]) : capped(j)
  where top = max(j < total: score(j))
  where plain_total = sum(j < total: exp(score(j)))
  where stable_total = sum(j < total: exp(below_top(score(j), top)))
  where weight(j) = softmax_term(score(j), top, plain_total, stable_total)
  # A query that sees no key gives NaN in some releases, and 0 in others.
  where if_attended(result) = stably(result, top == -inf ? undefined(T) : result)

# I and H are indices and dimensions as `by_heads` orders them.
def head_item(t, I, H) = rank(t) == 4 ? t[I] : t[I[0], I[2], I[1] * H[3] + I[3]]
def cached(past, t, I, H) = !given(past) ? head_item(t, I, H)
    : I[2] < shape(past)[2] ? past[I] : head_item(t, with_dim(I, 2, I[2] - shape(past)[2]), H)

# From opset 24, a mask that is too short is padded.
def masks_scores(M, S) =
    len(M) == 0 || broadcasts_to(M[:-1], S[:3]) && (M[-1] in [1, S[3]] || opset >= 24 && M[-1] < S[3])
# As [batch, heads, length, head size]. Rank 3 packs the heads in its last dimension.
def by_heads(S, heads) = len(S) == 4 ? S : [S[0], n, S[1], S[2] / n]
  require len(S) == 4 || len(S) == 3 && given(heads) else "the input needs rank 4, or rank 3 and a number of heads"
  let n = or_else(heads, 1)
  require len(S) == 4 || n >= 1 && S[2] % n == 0 else "the number of heads does not divide the hidden size"
def attended(Q, K, V) = with_dim(Q, 3, V[3])
  require K[0] == Q[0] else "the batch sizes differ"
  require K[3] == Q[3] else "queries and keys differ in head size"
  require V[:3] == K[:3] else "keys and values differ in batch, heads or length"
  require K[1] >= 1 && Q[1] % K[1] == 0 else "the key heads do not divide the query heads"

rule LinearAttention since 27 <int q_num_heads, int kv_num_heads, string update_rule = "gated_delta", float scale = 0.0,
                               int chunk_size = 64, int v_num_heads = 0>
    (T[N, L, A] q, T[N, L, B] k, T[N, L, C] v, U[] past?, T[N, L, D] decay?, T[N, L, E] beta?)
    => (T[N, L, O[1] * O[3]] y, Z[S...] present, Z[N, L, S[1:]...] states?)
  require update_rule in ["linear", "gated", "delta", "gated_delta"] else "update_rule is not known"
  require chunk_size >= 1 else "chunk_size must be positive"
  require v_num_heads >= 0 else "v_num_heads is negative"
  let K = by_heads(shape(k), kv_num_heads)
  require v_num_heads == 0 || q_num_heads == kv_num_heads && v_num_heads % kv_num_heads == 0
    else "v_num_heads needs as many query heads as key heads, and must be a multiple of those"
  let heads = v_num_heads == 0 ? kv_num_heads : v_num_heads
  let V = by_heads(shape(v), heads)
  let Q = attended(by_heads(shape(q), q_num_heads), K, with_dim(V, 1, kv_num_heads))
  let O = with_dim(Q, 1, v_num_heads == 0 ? q_num_heads : heads)
  let S = [N, heads, K[3], O[3]]
  require shape_if_given(past, S) else "the past state does not match the keys and values"
  require !given(decay) || update_rule in ["gated", "gated_delta"] else "only a gated update takes decay"
  require given(decay) || update_rule in ["linear", "delta"] else "a gated update needs decay"
  require !given(beta) || update_rule in ["delta", "gated_delta"] else "only a delta update takes beta"
  require given(beta) || update_rule in ["linear", "gated"] else "a delta update needs beta"
  require !given(decay) || D in [heads, heads * K[3]]
    else "decay needs an item for each head, or for each key dimension"
  require !given(beta) || E in [heads, 1] else "beta needs one item, or one for each head"
  let Z = given(past) ? U : T

rule ai.onnx.preview.FlexAttention since 1 <float scale?, int softmax_precision?, graph score_mod?, graph prob_mod?>
    (T[N, H, L, E] q, T[] k, T[] v) => (T[Y...] y)
  require or_else(softmax_precision, float) in stash_types else "softmax_precision is not a float dtype"
  require rank(k) == 4 && rank(v) == 4 else "K and V must have rank 4"
  let Y = attended(shape(q), shape(k), shape(v))
  let scores = tensor(or_else(softmax_precision, T == double ? double : float), [N, H, L, shape(k)[2]])
  require keeps_shape(score_mod, scores) && keeps_shape(prob_mod, scores)
    else "a modifier must keep the shape of its input"

def keeps_shape(body, t) =
    !given(body) || inputs_of(body) == 1 && outputs_of(body) == 1 && shape(run(body, [t])[0]) == shape(t)

rule RotaryEmbedding since 23 <int num_heads?, int rotary_embedding_dim = 0, int interleaved = 0>
    (T[S...] x, T[C...] cosines, T[C...] sines, int64[] positions?) => (T[S...] y)
  require interleaved in [0, 1] else "interleaved must be 0 or 1"
  let X = by_heads(S, num_heads)
  let rotated = rotary_embedding_dim == 0 ? X[3] : rotary_embedding_dim
  require 0 <= rotated && rotated <= X[3] && rotated % 2 == 0 else "an even part of each head must be rotated"
  require shape_if_given(positions, [X[0], X[2]]) else "position_ids needs one item for each token"
  require given(positions) ? len(C) == 2 && C[1] == rotated / 2 : C == [X[0], X[2], rotated / 2]
    else "the caches do not match the rotated part"
  require !given(positions) || !known(positions) || all([0 <= p && p < C[0] for p in values(positions)])
    else "a position is out of range"
  element y[I...] = J[3] >= rotated ? x[I] : is_first ? cosine * u - sine * v : sine * u + cosine * v
  where J = len(I) == 4 ? I : [I[0], I[2] / X[3], I[1], I[2] % X[3]]
  where half = max(rotated / 2, 1)
  where is_first = interleaved == 1 ? J[3] % 2 == 0 : J[3] < half
  where pair = interleaved == 1 ? J[3] / 2 : J[3] % half
  where u = head_item(x, J[:3] + [interleaved == 1 ? 2 * pair : pair], X)
  where v = head_item(x, J[:3] + [interleaved == 1 ? 2 * pair + 1 : pair + half], X)
  where P = given(positions) ? [positions[J[0], J[2]], pair] : [J[0], J[2], pair]
  where cosine = cosines[P]
  where sine = sines[P]
