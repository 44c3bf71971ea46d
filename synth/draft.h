// A model while it is being grafted: concrete sizes, numbered tensors, and a proof that is kept up step by step.
//
// Trying a change means copying the draft, changing the copy and proving it. Only the nodes whose inputs changed are
// run again, so a failed try is cheap. What a copy shares with its original is never written to.
#pragma once

#include "smt/solver.h"
#include "synth/test.h"

// What every part of the synthesiser works with. One thread uses a workshop at a time.
typedef struct gs_workshop {
  gs_arena *arena;
  const gs_rulebook *rules;
  const gs_support *support; // may be NULL
  gs_solver *solver;
  gs_random *random;
  size_t max_rank;
  bool zero_dims;
  double exports;   // the share of tests that get the habits of exporters
  bool near_misses; // those may turn a graft into one
} gs_workshop;

// A tensor type with nothing symbolic in it.
typedef struct gs_form {
  gs_dtype dtype;
  size_t rank;
  const int64_t *dims;
} gs_form;

// The witness may be NULL if the fact is concrete.
gs_form gs_form_of(gs_arena *arena, const gs_fact *fact, const int64_t *witness);
// The number of elements, or SIZE_MAX if that overflows.
size_t gs_form_size(gs_form form);
size_t gs_fact_size(const gs_fact *concrete);
bool gs_same_form(const gs_fact *a, const gs_fact *b); // false unless both are concrete tensors
// Whether it is a concrete tensor of a dtype that NumPy has, as a test's inputs and outputs must be.
bool gs_is_exchangeable(const gs_fact *fact);
bool gs_is_exchangeable_dtype(gs_dtype dtype);

typedef enum gs_origin {
  GS_COMPUTED,
  GS_STORED, // an initializer
  GS_DRAWN,  // an initializer whose values are still to be drawn
  GS_FED,    // a graph input
} gs_origin;

// Grafts are numbered from 1.
#define GS_SEED 0u

// A tensor.
typedef struct gs_slot {
  const char *name;
  const gs_fact *fact;    // of a drawn or fed one, `low` and `high` are the range to draw from
  const gs_fact *promise; // NULL, or the type and the range that a graft which reads it relies on
  const gs_tensor *data;  // of a stored one, or of a fed one whose values a pattern gives
  gs_origin origin;
  unsigned owner;
  bool range_declared; // its range is not ours to choose
  bool sealed;         // it may get no further reader, and may not become a graph output
  bool exported;
  // Set by gs_index_draft.
  size_t ready;        // the position of the first step that could read it
  size_t first_reader; // among the seed's steps that are not frozen; SIZE_MAX if there is none
  bool held;           // some other step reads it
  size_t variety;      // a guess at how many different values it holds: an expanded scalar has one
} gs_slot;

typedef GS_VEC(size_t) gs_slot_ids;

// A broken `prefer` names a real way to get NaN. An overflow is more often an artefact of loose bounds.
enum { GS_RISK_OF_OVERFLOW = 1, GS_RISK_OF_NAN = 1024 };

// A node.
typedef struct gs_step {
  const gs_node *node;
  gs_slot_ids reads, writes; // `reads` covers its subgraphs; neither has omitted tensors
  unsigned owner;
  bool frozen;          // a seed's node that will be enclosed with a graft
  const gs_fact **seen; // what it read when it was last proved, or NULL
  unsigned risk;        // of a result that is not finite
  unsigned tolerated;   // the risk that was left when ranges were last tuned
} gs_step;

typedef struct gs_placed {
  gs_graft record;
  const char *prefix; // of all its names
  size_t host;        // the seed's tensor that it reads first
  size_t replaced, result;
  bool needs_static; // the model may keep no symbolic dimension
} gs_placed;

typedef struct gs_draft {
  gs_opsets opsets;
  gs_functions functions;
  gs_settings config;
  GS_VEC(gs_slot) slots;
  GS_VEC(gs_step) steps; // in topological order
  gs_slot_ids outputs;
  GS_VEC(gs_placed) grafts;
  // Set by gs_prove_draft.
  size_t proved_steps;
  bool values_at_fault; // it stopped at a condition that other ranges might meet
  unsigned risk;
} gs_draft;

gs_draft gs_copy_draft(gs_arena *arena, const gs_draft *draft);
size_t gs_add_slot(gs_arena *arena, gs_draft *draft, gs_slot slot);
// Names of tensors to their slots. Start with `gs_names names = {.arena = arena}`.
typedef gs_map gs_names;
void gs_name_slot(gs_names *names, const char *name, size_t slot);
size_t gs_named_slot(const gs_names *names, const char *name);
// Inserts the graph's initializers, and its nodes before step `position`. `names` must have all else that they read,
// and gets what they define. The graph must outlive the draft. With `scope`, facts are taken from there.
void gs_insert_graph(gs_arena *arena, gs_draft *draft, const gs_graph *graph, size_t position, unsigned owner,
                     gs_names *names, const gs_scope *scope);
// Makes the seed's steps from `position` on (or that one alone) read `to` in place of `from`.
void gs_redirect_slot(gs_arena *arena, gs_draft *draft, size_t position, bool alone, size_t from, size_t to);
void gs_export_slot(gs_arena *arena, gs_draft *draft, size_t slot);
void gs_index_draft(gs_draft *draft);
bool gs_step_reads(const gs_step *step, size_t slot);
// Moves the draft, and its functions, to that version of ai.onnx. Its proof is not renewed.
void gs_retarget_draft(gs_arena *arena, gs_draft *draft, int64_t opset);

// Whether every step is valid on the target for all values within the ranges, and every promise is kept. Why it is not
// goes to `why`, which may be NULL.
bool gs_prove_draft(const gs_workshop *shop, gs_draft *draft, gs_diags *why);
// Whether an execution with concrete inputs left nothing false, doubtful or dependent on data.
bool gs_path_is_proof(const gs_path *path, gs_diags *why);
// The draft as a model with concrete types, in which drawn tensors are `const` inputs.
gs_model *gs_draft_model(gs_arena *arena, const gs_draft *draft, const char *name);
