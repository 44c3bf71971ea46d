// Bisection, first over the outputs and then over the nodes in their order. Each try is on a part that is at most three
// quarters of the last, so all of them together cost a few times what the whole test did.
#include "triage/split.h"

#include "triage/bounds.h"
#include "triage/cause.h"
#include "triage/oracle.h"
#include "triage/surgery.h"
#include "worker/wording.h"

enum { FEW_NODES = 4 }; // which are left to the reducer

typedef struct splitter {
  gs_arena *arena;
  const gs_bench *bench;
  gs_test *test;
  gs_trial *trial;
  gs_recording recording; // of the test whose outputs are cut down, which holds for every part of it
} splitter;

// Cuts a copy of the test down to `length` of its outputs or nodes.
typedef bool cutter(gs_arena *arena, const splitter *state, gs_test *part, size_t start, size_t length);

bool gs_packs_grafts(const gs_target *target) { return gs_declared_number(target, "grafts_a_test", 0) > 1; }

static bool cut_outputs(gs_arena *arena, const splitter *state, gs_test *part, size_t start, size_t length) {
  gs_values *outputs = &part->model->graph.outputs;
  *outputs = (gs_values){0};
  for (size_t i = start; i < start + length; i++)
    GS_PUSH(arena, outputs, state->test->model->graph.outputs.items[i]);
  return true;
}

static bool cut_nodes(gs_arena *arena, const splitter *state, gs_test *part, size_t start, size_t length) {
  bool *marked = GS_ARRAY(arena, bool, part->model->graph.nodes.count);
  memset(marked + start, true, length);
  return gs_keep_nodes(arena, part, marked, &state->recording);
}

static const char *key_of(gs_arena *arena, const gs_trial *trial) {
  return trial->result == GS_INVALID ? gs_normalise_message(arena, trial->detail) : gs_failure_key(arena, trial);
}

// Only the side that fails is compiled, unless it takes both to see the failure.
static gs_trial judge_part(gs_arena *arena, const splitter *state, const gs_test *part) {
  gs_result wanted = state->trial->result;
  if (wanted == GS_OPTIMISER_ERROR || wanted == GS_CRASH) {
    gs_job job = {.test = part, .mode = GS_OPTIMISED, .disabled = state->bench->disabled, .skip_passes = true};
    if (gs_run_fairly(arena, state->bench, &job).status == GS_RAN && !part->earlier.count)
      return (gs_trial){0};
  }
  gs_oracle oracle = gs_oracle_for(arena, state->bench, part);
  return wanted == GS_INVALID && oracle.plain.status == GS_RAN ? (gs_trial){0}
                                                               : gs_judge(&oracle, (gs_strings){0}, NULL);
}

static bool keep(splitter *state, cutter *cut, size_t start, size_t length) {
  gs_arena *arena = gs_arena_child(state->arena);
  gs_test *part = gs_copy_test(arena, state->test);
  bool kept = !gs_worker_fault(state->bench->worker) && cut(arena, state, part, start, length);
  if (kept)
    gs_prune_test(arena, part);
  if (kept && part->model->graph.nodes.count && gs_prove_test(arena, state->bench, part, GS_MAYBE_VALID)) {
    gs_trial trial = judge_part(arena, state, part);
    if (trial.result == state->trial->result && gs_same(key_of(arena, &trial), key_of(arena, state->trial))) {
      *state->test = *part;
      *state->trial = trial;
      return true;
    }
  }
  gs_arena_reset(arena);
  return false;
}

// The last half comes first: a seed's outputs lead, and depend on most nodes.
static bool keep_a_part(splitter *state, cutter *cut, size_t count) {
  size_t half = (count + 1) / 2, most = 3 * count / 4;
  return count > 1 && (keep(state, cut, count - half, half) || keep(state, cut, 0, half) ||
                       (count > 3 && keep(state, cut, (count - half) / 2, half)) ||
                       (most > half && (keep(state, cut, 0, most) || keep(state, cut, count - most, most))));
}

static bool keep_output_that_differs(splitter *state) {
  const gs_values *outputs = &state->test->model->graph.outputs;
  const char *name = state->trial->difference.output;
  const gs_value *output = name ? gs_find_value(outputs, name) : NULL;
  return output && outputs->count > 1 && keep(state, cut_outputs, (size_t)(output - outputs->items), 1);
}

static bool has_node_of(const gs_graph *graph, const gs_graft *graft) {
  GS_EACH (node, graph->nodes)
    if (node->name && gs_contains(&graft->nodes, node->name))
      return true;
  return false;
}

static void drop_absent_grafts(gs_arena *arena, gs_test *test) {
  GS_UNSHARE(arena, &test->grafts);
  GS_KEEP(graft, test->grafts, has_node_of(&test->model->graph, graft));
}

bool gs_keep_wrong_output(gs_arena *arena, const gs_bench *bench, gs_test *test, gs_trial *trial) {
  if (!keep_output_that_differs(&(splitter){arena, bench, test, trial}))
    return false;
  drop_absent_grafts(arena, test);
  return true;
}

void gs_split(gs_arena *arena, const gs_bench *bench, gs_test *test, gs_trial *trial) {
  splitter state = {arena, bench, test, trial};
  keep_output_that_differs(&state);
  while (test->model->graph.nodes.count > FEW_NODES &&
         keep_a_part(&state, cut_outputs, test->model->graph.outputs.count))
    continue;
  size_t enough = trial->result == GS_INVALID ? 1 : FEW_NODES; // A refused test is not reduced.
  if (test->model->graph.nodes.count > enough)
    state.recording = gs_record(arena, bench, test);
  while (test->model->graph.nodes.count > enough && keep_a_part(&state, cut_nodes, test->model->graph.nodes.count))
    continue;
  drop_absent_grafts(arena, test);
}
