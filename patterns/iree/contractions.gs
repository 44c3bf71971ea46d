# Products and convolutions that IREE rewrites into another form.

pattern broadcast_product (T[B..., M, K] a, T[C..., K, N] b) => (y)
  triggers iree.GeneralizeLinalgNamedOps
{
  y = MatMul(a, b)
}

pattern widened_product (float[M, K] a, U[K, N] b in [0, 4]) => (y)
  triggers iree.GeneralizeLinalgNamedOps
{
  wide = Cast <to = 1> (b)
  y = MatMul(a, wide)
}

pattern tiled_product (T[B..., M, K] a, const T[K, N] w, const T[N] bias) => (y)
  triggers iree.SetEncoding
  config "iree-opt-data-tiling" = "true"
  when K > 1
{
  p = MatMul(a, w)
  y = Add(p, bias)
}

pattern tiled_gemm <int transA = 0, int transB = 1> (T[M, K] a, T[J, N] b, T[C] c) => (y)
  triggers iree.SetEncoding
  config "iree-opt-data-tiling" = "true"
  require transA in [0, 1] && transB in [0, 1]
  when M > 1 && K > 1
{
  y = Gemm <transA = @transA, transB = @transB> (a, b, c)
}

pattern unrolled_conv <int stride = 1> (T[N, C, H, W] x, const T[F, C, 2, KW] w, const T[F] bias) => (y)
  triggers iree.ConvertConvToIm2Col
  config "iree-global-opt-use-im2col-for-convs" = "true"
  when static(x)
{
  y = Conv <strides = [@stride, 1]> (x, w, bias)
}

pattern quantised_product (float[M, K] x, const float step in [0.02, 0.1], const Q zero in [0, 9], const Q[K, N] w,
                           const float w_step in [0.02, 0.1], const Q w_zero in [0, 9]) => (y)
  triggers iree.ConvertQDQToIntegerMath
  config "iree-global-opt-enable-qdq-to-integer-math" = "true"
{
  q = QuantizeLinear(x, step, zero)
  a = DequantizeLinear(q, step, zero)
  b = DequantizeLinear(w, w_step, w_zero)
  y = MatMul(a, b)
}
