// Questions about graphs and patterns, and their verdicts.
#pragma once

#include "smt/solver.h"
#include "symexec/instance.h"

// Each has the value of its exit status.
typedef enum gs_verdict { GS_PROVED = 0, GS_REFUTED = 1, GS_UNDECIDED = 3 } gs_verdict;

const char *gs_verdict_name(gs_verdict verdict);
// Refuted outranks undecided, which outranks proved.
gs_verdict gs_worse_verdict(gs_verdict a, gs_verdict b);

typedef struct gs_verifier {
  const gs_rulebook *rules;
  const gs_support *support; // may be NULL: the specification alone
  gs_solver *solver;
  size_t max_rank;
  bool zero_dims;
  int64_t opset;   // of patterns; 0 for every opset
  bool types_only; // of a pattern's rewrite: leave its values out
  // NULL, or the work that questions about patterns may still take, in the units of gs_equivalence. Each takes its own
  // off, and is undecided once none is left.
  uint64_t *allowance;
} gs_verifier;

typedef struct gs_size {
  const char *name;
  int64_t value;
} gs_size;

typedef GS_VEC(gs_size) gs_sizes;

const char *gs_sizes_text(gs_arena *arena, const gs_sizes *sizes); // "batch=1, seq=513"

typedef struct gs_requirement {
  const char *condition; // "seq <= 512"
  gs_sizes broken_by;
  const gs_node *node; // the first that fails at those sizes; may be NULL
  bool by_declaration; // what fails is a declared type
} gs_requirement;

typedef struct gs_inference {
  gs_verdict verdict;
  gs_values outputs, values; // with inferred types; `values` has every tensor of the main graph
  GS_VEC(gs_requirement) requires;
  gs_sizes example; // small sizes of the symbolic dimensions that work, unless refuted
} gs_inference;

// The names of the inputs' symbolic dimensions. An unnamed one is called like `x[0]`.
gs_strings gs_input_symbols(gs_arena *arena, const gs_model *model);
// Infers every tensor's type, with the `pinned` dimensions (may be NULL) fixed. Why it is not proved goes to `diags`.
gs_inference gs_infer(gs_arena *arena, const gs_verifier *verifier, const gs_model *model, const gs_sizes *pinned,
                      gs_diags *diags);

typedef enum gs_values_verdict {
  GS_VALUES_NOT_ASKED, // there is no `becomes`, only types were asked for, or those are not proved
  GS_VALUES_PROVED,
  GS_VALUES_REFUTED,
  GS_VALUES_UNDECIDED,
  GS_VALUES_APPROXIMATE, // the pattern says so. Its verdict is that of its types, and is never shown as "proved".
} gs_values_verdict;

typedef struct gs_pattern_proof {
  gs_verdict verdict;
  gs_ints opsets;     // at which it has a valid instance
  const char *bounds; // within which the verdict holds, in words
  gs_verdict types;   // the verdict, leaving values out
  gs_values_verdict values;
  const struct gs_rewrite_proof *rewrite; // see verify/pattern/rewrite.h; NULL unless values were looked at
  gs_strings guards; // of a refuted rewrite: conditions, under each of which it is proved; the weakest is first
} gs_pattern_proof;

const char *gs_proof_name(const gs_pattern_proof *proof); // that of its verdict, or "approximate"
// Some instance is valid, the declared outputs follow for every instance, and `becomes` keeps the types and the values.
gs_pattern_proof gs_check_pattern(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                  gs_diags *diags);

typedef struct gs_pattern_report {
  gs_pattern_proof proof;
  gs_diags diags;
} gs_pattern_report;

// gs_check_pattern for each, on up to `threads` threads with a solver each. The results do not depend on `threads`.
gs_pattern_report *gs_check_patterns(gs_arena *arena, const gs_verifier *verifier, const gs_patterns *patterns,
                                     size_t threads);
