// Chooses ranges for what is drawn, by proof alone: a candidate is judged by running the `ranges` declarations.
#include "synth/values.h"

#include <math.h>

typedef struct range {
  double low, high;
} range;

// In order of preference. Signed values come first, since many wrong rewrites are right for positive ones.
static const range real_ranges[] = {{-3, 3},        {0.25, 2}, {1, 3}, {-0.75, 0.75},
                                    {0.125, 0.875}, {-3, -1},  {4, 7}, {0, 0}};
static const range integer_ranges[] = {{-9, 9}, {1, 9}, {0, 3}, {0, 1}, {-9, -1}, {4, 7}, {1, 1}, {0, 0}};
enum { CANDIDATES = GS_COUNT(real_ranges), MOST_SUSPECTS = 6, POOL_SIZE = 512 };
_Static_assert(GS_COUNT(integer_ranges) == CANDIDATES, "every dtype has the same number of candidates");

// Scales weights by their fan-in, so that a sum of products is about as large as one of its inputs.
static double weight_scale(const gs_fact *fact) {
  if (fact->rank < 2)
    return 0.5;
  double first = fmax((double)fact->dims[0].value, 1);
  double fan_in = fact->rank == 2 ? first : (double)gs_fact_size(fact) / first;
  return fmin(0.5, 1 / sqrt(3 * fmax(fan_in, 1)));
}

static range candidate_range(const gs_slot *slot, size_t candidate) {
  const gs_dtype_info *about = gs_dtype_about(slot->fact->dtype.value);
  range result = about->kind == GS_CLASS_FLOAT ? real_ranges[candidate] : integer_ranges[candidate];
  if (about->kind == GS_CLASS_FLOAT && slot->origin == GS_DRAWN && candidate < 2) {
    double scale = weight_scale(slot->fact);
    result = (range){result.low * scale, result.high * scale};
  } else if (about->kind != GS_CLASS_FLOAT && about->bits == 8 && candidate == 0) {
    result = (range){about->lowest, about->highest}; // most likely quantised
  }
  if (about->kind == GS_CLASS_OTHER)
    return (range){slot->fact->low, slot->fact->high};
  return (range){fmin(fmax(result.low, about->lowest), about->highest),
                 fmax(fmin(result.high, about->highest), about->lowest)};
}

// False if the slot has that range already.
static bool set_range(gs_arena *arena, gs_slot *slot, range bounds) {
  if (slot->fact->low == bounds.low && slot->fact->high == bounds.high)
    return false;
  gs_fact *fact = gs_duplicate(arena, slot->fact, 1, sizeof *fact);
  fact->low = bounds.low;
  fact->high = bounds.high;
  slot->fact = fact;
  return true;
}

size_t gs_add_input(const gs_workshop *shop, gs_draft *draft, const gs_value *input, const gs_fact *declared,
                    unsigned owner) {
  gs_fact *fact = gs_duplicate(shop->arena, declared, 1, sizeof *fact);
  fact->constant = input->is_const;
  gs_slot slot = {.name = input->name,
                  .fact = fact,
                  .origin = input->is_const ? GS_DRAWN : GS_FED,
                  .owner = owner,
                  .range_declared = input->range};
  if (!slot.range_declared)
    set_range(shop->arena, &slot, candidate_range(&slot, 0));
  return gs_add_slot(shop->arena, draft, slot);
}

// The slots with a free range that the step depends on, nearest first.
static gs_slot_ids suspects_of(gs_arena *arena, const gs_draft *draft, size_t position) {
  bool *reached = GS_ARRAY(arena, bool, draft->slots.count);
  gs_slot_ids suspects = {0};
  for (size_t i = position + 1; i-- > 0;) {
    const gs_step *step = &draft->steps.items[i];
    bool feeds = i == position;
    GS_EACH (write, step->writes)
      feeds |= reached[*write] && draft->slots.items[*write].fact->values.kind != GS_VAL_LIST;
    // Divisors and indices tend to come last.
    for (size_t k = step->reads.count; feeds && k-- > 0;) {
      size_t read = step->reads.items[k];
      const gs_slot *slot = &draft->slots.items[read];
      if (!reached[read] && (slot->origin == GS_FED || slot->origin == GS_DRAWN) && !slot->range_declared)
        GS_PUSH(arena, &suspects, read);
      reached[read] = true;
    }
  }
  return suspects;
}

struct tuner {
  const gs_workshop *shop;
  gs_draft *draft;
  bool proved;
  size_t tries;
};

// Gives the slots their candidate range, if that takes the proof further or makes it less risky.
static bool try_candidate(struct tuner *tuner, const size_t *slots, size_t count, size_t candidate) {
  gs_arena *arena = tuner->shop->arena;
  if (!tuner->tries)
    return false;
  gs_draft trial = gs_copy_draft(arena, tuner->draft);
  bool changed = false;
  for (size_t i = 0; i < count; i++)
    changed |= set_range(arena, &trial.slots.items[slots[i]], candidate_range(&trial.slots.items[slots[i]], candidate));
  if (!changed)
    return false;
  tuner->tries--;
  bool proved = gs_prove_draft(tuner->shop, &trial, NULL);
  bool better = tuner->proved ? proved && trial.risk < tuner->draft->risk
                              : proved || (trial.values_at_fault && trial.proved_steps > tuner->draft->proved_steps);
  if (better) {
    *tuner->draft = trial;
    tuner->proved = proved;
  }
  return better;
}

// One slot at a time, so that the others stay signed; then the nearest two, three and so on; then all.
static bool improve_step(struct tuner *tuner, size_t position) {
  gs_slot_ids suspects = suspects_of(tuner->shop->arena, tuner->draft, position);
  tuner->tries -= tuner->tries > 0; // even if there is nothing to try, since looking takes a walk through the draft
  size_t nearest = suspects.count < MOST_SUSPECTS ? suspects.count : MOST_SUSPECTS;
  for (size_t candidate = 1; candidate < CANDIDATES; candidate++) {
    for (size_t i = 0; i < nearest; i++)
      if (try_candidate(tuner, &suspects.items[i], 1, candidate))
        return true;
    for (size_t count = 2; count <= nearest; count++)
      if (try_candidate(tuner, suspects.items, count == nearest ? suspects.count : count, candidate))
        return true;
  }
  return false;
}

bool gs_tune_ranges(const gs_workshop *shop, gs_draft *draft, size_t tries) {
  struct tuner tuner = {shop, draft, gs_prove_draft(shop, draft, NULL), tries};
  while (!tuner.proved)
    if (!draft->values_at_fault || !improve_step(&tuner, draft->proved_steps))
      return false;
  for (size_t i = 0; i < draft->steps.count && tuner.tries; i++)
    while (draft->steps.items[i].risk > draft->steps.items[i].tolerated && improve_step(&tuner, i))
      continue;
  GS_EACH (step, draft->steps)
    step->tolerated = step->risk;
  return true;
}

static void draw_strings(gs_tensor *tensor, size_t count, gs_random *random) {
  static const char *const words[] = {"a", "b", "c", "d", "0", "1"};
  for (size_t i = 0; i < count; i++)
    ((gs_bytes *)tensor->data)[i] = (gs_bytes){words[gs_random_below(random, GS_COUNT(words))], 1};
}

static void draw_integers(gs_tensor *tensor, size_t count, gs_random *random, range bounds) {
  const double limit = 0x1p62;
  int64_t low = (int64_t)fmax(ceil(bounds.low), -limit), high = (int64_t)fmin(floor(bounds.high), limit - 1024);
  for (size_t i = 0; i < count; i++)
    gs_tensor_set_int(tensor, i, gs_random_between(random, low, high < low ? low : high));
}

// Rounding to the dtype can carry a value over a bound; such a one is drawn again, a few times.
static void draw_reals(gs_tensor *tensor, size_t count, gs_random *random, range bounds) {
  for (size_t i = 0; i < count; i++)
    for (int attempt = 0; attempt < 16; attempt++) {
      double share = gs_random_unit(random), value = bounds.low * (1 - share) + bounds.high * share;
      if (tensor->dtype == GS_FLOAT) {
        value = ((float *)tensor->data)[i] = (float)value;
      } else if (tensor->dtype == GS_DOUBLE) {
        ((double *)tensor->data)[i] = value;
      } else {
        gs_tensor_set_real(tensor, i, value);
        value = gs_tensor_real(tensor, i);
      }
      if ((value >= bounds.low && value <= bounds.high) || bounds.low == bounds.high)
        break;
    }
}

// Converting is slow, and a narrow dtype has few values anyway: the elements after the pool are picked from it.
static void draw_from_pool(gs_tensor *tensor, size_t count, gs_random *random, size_t width) {
  char *data = tensor->data;
  for (size_t i = POOL_SIZE; i < count; i++) {
    const char *picked = data + gs_random_next(random) % POOL_SIZE * width;
    for (size_t k = 0; k < width; k++)
      data[i * width + k] = picked[k];
  }
}

gs_tensor gs_draw_tensor(gs_arena *arena, gs_random *random, const gs_slot *slot) {
  if (slot->data)
    return *slot->data;
  gs_form form = gs_form_of(arena, slot->fact, NULL);
  gs_tensor tensor = gs_tensor_new(arena, slot->name, form.dtype, form.dims, form.rank);
  size_t count = gs_form_size(form);
  const gs_dtype_info *about = gs_dtype_about(form.dtype);
  range bounds = {fmax(slot->fact->low, about->lowest), fmin(slot->fact->high, about->highest)};
  bool pools = count > POOL_SIZE && (about->bits == 8 || about->bits == 16);
  size_t drawn = pools ? POOL_SIZE : count;
  if (form.dtype == GS_STRING)
    draw_strings(&tensor, count, random);
  else if (about->kind == GS_CLASS_FLOAT)
    draw_reals(&tensor, drawn, random, bounds);
  else if (about->kind != GS_CLASS_OTHER)
    draw_integers(&tensor, drawn, random, bounds);
  if (pools)
    draw_from_pool(&tensor, count, random, about->bits / 8);
  return tensor;
}

gs_tensors gs_draw_inputs(const gs_workshop *shop, const gs_draft *draft, gs_model *model) {
  gs_arena *arena = shop->arena;
  gs_tensors fed = {0};
  GS_EACH (slot, draft->slots)
    if (slot->origin == GS_FED)
      GS_PUSH(arena, &fed, gs_draw_tensor(arena, shop->random, slot));
    else if (slot->origin == GS_DRAWN)
      GS_PUSH(arena, &model->graph.initializers, gs_draw_tensor(arena, shop->random, slot));
  gs_values inputs = {0};
  GS_EACH (input, model->graph.inputs)
    if (!input->is_const) {
      input->range = NULL;
      GS_PUSH(arena, &inputs, *input);
    }
  model->graph.inputs = inputs;
  return fed;
}
