# Softmax and the normalisations.

rule Hardmax, LogSoftmax, Softmax since 1 <int axis = 1> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))

rule Hardmax, LogSoftmax, Softmax since 13 <int axis = -1> (T[S...] x) => (T[S...] y)
  let a = axis_of(axis, rank(x))

rule BatchNormalization since 7 <float epsilon = 1e-5, float momentum = 0.9, int spatial = 1>
    (T[S...] x, T[P...] gain, T[P...] bias, T[P...] mean, T[P...] variance)
    => (T[S...] y, T[P...] running_mean?, T[P...] running_variance?, T[P...] saved_mean?, T[P...] saved_variance?)
  require epsilon >= 0.0 else "epsilon is negative"
  require spatial in [0, 1] else "spatial must be 0 or 1"
  require outputs in [1, 5] else "there is one output, or five in training"
  require P == (spatial == 1 ? [batch_channels(S)] : S[1:]) else "the parameters do not match the channels"

rule BatchNormalization since 14 <float epsilon = 1e-5, float momentum = 0.9, int training_mode = 0>
    (T[S...] x, U[C] gain, U[C] bias, V[C] mean, V[C] variance)
    => (T[S...] y, V[C] running_mean?, V[C] running_variance?)
  require epsilon >= 0.0 else "epsilon is negative"
  require training_mode in [0, 1] else "training_mode must be 0 or 1"
  require opset >= 15 || U == T else "before opset 15, scale and bias have the dtype of the input"
  require outputs == (training_mode == 1 ? 3 : 1) else "there is one output, or three in training"
  require C == batch_channels(S) else "the parameters do not match the channels"

def batch_channels(S) = len(S) == 1 ? 1 : S[1]
  require len(S) >= 1 else "the input needs a batch dimension"

rule InstanceNormalization since 6 <float epsilon = 1e-5> (T[N, C, D...] x, T[C] gain, T[C] bias) => (T[N, C, D...] y)
  require epsilon >= 0.0 else "epsilon is negative"
  require len(D) >= 1 else "the input needs a spatial dimension"

rule GroupNormalization since 21 <int num_groups, float epsilon = 1e-5, int stash_type = 1>
    (T[N, C, D...] x, T[C] gain, T[C] bias) => (T[N, C, D...] y)
  require epsilon >= 0.0 else "epsilon is negative"
  require num_groups >= 1 else "num_groups must be positive"
  require stash_type in stash_types else "stash_type is not a float dtype"
  require C % num_groups == 0 else "num_groups does not divide the channels"

rule LayerNormalization since 17 <int axis = -1, float epsilon = 1e-5, int stash_type = 1>
    (T[S...] x, T[G...] gain, T[B...] bias?) => (T[S...] y, stash_type[R...] mean?, stash_type[R...] inverse_deviation?)
  require epsilon >= 0.0 else "epsilon is negative"
  require stash_type in [float, bfloat16] else "stash_type must be float or bfloat16"
  let R = statistics_shape(S, axis, G)
  require !given(bias) || broadcasts_to(B, S) else "the bias does not broadcast to the input"

rule RMSNormalization since 23 <int axis = -1, float epsilon = 1e-5, int stash_type = 1> (T[S...] x, V[G...] gain)
    => (V[S...] y)
  require epsilon >= 0.0 else "epsilon is negative"
  require stash_type in stash_types else "stash_type is not a float dtype"
  let R = statistics_shape(S, axis, G)

def stash_types = [float16, bfloat16, float, double]
def statistics_shape(S, axis, G) = [i < a ? S[i] : 1 for i in range(len(S))]
  let a = axis_of(axis, len(S))
  require broadcasts_to(G, S) else "the scale does not broadcast to the input"

rule LpNormalization since 1 <int axis = -1, int p = 2> (T[S...] x) => (T[S...] y)
  require p in [1, 2] else "p must be 1 or 2"
  let a = axis_of(axis, rank(x))

rule MeanVarianceNormalization since 9 <ints axes = [0, 2, 3], float epsilon = 1e-9> (T[S...] x) => (T[S...] y)
  let A = axes_of(axes, rank(x))

rule LRN since 1 <int size, float alpha = 0.0001, float beta = 0.75, float bias = 1.0> (T[N, C, D...] x)
    => (T[N, C, D...] y)
  require size >= 1 else "size must be positive"
