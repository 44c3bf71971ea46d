// The loop of a search. Each trial goes to one part: the engine rehearses on the cost model, the lab measures what it
// proposes, and the model learns from that.
#include "jobs/tune/tune.h"

#include <math.h>

#include "base/map.h"
#include "base/random.h"
#include "worker/service/protocol.h"

enum { REHEARSALS = 128, EXPLORING_EVERY = 4, FIRST_TRIALS = 8, TRIES_PER_TRIAL = 4, ALWAYS_LEARNING = 128 };
#define HOPELESS 3.0  // times the best
#define DOUBT 0.5     // the spread of a hunch's logarithm
#define DISCOUNT 0.85 // on a predicted reward, for each similar trial

typedef struct tuner tuner;

typedef struct task {
  tuner *owner;
  gs_part *part;
  gs_search *search;
  gs_map rewards; // by the text of a schedule: different states may give the same
  double best_seconds;
  size_t trials, tries;
  bool exhausted;
} task;

struct tuner {
  gs_lab *lab;
  const gs_tuning_options *options;
  gs_tuning *tuning;
  GS_VEC(task) tasks;
  gs_cost_samples samples; // their seconds are relative to the estimate
  bool stopped;
};

static bool moves(void *data, gs_arena *arena, const gs_state *state, gs_fork *fork) {
  gs_part *part = ((task *)data)->part;
  return part->moves(part, arena, state, fork);
}

// `features` and `estimates` have room for each state.
static void predict(const task *at, gs_arena *arena, const gs_states *states, float *features, double *estimates,
                    double *seconds) {
  gs_cost_model *model = at->owner->tuning->model;
  for (size_t i = 0; i < states->count; i++)
    estimates[i] = at->part->features(at->part, arena, &states->items[i], features + i * at->part->width);
  bool learnt = gs_cost_model_is_trained(model) &&
                gs_cost_model_predict(model, features, states->count, seconds, at->owner->lab->diags);
  for (size_t i = 0; i < states->count; i++)
    seconds[i] = estimates[i] * (learnt ? seconds[i] : 1);
}

static bool is_similar(const float *a, const float *b, size_t width) {
  size_t differing = 0;
  for (size_t i = 0; i < width && differing <= width / 8; i++)
    differing += fabsf(a[i] - b[i]) > 0.01F + 0.2F * fmaxf(fabsf(a[i]), fabsf(b[i]));
  return differing <= width / 8;
}

// A random factor that stands for what the model may have wrong: an effect for each rough value of each feature.
static double hunch(const float *features, size_t width, uint64_t seed) {
  double sum = 0;
  for (size_t i = 0; i < width; i++) {
    gs_random random = gs_random_start(gs_hash_mix(seed, i), (uint64_t)lroundf(2 * log2f(1 + fabsf(features[i]))));
    sum += gs_random_unit(&random) - 0.5;
  }
  return exp(DOUBT * sum * sqrt(12 / (double)width));
}

// Left to itself, a search would spend its trials on the twins of the model's favourite.
static bool estimate(void *data, gs_arena *arena, const gs_states *states, double *rewards) {
  const task *at = data;
  size_t width = at->part->width;
  float *features = GS_ARRAY(arena, float, width * states->count);
  predict(at, arena, states, features, GS_ARRAY(arena, double, states->count), rewards);
  for (size_t i = 0; i < states->count; i++) {
    rewards[i] = at->part->seconds / rewards[i];
    if (at->tries % EXPLORING_EVERY == EXPLORING_EVERY - 1)
      rewards[i] *= hunch(features + i * width, width, gs_hash_mix(at->owner->options->seed, at->tries));
    GS_EACH (trial, at->owner->tuning->trials)
      if (trial->part == at->part && is_similar(trial->features, features + i * width, width))
        rewards[i] *= DISCOUNT;
  }
  return true;
}

// Returns its reward.
static double measure(task *at, gs_arena *scratch, const gs_state *state, json_t *steps, gs_tuning_trial trial) {
  tuner *self = at->owner;
  gs_tuning *tuning = self->tuning;
  gs_arena *arena = self->lab->arena;
  json_t *schedule = gs_json_keep(scratch, json_copy(tuning->best));
  json_object_set(schedule, at->part->name, steps);
  trial.measured = gs_measure(self->lab, schedule, at->part->name, HOPELESS * at->best_seconds);
  if (trial.measured.fate == GS_REFUSED) {
    tuning->refusal = tuning->refused++ ? tuning->refusal : trial.measured.detail;
    return 0;
  }
  trial.summary = gs_strdup(arena, at->part->summary(at->part, scratch, state));
  trial.features = gs_duplicate(arena, trial.features, at->part->width, sizeof *trial.features);
  GS_EACH (other, self->tasks)
    trial.others += other == at ? 0 : other->best_seconds;
  GS_PUSH(arena, &tuning->trials, trial);
  at->trials++;
  self->stopped = self->options->watch && !self->options->watch(self->options->watch_data, &tuning->trials);
  if (trial.measured.fate != GS_MEASURED)
    return 0;
  gs_add_cost_sample(arena, &self->samples, trial.features, trial.measured.seconds / trial.estimate);
  if (trial.measured.seconds < at->best_seconds) {
    at->best_seconds = trial.measured.seconds;
    json_object_set(tuning->best, at->part->name, steps);
  }
  return at->part->seconds / trial.measured.seconds;
}

static void try_next(task *at, gs_arena *scratch) {
  gs_lab *lab = at->owner->lab;
  gs_states states = gs_search_ask(scratch, at->search, 1);
  at->exhausted = !states.count || ++at->tries > TRIES_PER_TRIAL * (at->trials + FIRST_TRIALS);
  json_t *steps = states.count ? at->part->schedule(at->part, scratch, states.items, lab->diags) : NULL;
  if (!steps)
    return;
  const char *key = gs_format(lab->arena, "%llx", (unsigned long long)gs_hash_string(gs_json_text(scratch, steps)));
  double *reward = gs_map_get(&at->rewards, key);
  if (!reward) {
    float *features = GS_ARRAY(scratch, float, at->part->width);
    gs_tuning_trial trial = {at->part, .features = features};
    predict(at, scratch, &states, features, &trial.estimate, &trial.predicted);
    reward = GS_NEW(lab->arena, double);
    *reward = measure(at, scratch, states.items, steps, trial);
    gs_map_set(&at->rewards, key, reward);
  }
  gs_search_tell(at->search, states.items, *reward);
}

// The part with the most time left to gain for the trials that it has had.
static task *next_task(tuner *self) {
  task *chosen = NULL;
  double most = 0;
  GS_EACH (at, self->tasks) {
    double promise = at->best_seconds / (double)(at->trials + FIRST_TRIALS);
    if (!at->exhausted && promise > most) {
      most = promise;
      chosen = at;
    }
  }
  return chosen;
}

static void add_tasks(tuner *self) {
  gs_arena *arena = self->lab->arena;
  GS_EACH (part, self->lab->parts)
    GS_PUSH(arena, &self->tasks, (task){self, *part, .rewards.arena = arena, .best_seconds = (*part)->seconds});
  GS_EACH (at, self->tasks) {
    const gs_search_space space = {at, moves, estimate};
    const gs_search_options options = {.method = self->options->method,
                                       .seed = gs_hash_mix(self->options->seed, gs_hash_string(at->part->name)),
                                       .rehearsals = REHEARSALS};
    at->search = gs_search_new(arena, &space, &options);
  }
}

bool gs_tune(gs_lab *lab, const gs_tuning_options *options, gs_tuning *tuning) {
  const gs_part *first = lab->parts.items[0];
  *tuning = (gs_tuning){.best = gs_json_keep(lab->arena, json_object()),
                        .model = gs_cost_model_new(lab->arena, first->subject, first->width)};
  if (options->cost_model && !gs_cost_model_load(tuning->model, options->cost_model, lab->diags))
    return false;
  tuner self = {lab, options, tuning, .samples.width = first->width};
  add_tasks(&self);
  gs_arena *scratch = gs_arena_new(lab->arena);
  size_t learnt = 0;
  task *at;
  while (tuning->trials.count < options->trials && !self.stopped && gs_lab_holds(lab) && (at = next_task(&self))) {
    try_next(at, scratch);
    gs_arena_reset(scratch);
    if (!options->unlearning && self.samples.seconds.count > learnt + learnt / ALWAYS_LEARNING) {
      learnt = self.samples.seconds.count;
      gs_cost_model_refine(tuning->model, &self.samples, lab->diags);
    }
  }
  gs_arena_free(scratch);
  if (tuning->refused)
    gs_warning(lab->diags, GS_NOWHERE, "%zu candidates do not apply, and are not counted as trials; the first: %s",
               tuning->refused, tuning->refusal);
  return gs_lab_holds(lab);
}
