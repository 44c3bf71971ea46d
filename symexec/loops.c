// Each level of a nest runs the levels inside it several times: to unroll, and to widen. Once a nest has taken
// FREE_RUNS, nothing more is unrolled, and a body starts as wide as it had to be before, so that one run settles it.
#include "symexec/loops.h"

#include <math.h>

enum { MAX_ROUNDS = 16, FREE_RUNS = 600 };

typedef struct settlement {
  const gs_val *first, *last; // the body's inputs
} settlement;

static bool is_costly(const gs_exec *exec) { return exec->loops && exec->loops->runs > FREE_RUNS; }

gs_val gs_may_unroll(GS_BUILTIN_PARAMETERS) { return gs_bool_val(gs_const(!is_costly(eval->exec))); }

// Whether `wide` already allows whatever `next` can be. A data variable is one fixed size, except that
// those that widening made stand for any.
static bool covers(const gs_fact *wide, const gs_fact *next, const bool *free_dims) {
  if (wide->kind == GS_TYPE_NONE || wide == next)
    return true;
  if (wide->kind != next->kind || (wide->values.kind == GS_VAL_LIST && !gs_same_val(wide->values, next->values)) ||
      (!gs_is(wide->dtype, GS_UNDEFINED) && !wide->dtype.node && !gs_same_term(wide->dtype, next->dtype)))
    return false;
  if (wide->element)
    return covers(wide->element, next->element, free_dims);
  bool same = !wide->ranked || (next->ranked && wide->rank == next->rank);
  for (size_t i = 0; same && i < wide->rank; i++) {
    const gs_var *var = wide->dims[i].node ? wide->dims[i].node->var : NULL;
    same = gs_same_term(wide->dims[i], next->dims[i]) || (var && free_dims[var->index]);
  }
  return same && wide->low <= next->low && next->high <= wide->high;
}

// Merges, and opens a range that is still growing, so that a few rounds reach the fixed point.
static const gs_fact *widen(gs_eval *eval, const gs_fact *wide, const gs_fact *next) {
  gs_fact *merged = (gs_fact *)gs_merge_facts(eval->path, wide, next);
  const gs_dtype_info *info = gs_dtype_about(merged->dtype.node ? GS_UNDEFINED : merged->dtype.value);
  if (merged->low < wide->low)
    merged->low = fmin(merged->low, info->lowest);
  if (merged->high > wide->high)
    merged->high = fmax(merged->high, info->highest);
  if (merged->element) {
    merged->values = GS_UNKNOWN;
    merged->element = wide->element == next->element ? wide->element : widen(eval, wide->element, next->element);
  }
  return merged;
}

// The fact without whatever was lost between `first` and `last`.
static const gs_fact *widen_alike(gs_path *path, const gs_fact *fact, const gs_fact *first, const gs_fact *last) {
  if (last->kind != fact->kind || first->kind != fact->kind)
    return last->kind == GS_TYPE_NONE ? gs_unknown_fact(path) : fact;
  gs_fact *wide = gs_duplicate(path->arena, fact, 1, sizeof *fact);
  wide->constant &= last->constant;
  wide->low = fmin(fact->low, last->low);
  wide->high = fmax(fact->high, last->high);
  wide->ranked &= last->ranked;
  wide->rank = wide->ranked ? fact->rank : 0;
  gs_term *dims = gs_duplicate(path->arena, fact->dims, wide->rank, sizeof *dims);
  bool same_shape = wide->ranked;
  for (size_t i = 0; i < wide->rank && i < first->rank && i < last->rank; i++)
    if (!gs_same_term(first->dims[i], last->dims[i])) {
      dims[i] = gs_data_dim(path);
      same_shape = false;
    }
  wide->dims = dims;
  if (!same_shape || last->values.kind != GS_VAL_LIST) {
    wide->values = wide->stand_ins = GS_UNKNOWN;
    wide->data = NULL;
  }
  if (fact->element && first->element && last->element)
    wide->element = widen_alike(path, fact->element, first->element, last->element);
  return wide;
}

static const char *key_of(gs_arena *arena, const gs_graph *body) { return gs_format(arena, "%p", (const void *)body); }

static void start_wide(gs_eval *eval, const gs_graph *body, gs_val *state, size_t from, size_t to) {
  const settlement *before =
      is_costly(eval->exec) ? gs_map_get(&eval->exec->loops->settled, key_of(eval->path->arena, body)) : NULL;
  for (size_t i = from; before && i < to; i++)
    state[i] = gs_fact_val(widen_alike(eval->path, state[i].fact, before->first[i].fact, before->last[i].fact));
}

static void note_settlement(gs_eval *eval, const gs_graph *body, settlement found) {
  if (!is_costly(eval->exec))
    return;
  gs_arena *arena = eval->path->arena;
  gs_map_set(&eval->exec->loops->settled, key_of(arena, body), gs_duplicate(arena, &found, 1, sizeof found));
  eval->exec->loops->notes++;
}

gs_val gs_iterate(GS_BUILTIN_PARAMETERS) {
  gs_arena *arena = eval->path->arena;
  size_t before = args[1].list.count, carried = args[2].list.count;
  gs_val inputs = gs_arithmetic(eval, GS_EXPR_ADD, gs_arithmetic(eval, GS_EXPR_ADD, args[1], args[2]), args[3]);
  int64_t at;
  if (inputs.kind != GS_VAL_LIST || !gs_pin_val(eval, args[4], &at))
    return GS_UNKNOWN;
  if (at < 0 || (size_t)at + carried > args[0].graph->outputs.count)
    return gs_fault(eval, "iterate needs an output for each carried value");
  gs_val *first = gs_duplicate(arena, inputs.list.items, inputs.list.count, sizeof *first);
  for (size_t i = before; i < before + carried; i++)
    if (!gs_expect(eval, first[i], GS_VAL_FACT, "iterate"))
      first[i] = gs_fact_val(gs_unknown_fact(eval->path));
  gs_val *state = gs_duplicate(arena, first, inputs.list.count, sizeof *state);
  GS_VEC(size_t) made = {0}; // the variables that widening has made
  size_t var_count = eval->path->terms.vars.count;
  start_wide(eval, args[0].graph, state, before, before + carried);
  for (int round = 0; round < MAX_ROUNDS; round++) {
    for (size_t index = var_count; index < eval->path->terms.vars.count; index++)
      GS_PUSH(arena, &made, index);
    gs_val results = gs_run_subgraph(eval, args[0].graph, gs_list_val(state, inputs.list.count));
    if (results.kind != GS_VAL_LIST)
      return GS_UNKNOWN;
    var_count = eval->path->terms.vars.count;
    bool stable = true, *free_dims = GS_ARRAY(arena, bool, var_count);
    GS_EACH (index, made)
      free_dims[*index] = true;
    for (size_t i = 0; i < carried; i++) {
      const gs_fact *wide = state[before + i].fact, *next = results.list.items[(size_t)at + i].fact;
      if (!covers(wide, next, free_dims)) {
        state[before + i] = gs_fact_val(widen(eval, wide, next));
        stable = false;
      }
    }
    if (stable) {
      note_settlement(eval, args[0].graph, (settlement){first, state});
      return results;
    }
  }
  return gs_give_up(eval, "the types that its body carries do not settle");
}
