# Fourier transforms and their windows. A last dimension of 1 holds real numbers, and one of 2 complex numbers.

rule DFT since 17 <int axis = 1, int inverse = 0, int onesided = 0> (T[S...] x, I[] length?) => (T[Y...] y)
  let Y = transformed(S, axis, length, inverse, onesided)

rule DFT since 20 <int inverse = 0, int onesided = 0> (T[S...] x, I[] length?, int64[] axis?) => (T[Y...] y)
  let Y = transformed(S, given(axis) ? scalar_of(axis) : -2, length, inverse, onesided)

def transformed(S, axis, length, inverse, onesided) =
    with_dim(S[:-1], a, onesided == 1 && inverse == 0 ? n / 2 + 1 : n) + [to_real ? 1 : 2]
  require inverse in [0, 1] && onesided in [0, 1] else "inverse and onesided must be 0 or 1"
  require len(S) >= 2 && S[-1] in [1, 2] else "the signal needs a last dimension of 1 or 2"
  require onesided == 0 || S[-1] == 1 + inverse
    else "a one-sided transform goes from real to complex, and its inverse back"
  let a = axis_of(axis, len(S))
  require a < len(S) - 1 else "the last dimension is no axis of the signal"
  let to_real = onesided == 1 && inverse == 1
  let n = given(length) ? scalar_of(length) : to_real ? 2 * (S[a] - 1) : S[a]
  require n >= 1 else "the transform's length must be positive"

rule STFT since 17 <int onesided = 1> (T[N, L, C] x, I[] frame_step, T[W] window?, I[] frame_length?)
    => (T[N, (L - n) / step + 1, onesided == 1 ? n / 2 + 1 : n, 2] y)
  require onesided in [0, 1] else "onesided must be 0 or 1"
  require C == 1 || C == 2 && onesided == 0 else "the signal must be real, or complex with onesided = 0"
  let step = scalar_of(frame_step)
  require step >= 1 else "frame_step must be positive"
  let n = given(window) ? W : given(frame_length) ? scalar_of(frame_length) : L
  require !given(frame_length) || scalar_of(frame_length) == n else "frame_length differs from the window"
  require 1 <= n && n <= L else "a frame does not fit in the signal"

rule BlackmanWindow, HammingWindow, HannWindow since 17 <int output_datatype = 1, int periodic = 1> (I[] length)
    => (output_datatype[n] y)
  require periodic in [0, 1] else "periodic must be 0 or 1"
  let n = scalar_of(length)
  require n >= 0 else "size is negative"

rule MelWeightMatrix since 17 <int output_datatype = 1> (I[] bins, I[] length, I[] rate, F[] lower_edge, F[] upper_edge)
    => (output_datatype[scalar_of(length) / 2 + 1, scalar_of(bins)] y)
  require all_scalars([bins, length, rate, lower_edge, upper_edge]) else "the inputs must be scalars"
  require scalar_of(bins) >= 0 && scalar_of(length) >= 1 else "num_mel_bins or dft_length is out of range"
