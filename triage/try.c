// One test on many sets of inputs: two compilations, and a verdict for each set until one fails.
#include <math.h>

#include "synth/data_sets.h"
#include "triage/bounds.h"
#include "triage/kernels.h"
#include "triage/noise.h"

enum {
  MOST_ELEMENTS = 1 << 25, // in the inputs and outputs of all further sets together
  LARGE_MEASUREMENTS = 3,  // of a large model, after which its other sets are left out
  STEPS_FOR_A_RECORDING = 24,
  FEW_LAST_PLACES = 32,
};

gs_strings gs_aimed_passes(gs_arena *arena, const gs_target *target, const gs_graft *graft) {
  gs_strings passes = {0};
  size_t length = strlen(target->name);
  GS_EACH (trigger, graft->triggers)
    if (gs_starts_with(*trigger, target->name) && (*trigger)[length] == '.')
      GS_PUSH(arena, &passes, *trigger + length + 1);
  return passes;
}

gs_strings gs_passes_aimed_at(gs_arena *arena, const gs_target *target, const gs_test *test) {
  gs_strings passes = {0};
  GS_EACH (graft, test->grafts) {
    gs_strings aimed = gs_aimed_passes(arena, target, graft);
    GS_EACH (pass, aimed)
      GS_PUSH(arena, &passes, *pass);
  }
  return passes;
}

static size_t elements_of_a_run(const gs_test *test) {
  size_t elements = 1;
  GS_EACH (input, test->inputs)
    elements += gs_tensor_count(input);
  GS_EACH (output, test->outputs) {
    double count = 1;
    GS_EACH (dim, output->type.dims)
      count *= dim->kind == GS_DIM_FIXED ? (double)dim->size : 1;
    elements += count < MOST_ELEMENTS ? (size_t)count : MOST_ELEMENTS;
  }
  return elements;
}

// The second run comes straight after the first, so that even a worker which compiles for each set reuses its program.
static gs_data_sets further_sets(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  gs_data_sets sets = {0};
  GS_PUSH(arena, &sets, (gs_data_set){"second run", test->inputs});
  GS_EACH (set, test->more)
    GS_PUSH(arena, &sets, *set);
  if (test->scrutiny > GS_THOROUGH)
    return sets;
  const gs_variety variety = {bench->rules, test->scrutiny == GS_USUAL ? &bench->target->support : NULL,
                              test->scrutiny == GS_THOROUGH,
                              gs_declared_number(bench->target, "assumes_finite", 0) != 0,
                              gs_declared_number(bench->target, "flushes_subnormals", 0) != 0};
  gs_data_sets varied = gs_vary_inputs(arena, &variety, test);
  for (size_t i = 0, most = MOST_ELEMENTS / elements_of_a_run(test); i < varied.count && i < most; i++)
    GS_PUSH(arena, &sets, varied.items[i]);
  return sets;
}

typedef struct attempt {
  gs_arena *arena;
  const gs_bench *bench;
  const gs_test *test;
  gs_evaluator *evaluator;
  GS_VEC(gs_oracle) oracles; // for each set on which the unoptimised model ran, the test's own first
  bool shared_excuse;
} attempt;

static void add_oracle(attempt *made, const gs_data_set *set, const gs_tensors *before, gs_outcome plain) {
  gs_test *test = gs_duplicate(made->arena, made->test, 1, sizeof *test);
  test->more = (gs_data_sets){0};
  if (set) {
    test->kind = set->kind;
    test->inputs = set->inputs;
    test->expected = set->expected;
    test->earlier = *before;
    test->more_earlier_runs = made->oracles.count - 1;
  }
  gs_oracle oracle = gs_oracle_of(made->arena, made->bench, test, plain);
  oracle.bounds->evaluator = made->evaluator;
  oracle.excused = GS_NEW(made->arena, gs_excused_run);
  GS_PUSH(made->arena, &made->oracles, oracle);
}

static bool same_outputs(const gs_outcome *a, const gs_outcome *b) {
  bool same =
      a->status == b->status && a->outputs.count == b->outputs.count && !b->changed_input && !b->inspection.defect;
  for (size_t i = 0; same && i < a->outputs.count; i++)
    same = gs_tensor_equal(&a->outputs.items[i], &b->outputs.items[i]);
  return same;
}

// Bounds take most of a test's time, so a campaign samples the sets for which it works them out in any case.
static bool is_sampled(const attempt *made, size_t set) {
  return made->test->scrutiny != GS_USUAL || set == gs_hash_mix(1, made->test->index) % made->oracles.count;
}

static bool nearly_same_outputs(gs_arena *arena, const gs_outcome *a, const gs_outcome *b) {
  if (b->status != GS_RAN || b->changed_input || b->inspection.defect)
    return false;
  gs_slack *slack = GS_ARRAY(arena, gs_slack, a->outputs.count);
  for (size_t i = 0; i < a->outputs.count; i++) {
    gs_dtype dtype = a->outputs.items[i].dtype;
    slack[i].share = fmin(gs_relative_error(dtype), ldexp(FEW_LAST_PLACES, -(int)gs_dtype_about(dtype)->mantissa_bits));
  }
  return !gs_compare(arena, &a->outputs, &b->outputs, slack).kind;
}

// A kernel that is wrong on these inputs voids the formulas' bounds on what follows it, so measuring decides.
static gs_trial judge_set(gs_oracle *oracle, const gs_job *job, const gs_outcome *optimised) {
  gs_trial trial = gs_judge_outcome(oracle, job, optimised);
  if (trial.difference.kind != GS_VALUES_DIFFER || !trial.difference.by_formulas || !gs_has_faulty_node(oracle))
    return trial;
  for (size_t i = 0; i < oracle->plain.outputs.count; i++)
    oracle->bounds->slack[i].departs = true;
  return gs_judge_outcome(oracle, job, optimised);
}

static bool has_same_sizes(const gs_test *a, const gs_test *b) {
  bool same = a->inputs.count == b->inputs.count;
  for (size_t i = 0; same && i < a->inputs.count; i++)
    same = gs_same_shape(&a->inputs.items[i], &b->inputs.items[i]);
  return same;
}

// The first excuse that holds for a set is tried on all the later ones, in one compilation.
static void share_excuse(attempt *made, size_t set) {
  gs_excused_run known = *made->oracles.items[set].excused;
  if (made->shared_excuse || !known.reason || set + 1 == made->oracles.count)
    return;
  made->shared_excuse = true;
  gs_job job = known.job;
  for (size_t i = set + 1; i < made->oracles.count; i++)
    GS_PUSH(made->arena, &job.more, (gs_data_set){.inputs = made->oracles.items[i].test->inputs});
  gs_outcome outcome = gs_worker_run(made->arena, made->bench->worker, &job);
  for (size_t i = 0; i < outcome.more.count; i++)
    if (outcome.more.items[i].status == GS_RAN)
      *made->oracles.items[set + 1 + i].excused =
          (gs_excused_run){known.reason, known.job, outcome.more.items[i].outputs};
}

// A compiler need not accept inputs on which some node is invalid, or the model's declarations cease to hold.
static gs_trial judge_further_sets(attempt *made, const gs_job *job, const gs_outcome *optimised) {
  size_t measured = made->oracles.items[0].bounds->measured;
  for (size_t i = 1; i < made->oracles.count && i <= optimised->more.count; i++) {
    gs_oracle *oracle = &made->oracles.items[i];
    gs_outcome *run = &optimised->more.items[i - 1];
    share_excuse(made, i - 1);
    run->model = optimised->model;
    bool repeats = oracle->test->inputs.items == made->test->inputs.items &&
                   same_outputs(&made->oracles.items[0].plain, &oracle->plain) && same_outputs(optimised, run);
    if (repeats || same_outputs(&oracle->plain, run) ||
        (!is_sampled(made, i) && nearly_same_outputs(made->arena, &oracle->plain, run)))
      continue;
    gs_evaluate_bounds(oracle->bounds);
    if (oracle->bounds->invalid || (oracle->bounds->overflows && run->status == GS_FAILED) ||
        (oracle->bounds->large && measured >= LARGE_MEASUREMENTS))
      continue;
    if (!gs_keeps_declared_sizes(oracle->bounds) && gs_keeps_declared_sizes(made->oracles.items[0].bounds))
      continue;
    gs_job own = {.test = oracle->test, .mode = GS_OPTIMISED, .disabled = job->disabled};
    gs_trial trial = judge_set(oracle, &own, run);
    trial.test = oracle->test;
    // An error that only other values bring about, such as a bad index, may follow from what is lossy by design.
    if (trial.result &&
        !(run->status == GS_FAILED && has_same_sizes(oracle->test, made->test) && gs_find_excuse(oracle, own)))
      return trial;
    measured += oracle->bounds->measured;
  }
  return (gs_trial){0};
}

// Besides the sampled sets, it takes those that have their bounds already.
static gs_trial check_kernels(attempt *made) {
  const gs_test *test = made->test;
  bool usual = test->scrutiny == GS_USUAL;
  // A slow compiler declares few steps for the reducer, and should not compile often here either.
  double recordings =
      usual ? 0 : gs_declared_number(made->bench->target, "reduction_steps", 1200) / STEPS_FOR_A_RECORDING;
  for (size_t i = 0; i < made->oracles.count; i++) {
    gs_oracle *oracle = &made->oracles.items[i];
    bool second = i && oracle->test->inputs.items == test->inputs.items;
    if (second ? same_outputs(&made->oracles.items[0].plain, &oracle->plain)
               : !is_sampled(made, i) && !oracle->bounds->slack && !oracle->plain.changed_input &&
                     !oracle->test->expected.count)
      continue;
    gs_evaluate_bounds(oracle->bounds);
    bool every_node = recordings >= 1 && !oracle->bounds->sharp;
    recordings -= !every_node ? 0 : oracle->bounds->large ? 25 : 1;
    gs_trial trial = gs_find_faulty_kernel(oracle, every_node);
    if (trial.result)
      return trial;
  }
  return (gs_trial){0};
}

gs_trial gs_try(gs_arena *arena, const gs_bench *bench, const gs_test *test) {
  attempt made = {arena, bench, test, gs_evaluator_for(arena, bench, test)};
  gs_job job = {.test = test, .mode = GS_PLAIN, .more = further_sets(arena, bench, test)};
  gs_outcome plain = gs_run_fairly(arena, bench, &job);
  add_oracle(&made, NULL, NULL, plain);
  if (made.oracles.items[0].plain.status != GS_RAN || plain.inspection.defect)
    return gs_judge(made.oracles.items, (gs_strings){0}, NULL);
  gs_data_sets sets = job.more;
  job = (gs_job){.test = test,
                 .mode = GS_OPTIMISED,
                 .disabled = bench->disabled,
                 .wants_model = !gs_has_own_kernels(bench->target)};
  for (size_t i = 0; i < plain.more.count; i++) {
    const gs_outcome *run = &plain.more.items[i];
    if (run->status != GS_RAN && !run->inspection.defect)
      continue;
    add_oracle(&made, &sets.items[i], &made.oracles.items[made.oracles.count - 1].test->inputs, *run);
    if (run->inspection.defect) {
      gs_oracle *last = &made.oracles.items[made.oracles.count - 1];
      gs_trial trial = gs_judge(last, (gs_strings){0}, NULL);
      trial.test = last->test;
      return trial;
    }
    GS_PUSH(arena, &job.more, sets.items[i]);
  }
  job.asked = gs_passes_aimed_at(arena, bench->target, test);
  gs_outcome optimised = gs_run_fairly(arena, bench, &job);
  job.more = (gs_data_sets){0};
  gs_trial first = judge_set(made.oracles.items, &job, &optimised), other = {0};
  if (first.result == GS_OK && optimised.status == GS_RAN)
    other = judge_further_sets(&made, &job, &optimised);
  if (first.result == GS_OK && other.result == GS_OK)
    other = check_kernels(&made);
  gs_trial trial = other.result ? other : first;
  trial.optimised.passes = optimised.passes;
  trial.plain.seconds = plain.seconds;
  trial.optimised.seconds = optimised.seconds;
  trial.sets = made.oracles.count;
  return trial;
}
