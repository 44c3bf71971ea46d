// Walks up to the points where a comparison of floats changes sides. Z3 cannot find those behind `exp` and the like.
#include <math.h>

#include "verify/value/refuter.h"

enum { MOST_COMPARISONS = 6, MOST_DRAWS = 24, HALVINGS = 40, MOST_WORK = 50000 };

static bool compares_floats(const gs_step *step) {
  const char *op = step->node->op;
  return (gs_starts_with(op, "Greater") || gs_starts_with(op, "Less") || gs_same(op, "Equal")) &&
         step->inputs.count == 2 && step->inputs.items[0] && step->inputs.items[1] &&
         gs_dtype_is_float(gs_wire_dtype(step->inputs.items[0]));
}

// Of the first elements: 1 if the left operand is the greater, else 0; -1 if that is not known.
static int side_of(gs_arena *arena, gs_refuter *refuter, const gs_step *step, const gs_sample *sample) {
  gs_emulation run = gs_emulate(arena, refuter->net, sample, NULL);
  refuter->work_done += gs_work_at(refuter->net, sample->sizes);
  const gs_array *left = run.arrays[gs_canonical(step->inputs.items[0])->id],
                 *right = run.arrays[gs_canonical(step->inputs.items[1])->id];
  double apart =
      left && right && left->count && right->count ? gs_number_at(left, 0).value - gs_number_at(right, 0).value : NAN;
  return isnan(apart) ? -1 : apart > 0;
}

static gs_sample halfway(gs_arena *arena, const gs_net *net, const gs_sample *ends) {
  gs_sample middle = {ends->sizes, gs_duplicate(arena, ends->tensors, net->ports.count, sizeof(gs_tensor))};
  for (size_t port = 0; port < net->ports.count; port++) {
    gs_tensor *tensor = &middle.tensors[port];
    if (!gs_dtype_is_float(tensor->dtype))
      continue;
    tensor->data = gs_duplicate(arena, tensor->data, tensor->size, 1);
    for (size_t i = 0, count = gs_tensor_count(tensor); i < count; i++)
      gs_set_input(&net->ports.items[port], tensor, i,
                   gs_tensor_real(tensor, i) / 2 + gs_tensor_real(&ends[1].tensors[port], i) / 2);
  }
  return middle;
}

static void approach(gs_arena *arena, gs_refuter *refuter, const gs_step *step, const int64_t *sizes) {
  gs_sample ends[2] = {0};
  for (int draw = 0; draw < MOST_DRAWS && !(ends[0].tensors && ends[1].tensors); draw++, refuter->trials++) {
    gs_sample sample =
        gs_draw_sample(arena, refuter, sizes, draw % 2 ? GS_STYLE_SCALED : GS_STYLE_GENERIC, GS_CALMEST - 1);
    int side = side_of(arena, refuter, step, &sample);
    if (side >= 0)
      ends[side] = sample;
  }
  for (int halving = 0; halving < HALVINGS && ends[0].tensors && ends[1].tensors; halving++) {
    gs_sample middle = halfway(arena, refuter->net, ends);
    int side = side_of(arena, refuter, step, &middle);
    if (side < 0 || gs_try_sample(arena, refuter, middle, GS_STYLE_SCALED))
      return;
    ends[side] = middle;
  }
}

bool gs_try_boundaries(gs_refuter *refuter) {
  const gs_net *net = refuter->net;
  gs_arena *scratch = gs_arena_new(net->arena);
  const int64_t *sizes = gs_pick_sizes(net->arena, net, NULL);
  size_t left = gs_work_at(net, sizes) <= MOST_WORK ? MOST_COMPARISONS : 0;
  GS_EACH (step, net->steps)
    if (left && compares_floats(*step) && !refuter->found.kind && refuter->work_done < refuter->budget) {
      left--;
      gs_arena_reset(scratch);
      approach(scratch, refuter, *step, sizes);
    }
  gs_arena_free(scratch);
  return refuter->found.kind;
}
