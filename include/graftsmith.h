// All of libgraftsmith's interface (docs/reference/c.md). Compile with `pkg-config --cflags --libs graftsmith`.
//
// What a function returns lives in the arena that it was given. One thread uses an arena at a time. A function that
// fails returns false or NULL, and says why in `diags`. The library neither prints nor exits.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// A function that takes one of this header's structures has a symbol apart from the library's own names.
#define GS_SYMBOL(name) __asm__("graftsmith_" #name)
#define GS_LIST(type) \
  struct { \
    const type *items; \
    size_t count; \
  }
// Loops with `item` pointing at each element of a list.
#define GS_EACH(item, list) \
  for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

typedef const char *gs_string;
typedef GS_LIST(gs_string) gs_string_list;

// Memory, text and messages

typedef struct gs_arena gs_arena;

// When memory runs out the handler is called, and must not return. With NULL, the program aborts.
gs_arena *gs_arena_root(void (*handler)(void *data), void *data);
// Frees everything in it, and stops the processes that it holds.
void gs_arena_free(gs_arena *arena);

// Start with `gs_text text = {.arena = arena}`.
typedef struct gs_text {
  gs_arena *arena;
  struct gs_characters *characters;
} gs_text;

const char *gs_text_string(const gs_text *text) GS_SYMBOL(text_string);

// Start with `gs_diags diags = {.arena = arena}`.
typedef struct gs_diags {
  gs_arena *arena;
  struct gs_messages *messages;
} gs_diags;

// Every message so far, each as `FILE:LINE:COLUMN: error: ...` with its line.
const char *gs_render_diags(gs_arena *arena, const gs_diags *diags) GS_SYMBOL(render_diags);

// Models and rules

typedef struct gs_model gs_model;
typedef struct gs_rulebook gs_rulebook;

// The format is that of the extension: .onnx, .gs or .onnxtxt.
gs_model *gs_load_model(gs_arena *arena, const char *path, gs_diags *diags) GS_SYMBOL(load_model);
bool gs_save_model(gs_arena *arena, const gs_model *model, const char *path, gs_diags *diags) GS_SYMBOL(save_model);
// Threads may share a rulebook.
gs_rulebook *gs_builtin_rulebook(gs_arena *arena, gs_diags *diags) GS_SYMBOL(builtin_rulebook);
// The rules of a file or a folder, on top of `base`.
gs_rulebook *gs_load_rules(gs_arena *arena, const gs_rulebook *base, const char *path, gs_diags *diags)
    GS_SYMBOL(load_rules);

// Proofs

typedef struct gs_solver gs_solver;

// Each thread needs its own.
gs_solver *gs_solver_new(gs_arena *arena);

typedef struct gs_verifier {
  const gs_rulebook *rules;
  gs_solver *solver;
  size_t max_rank; // 0 for the default
  bool zero_dims;  // a symbolic dimension may be 0
} gs_verifier;

// Each has the value of the program's exit status.
typedef enum gs_verdict { GS_PROVED = 0, GS_REFUTED = 1, GS_UNDECIDED = 3 } gs_verdict;

const char *gs_verdict_name(gs_verdict verdict) GS_SYMBOL(verdict_name);

typedef struct gs_type {
  const struct gs_dtype_and_shape *description;
} gs_type;

// Appends the type in ONNX's text syntax: `float[N, 6]`.
void gs_print_type(gs_text *text, const gs_type *type) GS_SYMBOL(print_type);

typedef struct gs_value {
  const char *name;
  gs_type type;
} gs_value;

typedef GS_LIST(gs_value) gs_value_list;

typedef struct gs_size {
  const char *name; // of a symbolic dimension
  int64_t value;
} gs_size;

typedef GS_LIST(gs_size) gs_sizes;

typedef struct gs_inference {
  gs_verdict verdict;
  gs_value_list outputs, values; // `values` has every tensor of the main graph
  gs_string_list conditions;     // that the symbolic dimensions must meet: "seq <= 512"
} gs_inference;

// As `graftsmith infer`, with the `pinned` dimensions (may be NULL) fixed. Why it is not proved goes to `diags`.
gs_inference gs_infer(gs_arena *arena, const gs_verifier *verifier, const gs_model *model, const gs_sizes *pinned,
                      gs_diags *diags) GS_SYMBOL(infer);

typedef struct gs_equivalence {
  gs_verdict verdict;
  const char *reason;    // what was proved, the difference, or why it is undecided
  gs_string_list bounds; // of a proof, in words
  gs_string_list inputs; // of a counterexample, as text
} gs_equivalence;

// As `graftsmith equiv`.
gs_equivalence gs_equiv(gs_arena *arena, const gs_verifier *verifier, const gs_model *before, const gs_model *after,
                        const gs_sizes *pinned) GS_SYMBOL(equiv);

// Campaigns

typedef struct gs_campaign gs_campaign;

// Each member is the option of `graftsmith run` that has its name. Start with gs_campaign_defaults().
typedef struct gs_campaign_options {
  const char *target, *python;
  gs_string_list patterns, corpus, rules; // files and folders
  gs_string_list disable;
  uint64_t seed;
  double near_misses;
  size_t threads;
} gs_campaign_options;

gs_campaign_options gs_campaign_defaults(void) GS_SYMBOL(campaign_defaults);
// Makes the folder, or opens the campaign in it. No other process can write there until the arena is freed.
gs_campaign *gs_campaign_open(gs_arena *arena, const char *folder, const gs_campaign_options *options, gs_diags *diags)
    GS_SYMBOL(campaign_open);
// Goes on until the campaign has `tests` tests (UINT64_MAX for no limit), or for `seconds` (0 for no limit), and writes
// its reports. Messages go to the `diags` that it was opened with.
bool gs_campaign_run(gs_campaign *campaign, uint64_t tests, double seconds) GS_SYMBOL(campaign_run);

typedef struct gs_finding {
  const char *title, *kind; // "error", "crash", "hang", "mismatch", or a sanitizer's
  const char *bucket;       // its line in a list of known findings
  const char *folder;       // with model.onnx and report.md
  gs_string_list passes;    // that are blamed
  uint64_t count;           // of tests
  bool fixed;
} gs_finding;

typedef struct gs_report {
  uint64_t tests, valid;
  GS_LIST(gs_finding) findings;
} gs_report;

// As `graftsmith report`, but it writes nothing. The campaign may be running.
const gs_report *gs_read_report(gs_arena *arena, const char *folder, gs_diags *diags) GS_SYMBOL(read_report);

#ifdef __cplusplus
}
#endif
