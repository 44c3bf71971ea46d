# The opt-in fusions of group_batch_fusion.py, which stack independent nodes of one kind and shape. The value of the
# config entry is the least number of nodes to fuse.

pattern batch_tanh (T[S...] a, T[S...] b) => (T[S...] y)
  triggers inductor.batch_tanh
  config "pre_grad_fusion_options.batch_tanh" = "2"
  when fresh(b)
{
  p = Tanh(a)
  q = Tanh(b)
  y = Sub(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  b_1 = Reshape(b, raised)
  stacked = Concat <axis = 0> (a_1, b_1)
  both = Tanh(stacked)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Sub(p, q)
}

pattern batch_aten_tanh (T[S...] a, T[S...] b) => (T[S...] y)
  triggers inductor.batch_aten_tanh
  config "post_grad_fusion_options.batch_aten_tanh" = "2"
  when fresh(b)
{
  p = Tanh(a)
  q = Tanh(b)
  y = Sub(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  b_1 = Reshape(b, raised)
  stacked = Concat <axis = 0> (a_1, b_1)
  both = Tanh(stacked)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Sub(p, q)
}

pattern batch_sigmoid (T[S...] a, T[S...] b) => (T[S...] y)
  triggers inductor.batch_sigmoid
  config "pre_grad_fusion_options.batch_sigmoid" = "2"
  when fresh(b)
{
  p = Sigmoid(a)
  q = Sigmoid(b)
  y = Sub(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  b_1 = Reshape(b, raised)
  stacked = Concat <axis = 0> (a_1, b_1)
  both = Sigmoid(stacked)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Sub(p, q)
}

pattern batch_aten_sigmoid (T[S...] a, T[S...] b) => (T[S...] y)
  triggers inductor.batch_aten_sigmoid
  config "post_grad_fusion_options.batch_aten_sigmoid" = "2"
  when fresh(b)
{
  p = Sigmoid(a)
  q = Sigmoid(b)
  y = Sub(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  b_1 = Reshape(b, raised)
  stacked = Concat <axis = 0> (a_1, b_1)
  both = Sigmoid(stacked)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Sub(p, q)
}

pattern batch_aten_relu (T[S...] a, T[S...] b) => (T[S...] y)
  triggers inductor.batch_aten_relu
  config "post_grad_fusion_options.batch_aten_relu" = "2"
  when fresh(b)
{
  p = Relu(a)
  q = Relu(b)
  y = Sub(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  b_1 = Reshape(b, raised)
  stacked = Concat <axis = 0> (a_1, b_1)
  both = Relu(stacked)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Sub(p, q)
}

pattern batch_aten_add (T[S...] a, T[S...] b, T[S...] c, T[S...] d) => (T[S...] y)
  triggers inductor.batch_aten_add
  config "post_grad_fusion_options.batch_aten_add" = "2"
  when rank(a) >= 1
{
  p = Add(a, b)
  q = Add(c, d)
  y = Max(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  c_1 = Reshape(c, raised)
  left = Concat <axis = 0> (a_1, c_1)
  b_1 = Reshape(b, raised)
  d_1 = Reshape(d, raised)
  right = Concat <axis = 0> (b_1, d_1)
  both = Add(left, right)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Max(p, q)
}

pattern batch_aten_sub (T[S...] a, T[S...] b, T[S...] c, T[S...] d) => (T[S...] y)
  triggers inductor.batch_aten_sub
  config "post_grad_fusion_options.batch_aten_sub" = "2"
  when rank(a) >= 1
{
  p = Sub(a, b)
  q = Sub(c, d)
  y = Max(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  c_1 = Reshape(c, raised)
  left = Concat <axis = 0> (a_1, c_1)
  b_1 = Reshape(b, raised)
  d_1 = Reshape(d, raised)
  right = Concat <axis = 0> (b_1, d_1)
  both = Sub(left, right)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Max(p, q)
}

pattern batch_aten_mul (T[S...] a, T[S...] b, T[S...] c, T[S...] d) => (T[S...] y)
  triggers inductor.batch_aten_mul
  config "post_grad_fusion_options.batch_aten_mul" = "2"
  when rank(a) >= 1
{
  p = Mul(a, b)
  q = Mul(c, d)
  y = Max(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  c_1 = Reshape(c, raised)
  left = Concat <axis = 0> (a_1, c_1)
  b_1 = Reshape(b, raised)
  d_1 = Reshape(d, raised)
  right = Concat <axis = 0> (b_1, d_1)
  both = Mul(left, right)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Max(p, q)
}

pattern batch_aten_div (T[S...] a, T[S...] b in [1, 4], T[S...] c, T[S...] d in [1, 4]) => (T[S...] y)
  triggers inductor.batch_aten_div
  config "post_grad_fusion_options.batch_aten_div" = "2"
  when rank(a) >= 1
{
  p = Div(a, b)
  q = Div(c, d)
  y = Max(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  c_1 = Reshape(c, raised)
  left = Concat <axis = 0> (a_1, c_1)
  b_1 = Reshape(b, raised)
  d_1 = Reshape(d, raised)
  right = Concat <axis = 0> (b_1, d_1)
  both = Div(left, right)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Max(p, q)
}

pattern batch_clamp (T[S...] a, T[S...] b, const T lo in [-1, 0], const T hi in [0.5, 2]) => (T[S...] y)
  triggers inductor.batch_clamp
  config "pre_grad_fusion_options.batch_clamp" = "2"
  when fresh(b)
{
  p = Clip(a, lo, hi)
  q = Clip(b, lo, hi)
  y = Sub(p, q)
} becomes (const int64[len(S) + 1] raised = [1, S...], const int64 first = 0, const int64 second = 1) {
  a_1 = Reshape(a, raised)
  b_1 = Reshape(b, raised)
  stacked = Concat <axis = 0> (a_1, b_1)
  both = Clip(stacked, lo, hi)
  p = Gather(both, first)
  q = Gather(both, second)
  y = Sub(p, q)
}

pattern batch_layernorm (T[S..., N] a, T[S..., N] b, const T[N] g, const T[N] h, const T[N] s, const T[N] t)
    => (T[S..., N] y)
  triggers inductor.batch_layernorm
  config "pre_grad_fusion_options.batch_layernorm" = "2"
  when fresh(b) && N > 2
{
  p = LayerNormalization(a, g, s)
  q = LayerNormalization(b, h, t)
  y = Sub(p, q)
}

pattern batch_linear (T[M, K] a, T[M, K] b, const T[N, K] v, const T[N, K] w, const T[N] s, const T[N] t) => (T[M, N] y)
  triggers inductor.batch_linear
  config "pre_grad_fusion_options.batch_linear" = "2"
  when fresh(b)
{
  p = Gemm <transB = 1> (a, v, s)
  q = Gemm <transB = 1> (b, w, t)
  y = Sub(p, q)
}

pattern batch_linear_post_grad (T[M, K] a, T[M, K] b, const T[K, N] v, const T[K, N] w, const T[N] s, const T[N] t)
    => (T[M, N] y)
  triggers inductor.batch_linear_post_grad
  config "post_grad_fusion_options.batch_linear_post_grad" = "2"
  when fresh(b) && M > 1 && K > 1
{
  p = Gemm(a, v, s)
  q = Gemm(b, w, t)
  y = Sub(p, q)
}

pattern batch_linear_lhs (T[M, K] x, const T[K, N] v, const T[K, N] w, const T[N] s, const T[N] t) => (T[M, N] y)
  triggers inductor.batch_linear_lhs
  config "post_grad_fusion_options.batch_linear_lhs" = "2"
  when M > 1 && K > 1
{
  p = Gemm(x, v, s)
  q = Gemm(x, w, t)
  y = Sub(p, q)
} becomes (const int64[3] sizes = [M, 2, N], const int64 first = 0, const int64 second = 1) {
  weights = Concat <axis = 1> (v, w)
  biases = Concat <axis = 0> (s, t)
  both = Gemm(x, weights, biases)
  parted = Reshape(both, sizes)
  p = Gather <axis = 1> (parted, first)
  q = Gather <axis = 1> (parted, second)
  y = Sub(p, q)
}
