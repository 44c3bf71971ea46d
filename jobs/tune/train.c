// Trains the cost model on random schedules of random programs, and measures it on programs that it has not seen.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/frontend.h"
#include "jobs/tune/plan.h"
#include "jobs/tune/tune.h"

enum { HELD_OUT_EVERY = 3, LEAST_RANKED = 8 };

// The samples of one kernel.
typedef struct group {
  size_t begin, end;
} group;

typedef GS_VEC(double) reals;

typedef struct course {
  gs_arena *arena;
  gs_cost_samples all, seen, held_out; // their seconds are relative to the estimate
  reals estimates;                     // of those held out
  GS_VEC(group) groups;
} course;

static void keep_samples(course *self, const gs_lab *lab, const gs_tuning *tuning, bool held_out) {
  GS_EACH (part, lab->parts) {
    size_t begin = self->estimates.count;
    GS_EACH (trial, tuning->trials) {
      if (trial->part != *part || trial->measured.fate != GS_MEASURED)
        continue;
      double factor = trial->measured.seconds / trial->estimate;
      gs_add_cost_sample(self->arena, &self->all, trial->features, factor);
      gs_add_cost_sample(self->arena, held_out ? &self->held_out : &self->seen, trial->features, factor);
      if (held_out)
        GS_PUSH(self->arena, &self->estimates, trial->estimate);
    }
    if (self->estimates.count - begin >= LEAST_RANKED)
      GS_PUSH(self->arena, &self->groups, (group){begin, self->estimates.count});
  }
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

// Sorted. A prediction that ranks nothing counts as 0.
static double *correlations(const course *self, const double *predicted, const double *measured) {
  double *each = GS_ARRAY(self->arena, double, self->groups.count), *next = each;
  GS_EACH (at, self->groups) {
    double found = gs_rank_correlation(self->arena, predicted + at->begin, measured + at->begin, at->end - at->begin);
    *next++ = isnan(found) ? 0 : found;
  }
  qsort(each, self->groups.count, sizeof *each, ascending);
  return each;
}

static double median(const double *sorted, size_t count) { return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2; }

static bool examine(const course *self, gs_cost_model *model, gs_training *training, gs_diags *diags) {
  size_t count = self->estimates.count, groups = self->groups.count;
  if (!groups || !self->seen.seconds.count)
    return true;
  double *predicted = GS_ARRAY(self->arena, double, count), *measured = GS_ARRAY(self->arena, double, count);
  if (!gs_cost_model_train(model, &self->seen, diags) ||
      !gs_cost_model_predict(model, self->held_out.features.items, count, predicted, diags))
    return false;
  for (size_t i = 0; i < count; i++) {
    predicted[i] *= self->estimates.items[i];
    measured[i] = self->held_out.seconds.items[i] * self->estimates.items[i];
  }
  const double *learnt = correlations(self, predicted, measured);
  training->held_out_kernels = groups;
  training->held_out_samples = count;
  training->correlation = median(learnt, groups);
  training->least_correlation = learnt[0];
  training->estimate_correlation = median(correlations(self, self->estimates.items, measured), groups);
  training->pooled_correlation = gs_rank_correlation(self->arena, predicted, measured, count);
  return true;
}

static bool make_test(gs_arena *arena, const gs_rulebook *rules, const char *text, uint64_t seed, gs_test *test,
                      gs_diags *diags) {
  const gs_source source = {"a random program", text, strlen(text)};
  gs_unit unit = {0};
  gs_random random = gs_random_start(seed, 0);
  return gs_load_source(arena, gs_duplicate(diags->arena, &source, 1, sizeof source), &unit, diags) &&
         gs_test_from_model(arena, rules, NULL, unit.models.items[0], &random, test, diags);
}

typedef struct relay {
  const gs_tuning_options *options;
  bool stopped;
} relay;

static bool pass_on(void *data, const gs_tuning_trials *trials) {
  relay *to = data;
  to->stopped = to->options->watch && !to->options->watch(to->options->watch_data, trials);
  return !to->stopped;
}

static bool keep_findings(course *self, gs_lab *lab, const char *folder, size_t program, gs_training *training) {
  training->incorrect += lab->incorrect;
  for (size_t i = 0; i < lab->findings.count; i++)
    GS_PUSH(self->arena, &training->findings, gs_format(self->arena, "program-%zu/findings/%zu", program, i + 1));
  return gs_export_findings(lab, gs_format(lab->arena, "%s/program-%zu", folder, program));
}

bool gs_train_cost_model(gs_arena *arena, const gs_bench *bench, const gs_hardware *hardware,
                         const gs_primitives *primitives, size_t programs, const gs_tuning_options *options,
                         const char *folder, gs_training *training, gs_diags *diags) {
  course self = {arena, {GS_LOOP_FEATURES}, {GS_LOOP_FEATURES}, {GS_LOOP_FEATURES}};
  gs_map drawn = {.arena = arena};
  relay watcher = {options};
  gs_arena *scratch = gs_arena_new(arena);
  *training = (gs_training){0};
  for (size_t index = 0; training->programs < programs && !watcher.stopped && !diags->errors; index++) {
    const char *text = gs_random_program(arena, options->seed, index);
    if (gs_map_get(&drawn, text)) // It could be on both sides of the examination.
      continue;
    gs_map_set(&drawn, text, text);
    gs_arena_reset(scratch);
    const gs_tuning_options sampling = {options->trials,    GS_SEARCH_RANDOM, gs_hash_mix(options->seed, index),
                                        .unlearning = true, .watch = pass_on, .watch_data = &watcher};
    gs_test test = {0};
    gs_tuning tuning;
    gs_lab *lab = make_test(scratch, bench->rules, text, sampling.seed, &test, diags)
                      ? gs_open_lab(scratch, bench, &test, hardware, primitives, diags)
                      : NULL;
    if (!lab)
      break;
    training->programs++;
    if (lab->parts.count && !lab->has_kernels)
      gs_error(diags, GS_NOWHERE, "--train needs a target whose kernels can be scheduled, and %s is none",
               bench->target->name);
    else if (lab->parts.count && gs_tune(lab, &sampling, &tuning))
      keep_samples(&self, lab, &tuning, training->programs % HELD_OUT_EVERY == 0);
    keep_findings(&self, lab, folder, training->programs, training);
  }
  gs_arena_free(scratch);
  training->samples = self.all.seconds.count;
  gs_cost_model *model = gs_cost_model_new(arena, GS_LOOP_SUBJECT, GS_LOOP_FEATURES);
  return !diags->errors && examine(&self, model, training, diags) && gs_cost_model_train(model, &self.all, diags) &&
         gs_cost_model_save(model, gs_format(arena, "%s/cost-model.json", folder), diags);
}
