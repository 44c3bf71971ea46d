// Bisection over the nodes in their order. Each try is one unoptimised and one optimised run, on a part that is at
// most three quarters of the last, so all of them together cost a few times what the whole test did.
#include "triage/split.h"

#include "triage/cause.h"
#include "triage/oracle.h"
#include "triage/surgery.h"
#include "worker/wording.h"

typedef struct splitter {
  gs_arena *arena;
  const gs_bench *bench;
  gs_test *test;
  gs_trial *trial;
  gs_recording recording; // of the whole test, which holds for every part
} splitter;

bool gs_packs_grafts(const gs_target *target) {
  return gs_defined_number(target->support.declarations, "grafts_a_test", 0) > 1;
}

static const char *key_of(gs_arena *arena, const gs_trial *trial) {
  return trial->result == GS_INVALID ? gs_normalise_message(arena, trial->detail) : gs_failure_key(arena, trial);
}

static bool keep_run(splitter *state, size_t start, size_t length) {
  gs_arena *arena = gs_arena_child(state->arena);
  gs_test *part = gs_copy_test(arena, state->test);
  bool *marked = GS_ARRAY(arena, bool, part->model->graph.nodes.count);
  memset(marked + start, true, length);
  bool kept = gs_keep_nodes(arena, part, marked, &state->recording);
  if (kept)
    gs_prune_test(arena, part);
  if (kept && part->model->graph.nodes.count && gs_prove_test(arena, state->bench, part, GS_VALID_ON_TARGET)) {
    gs_oracle oracle = gs_oracle_for(arena, state->bench, part);
    gs_trial trial = state->trial->result == GS_INVALID && oracle.plain.status == GS_RAN
                         ? (gs_trial){0}
                         : gs_judge(&oracle, (gs_strings){0}, NULL);
    if (trial.result == state->trial->result && gs_same(key_of(arena, &trial), key_of(arena, state->trial))) {
      *state->test = *part;
      *state->trial = trial;
      return true;
    }
  }
  gs_arena_reset(arena);
  return false;
}

static bool keep_a_part(splitter *state) {
  size_t count = state->test->model->graph.nodes.count, half = (count + 1) / 2, most = 3 * count / 4;
  return count > 1 && (keep_run(state, 0, half) || keep_run(state, count - half, half) ||
                       (count > 3 && keep_run(state, (count - half) / 2, half)) ||
                       (most > half && (keep_run(state, 0, most) || keep_run(state, count - most, most))));
}

static bool has_node_of(const gs_graph *graph, const gs_graft *graft) {
  GS_EACH (node, graph->nodes)
    if (node->name && gs_contains(&graft->nodes, node->name))
      return true;
  return false;
}

void gs_split(gs_arena *arena, const gs_bench *bench, gs_test *test, gs_trial *trial) {
  splitter state = {arena, bench, test, trial, gs_record(arena, bench, test)};
  while (!gs_worker_fault(bench->worker) && keep_a_part(&state))
    continue;
  GS_UNSHARE(arena, &test->grafts);
  GS_KEEP(graft, test->grafts, has_node_of(&test->model->graph, graft));
}
