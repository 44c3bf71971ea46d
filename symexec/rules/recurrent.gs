# Recurrent layers. Their weights stack one matrix for each gate.

rule RNN since 7 <int hidden_size?, string direction = "forward", int layout = 0, float clip?, strings activations?,
                  floats activation_alpha?, floats activation_beta?>
    (T[A, B, I] x, T[D, H, I] w, T[D, H, H] r, T[] bias?, int32[] lengths?, T[] initial_h?)
    => (T[Y...] y?, T[Z...] last_h?)
  let Z = recurrent_state(x, r, bias, lengths, [initial_h], hidden_size, direction, layout)
  let Y = recurrent_steps(x, Z, layout)
  # The default has two functions whatever the direction.
  require are_activations(activations, D, clip) || are_activations(activations, 2, clip)
    else "activations needs one known function for each direction"

rule GRU since 7 <int hidden_size?, string direction = "forward", int layout = 0, float clip?, strings activations?,
                  floats activation_alpha?, floats activation_beta?, int linear_before_reset = 0>
    (T[A, B, I] x, T[D, G, I] w, T[D, G, H] r, T[] bias?, int32[] lengths?, T[] initial_h?)
    => (T[Y...] y?, T[Z...] last_h?)
  require G == 3 * H else "the weights need three gates of the hidden size"
  let Z = recurrent_state(x, r, bias, lengths, [initial_h], hidden_size, direction, layout)
  let Y = recurrent_steps(x, Z, layout)
  require are_activations(activations, 2 * D, clip) else "activations needs two known functions for each direction"

rule LSTM since 7 <int hidden_size?, string direction = "forward", int layout = 0, float clip?, strings activations?,
                   floats activation_alpha?, floats activation_beta?, int input_forget = 0>
    (T[A, B, I] x, T[D, G, I] w, T[D, G, H] r, T[] bias?, int32[] lengths?, T[] initial_h?, T[] initial_c?,
     T[] peepholes?)
    => (T[Y...] y?, T[Z...] last_h?, T[Z...] last_c?)
  require input_forget in [0, 1] else "input_forget must be 0 or 1"
  require G == 4 * H else "the weights need four gates of the hidden size"
  require shape_if_given(peepholes, [D, 3 * H]) else "the peepholes need three gates of the hidden size"
  let Z = recurrent_state(x, r, bias, lengths, [initial_h, initial_c], hidden_size, direction, layout)
  let Y = recurrent_steps(x, Z, layout)
  require are_activations(activations, 3 * D, clip) else "activations needs three known functions for each direction"

# The shape of a state: [directions, batch, hidden], with the batch first if layout is 1.
def recurrent_state(x, r, bias, lengths, initial, hidden_size, direction, layout) = Z
  require layout in [0, 1] else "layout must be 0 or 1"
  require direction in ["forward", "reverse", "bidirectional"] else "direction is not known"
  let R = shape(r)
  let batch = shape(x)[1 - layout]
  require R[0] == (direction == "bidirectional" ? 2 : 1) else "the weights need one matrix for each direction"
  require or_else(hidden_size, R[2]) == R[2] else "hidden_size differs from the weights"
  require shape_if_given(bias, [R[0], 2 * R[1]]) else "the bias needs two items for each row of the weights"
  require shape_if_given(lengths, [batch]) else "sequence_lens needs one item for each sequence"
  require !given(lengths) || !known(lengths) || all([0 <= n && n <= shape(x)[layout] for n in values(lengths)])
    else "a length is out of range"
  let Z = layout == 0 ? [R[0], batch, R[2]] : [batch, R[0], R[2]]
  require all([shape_if_given(t, Z) for t in initial]) else "an initial state has the wrong shape"
def recurrent_steps(x, Z, layout) = layout == 0 ? [shape(x)[0]] + Z : [Z[0], shape(x)[1], Z[1], Z[2]]
def are_activations(names, n, clip) =
    !given(names) || len(names) == n && all([name in activation_names for name in names])
  require !given(clip) || clip > 0.0 else "clip must be positive"
def activation_names =
    ["Relu", "Tanh", "Sigmoid", "Affine", "LeakyRelu", "ThresholdedRelu", "ScaledTanh", "HardSigmoid", "Elu",
     "Softsign", "Softplus"]
