// The reducer's loop, and its judgement of one step. The steps are in reduce_*.c.
#include <inttypes.h>
#include <math.h>

#include "frontend/frontend.h"
#include "synth/usage.h"
#include "triage/bounds.h"
#include "triage/cause.h"
#include "triage/reducer.h"
#include "worker/service/protocol.h"
#include "worker/wording.h"

// A step that crashes costs a restart, and one that hangs costs seconds.
enum { USUAL_STEPS = 1200, NODES_PER_COST = 16, CRASH_COST = 3, HANG_COST = 30 };
// If more nodes than this each cure a failure, the pass fires for other reasons, and they say nothing.
enum { MOST_NODE_CONDITIONS = 2 };
enum { MOST_REBLAMES = 2 };

const gs_graph *gs_current_graph(const gs_reducer *reducer) { return &reducer->finding->test.model->graph; }

const gs_recording *gs_current_values(gs_reducer *reducer) {
  if (!reducer->recorded)
    reducer->recording = gs_record(reducer->arena, reducer->bench, &reducer->finding->test);
  reducer->recorded = true;
  return &reducer->recording;
}

gs_test *gs_begin_step(gs_reducer *reducer) {
  gs_arena_reset(reducer->scratch);
  reducer->taken = (gs_condition){0};
  reducer->candidate = gs_copy_test(reducer->scratch, &reducer->finding->test);
  return reducer->candidate;
}

void gs_step_takes(gs_reducer *reducer, gs_condition_kind kind, const char *key, const char *words) {
  reducer->taken = (gs_condition){key, words, reducer->candidate, .is_odd = kind == GS_GIVEN_ODD_CONSTANT};
  reducer->taken_kind = kind;
}

gs_namer gs_step_namer(const gs_reducer *reducer) {
  return (gs_namer){reducer->scratch, reducer->bench->target, gs_current_graph(reducer)};
}

static bool has_elements(const gs_outcome *outcome) {
  GS_EACH (output, outcome->outputs)
    if (gs_tensor_count(output))
      return true;
  return false;
}

static void note_if_cured(gs_reducer *reducer, gs_oracle *oracle) {
  if (reducer->finding->trial.difference.kind == GS_VALUES_DIFFER && !has_elements(&oracle->plain))
    return;
  gs_conditions *conditions = &reducer->conditions[reducer->taken_kind];
  GS_EACH (condition, *conditions)
    if (gs_same(condition->key, reducer->taken.key))
      return;
  bool of_kernel = reducer->finding->trial.unoptimised;
  // A kernel with its operands swapped, or another node in its place, is another computation.
  if (of_kernel && (reducer->taken_kind == GS_GIVEN_ORDER || reducer->taken_kind == GS_GIVEN_NODE))
    return;
  gs_strings blamed = {reducer->finding->passes.items, 1};
  gs_trial trial = gs_judge(oracle, (gs_strings){0}, of_kernel ? NULL : &blamed);
  if (trial.result != GS_OK)
    return;
  reducer->taken.still_fires = of_kernel || gs_contains(&trial.optimised.passes, blamed.items[0]);
  if (reducer->taken.still_fires || reducer->taken.is_odd)
    GS_PUSH(reducer->arena, conditions, reducer->taken);
  else
    reducer->evasion = reducer->taken;
  reducer->scratch = gs_arena_child(reducer->arena); // The condition lives in the last one.
}

static bool same_outputs(const gs_outcome *a, const gs_outcome *b) {
  bool same = a->outputs.count == b->outputs.count;
  for (size_t i = 0; same && i < a->outputs.count; i++)
    same = gs_tensor_equal(&a->outputs.items[i], &b->outputs.items[i]);
  return same;
}

static uint64_t hash_tensors(uint64_t hash, const gs_tensors *tensors) {
  GS_EACH (tensor, *tensors) {
    hash = gs_hash_mix(hash, gs_hash_bytes(tensor->dims.items, tensor->dims.count * sizeof *tensor->dims.items));
    const gs_bytes *strings = tensor->data;
    for (size_t i = 0; tensor->dtype == GS_STRING && strings && i < gs_tensor_count(tensor); i++)
      hash = gs_hash_mix(hash, gs_hash_bytes(strings[i].data, strings[i].size));
    hash = gs_hash_mix(hash, tensor->dtype == GS_STRING ? 0 : gs_hash_bytes(tensor->data, tensor->size));
  }
  return hash;
}

// Of all that a step can change. NULL for a model that is too large to encode.
static const char *fingerprint(gs_arena *arena, const gs_test *test) {
  gs_bytes model = {0};
  if (!gs_encode_model(arena, test->model, &model, NULL))
    return NULL;
  uint64_t hash = gs_hash_mix(gs_hash_bytes(model.data, model.size), test->more_earlier_runs);
  hash = hash_tensors(hash_tensors(hash, &test->inputs), &test->earlier);
  GS_EACH (setting, test->config)
    hash = gs_hash_mix(gs_hash_mix(hash, gs_hash_string(setting->key)), gs_hash_string(setting->value));
  return gs_format(arena, "%016" PRIx64, hash);
}

// The trial's result is GS_INVALID when the candidate cannot be kept.
static gs_trial run_candidate(gs_reducer *reducer, gs_oracle *oracle) {
  gs_test *test = reducer->candidate;
  if (reducer->probing && !reducer->taken.key)
    return (gs_trial){.result = GS_INVALID};
  gs_prune_test(reducer->scratch, test);
  if (!reducer->budget || gs_worker_fault(reducer->bench->worker) || !test->model->graph.nodes.count ||
      !gs_prove_test(reducer->scratch, reducer->bench, test, reducer->validity))
    return (gs_trial){.result = GS_INVALID};
  const char *print = reducer->probing ? NULL : fingerprint(reducer->scratch, test);
  if (print && gs_map_get(&reducer->passed, print))
    return (gs_trial){.result = GS_INVALID};
  *oracle = gs_oracle_for(reducer->scratch, reducer->bench, test);
  if (reducer->respelling && !same_outputs(&oracle->plain, &reducer->finding->trial.plain))
    return (gs_trial){.result = GS_INVALID};
  oracle->impatient = reducer->finding->trial.result == GS_HANG;
  if (reducer->probing) {
    reducer->budget--;
    note_if_cured(reducer, oracle);
    return (gs_trial){.result = GS_INVALID};
  }
  gs_trial trial = gs_judge(oracle, (gs_strings){0}, NULL);
  if (print && (trial.result == GS_OK || trial.result == GS_INVALID))
    gs_map_set(&reducer->passed, gs_strdup(reducer->arena, print), reducer);
  size_t cost = trial.result == GS_HANG ? HANG_COST : trial.result == GS_CRASH || trial.defect ? CRASH_COST : 1;
  cost += test->model->graph.nodes.count / NODES_PER_COST;
  reducer->budget -= cost < reducer->budget ? cost : reducer->budget;
  return trial;
}

static bool fails_alike(gs_reducer *reducer, const gs_trial *trial) {
  const gs_trial *known = &reducer->finding->trial;
  return trial->result == known->result && (!known->op || gs_same(trial->op, known->op)) &&
         gs_same(gs_failure_key(reducer->scratch, trial), gs_failure_key(reducer->scratch, known));
}

static void raise_validity(gs_reducer *reducer) {
  while (reducer->validity < GS_VALID_ON_TARGET &&
         gs_prove_test(reducer->scratch, reducer->bench, gs_begin_step(reducer), reducer->validity + 1))
    reducer->validity++;
}

static bool blame_holds(const gs_reducer *reducer, gs_oracle *oracle) {
  const gs_strings *passes = &reducer->finding->passes;
  // The first pass must stay to blame, or its bug could be traded for that of the pass which takes over from it.
  return (!passes->count || gs_judge(oracle, *passes, NULL).result == GS_OK) &&
         (passes->count < 2 ||
          gs_judge(oracle, (gs_strings){passes->items + 1, passes->count - 1}, NULL).result != GS_OK);
}

// A compiler that repeats its passes hides their order, and the blamed one may only have prepared the graph. That
// shows when a part of the model fails without it, and the part's own culprit cures the whole too.
static bool move_blame(gs_reducer *reducer, gs_oracle *oracle, const gs_trial *trial) {
  gs_finding *finding = reducer->finding;
  if (reducer->reblames++ >= MOST_REBLAMES)
    return false;
  gs_strings passes = gs_blame(oracle, trial);
  gs_oracle whole = gs_oracle_of(reducer->scratch, reducer->bench, &finding->test, finding->trial.plain);
  if (!passes.count || gs_judge(&whole, passes, NULL).result != GS_OK)
    return false;
  finding->passes = passes;
  return true;
}

static bool keep(gs_reducer *reducer, const gs_trial *trial) {
  gs_finding *finding = reducer->finding;
  finding->test = *reducer->candidate;
  finding->trial = *trial;
  reducer->recorded = false;
  reducer->scratch = gs_arena_child(reducer->arena);
  raise_validity(reducer);
  return true;
}

bool gs_try_removal(gs_reducer *reducer) {
  gs_oracle oracle;
  gs_trial trial = run_candidate(reducer, &oracle);
  // A wrong type makes whatever reads it fail, each operator in its own way.
  bool plainer = trial.difference.kind > GS_VALUES_DIFFER && reducer->finding->passes.count &&
                 reducer->finding->trial.difference.kind <= GS_VALUES_DIFFER &&
                 reducer->finding->trial.result != GS_CRASH && !reducer->finding->trial.defect;
  plainer |= trial.result == GS_OPTIMISER_ERROR && reducer->finding->trial.result == GS_OPTIMISER_ERROR &&
             reducer->as_found && reducer->finding->passes.count &&
             !gs_blames_a_stage(reducer->scratch, reducer->bench->target, reducer->finding);
  bool alike = fails_alike(reducer, &trial);
  return (plainer || alike) && (blame_holds(reducer, &oracle) || (alike && move_blame(reducer, &oracle, &trial))) &&
         keep(reducer, &trial);
}

bool gs_try_resize(gs_reducer *reducer) {
  gs_oracle oracle;
  gs_trial trial = run_candidate(reducer, &oracle);
  return fails_alike(reducer, &trial) && blame_holds(reducer, &oracle) && keep(reducer, &trial);
}

bool gs_try_respelling(gs_reducer *reducer) {
  reducer->respelling = true;
  bool kept = gs_try_resize(reducer);
  reducer->respelling = false;
  return kept;
}

bool gs_try_change(gs_reducer *reducer) {
  gs_finding *finding = reducer->finding;
  gs_oracle oracle;
  gs_trial trial = run_candidate(reducer, &oracle);
  if (!fails_alike(reducer, &trial))
    return false;
  // A change that only the unoptimised side notices may be a second bug, which would then hide the first.
  if (trial.result == GS_MISMATCH && same_outputs(&trial.optimised, &finding->trial.optimised) &&
      !same_outputs(&trial.plain, &finding->trial.plain))
    return false;
  return blame_holds(reducer, &oracle) && keep(reducer, &trial);
}

// With fewer nodes, fewer passes may do. A shorter list also lets the reducer drop what only the others failed on.
static bool blame_again(gs_reducer *reducer) {
  gs_finding *finding = reducer->finding;
  gs_oracle oracle = gs_oracle_for(reducer->arena, reducer->bench, &finding->test);
  oracle.impatient = finding->trial.result == GS_HANG;
  gs_strings passes = gs_blame(&oracle, &finding->trial);
  bool fewer = passes.count && passes.count < finding->passes.count;
  if (passes.count)
    finding->passes = passes;
  return fewer;
}

static void shrink(gs_reducer *reducer) {
  gs_tame_inputs(reducer);
  gs_simplify_setting(reducer);
  reducer->as_found = true;
  do
    gs_reduce_nodes(reducer);
  while (reducer->finding->passes.count > 1 && blame_again(reducer));
  reducer->as_found = false;
  gs_simplify_setting(reducer);
  if (gs_reduce_dimensions(reducer))
    gs_reduce_nodes(reducer);
  gs_tame_inputs(reducer);
  if (gs_respell_indices(reducer))
    gs_reduce_dimensions(reducer);
  reducer->finding->fuller = gs_copy_test(reducer->arena, &reducer->finding->test);
  for (bool again = true; again && gs_normalise(reducer);) {
    again = gs_reduce_nodes(reducer);
    again |= gs_reduce_dimensions(reducer);
  }
  blame_again(reducer);
}

static bool can_probe(const gs_reducer *reducer) {
  const gs_finding *finding = reducer->finding;
  GS_EACH (node, gs_current_graph(reducer)->nodes) // The steps do not reach what matters inside these.
    if (gs_wraps_nodes(finding->test.model, node))
      return false;
  return (finding->passes.count || finding->trial.op) && finding->trial.result != GS_HANG && !finding->trial.defect;
}

static bool has_conditions(const gs_reducer *reducer) {
  for (size_t kind = 0; kind < GS_CONDITION_KINDS; kind++)
    if (reducer->conditions[kind].count)
      return true;
  return false;
}

// The kinds are tried from the most telling to the least, until one has a condition.
static void probe(gs_reducer *reducer) {
  reducer->probing = true;
  gs_respell_indices(reducer);
  if (!has_conditions(reducer))
    gs_probe_odd_constants(reducer);
  if (!has_conditions(reducer))
    gs_tame_inputs(reducer);
  if (!has_conditions(reducer))
    gs_simplify_setting(reducer);
  if (!has_conditions(reducer))
    gs_reduce_nodes(reducer);
  if (reducer->conditions[GS_GIVEN_NODE].count > MOST_NODE_CONDITIONS)
    reducer->conditions[GS_GIVEN_NODE].count = 0;
  if (!has_conditions(reducer))
    gs_normalise(reducer);
  if (!has_conditions(reducer))
    gs_probe_idle_permutations(reducer);
  // Any wrong value vanishes in a tensor that is small enough, so there shapes tell nothing.
  if (!has_conditions(reducer) && reducer->finding->trial.difference.kind != GS_VALUES_DIFFER)
    gs_reduce_dimensions(reducer);
  if (!has_conditions(reducer))
    gs_tame_constants(reducer);
  if (!has_conditions(reducer))
    gs_probe_middling_inputs(reducer);
  reducer->probing = false;
}

static void find_conditions(gs_reducer *reducer) {
  gs_finding *finding = reducer->finding;
  if (can_probe(reducer))
    probe(reducer);
  const gs_conditions *telling = reducer->conditions;
  while (!telling->count && telling < reducer->conditions + GS_CONDITION_KINDS - 1)
    telling++;
  gs_strings words = {0};
  finding->conditions = (gs_strings){0};
  GS_EACH (condition, *telling) {
    GS_PUSH(reducer->arena, &finding->conditions, condition->key);
    if (!gs_contains(&words, condition->words))
      GS_PUSH(reducer->arena, &words, condition->words);
  }
  gs_sort_strings(&finding->conditions);
  gs_namer namer = {reducer->arena, reducer->bench->target, gs_current_graph(reducer)};
  finding->circumstance = words.count ? gs_join(reducer->arena, &words, " and ") : gs_say_wiring(&namer);
  const gs_condition *nearest = telling->count ? telling->items : &reducer->evasion;
  finding->passing = nearest->without;
  finding->passing_lacks = nearest->words;
  finding->passing_fires = nearest->still_fires;
}

// The last trial is made with the full time limit. If it does not fail, the failure comes and goes: the finding then
// keeps the test that was confirmed.
static void conclude(gs_arena *arena, const gs_bench *bench, gs_finding *finding, const gs_finding *confirmed) {
  gs_oracle oracle = gs_oracle_for(arena, bench, &finding->test);
  gs_trial trial = gs_judge(&oracle, (gs_strings){0}, finding->trial.result == GS_CRASH ? NULL : &finding->passes);
  if (gs_same(gs_failure_key(arena, &trial), gs_failure_key(arena, &finding->trial))) {
    finding->trial = trial;
  } else {
    *finding = *confirmed;
    oracle = gs_oracle_for(arena, bench, &finding->test);
  }
  finding->usages = gs_usages_in(arena, &bench->target->support, &finding->test.config);
  finding->bucket = gs_bucket(arena, bench->target, finding);
  finding->wrong_side = gs_wrong_side(&oracle, &finding->trial);
  finding->reproducer = gs_reproducer(&oracle, &finding->trial);
  if ((finding->trial.result == GS_MISMATCH && !finding->trial.unoptimised) ||
      finding->trial.result == GS_OPTIMISER_ERROR)
    finding->optimised = gs_optimised_model(arena, bench, &finding->test);
}

void gs_reduce(gs_arena *arena, const gs_bench *bench, gs_finding *finding) {
  // A slow compiler declares fewer steps. They are counted, not timed, so that no finding depends on the machine.
  size_t steps = (size_t)fmax(0, gs_declared_number(bench->target, "reduction_steps", USUAL_STEPS));
  gs_reducer reducer = {.arena = arena,
                        .bench = bench,
                        .finding = finding,
                        .scratch = gs_arena_child(arena),
                        .budget = steps,
                        .passed.arena = arena};
  raise_validity(&reducer);
  finding->proved = reducer.validity >= GS_VALID;
  const gs_finding confirmed = *finding;
  // A model that the rules refute can still be cut down to a part that they do not.
  if (reducer.validity == GS_NOT_VALID)
    reducer.validity = GS_MAYBE_VALID;
  shrink(&reducer);
  reducer.budget += steps / 10;
  gs_tame_constants(&reducer);
  gs_simplify_values(&reducer);
  reducer.budget = steps / 2;
  gs_shorten_names(&reducer);
  find_conditions(&reducer);
  finding->proved = reducer.validity >= GS_VALID;
  gs_arena_reset(reducer.scratch);
  conclude(arena, bench, finding, &confirmed);
}
