# If, Loop and Scan.

# A condition that is decided picks its branch: exporters guard nodes that would be invalid on the other side.
rule If since 1 <graph then_branch, graph else_branch> (bool[] condition) => (ys...)
  require size(condition) == 1 else "the condition must have one element"
  require inputs_of(then_branch) == 0 && inputs_of(else_branch) == 0 else "a branch has inputs"
  require outputs_of(then_branch) == outputs && outputs_of(else_branch) == outputs
    else "each branch needs as many outputs as the node"
  let ys = known(condition) ? (values(condition)[0] != 0 ? run(then_branch, []) : run(else_branch, []))
    : [joined_ways(a, b) for a, b in zip(run(then_branch, []), run(else_branch, []))]

def joined_ways(a, b) = merge(a, b)
  require dtype(a) == dtype(b) else "the two ways to an output give different dtypes"

# The state is the condition, then the carried values. The body gives the next state, then a slice of each scan output.
rule Loop since 1 <graph body> (int64[] limit?, bool[] condition?, initial...) => (ys...)
  require scalar_if_given(limit) && scalar_if_given(condition) else "the trip count and the condition must be scalars"
  require inputs_of(body) == len(initial) + 2 else "the body needs two inputs, and one for each carried value"
  require outputs_of(body) == outputs + 1 else "the body needs a condition, and one output for each of the node's"
  require outputs >= len(initial) else "each carried value needs an output"
  let state = [body_scalar(body, 1, bool, given(condition) ? truth_of(condition) : [1])] + initial
  let trips = given(limit) && known(limit) ? max(scalar_of(limit), 0) : unknown
  let rounds = concrete(trips) && trips <= 8 ? unrolled(body, 0, trips, state) : unknown
  let ys = known(rounds) && len(rounds) > 0 ? after_rounds(rounds, len(state)) : after_any_rounds(body, trips, state)

# The round's number and the condition are vectors of one element if the body declares them so.
def body_scalar(body, position, T, V) = tensor(T, known(r) && r == 1 ? [1] : [], V)
  let r = rank(declared_input(body, position))
def truth_of(condition) = known(condition) ? values(condition) : unknown

# The body's outputs in each round, or unknown if the data decides how many there are or the nest is too costly.
def unrolled(body, round, trips, state) =
    round == trips ? []
    : !has_values(state[0]) || !may_unroll() ? unknown
    : values(state[0]) == [0] ? []
    : unrolled_after(body, round, trips, state, run(body, [body_scalar(body, 0, int64, [round])] + state))
def unrolled_after(body, round, trips, state, results) = [results] + unrolled(body, round + 1, trips, next)
  let next = [carried_like(before, after) for before, after in zip(state, results[:len(state)])]
def carried_like(before, after) =
    kind(before) == "optional" && kind(after) != "optional" ? optional_of(after, true) : after
def after_rounds(rounds, count) =
    rounds[-1][1:count] + [stacked([results[i] for results in rounds]) for i in range(count, len(rounds[0]))]
def stacked(slices) = with_leading_dim(merge_all(slices), len(slices))
def merge_all(vs) = len(vs) == 1 ? vs[0] : merge(vs[0], merge_all(vs[1:]))
def with_leading_dim(t, d) = tensor(dtype(t), [d] + shape(t))

def after_any_rounds(body, trips, state) =
    [final_value(state[i], results[i], runs) for i in range(1, len(state))]
    + [with_leading_dim(slice, count) for slice in results[len(state):]]
  let results = iterate(body, [body_scalar(body, 0, int64, unknown)], state, [], 0)
  let runs = concrete(trips) && trips > 0 && is_true(state[0])
  let count = !known(trips) ? data_size(0) : is_true(state[0]) && is_true(results[0]) ? trips : data_size(0, trips)
def final_value(first, last, runs) = runs ? last : merge(first, last)
def is_true(t) = has_values(t) && values(t) == [1]

# Before opset 9, every input and output has a batch dimension in front, which the body does not see.
rule Scan since 8 <graph body, int num_scan_inputs, ints directions?> (int64[] lengths?, xs...) => (ys...)
  require all([rank(x) >= 1 for x in xs]) && len(xs) >= 1 else "each input needs a batch dimension"
  let batch = shape(xs[0])[0]
  require all([shape(x)[0] == batch for x in xs]) else "the batch sizes differ"
  require shape_if_given(lengths, [batch]) else "sequence_lens needs one item for each sequence"
  require are_directions(directions, num_scan_inputs) else "directions needs a 0 or a 1 for each scan input"
  let samples = [tensor(dtype(x), shape(x)[1:]) for x in xs]
  let states = scan_states(body, xs, num_scan_inputs, outputs)
  let ys = [with_leading_dim(y, batch)
            for y in scanned(body, samples, repeat(0, num_scan_inputs), repeat(0, outputs - states))]

rule Scan since 9 <graph body, int num_scan_inputs, ints scan_input_axes?, ints scan_output_axes?,
                   ints scan_input_directions?, ints scan_output_directions?> (xs...) => (ys...)
  let scan_outputs = outputs - scan_states(body, xs, num_scan_inputs, outputs)
  let input_axes = or_else(scan_input_axes, repeat(0, num_scan_inputs))
  let output_axes = or_else(scan_output_axes, repeat(0, scan_outputs))
  require len(input_axes) == num_scan_inputs && len(output_axes) == scan_outputs
    else "each scan input and output needs one axis"
  require are_directions(scan_input_directions, num_scan_inputs) && are_directions(scan_output_directions, scan_outputs)
    else "each scan input and output needs a direction of 0 or 1"
  let ys = scanned(body, xs, input_axes, output_axes)

def are_directions(V, n) = !given(V) || len(V) == n && all([v in [0, 1] for v in V])
def scan_states(body, xs, scan_inputs, results) = len(xs) - scan_inputs
  require 1 <= scan_inputs && scan_inputs <= len(xs) else "num_scan_inputs is out of range"
  require inputs_of(body) == len(xs) else "the body needs one input for each of the node's"
  require outputs_of(body) == results else "the body needs one output for each of the node's"
  require results >= len(xs) - scan_inputs else "each state needs an output"
def scanned(body, xs, input_axes, output_axes) =
    [joined_ways(first, last) for first, last in zip(xs[:states], results[:states])]
    + [tensor(dtype(t), with_new_dim(shape(t), axis, lengths[0])) for t, axis in zip(results[states:], output_axes)]
  let states = len(xs) - len(input_axes)
  let A = [axis_of(axis, rank(x)) for x, axis in zip(xs[states:], input_axes)]
  let lengths = [shape(x)[a] for x, a in zip(xs[states:], A)]
  require all([n == lengths[0] for n in lengths]) else "the scan inputs differ in length"
  let slices = [tensor(dtype(x), without_dim(shape(x), a)) for x, a in zip(xs[states:], A)]
  let results = iterate(body, [], xs[:states], slices, 0)
