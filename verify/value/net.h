// Two models as one network of tensors, in which what both compute alike is there once. Private to this folder.
//
// Local functions are inlined, a branch or a loop with a known course is followed, and constants are folded. Sizes are
// terms of one path, which assumes that the first model is valid.
#pragma once

#include "smt/element.h"
#include "symexec/elements/elements.h"
#include "symexec/elements/formula.h"
#include "verify/graph/symbols.h"
#include "verify/value/equiv.h"

typedef struct gs_step gs_step;
typedef struct gs_wire gs_wire;
typedef GS_VEC(gs_wire *) gs_wires;

// A tensor: an input, a constant, or an output of a step.
struct gs_wire {
  size_t id; // its place in gs_net.wires, which comes after all that it is computed from
  const char *name;
  const gs_fact *type; // as the rules know it
  const gs_fact *fact; // as formulas do: a sequence of known items is one vector
  gs_step *step;
  size_t output;            // of the step
  const gs_array *constant; // NULL unless its numbers are known
  gs_wire *same;            // an earlier wire that it is proved to equal, or NULL
  // What holds of each element. See gs_summarise_wire.
  bool summarised;
  gs_leaf leaf;
  bool partial;   // an element may be undefined, although the first model runs
  gs_leaf marks;  // then, which are
  gs_leaf truths; // of a comparison: what it gives where an operand is no real number
};

// One model's way into the network.
typedef struct gs_side {
  const gs_model *model;
  gs_exec exec;
  gs_evaluator *evaluators[2]; // of single nodes: with bounds, and quickly without
  gs_wires outputs;
} gs_side;

// A node, with its attributes settled.
struct gs_step {
  const gs_node *node;
  gs_side *side;
  gs_strings names; // of what it reads: the node's inputs, then what its subgraphs use
  gs_wires inputs;  // for each name; NULL for an omitted one
  gs_wires outputs;
  const char *fingerprint; // the operator and its attributes; NULL if two runs may differ
  bool second;             // only the second model has it
  bool conditional;        // it is in a branch that may not be taken
  gs_term needs;           // what its rule demands, and the path does not assume
  const char *doubt;       // then, if its rule cannot tell, why
  gs_step *twin;           // an earlier step that is the same operator on equal inputs, once that is proved
  struct gs_plan *plan;    // its formulas, once they are needed
};

// An input of the first model.
typedef struct gs_port {
  gs_wire *wire;
  const gs_tensor *usual; // its default, or NULL
  int64_t rows;           // of the smallest table that it indexes, or 0
  bool shared;            // the second model takes it too
} gs_port;

typedef struct gs_net {
  gs_arena *arena;
  const gs_verifier *verifier;
  gs_path *path;
  gs_analysis analysis; // has the symbolic dimensions
  gs_side sides[2];
  gs_side glue; // for early nodes, and those that stand for control flow
  gs_wires wires;
  GS_VEC(gs_step *) steps;
  GS_VEC(gs_port) ports;
  gs_strings held;      // inputs that keep their defaults
  gs_term accepts;      // that the second model's declared inputs take the first's
  const char *mismatch; // how the inputs differ, or NULL
  const char *obstacle; // why nothing can be proved, or NULL
  bool rounded;         // a constant was taken for a fold that it is within rounding of
  gs_map known_steps, known_tensors;
  gs_wires folds; // the constants that are not exact
} gs_net;

// trace.c
gs_net *gs_trace(gs_arena *arena, const gs_verifier *verifier, const gs_model *before, const gs_model *after,
                 const gs_equiv_options *options);

// net.c
gs_wire *gs_new_wire(gs_net *net, const char *name, const gs_fact *fact);
gs_wire *gs_constant_wire(gs_net *net, const char *name, const gs_tensor *tensor);
// Applies the node's rule, unless an equal step is there already. Fill in the fields down to `inputs`, and the flags.
const gs_step *gs_add_step(gs_net *net, gs_step wanted);
// Equal for steps that apply one operator to wires that are proved equal. NULL if the step has no fingerprint.
const char *gs_step_key(gs_arena *arena, const gs_step *step);
// The step's outputs by their names, from an array for each of its inputs.
gs_map gs_run_step(gs_arena *arena, const gs_step *step, const gs_array *const *inputs, bool quickly);
bool gs_is_plain(const gs_fact *fact); // numbers, with a known dtype and rank
void gs_obstruct(gs_net *net, const char *reason);

// ONNX Runtime writes this operator at opsets from before ONNX had it, with the same meaning.
static inline bool gs_is_early(const gs_node *node) {
  return !*node->domain && gs_same(node->op, "LayerNormalization");
}

static inline gs_dtype gs_wire_dtype(const gs_wire *wire) { return (gs_dtype)wire->fact->dtype.value; }

static inline gs_wire *gs_canonical(gs_wire *wire) {
  while (wire && wire->same)
    wire = wire->same;
  return wire;
}

// fingerprint.c
// A text that is the same for nodes that compute the same function of what they read, in the order of `reads`. NULL if
// the node is random, or holds something that cannot be compared.
const char *gs_fingerprint(gs_net *net, const gs_side *side, const gs_node *node, const gs_strings *reads);
