// Cuts the models at the tensors that agree, from the inputs on, so that each piece to prove is small.
#include <math.h>

#include "verify/value/prover.h"

enum { MOST_TRIES = 3, MOST_MISSES = 4 };

typedef struct sweeper {
  gs_wire_prover *prover;
  gs_arena *arena;
  gs_map steps;     // by their keys
  gs_map namesakes; // the first model's wires
  bool *live;       // by wire id
  // From a run, or NULL.
  const gs_array **arrays;
  gs_map by_type; // gs_wires that have been passed
  size_t misses;  // in a row
} sweeper;

static bool *live_wires(gs_arena *arena, const gs_net *net) {
  bool *live = GS_ARRAY(arena, bool, net->wires.count);
  for (size_t side = 0; side < 2; side++)
    GS_EACH (output, net->sides[side].outputs)
      live[gs_canonical(*output)->id] = true;
  for (size_t id = net->wires.count; id-- > 0;) {
    const gs_step *step = live[id] ? net->wires.items[id]->step : NULL;
    for (size_t i = 0; step && i < step->inputs.count; i++)
      if (step->inputs.items[i])
        live[gs_canonical(step->inputs.items[i])->id] = true;
  }
  return live;
}

static bool join_twin(sweeper *job, gs_step *step) {
  const char *key = gs_step_key(job->arena, step);
  gs_step *twin = key ? gs_map_get(&job->steps, key) : NULL;
  if (!twin) {
    if (key)
      gs_map_set(&job->steps, key, step);
    return false;
  }
  step->twin = twin;
  for (size_t i = 0; i < step->outputs.count; i++) {
    gs_wire *wire = gs_canonical(step->outputs.items[i]), *other = gs_canonical(twin->outputs.items[i]);
    if (wire->step == step && other->id < wire->id)
      wire->same = other;
  }
  return true;
}

static double element_of(const gs_array *array, size_t at) {
  gs_number number = gs_number_at(array, at);
  return gs_dtype_is_float(array->dtype) ? number.value : (double)number.integer;
}

// Of one type. A NaN agrees with anything.
static bool agree(const gs_array *a, const gs_array *b) {
  double share = gs_dtype_is_float(a->dtype) ? fmax(ldexp(16, -(int)gs_dtype_about(a->dtype)->mantissa_bits), 1e-3) : 0;
  double size = 0;
  for (size_t i = 0; i < a->count && i < 16; i++)
    size = isfinite(element_of(a, i)) ? fmax(size, fabs(element_of(a, i))) : size;
  for (size_t i = 0, apart = 0; i < a->count; i++) {
    double left = element_of(a, i), right = element_of(b, i);
    // A rounding may tip here and there.
    if (left != right && fabs(left - right) > share * (fabs(left) + size) && ++apart > i / 64)
      return false;
  }
  return true;
}

static gs_wires *wires_like(sweeper *job, const gs_array *array) {
  gs_text key = {job->arena};
  gs_putf(&key, "%d", array->dtype);
  GS_EACH (dim, array->dims)
    gs_putf(&key, " %lld", (long long)*dim);
  if (!gs_map_get(&job->by_type, key.data))
    gs_map_set(&job->by_type, key.data, GS_NEW(job->arena, gs_wires));
  return gs_map_get(&job->by_type, key.data);
}

static bool join(sweeper *job, gs_wire *wire, gs_wire *earlier) {
  if (gs_prove_piece(job->prover, (gs_piece){earlier, wire, !wire->step->second}))
    wire->same = earlier;
  return wire->same;
}

// The second model's wire is tried first with its namesake, and then with the latest that agree.
static void join_by_values(sweeper *job, gs_wire *wire, gs_wire *namesake) {
  const gs_array *array = job->arrays[wire->id], *other = namesake ? job->arrays[namesake->id] : NULL;
  if (namesake &&
      (!array || !other || (array->dtype == other->dtype && gs_same_dims(array, other) && agree(other, array))) &&
      join(job, wire, namesake))
    return;
  if (!array)
    return;
  gs_wires *rivals = wires_like(job, array);
  for (size_t i = rivals->count, tries = 0; i-- > 0 && tries < (wire->step->second ? MOST_TRIES : 1);) {
    gs_wire *rival = rivals->items[i];
    if (rival != namesake && rival->id < wire->id && agree(job->arrays[rival->id], array)) {
      tries++;
      if (join(job, wire, rival))
        return;
    }
  }
  GS_PUSH(job->arena, rivals, wire);
}

static void visit(sweeper *job, gs_wire *wire) {
  gs_wire *namesake = wire->step->second ? gs_canonical(gs_map_get(&job->namesakes, wire->name)) : NULL;
  if (job->arrays)
    join_by_values(job, wire, namesake);
  else if (namesake && job->misses < MOST_MISSES && !gs_is(gs_typed_alike(job->prover->net, wire, namesake), 0))
    job->misses = join(job, wire, namesake) ? 0 : job->misses + 1;
  if (namesake && !wire->same && !job->prover->first_open)
    job->prover->first_open = wire;
}

static void sweep(gs_wire_prover *prover, gs_arena *arena, const gs_array **arrays) {
  const gs_net *net = prover->net;
  prover->first_open = NULL;
  sweeper job = {prover, arena, {arena}, {arena}, live_wires(arena, net), arrays, {arena}};
  GS_EACH (wire, net->wires)
    if ((*wire)->step && !(*wire)->step->second)
      gs_map_set(&job.namesakes, (*wire)->name, *wire);
    else if (!(*wire)->step && arrays && arrays[(*wire)->id])
      GS_PUSH(arena, wires_like(&job, arrays[(*wire)->id]), *wire);
  GS_EACH (step, net->steps) {
    if (join_twin(&job, *step))
      continue;
    GS_EACH (wire, (*step)->outputs)
      if ((*wire)->step == *step && !(*wire)->same && job.live[(*wire)->id] && prover->steps &&
          !prover->refuter->found.kind)
        visit(&job, *wire);
  }
}

void gs_join_namesakes(gs_wire_prover *prover) {
  gs_arena *arena = gs_arena_new(prover->net->arena);
  sweep(prover, arena, NULL);
  gs_arena_free(arena);
}

void gs_join_agreeing(gs_wire_prover *prover) {
  const gs_net *net = prover->net;
  gs_refuter *refuter = prover->refuter;
  gs_arena *arena = gs_arena_new(net->arena);
  gs_emulation run = {0};
  for (unsigned calm = refuter->calm; calm <= GS_CALMEST && !run.valid; calm++) {
    gs_arena_reset(arena);
    const int64_t *sizes = gs_pick_sizes(arena, net, NULL);
    run = (gs_emulation){0};
    if (gs_work_at(net, sizes) > refuter->budget)
      break;
    gs_sample sample = gs_draw_sample(arena, refuter, sizes, GS_STYLE_GENERIC, calm);
    run = gs_emulate(arena, net, &sample, NULL);
  }
  sweep(prover, arena, run.arrays);
  gs_arena_free(arena);
}
