// Chooses the samples to run, within a budget.
#include "verify/value/refuter.h"

#include <math.h>

#include "verify/value/expand.h"

// In the units of gs_work_at.
#define LIGHT_BUDGET 3e7
enum { MOST_MOVES = 48, MOST_SHRUNK_WORK = 100000, SPECIAL_TRIALS = 12, MOST_HEAVY_TRIALS = 6 };

static const gs_array *supply(void *context, const gs_node *node, size_t output, const gs_array *const *inputs,
                              const gs_array *unknown) {
  const gs_refuter *refuter = context;
  if (unknown->origin != node || !gs_is_early(node))
    return NULL;
  gs_map results = gs_run_step(refuter->running, &(gs_step){node, &refuter->net->glue, node->inputs}, inputs, false);
  return gs_map_get(&results, node->outputs.items[output]);
}

static bool is_half(const gs_wire *wire) {
  return wire && (gs_is(wire->fact->dtype, GS_FLOAT16) || gs_is(wire->fact->dtype, GS_BFLOAT16));
}

// Runtimes on a CPU compute such nodes in float, and then drop the Casts beside them.
static bool computes_in_halves(gs_net *net) {
  GS_EACH (entry, net->wires) {
    const gs_wire *wire = *entry;
    if (!wire->step || !is_half(wire) || gs_starts_with(wire->step->node->op, "Cast"))
      continue;
    const gs_element *root = gs_recipe_of(net, wire)->formula.root;
    if (!root || root->kind != GS_ELEMENT_LOAD)
      return true;
  }
  return false;
}

static void open_evaluators(gs_refuter *refuter, bool strict_nan) {
  const gs_net *net = refuter->net;
  gs_evaluator_options options = {{.strict_casts = !computes_in_halves(refuter->net), .strict_nan = strict_nan},
                                  (uint64_t)(4 * GS_MOST_BOUNDED_WORK),
                                  .supply = supply,
                                  .context = refuter};
  for (size_t i = 0; i < 2; i++)
    refuter->evaluators[i] = gs_evaluator_new(net->arena, net->verifier->rules, net->sides[i].model, &options);
}

gs_refuter *gs_refuter_new(gs_arena *arena, gs_net *net, double effort) {
  gs_refuter *refuter = GS_NEW(net->arena, gs_refuter);
  *refuter = (gs_refuter){arena, net, .random = gs_random_start(0, 0)};
  open_evaluators(refuter, false);
  gs_collect_marks(refuter);
  GS_EACH (var, net->path->terms.vars)
    refuter->sized_by_data |= (*var)->kind == GS_VAR_DATA;
  refuter->heavy = gs_work_at(net, gs_pick_sizes(net->arena, net, NULL)) > GS_MOST_BOUNDED_WORK;
  refuter->effort = effort;
  refuter->budget = effort * (refuter->heavy ? GS_MOST_WORK : LIGHT_BUDGET);
  return refuter;
}

static double work_left(const gs_refuter *refuter) { return refuter->budget - refuter->work_done; }

gs_outcome gs_run_sample(gs_refuter *refuter, const gs_sample *sample, gs_style style) {
  gs_outcome outcome = {.seeks_special = style == GS_STYLE_SPECIAL, .moderate = style < GS_STYLE_SCALED};
  double work = gs_work_at(refuter->net, sample->sizes);
  gs_arena *scratch = refuter->running = gs_arena_new(refuter->arena);
  (work > GS_MOST_BOUNDED_WORK ? gs_compare_by_emulation : gs_compare_with_bounds)(scratch, refuter, sample, &outcome);
  refuter->work_done += outcome.valid ? work : work / 4;
  refuter->valid_trials += outcome.valid;
  if (outcome.suspect && !outcome.found.kind && !refuter->likely.kind &&
      (style == GS_STYLE_GENERIC || style == GS_STYLE_POSITIVE)) {
    gs_outcome emulated = {0};
    gs_arena_reset(scratch);
    gs_compare_by_emulation(scratch, refuter, sample, &emulated);
    refuter->likely = emulated.found;
  }
  gs_arena_free(scratch);
  return outcome;
}

static bool affords(const gs_refuter *refuter, const int64_t *sizes) {
  return gs_work_at(refuter->net, sizes) <= work_left(refuter);
}

gs_outcome gs_run_drawn(gs_arena *arena, gs_refuter *refuter, const int64_t *sizes, gs_style style, gs_sample *sample) {
  // In a real network, integers are mostly indices and masks.
  static const unsigned heavy_calms[] = {GS_CALMEST - 1, GS_CALMEST - 2, GS_CALMEST - 1, GS_CALMEST - 1, 0};
  bool integers = false;
  GS_EACH (port, refuter->net->ports)
    integers |= gs_dtype_is_integer(gs_wire_dtype(port->wire)) || port->usual;
  gs_outcome outcome = {0};
  for (unsigned calm = refuter->heavy && integers ? heavy_calms[refuter->trials % GS_COUNT(heavy_calms)] : 0;
       calm <= (integers ? GS_CALMEST : 0) && !outcome.valid && affords(refuter, sizes); calm++) {
    *sample = gs_draw_sample(arena, refuter, sizes, style, calm);
    outcome = gs_run_sample(refuter, sample, style);
    refuter->calm = outcome.valid ? calm : refuter->calm;
  }
  return outcome;
}

static gs_sample scaled(gs_arena *arena, const gs_net *net, gs_sample sample, size_t only, double factor) {
  sample.tensors = gs_duplicate(arena, sample.tensors, net->ports.count, sizeof(gs_tensor));
  for (size_t port = 0; port < net->ports.count; port++) {
    gs_tensor *tensor = &sample.tensors[port];
    double most = gs_dtype_about(tensor->dtype)->highest;
    if ((only != port && only < net->ports.count) || !gs_dtype_is_float(tensor->dtype))
      continue;
    tensor->data = gs_duplicate(arena, tensor->data, tensor->size, 1);
    for (size_t i = 0, count = gs_tensor_count(tensor); i < count; i++)
      gs_set_input(&net->ports.items[port], tensor, i, fmax(fmin(factor * gs_tensor_real(tensor, i), most), -most));
  }
  return sample;
}

// Scales all the inputs, and then each, for as long as that widens a difference that is too small to show.
static gs_outcome magnified(gs_arena *arena, gs_refuter *refuter, gs_sample *sample, gs_outcome best) {
  size_t ports = refuter->net->ports.count;
  for (size_t move = 0; move < 2 * (ports + 1) && move < MOST_MOVES; move++)
    for (bool wider = true; wider && !best.found.kind && affords(refuter, sample->sizes);) {
      gs_sample next = scaled(arena, refuter->net, *sample, ports - move / 2, move % 2 ? 0.125 : 8);
      gs_outcome outcome = gs_run_sample(refuter, &next, GS_STYLE_SCALED);
      if ((wider = outcome.gap > 1.01 * best.gap)) {
        best = outcome;
        *sample = next;
      }
    }
  return best;
}

static void accept(gs_arena *arena, gs_refuter *refuter, gs_sample sample, gs_style style, gs_outcome outcome) {
  if (!outcome.found.kind && outcome.gap > refuter->widest_gap && style != GS_STYLE_SPECIAL) {
    refuter->widest_gap = outcome.gap;
    outcome = magnified(arena, refuter, &sample, outcome);
  }
  refuter->found = outcome.found;
  if (!outcome.found.kind || gs_work_at(refuter->net, sample.sizes) > MOST_SHRUNK_WORK)
    return;
  gs_shrink(arena, refuter, sample, style);
}

bool gs_try_sample(gs_arena *arena, gs_refuter *refuter, gs_sample sample, gs_style style) {
  accept(arena, refuter, sample, style, gs_run_sample(refuter, &sample, style));
  return refuter->found.kind;
}

static void try_style(gs_arena *arena, gs_refuter *refuter, const int64_t *sizes, gs_style style) {
  gs_sample sample = {0};
  gs_outcome outcome = gs_run_drawn(arena, refuter, sizes, style, &sample);
  accept(arena, refuter, sample, style, outcome);
}

bool gs_try_random(gs_refuter *refuter, unsigned trials) {
  gs_arena *scratch = gs_arena_new(refuter->arena);
  for (; trials && !refuter->found.kind && work_left(refuter) > 0 &&
         !(refuter->heavy && (refuter->trials >= MOST_HEAVY_TRIALS || refuter->stops));
       trials--) {
    unsigned trial = refuter->trials;
    gs_arena_reset(scratch);
    const int64_t *sizes = trial < 2 ? gs_pick_sizes(scratch, refuter->net, NULL)
                                     : gs_random_sizes(scratch, refuter, trial > GS_STYLE_MIXED && trial % 5 < 2);
    if (trial < 2 || refuter->heavy || gs_work_at(refuter->net, sizes) < work_left(refuter) / 8)
      try_style(scratch, refuter, sizes,
                !refuter->heavy                 ? (gs_style)(trial % GS_STYLE_SPECIAL)
                : trial < MOST_HEAVY_TRIALS / 2 ? GS_STYLE_GENERIC
                                                : GS_STYLE_SCALED);
    refuter->trials++;
  }
  gs_arena_free(scratch);
  return refuter->found.kind;
}

bool gs_try_sizes(gs_refuter *refuter, const int64_t *witness) {
  gs_arena *scratch = gs_arena_new(refuter->arena);
  for (gs_style style = GS_STYLE_PLAIN; style <= GS_STYLE_GENERIC && !refuter->found.kind; style++)
    try_style(scratch, refuter, gs_sizes_in(scratch, refuter->net, witness), style);
  gs_arena_free(scratch);
  return refuter->found.kind;
}

// With `spread`, an input's other elements get one of the model's values too.
static void apply_model(gs_arena *arena, const gs_net *net, const gs_poly_model *model, bool spread,
                        gs_sample *sample) {
  for (size_t p = 0; p < net->ports.count; p++) {
    const gs_port *port = &net->ports.items[p];
    gs_tensor *tensor = &sample->tensors[p];
    size_t count = gs_tensor_count(tensor), set = 0;
    GS_EACH (given, model->values) {
      if (given->leaf != &port->wire->leaf)
        continue;
      tensor->data = set++ ? tensor->data : gs_duplicate(arena, tensor->data, tensor->size, 1);
      for (size_t i = 0; spread && set == 1 && i < count; i++)
        gs_set_input(port, tensor, i, given->value);
      if (given->at >= 0 && (size_t)given->at < count)
        gs_set_input(port, tensor, (size_t)given->at, given->value);
    }
  }
}

bool gs_try_model(gs_refuter *refuter, const gs_poly_model *model) {
  static const struct {
    unsigned calm;
    bool spread;
    double factor; // Z3 likes the very edge of a region, where rounding may take a float outside
  } fillings[] = {{GS_CALMEST - 1, false, 1},   {GS_CALMEST, false, 1},       {GS_CALMEST - 1, true, 1},
                  {GS_CALMEST - 1, true, 1.5},  {GS_CALMEST - 1, true, 0.75}, {GS_CALMEST - 1, true, 1.001},
                  {GS_CALMEST - 1, true, 0.999}};
  gs_arena *scratch = gs_arena_new(refuter->arena);
  const int64_t *sizes = gs_pick_sizes(scratch, refuter->net, gs_sizes_in(scratch, refuter->net, model->witness));
  // A size that Z3 aims at is worth more work than a guess.
  double work = gs_work_at(refuter->net, sizes);
  bool tried = false;
  for (size_t i = 0; i < GS_COUNT(fillings) && !refuter->found.kind && work_left(refuter) > 0 &&
                     work <= fmax(refuter->budget, refuter->effort * GS_MOST_WORK / 16) && !tried;
       i++) {
    gs_sample sample =
        gs_draw_sample(scratch, refuter, sizes, i ? GS_STYLE_PLAIN : GS_STYLE_POSITIVE, fillings[i].calm);
    apply_model(scratch, refuter->net, model, fillings[i].spread, &sample);
    sample = scaled(scratch, refuter->net, sample, SIZE_MAX, fillings[i].factor);
    gs_outcome outcome = gs_run_sample(refuter, &sample, GS_STYLE_POSITIVE);
    accept(scratch, refuter, sample, GS_STYLE_PLAIN, outcome);
    tried = outcome.valid && work > GS_MOST_BOUNDED_WORK;
  }
  gs_arena_free(scratch);
  return refuter->found.kind;
}

gs_parting gs_find_special(gs_refuter *refuter) {
  gs_refuter special = *refuter;
  gs_arena *scratch = gs_arena_new(refuter->arena);
  open_evaluators(&special, true);
  const int64_t *sizes = gs_pick_sizes(scratch, refuter->net, NULL);
  double work = gs_work_at(refuter->net, sizes);
  for (int trial = 0;
       trial < SPECIAL_TRIALS && !special.found.kind && work * trial <= MOST_SHRUNK_WORK && !refuter->heavy; trial++)
    try_style(scratch, &special, sizes, GS_STYLE_SPECIAL);
  // Behind a sum, a change shows only if most of the inputs are ordinary.
  static const double values[] = {INFINITY, NAN, 0};
  for (size_t trial = 0; trial < GS_COUNT(values) * refuter->net->ports.count && !special.found.kind &&
                         work * (double)trial <= MOST_SHRUNK_WORK && !refuter->heavy;
       trial++) {
    size_t port = trial / GS_COUNT(values);
    gs_sample sample = gs_draw_sample(scratch, &special, sizes, GS_STYLE_GENERIC, GS_CALMEST - 1);
    gs_tensor *tensor = &sample.tensors[port];
    if (!gs_dtype_is_float(tensor->dtype) || refuter->net->ports.items[port].usual)
      continue;
    for (size_t i = 0; i < gs_tensor_count(tensor); i++)
      gs_set_input(&refuter->net->ports.items[port], tensor, i, values[trial % GS_COUNT(values)]);
    gs_try_sample(scratch, &special, sample, GS_STYLE_SPECIAL);
  }
  gs_arena_free(scratch);
  return special.found;
}
