# Passes that share, reuse or free memory. A product of matrices keeps FuseOps from joining its neighbours.

pattern view_reshape (T[M, K] x, const T[K, N] w, const int64[2] turned = [N, M], const T[M, K] v) => (T[N, K] y)
  triggers tvm.RewriteDataflowReshape
{
  p = Softmax <axis = 1> (x)
  q = MatMul(p, w)
  s = Softmax <axis = 1> (q)
  view = Reshape(s, turned)
  y = MatMul(view, v)
}

pattern view_unsqueeze (T[M, K] x, const int64[1] axes = [0], const T[K, K] w) => (T[1, M, K] y)
  triggers tvm.RewriteDataflowReshape
  require opset >= 13
{
  s = Softmax(x)
  view = Unsqueeze(s, axes)
  y = MatMul(view, w)
}

pattern view_flatten <int axis = 1> (T[S...] x) => (y)
  triggers tvm.RewriteDataflowReshape
  when rank(x) >= 3
{
  s = Softmax <axis = -1> (x)
  view = Flatten <axis = @axis> (s)
  y = Softmax <axis = -1> (view)
}

pattern reused_buffers (T[B..., K] x, const T[K, K] w) => (T[B..., K] y)
  triggers tvm.StaticPlanBlockMemory
  when static(x)
{
  a = MatMul(x, w)
  b = MatMul(a, w)
  c = MatMul(b, w)
  d = MatMul(c, w)
  y = Add(d, a)
}

pattern buffers_across_branch (T[B..., K] x, const T[K, K] w, bool flag) => (T[B..., K] y)
  triggers tvm.StaticPlanBlockMemory
  when static(x)
{
  a = MatMul(x, w)
  b = MatMul(a, w)
  chosen = If(flag) <
    then_branch = deeper () => (first) { c = MatMul(b, w)  first = MatMul(c, w) },
    else_branch = other () => (second) { second = Identity(b) }
  >
  d = MatMul(chosen, w)
  y = MatMul(d, w)
}

pattern last_use_of_alias (T[B..., K] x, const T[K, K] w) => (T[B..., K] y)
  triggers tvm.KillAfterLastUse
{
  a = MatMul(x, w)
  same = Identity(a)
  b = MatMul(a, w)
  y = Add(b, same)
}

pattern last_use_in_branch (T[S...] x, bool flag) => (T[S...] y)
  triggers tvm.KillAfterLastUse
{
  a = Abs(x)
  b = Neg(x)
  chosen = If(flag) <
    then_branch = one () => (first) { first = Add(a, b) },
    else_branch = other () => (second) { second = Identity(a) }
  >
  y = Sub(chosen, b)
}

pattern in_place_chain (T[S...] x, const T[S...] c) => (T[S...] y)
  triggers tvm.DataflowUseInplaceCalls
  config "DataflowUseInplaceCalls" = "1"
{
  a = Add(x, c)
  b = Mul(a, c)
  r = Relu(b)
  y = Sub(r, x)
}

pattern in_place_broadcast (T[S..., N] x, const T[N] c) => (T[S..., N] y)
  triggers tvm.DataflowUseInplaceCalls
  config "DataflowUseInplaceCalls" = "1"
{
  a = Add(x, x)
  b = Add(c, c)
  p = Mul(a, b)
  y = Sub(p, b)
}
