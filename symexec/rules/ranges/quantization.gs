# Quantised operators. A quantised output may be anything in its dtype.

def centred(x, zero) = minus(bounds(x), bounds_or(zero, 0.0))

ranges QuantizeLinear, com.microsoft.QuantizeLinear, relax.quantize (x, step, zero?) => (y)
  require !given(zero) || is_integer(dtype(y)) || peak(zero) == 0 else "only integers have a zero point other than 0"
  require low(step) > 0 || high(step) < 0 else "a scale of 0 has no defined result"
  prefer low(step) > 0 else "the scale may be 0 or negative"

ranges DequantizeLinear, com.microsoft.DequantizeLinear, relax.dequantize (x, step, zero?) => (y)
  prefer low(step) > 0 else "the scale may be 0 or negative"
  require !given(zero) || (is_integer(dtype(x)) && dtype(x) != int32) || peak(zero) == 0
      else "only narrow integers have a zero point other than 0"
  range y = times(centred(x, zero), bounds(step))

# The scale is 1 where every input is 0.
ranges DynamicQuantizeLinear (x) => (y, step, zero)
  range step = [0, max((max(high(x), 0.0) - min(low(x), 0.0)) / 255, peak(x) == 0 ? 1.0 : 0.0)]

ranges MatMulInteger (a, b, a_zero?, b_zero?) => (y)
  range y = times_by(times(centred(a, a_zero), centred(b, b_zero)), shape(a)[-1])

ranges ConvInteger (x, w, x_zero?, w_zero?) => (y)
  range y = times_by(with_zero(times(centred(x, x_zero), centred(w, w_zero))), product(shape(w)[1:]))

ranges QLinearConv, QLinearMatMul, com.microsoft.QLinearConv, com.microsoft.QLinearAdd, com.microsoft.QLinearMul
    (a, a_step, a_zero?, b, b_step, b_zero?, y_step) => (y)
  prefer low(a_step) > 0 && low(b_step) > 0 && low(y_step) > 0 else "a scale may be 0 or negative"

ranges com.microsoft.MatMulIntegerToFloat (a, b, a_step, b_step, a_zero?, b_zero?, bias?) => (y)
  let Sums = times_by(times(centred(a, a_zero), centred(b, b_zero)), shape(a)[-1])
  range y = plus(times(Sums, times(bounds(a_step), bounds(b_step))), bounds_or(bias, 0.0))

ranges com.microsoft.DynamicQuantizeMatMul (a, b, b_step, b_zero?, bias?) => (y)
  range y = plus(either_sign(2 * peak(a) * 255 * peak(b_step) * real(shape(a)[-1])), bounds_or(bias, 0.0))

ranges com.microsoft.MatMulNBits (a, b, steps, zeros?, groups?, bias?) => (y)
  require !given(groups) || (low(groups) >= 0 && high(groups) < shape(b)[1]) else "a group index may be out of bounds"
  range y = plus(either_sign(peak(a) * 255 * peak(steps) * real(shape(a)[-1])), bounds_or(bias, 0.0))

ranges Pack <int bits?, int radix?> (x) => (y)
  require high(x) < (given(bits) ? pow(2.0, real(bits)) : real(radix)) else "a code may not fit"

ranges Unpack <int bits?, int radix?> (x, count) => (y)
  require given(bits) || radix in [2, 4, 8, 16, 32, 64, 128, 256] else "a group may be beyond its radix"
