// Runs the operators' rules over nodes, graphs and models. Results are facts; conditions go to the path.
//
// A function here returns false when it met a false constraint and stopped. What it cannot decide does not stop it:
// that adds a doubt to the path and leaves facts unknown. A graph is proved when there is no doubt and every assumed
// constraint holds.
#pragma once

#include "base/map.h"
#include "symexec/fact.h"
#include "symexec/rulebook.h"

typedef struct gs_scope gs_scope;
struct gs_scope {
  const gs_scope *parent;
  gs_map facts; // tensor name to gs_fact, in order of definition
  bool open;    // of a function: an input that the call left out is absent, not undefined
};

gs_scope *gs_scope_new(gs_path *path, const gs_scope *parent);
const gs_fact *gs_lookup(const gs_scope *scope, const char *name); // NULL if it is not defined
void gs_define(gs_scope *scope, const char *name, const gs_fact *fact);

// A `prefer` of `ranges` that does not hold: the node may give NaN or infinity.
typedef struct gs_risk {
  const gs_node *node;
  const gs_clause *clause; // NULL when an output's range exceeds its float dtype
} gs_risk;

// Set the first three fields and any options; leave the rest zero.
typedef struct gs_exec {
  gs_path *path;
  const gs_rulebook *rules;
  gs_opsets opsets;
  // Options.
  gs_functions functions;
  const gs_support *support;       // also demand a kernel, and stay out of the corners
  bool ranges;                     // track the bounds of values
  bool invariants;                 // record each `ensure`
  bool ignore_declared;            // do not compare with the declared types of outputs and value_infos
  bool zero_dims;                  // a new symbolic dimension may be 0
  bool skip_kernels, skip_corners; // with `support`
  bool defaults; // an initializer of the outermost graph that is also an input is only its default (gs_is_default)
  // Results.
  gs_map symbols; // dimension name to gs_term. Entries made with gs_bind_symbol beforehand are kept.
  GS_VEC(gs_risk) risks;
  // Used while executing.
  struct gs_eval *attributes; // evaluates `@name` in a function or a pattern
  uint64_t nested_nodes;      // executed in subgraphs and calls
  unsigned depth;             // of subgraphs and calls
  struct gs_loops *loops;     // the nest of loops being executed, or NULL
} gs_exec;

// An execution with the model's opsets, functions and defaults.
gs_exec gs_exec_for(gs_path *path, const gs_rulebook *rules, const gs_model *model);
// Makes the named dimension stand for `value`.
void gs_bind_symbol(gs_exec *exec, const char *name, gs_term value);
// The fact that a declared input stands for. Named dimensions are symbols; unnamed ones are new symbols, named like
// `x[0]`. `low` and `high` come from its `in [low, high]`, else from its dtype.
gs_fact *gs_input_fact(gs_exec *exec, const gs_value *input);

// Defines the node's outputs in `scope`.
bool gs_exec_node(gs_exec *exec, gs_scope *scope, const gs_node *node);
// Defines the initializers, the inputs that `scope` itself does not define yet, and every node's outputs.
bool gs_exec_graph(gs_exec *exec, gs_scope *scope, const gs_graph *graph);

// One use of an operator, with values that may be symbolic.
typedef struct gs_argument {
  const char *name;
  gs_attr_kind kind; // GS_ATTR_NONE: whichever suits the value
  gs_val value;
} gs_argument;

typedef struct gs_call {
  const gs_node *node;   // for messages, and the number of outputs; may be NULL
  const gs_scope *scope; // what subgraphs see; may be NULL
  const char *op;        // qualified
  int64_t version;
  GS_VEC(gs_argument) attrs;
  GS_VEC(const gs_fact *) inputs; // NULL for an omitted one
  size_t output_count;
  gs_fact **outputs; // set by gs_apply_rule; an entry is never NULL
} gs_call;

// Applies `rule` to the call, with the operator's signature and the options of `exec`.
bool gs_apply_rule(gs_exec *exec, const gs_rule *rule, gs_call *call);
