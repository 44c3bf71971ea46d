// From one test to a verdict on the compiler, and from a failure to a small, blamed finding (docs/reference/triage.md).
#pragma once

#include "worker/worker.h"

typedef enum gs_result {
  GS_OK,
  GS_INVALID, // the unoptimised compiler does not run it: our fault or theirs, but not the optimiser's
  GS_OPTIMISER_ERROR,
  GS_CRASH,
  GS_HANG,
  GS_MISMATCH,
  // A sanitizer's report, on either run. In the order of gs_defect_kind.
  GS_MEMORY_ERROR,
  GS_RACE,
  GS_UNINITIALISED,
  GS_UNDEFINED_BEHAVIOUR,
} gs_result;

const char *gs_result_name(gs_result result); // "ok", "invalid", "error", "crash", "hang", "mismatch", "memory"...
// Whether the name is that of a result which only a sanitizer gives.
bool gs_names_a_defect(const char *name);

// What runs tests, on one thread.
typedef struct gs_bench {
  gs_worker *worker;
  const gs_target *target;
  const gs_rulebook *rules;
  gs_strings disabled; // passes that are always off
  // May be NULL. The next of the other installed compilers, from 0 on, for opinions on kernels that have no formula.
  const struct gs_bench *(*peer)(void *context, size_t index);
  void *context;
} gs_bench;

// From the mildest to the gravest.
typedef enum gs_difference_kind { GS_AGREE, GS_VALUES_DIFFER, GS_SHAPES_DIFFER, GS_DTYPES_DIFFER } gs_difference_kind;

// What is wrong with a value.
typedef enum gs_effect {
  GS_WRONG_NUMBER,
  GS_GIVES_NAN,
  GS_GIVES_INFINITY,
  GS_LOSES_NAN,
  GS_LOSES_INFINITY,
  GS_CHANGES_INPUT, // `output` then names the input
} gs_effect;

typedef struct gs_difference {
  gs_difference_kind kind;
  const char *output, *text;
  // When values differ.
  size_t element; // the first that is beyond its bound
  gs_effect effect;
  bool by_formulas; // that bound comes from the operators' formulas, and not from measuring
} gs_difference;

typedef struct gs_trial {
  gs_result result;
  const char *detail; // the compiler's message, or how the outputs differ
  gs_outcome plain, optimised;
  gs_difference difference; // of a mismatch
  const gs_defect *defect;  // of a sanitizer's result. If `plain` has it, `optimised` is a copy of that.
  const char *unchecked;    // of a GS_OK: why the sanitizer, if there is one, cannot vouch for it; else NULL
  // Of a mismatch in which the unoptimised run is the wrong one. `optimised` is then a copy of `plain`.
  bool unoptimised;
  const char *op;      // the operator to blame; NULL if no node fails alone
  gs_tensors expected; // the right outputs, as far as they are known
  const gs_test *test; // from gs_try, if what fails is another set of inputs or a part of the model; else NULL
  size_t sets;         // from gs_try: how many sets of inputs were compared
} gs_trial;

#define GS_RESULT_UNCHECKED "unchecked"

// The name of its result, or GS_RESULT_UNCHECKED.
const char *gs_verdict_name_of(const gs_trial *trial);

// Compiles the test with optimisation off and on, runs both on the sets of inputs that its scrutiny asks for, and
// compares. The passes that its grafts name are asked about. An optimiser's failure comes before a kernel's.
gs_trial gs_try(gs_arena *arena, const gs_bench *bench, const gs_test *test);
// The target's passes that the graft aims at, without the target's prefix.
gs_strings gs_aimed_passes(gs_arena *arena, const gs_target *target, const gs_graft *graft);
gs_strings gs_passes_aimed_at(gs_arena *arena, const gs_target *target, const gs_test *test); // by all its grafts
// Sets one entry of the test's config, which it may share with other tests.
void gs_set_config(gs_arena *arena, gs_test *test, gs_setting setting);

typedef struct gs_finding {
  gs_test test;        // as small as it has been made so far
  gs_trial trial;      // of that test
  gs_strings passes;   // the smallest set whose switching off cures it; empty when none does
  gs_strings disabled; // the bench's
  // Equal for failures that are very likely one bug, and known before reduction: a cheap way to skip repeats.
  const char *symptom;
  // After gs_reduce.
  const char *bucket;          // equal for one bug, different for two; readable, and stable across runs
  gs_strings usages;           // those of the target's that are left in the test's config
  const char *wrong_side;      // by a third opinion: "optimised", "unoptimised", or NULL when there is none
  gs_strings conditions;       // what the blamed passes overlook: without any one, they still fire, and are right
  const char *circumstance;    // the condition in words: "Relu feeds Clip's max"; NULL if the reducer found none
  const gs_test *passing;      // the nearest test that does not fail, or NULL
  const char *passing_lacks;   // what that test is without, in the words of `circumstance`; may be NULL
  bool passing_fires;          // whether the blamed pass fires in that test too
  const gs_model *optimised;   // what the compiler made of the model, if it hands that back
  const gs_test *fuller;       // the test before its optional inputs were dropped, or NULL
  const char *guard;           // a condition under which the rewrite is proved, as the text of a `when`; or NULL
  const char *guarded_rewrite; // the rewrite as a pattern with that `when`, which gives its names their meaning
  bool proved;                 // the test's model is proved valid
  const char *reproducer;      // the text of repro.py; NULL if the worker writes none
} gs_finding;

// Runs a failed test again, on the one set of inputs that fails, and blames passes. False when it does not fail again.
bool gs_confirm(gs_arena *arena, const gs_bench *bench, const gs_test *test, const gs_trial *trial,
                gs_finding *finding);
// Sets `wrong_side`, as gs_reduce does.
void gs_ask_third_opinion(gs_arena *arena, const gs_bench *bench, gs_finding *finding);
// Shrinks nodes, dimensions and constants while it fails for the same passes. Every step is proved valid first.
// The blame is then made again, so `passes` may change.
void gs_reduce(gs_arena *arena, const gs_bench *bench, gs_finding *finding);
// After gs_reduce. Sets `guard`, which may take seconds, so a campaign asks only for a finding that is new.
void gs_name_guard(gs_arena *arena, const gs_bench *bench, gs_finding *finding);
// The result of `replay`. The caller owns the reference.
json_t *gs_finding_json(gs_arena *arena, const gs_target *target, const gs_finding *finding);

#define GS_CONFIG_VERSION 1

// Writes model.onnx, model.onnxtxt, the inputs, config.json, repro.py and report.md.
bool gs_write_finding(gs_arena *arena, const gs_target *target, const gs_finding *finding, const char *folder,
                      gs_diags *diags);
// Reads a model file as a test, with the inputs and config stored beside it if there are any, else with drawn inputs.
bool gs_load_test(gs_arena *arena, const gs_rulebook *rules, const char *path, gs_test *test, gs_diags *diags);

typedef GS_VEC(gs_test) gs_tests;

// The same, but appends `draws` tests when the inputs are drawn. `path` may also be a folder that has a model.onnx.
bool gs_load_tests(gs_arena *arena, const gs_rulebook *rules, const char *path, size_t draws, gs_tests *tests,
                   gs_diags *diags);
