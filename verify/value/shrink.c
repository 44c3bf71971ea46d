// Makes a counterexample small: first its sizes, then its numbers.
#include <math.h>

#include "verify/value/refuter.h"

enum { MOST_TRIES = 64, DRAWS_AT_A_SIZE = 4, MOST_SMALL_SIZE = 4 };

typedef struct shrinker {
  gs_arena *arena;
  gs_refuter *refuter;
  gs_sample sample;
  gs_style style;
  unsigned tries;
} shrinker;

typedef enum change { TO_ZERO, TO_SIGN, TO_SMALL, TO_WHOLE, TO_EIGHTHS, CHANGES } change;

// Copies the elements that the smaller tensor has room for.
static void crop(const gs_tensor *from, gs_tensor *to) {
  for (size_t i = 0, count = gs_tensor_count(to); i < count; i++) {
    size_t at = 0, rest = i, stride = 1;
    for (size_t axis = to->dims.count; axis-- > 0; stride *= (size_t)from->dims.items[axis]) {
      at += rest % (size_t)to->dims.items[axis] * stride;
      rest /= (size_t)to->dims.items[axis];
    }
    gs_tensor_set_bits(to, i, gs_tensor_bits(from, at));
  }
}

static gs_parting run_cropped(shrinker *job, const int64_t *sizes, gs_sample *smaller) {
  const gs_net *net = job->refuter->net;
  *smaller = gs_draw_sample(job->arena, job->refuter, sizes, GS_STYLE_PLAIN, 0);
  for (size_t port = 0; port < net->ports.count; port++)
    if (gs_fact_is_concrete(net->ports.items[port].wire->fact))
      smaller->tensors[port] = job->sample.tensors[port];
    else
      crop(&job->sample.tensors[port], &smaller->tensors[port]);
  return gs_run_sample(job->refuter, smaller, job->style).found;
}

static void shrink_sizes(shrinker *job, int draws) {
  const gs_net *net = job->refuter->net;
  size_t count = net->analysis.symbols.count;
  for (size_t i = 0; i < count; i++)
    for (int64_t size = 1; size < job->sample.sizes[i] && size <= MOST_SMALL_SIZE; size++) {
      int64_t *sizes = gs_duplicate(job->arena, job->sample.sizes, count, sizeof *sizes);
      sizes[i] = size;
      if (memcmp(gs_pick_sizes(job->arena, net, sizes), sizes, count * sizeof *sizes) != 0)
        continue;
      gs_sample smaller;
      gs_parting found = run_cropped(job, sizes, &smaller);
      for (int draw = 0; draw < draws && !found.kind; draw++)
        found = gs_run_drawn(job->arena, job->refuter, sizes, job->style, &smaller).found;
      if (found.kind) {
        job->refuter->found = found;
        job->sample = smaller;
      }
    }
}

// TO_SMALL keeps the order of magnitudes that are far apart.
static double changed(double value, change change) {
  return change == TO_ZERO    ? 0
         : !isfinite(value)   ? value
         : change == TO_SIGN  ? (value > 0) - (value < 0)
         : change == TO_SMALL ? copysign(fmin(ceil(fabs(value)), ceil(log2(1 + fabs(value)))), value)
         : change == TO_WHOLE ? round(value)
                              : round(8 * value) / 8;
}

// Changes a stretch of each input from `first` to below `end`. False if the models would then agree.
static bool try_change(shrinker *job, size_t first, size_t end, gs_interval stretch, change change) {
  const gs_net *net = job->refuter->net;
  gs_sample next = {job->sample.sizes,
                    gs_duplicate(job->arena, job->sample.tensors, net->ports.count, sizeof(gs_tensor))};
  bool differs = false;
  for (size_t port = first; port < end; port++) {
    const gs_tensor *old = &job->sample.tensors[port];
    gs_tensor *tensor = &next.tensors[port];
    const gs_tensor *usual = net->ports.items[port].usual;
    if (!old->size || (usual && usual->data == old->data) || (change >= TO_WHOLE && !gs_dtype_is_float(old->dtype)))
      continue;
    tensor->data = gs_duplicate(job->arena, old->data, old->size, 1);
    for (size_t i = (size_t)stretch.low, count = gs_tensor_count(old); i < (size_t)stretch.high && i < count; i++)
      gs_set_input(&net->ports.items[port], tensor, i, changed(gs_tensor_real(old, i), change) + 0.0);
    differs |= memcmp(tensor->data, old->data, old->size) != 0;
  }
  job->tries += differs;
  gs_parting found = differs ? gs_run_sample(job->refuter, &next, job->style).found : (gs_parting){0};
  if (found.kind) {
    job->refuter->found = found;
    job->sample = next;
  }
  return found.kind || !differs;
}

static void make_plain(shrinker *job, size_t first, size_t end, gs_interval stretch) {
  for (change change = TO_SIGN; change < CHANGES && !try_change(job, first, end, stretch, change);)
    change++;
}

static void shrink_input(shrinker *job, size_t port) {
  GS_VEC(gs_interval) stretches = {0};
  GS_PUSH(job->arena, &stretches, (gs_interval){0, (int64_t)gs_tensor_count(&job->sample.tensors[port])});
  job->tries = 0;
  for (size_t next = 0; next < stretches.count && job->tries < MOST_TRIES / job->refuter->net->ports.count; next++) {
    gs_interval stretch = stretches.items[next];
    int64_t middle = (stretch.low + stretch.high) / 2;
    if (try_change(job, port, port + 1, stretch, TO_ZERO))
      continue;
    if (middle == stretch.low) {
      make_plain(job, port, port + 1, stretch);
    } else {
      GS_PUSH(job->arena, &stretches, (gs_interval){middle, stretch.high});
      GS_PUSH(job->arena, &stretches, (gs_interval){stretch.low, middle});
    }
  }
}

void gs_shrink(gs_arena *arena, gs_refuter *refuter, gs_sample sample, gs_style style) {
  shrinker job = {arena, refuter, sample, style};
  size_t ports = refuter->net->ports.count;
  shrink_sizes(&job, DRAWS_AT_A_SIZE);
  make_plain(&job, 0, ports, (gs_interval){0, INT64_MAX});
  for (size_t port = 0; port < ports; port++)
    shrink_input(&job, port);
  shrink_sizes(&job, 0);
}
