// A pattern while it is being generalised. A step changes a copy, has the solver draw a few instances that the old
// pattern did not have, and adopts the copy if the pass fires on every one.
#pragma once

#include "jobs/mine/probe.h"
#include "synth/fit.h"
#include "synth/seed.h"
#include "verify/pattern/condition.h"

typedef struct gs_sketch {
  gs_arena *arena;
  gs_probe *probe;
  gs_aim aim;
  gs_pattern *pattern;
  gs_opset_set opsets; // at which it fires
  size_t samples;      // instances that confirm one step
  gs_random random;
} gs_sketch;

// All zeros asks about ordinary instances.
typedef struct gs_experiment {
  const char *condition; // NULL, or an expression that each instance must meet
  size_t samples;        // 0: the sketch's
  int64_t opset;         // 0: any of the sketch's
  gs_strings exported;   // tensors that also become graph outputs
  bool symbolic;         // the compiler is not told the inputs' sizes
  bool varied;           // constants are drawn from their whole ranges, and never at the ends alone
  bool unread;           // no node reads the first output
} gs_experiment;

typedef enum gs_sampling { GS_ALL_FIRE, GS_SOME_MISS, GS_NONE_DRAWN } gs_sampling;

// A pattern that stands for the body alone, with short names. With `literal`, small weights keep their values, and
// the inputs of subgraphs their sizes.
gs_pattern *gs_concrete_pattern(gs_arena *arena, const gs_model *body, bool literal);
// Has the solver draw an instance, without compiling it.
bool gs_draw_instance(gs_sketch *sketch, gs_arena *arena, const gs_pattern *pattern, const gs_experiment *experiment,
                      gs_graph *instance);
// An instance as a test, in which a neutral node reads the first output. The fit lives in `arena` too.
bool gs_draw_test(gs_sketch *sketch, gs_arena *arena, const gs_pattern *pattern, const gs_experiment *experiment,
                  gs_fit *fit, gs_test *test);
gs_sampling gs_sample(gs_sketch *sketch, const gs_pattern *pattern, gs_experiment experiment);
// Adopts the pattern if its instances that meet the condition (may be NULL) fire.
gs_sampling gs_try_step(gs_sketch *sketch, gs_pattern *pattern, const char *condition);

// The steps, in the order in which they are taken.

// A dimension that has become a variable, and the size that it had.
typedef GS_VEC(gs_size) gs_freed_dims;

gs_freed_dims gs_free_dims(gs_sketch *sketch);
void gs_free_constants(gs_sketch *sketch);
void gs_free_attributes(gs_sketch *sketch);
// Deals with the variables that constants or attributes still hold to one size.
void gs_settle_dims(gs_sketch *sketch, const gs_freed_dims *freed);
void gs_free_ranks(gs_sketch *sketch);
void gs_free_dtypes(gs_sketch *sketch);
