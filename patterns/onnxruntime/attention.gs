# Self-attention as BERT, DistilBERT, GPT-2 and MobileCLIP export it, and the embeddings in front of it. The matchers
# know only the opsets that those exporters used, so LayerNormFusionL2 makes the LayerNormalization that they look for.
#
# Where they know the sizes, ConstantFolding takes a Shape first, and MatMulAddFusion a MatMul and its Add. A Slice
# whose end arrives at run time hides them.

pattern bert_attention
    (T[B, L, 4 * A] x, const T[4 * A] gain, const T[4 * A] bias, const T two = 2, const T epsilon = 0.00001,
     const int64[1] origin = 0, int64[1] batches = [B], const T[4 * A, 4 * A] w_q in [-0.5, 0.5], const T[4 * A] b_q,
     const T[4 * A, 4 * A] w_k in [-0.5, 0.5], const T[4 * A] b_k, const T[4 * A, 4 * A] w_v in [-0.5, 0.5],
     const T[4 * A] b_v, const T[4 * A, 4 * A] w_out in [-0.5, 0.5], const T[4 * A] b_out,
     const int64[4] by_head = [0, 0, A, 4], const int64[3] joined = [0, 0, 4 * A], const T root = 2,
     int64[B, L] mask in [0, 1], const T one = 1, const T penalty = -10000) => (T[B, L, 4 * A] y)
  triggers onnxruntime.AttentionFusion
  when T == float
  when single_use(masked) && single_use(weights) && single_use(context) && single_use(by_token)
{
  dynamic = Slice(x, origin, batches)
  mean = ReduceMean <axes = [-1]> (dynamic)
  centred = Sub(dynamic, mean)
  square = Pow(centred, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  standard = Div(centred, deviation)
  scaled = Mul(standard, gain)
  normal = Add(scaled, bias)
  q_product = MatMul(normal, w_q)
  q_rows = Add(q_product, b_q)
  q_split = Reshape(q_rows, by_head)
  q = Transpose <perm = [0, 2, 1, 3]> (q_split)
  k_product = MatMul(normal, w_k)
  k_rows = Add(k_product, b_k)
  k_split = Reshape(k_rows, by_head)
  k = Transpose <perm = [0, 2, 3, 1]> (k_split)
  v_product = MatMul(normal, w_v)
  v_rows = Add(v_product, b_v)
  v_split = Reshape(v_rows, by_head)
  v = Transpose <perm = [0, 2, 1, 3]> (v_split)
  products = MatMul(q, k)
  scores = Div(products, root)
  mask_3d = Unsqueeze <axes = [1]> (mask)
  mask_4d = Unsqueeze <axes = [2]> (mask_3d)
  kept = Cast <to = @T> (mask_4d)
  dropped = Sub(one, kept)
  penalties = Mul(dropped, penalty)
  masked = Add(scores, penalties)
  weights = Softmax <axis = 3> (masked)
  context = MatMul(weights, v)
  by_token = Transpose <perm = [0, 2, 1, 3]> (context)
  merged = Reshape(by_token, joined)
  projected = MatMul(merged, w_out)
  attended = Add(projected, b_out)
  y = Add(attended, normal)
}

pattern distilbert_attention
    (T[B, L, 4 * A] x, const T[4 * A] gain, const T[4 * A] bias, const T two = 2, const T epsilon = 0.00001,
     const int64[1] origin = 0, int64[1] batches = [B], const T[4 * A, 4 * A] w_q in [-0.5, 0.5], const T[4 * A] b_q,
     const T[4 * A, 4 * A] w_k in [-0.5, 0.5], const T[4 * A] b_k, const T[4 * A, 4 * A] w_v in [-0.5, 0.5],
     const T[4 * A] b_v, const T[4 * A, 4 * A] w_out in [-0.5, 0.5], const T[4 * A] b_out,
     const int64[4] by_head = [0, -1, A, 4], const T root = 2, int64[B, L] mask in [0, 1], const int64 first = 0,
     const int64 second = 1, const int64[1] unit = 1, const int64[1] rest = -1, const int64[1] width = [4 * A],
     const T nothing = 0, const T penalty = -10000) => (T[B, L, 4 * A] y)
  triggers onnxruntime.AttentionFusion
  when T == float
  when single_use(masked) && single_use(weights) && single_use(context) && single_use(by_token)
{
  dynamic = Slice(x, origin, batches)
  mean = ReduceMean <axes = [-1]> (dynamic)
  centred = Sub(dynamic, mean)
  square = Pow(centred, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  standard = Div(centred, deviation)
  scaled = Mul(standard, gain)
  normal = Add(scaled, bias)
  q_product = MatMul(normal, w_q)
  q_rows = Add(q_product, b_q)
  q_split = Reshape(q_rows, by_head)
  q = Transpose <perm = [0, 2, 1, 3]> (q_split)
  k_product = MatMul(normal, w_k)
  k_rows = Add(k_product, b_k)
  k_split = Reshape(k_rows, by_head)
  k = Transpose <perm = [0, 2, 3, 1]> (k_split)
  v_product = MatMul(normal, w_v)
  v_rows = Add(v_product, b_v)
  v_split = Reshape(v_rows, by_head)
  v = Transpose <perm = [0, 2, 1, 3]> (v_split)
  q_scaled = Div(q, root)
  scores = MatMul(q_scaled, k)
  in_sizes = Shape(normal)
  in_batch = Gather <axis = 0> (in_sizes, first)
  in_length = Gather <axis = 0> (in_sizes, second)
  in_batches = Unsqueeze <axes = [0]> (in_batch)
  in_lengths = Unsqueeze <axes = [0]> (in_length)
  mask_sizes = Concat <axis = 0> (in_batches, unit, unit, in_lengths)
  joined = Concat <axis = 0> (in_batches, rest, width)
  kept = Cast <to = @T> (mask)
  dropped = Equal(kept, nothing)
  dropped_4d = Reshape(dropped, mask_sizes)
  score_sizes = Shape(scores)
  dropped_scores = Expand(dropped_4d, score_sizes)
  masked = Where(dropped_scores, penalty, scores)
  weights = Softmax <axis = 3> (masked)
  context = MatMul(weights, v)
  by_token = Transpose <perm = [0, 2, 1, 3]> (context)
  merged = Reshape(by_token, joined)
  projected = MatMul(merged, w_out)
  attended = Add(projected, b_out)
  y = Add(attended, normal)
}

pattern gpt_attention
    (T[B, L, 4 * A] x, const T[4 * A] gain, const T[4 * A] bias, const T two = 2, const T epsilon = 0.00001,
     const int64[1] origin = 0, int64[1] batches = [B], const T[4 * A] shift,
     const T[4 * A, 12 * A] w_qkv in [-0.5, 0.5], const T[12 * A] b_qkv, const T[4 * A, 4 * A] w_out in [-0.5, 0.5],
     const T[4 * A] b_out, const int64[4] by_head = [0, 0, A, -1], const int64[3] joined = [0, 0, -1], const T root = 2,
     const uint8[1, 1, L, L] visible = 1, const T penalty = -10000, const int64 first = 0, const int64 second = 1,
     const int64[1] last = -1, const int64[1] before_last = -2, const int64[1] unbounded = 9223372036854775807,
     const int64[1] unit = 1, const int64[1] query_axis = 2, const int64[1] key_axis = 3,
     const int64[1] width = [4 * A], const int64[1] triple = [12 * A]) => (T[B, L, 4 * A] y)
  triggers onnxruntime.AttentionFusion
  when opset >= 11
  when T == float
  when single_use(masked) && single_use(weights) && single_use(context) && single_use(by_token)
{
  dynamic = Slice(x, origin, batches)
  stream = Add(dynamic, shift)
  mean = ReduceMean <axes = [-1]> (stream)
  centred = Sub(stream, mean)
  square = Pow(centred, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  standard = Div(centred, deviation)
  scaled = Mul(standard, gain)
  normal = Add(scaled, bias)
  qkv_sizes = Shape(normal)
  qkv_batch = Gather <axis = 0> (qkv_sizes, first)
  qkv_length = Gather <axis = 0> (qkv_sizes, second)
  qkv_batches = Unsqueeze <axes = [0]> (qkv_batch)
  qkv_lengths = Unsqueeze <axes = [0]> (qkv_length)
  qkv_tail = Slice(qkv_sizes, last, unbounded, origin)
  qkv_width = Squeeze <axes = [0]> (qkv_tail)
  qkv_widths = Unsqueeze <axes = [0]> (qkv_width)
  qkv_flat = Concat <axis = 0> (last, qkv_widths)
  qkv_rows = Reshape(normal, qkv_flat)
  qkv_product = Gemm(qkv_rows, w_qkv, b_qkv)
  qkv_target = Concat <axis = 0> (qkv_batches, qkv_lengths, triple)
  qkv = Reshape(qkv_product, qkv_target)
  q_rows, k_rows, v_rows = Split <axis = 2> (qkv)
  q_split = Reshape(q_rows, by_head)
  q = Transpose <perm = [0, 2, 1, 3]> (q_split)
  k_split = Reshape(k_rows, by_head)
  k = Transpose <perm = [0, 2, 3, 1]> (k_split)
  v_split = Reshape(v_rows, by_head)
  v = Transpose <perm = [0, 2, 1, 3]> (v_split)
  products = MatMul(q, k)
  scores = Div(products, root)
  score_sizes = Shape(scores)
  key_list = Slice(score_sizes, last, unbounded, origin)
  keys = Squeeze <axes = [0]> (key_list)
  query_list = Slice(score_sizes, before_last, last, origin)
  queries = Squeeze <axes = [0]> (query_list)
  past = Sub(keys, queries)
  begin = Unsqueeze <axes = [0]> (past)
  end = Unsqueeze <axes = [0]> (keys)
  rows = Slice(visible, begin, end, query_axis, unit)
  window = Slice(rows, origin, end, key_axis, unit)
  allowed = Cast <to = @(bool)> (window)
  masked = Where(allowed, scores, penalty)
  weights = Softmax <axis = 3> (masked)
  context = MatMul(weights, v)
  by_token = Transpose <perm = [0, 2, 1, 3]> (context)
  merged = Reshape(by_token, joined)
  out_sizes = Shape(merged)
  out_batch = Gather <axis = 0> (out_sizes, first)
  out_length = Gather <axis = 0> (out_sizes, second)
  out_batches = Unsqueeze <axes = [0]> (out_batch)
  out_lengths = Unsqueeze <axes = [0]> (out_length)
  out_tail = Slice(out_sizes, last, unbounded, origin)
  out_width = Squeeze <axes = [0]> (out_tail)
  out_widths = Unsqueeze <axes = [0]> (out_width)
  out_flat = Concat <axis = 0> (last, out_widths)
  out_rows = Reshape(merged, out_flat)
  out_product = Gemm(out_rows, w_out, b_out)
  out_target = Concat <axis = 0> (out_batches, out_lengths, width)
  attended = Reshape(out_product, out_target)
  y = Add(stream, attended)
}

pattern mobileclip_attention
    (T[B, A * D, H, W] x, const int64[3] tokens = [B, A * D, H * W], const T[A * D, 3 * A * D] w_qkv in [-0.5, 0.5],
     const int64[5] by_head = [B, H * W, 3, A, D], const int64[3] parts = 1, const int64[1] front = 0,
     const int64[1] middle = 2, const T factor in [0.25, 0.5], const int64[3] joined = [B, H * W, A * D],
     const T[A * D, A * D] w_out in [-0.5, 0.5], const T[A * D] b_out,
     const int64[4] planes = [B, A * D, H, W]) => (T[B, A * D, H, W] y)
  triggers onnxruntime.AttentionFusion
  when opset <= 18
  when T == float
  when static(x)
  when single_use(qkv) && single_use(scores) && single_use(weights) && single_use(context) && single_use(by_token) && single_use(merged)
{
  flat = Reshape(x, tokens)
  rows = Transpose <perm = [0, 2, 1]> (flat)
  qkv = MatMul(rows, w_qkv)
  packed = Reshape(qkv, by_head)
  q_part, k_part, v_part = Split <axis = 2> (packed, parts)
  q_turned = Transpose <perm = [2, 0, 3, 1, 4]> (q_part)
  q = Squeeze(q_turned, front)
  k_rows = Squeeze(k_part, middle)
  k = Transpose <perm = [0, 2, 3, 1]> (k_rows)
  v_turned = Transpose <perm = [2, 0, 3, 1, 4]> (v_part)
  v = Squeeze(v_turned, front)
  q_scaled = Mul(q, factor)
  scores = MatMul(q_scaled, k)
  weights = Softmax <axis = -1> (scores)
  context = MatMul(weights, v)
  by_token = Transpose <perm = [0, 2, 1, 3]> (context)
  merged = Reshape(by_token, joined)
  projected = MatMul(merged, w_out)
  attended = Add(projected, b_out)
  channels = Transpose <perm = [0, 2, 1]> (attended)
  y = Reshape(channels, planes)
}

pattern bert_embedding
    (T[1, L, H] x, I[1, L] tokens in [0, V - 1], const T[V, H] words, const T[1, L, H] places,
     I[1, L] segments in [0, 1], const T[2, H] kinds, const T[H] gain, const T[H] bias, const T two = 2,
     const T epsilon = 0.00001, const T[H, 3 * H] w in [-0.5, 0.5], const T[3 * H] b) => (T[1, L, H] y)
  triggers onnxruntime.EmbedLayerNormFusion
  when opset <= 13
  when T == float
  when static(tokens) && static(segments)
  when single_use(word) && single_use(kind) && single_use(placed) && single_use(embedded)
{
  word = Gather(words, tokens)
  placed = Add(word, places)
  kind = Gather(kinds, segments)
  embedded = Add(placed, kind)
  mean = ReduceMean <axes = [-1]> (embedded)
  centred = Sub(embedded, mean)
  square = Pow(centred, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  standard = Div(centred, deviation)
  scaled = Mul(standard, gain)
  normal = Add(scaled, bias)
  attended = com.microsoft.Attention <num_heads = 1> (normal, w, b)
  y = Add(x, attended)
}

pattern distilbert_embedding
    (T[B, L, H] x, int64[B, L] ids in [0, V - 1], const int64[1] origin = 0, int64[1] batches = [B],
     const T[V, H] words, const T[L, H] places, const int64 zero = 0, const int64 one = 1, const T[H] gain,
     const T[H] bias, const T two = 2, const T epsilon = 0.00001, const T[H, 3 * H] w in [-0.5, 0.5],
     const T[3 * H] b) => (T[B, L, H] y)
  triggers onnxruntime.EmbedLayerNormFusion
  when T == float
  when single_use(word) && single_use(place) && single_use(embedded)
{
  tokens = Slice(ids, origin, batches)
  measured = Shape(tokens)
  length = Gather(measured, one)
  counted = Range(zero, length, one)
  row = Unsqueeze <axes = [0]> (counted)
  positions = Expand(row, measured)
  word = Gather(words, tokens)
  place = Gather(places, positions)
  embedded = Add(word, place)
  mean = ReduceMean <axes = [-1]> (embedded)
  centred = Sub(embedded, mean)
  square = Pow(centred, two)
  variance = ReduceMean <axes = [-1]> (square)
  padded = Add(variance, epsilon)
  deviation = Sqrt(padded)
  standard = Div(centred, deviation)
  scaled = Mul(standard, gain)
  normal = Add(scaled, bias)
  attended = com.microsoft.Attention <num_heads = 1> (normal, w, b)
  y = Add(x, attended)
}
