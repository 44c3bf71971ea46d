// Explains a constant of a rewrite as a short chain of arithmetic on those of its pattern.
//
// Each constant is first laid out in the shape that is wanted, in every way that fits: those are the operands. A chain
// combines them from left to right. It is tried on one element, and only then on some of each lesson.
#include <math.h>

#include "jobs/mine/becomes.h"

enum { PROBES_A_LESSON = 6, LONGEST_CHAIN = 4, MOST_OPERANDS = 48, MOST_STEPS = 40000000 };

typedef enum layout { AS_IS, TRANSPOSED, RESHAPED, ALONG_FIRST_AXIS, LAYOUT_COUNT } layout;

typedef struct operand {
  const char *text;
  double *values; // at each probe
  uint64_t uses;  // a bit for each of the pattern's inputs that it reads
  bool whole;     // it has the wanted shape
} operand;

typedef struct fitter {
  const gs_clues *clues;
  const gs_tensor *const *wanted;
  size_t probes, steps;
  double *goal;
  GS_VEC(operand) operands;
  // The chain so far.
  const operand *links[LONGEST_CHAIN];
  char ops[LONGEST_CHAIN];
} fitter;

// Spread over the tensor, and the same for every operand.
static size_t probe_position(const gs_tensor *tensor, size_t probe) {
  return gs_hash_mix(1, probe) % gs_tensor_count(tensor);
}

// The position in `source` of the element that broadcasts to `position`. False if it does not broadcast.
static bool broadcast_position(const gs_ints *source, const gs_ints *shape, size_t position, size_t *found) {
  *found = 0;
  for (size_t back = 1, stride = 1; back <= source->count; back++) {
    if (back > shape->count)
      return false;
    size_t own = (size_t)source->items[source->count - back], size = (size_t)shape->items[shape->count - back];
    if (own != 1 && own != size)
      return false;
    *found += own == 1 ? 0 : position % size * stride;
    position /= size;
    stride *= own;
  }
  return true;
}

static bool source_position(const gs_tensor *source, const gs_tensor *wanted, layout how, size_t position,
                            size_t *found) {
  const int64_t *own = source->dims.items, *shape = wanted->dims.items;
  size_t count = gs_tensor_count(source), total = gs_tensor_count(wanted);
  if (how == AS_IS)
    return broadcast_position(&source->dims, &wanted->dims, position, found);
  if (how == RESHAPED) {
    *found = position;
    return count == total;
  }
  if (wanted->dims.count < 2)
    return false;
  size_t inner = total / (size_t)shape[0];
  *found = how == TRANSPOSED ? position % inner * (size_t)shape[0] + position / inner : position / inner;
  return how == TRANSPOSED
             ? source->dims.count == 2 && wanted->dims.count == 2 && own[0] == shape[1] && own[1] == shape[0]
             : count == (size_t)shape[0];
}

static const char *layout_text(const fitter *job, const char *name, layout how) {
  const gs_clues *clues = job->clues;
  if (how == AS_IS || how == TRANSPOSED)
    return how == AS_IS ? name : gs_format(clues->arena, "transpose(%s, [1, 0])", name);
  gs_numbers *shapes = GS_ARRAY(clues->arena, gs_numbers, clues->lessons.count);
  for (size_t i = 0; i < clues->lessons.count; i++) {
    shapes[i] = gs_numbers_of(clues->arena, job->wanted[i]->dims.items, job->wanted[i]->dims.count);
    for (size_t axis = 1; how == ALONG_FIRST_AXIS && axis < shapes[i].count; axis++)
      shapes[i].items[axis] = 1;
  }
  const char *sizes = gs_fit_list(clues, shapes, false);
  return sizes ? gs_format(clues->arena, "reshape(%s, %s)", name, sizes) : NULL;
}

static void add_operand(fitter *job, operand made) {
  GS_EACH (other, job->operands)
    if (other->whole >= made.whole && other->uses == made.uses &&
        !memcmp(other->values, made.values, job->probes * sizeof(double)))
      return;
  if (made.text && job->operands.count < MOST_OPERANDS)
    GS_PUSH(job->clues->arena, &job->operands, made);
}

static void add_layout(fitter *job, size_t input, layout how) {
  const gs_clues *clues = job->clues;
  const char *name = clues->pattern->body.inputs.items[input].name;
  operand made = {NULL, GS_ARRAY(clues->arena, double, job->probes), (uint64_t)1 << input % 64, true};
  for (size_t probe = 0; probe < job->probes; probe++) {
    const gs_tensor *wanted = job->wanted[probe / PROBES_A_LESSON];
    const gs_tensor *source = gs_find_tensor(&clues->lessons.items[probe / PROBES_A_LESSON].before->initializers, name);
    size_t at;
    if (!source || source->dtype != wanted->dtype ||
        !source_position(source, wanted, how, probe_position(wanted, probe), &at))
      return;
    made.values[probe] = gs_tensor_real(source, at);
    made.whole &= gs_tensor_count(source) == gs_tensor_count(wanted) &&
                  (how != AS_IS || source->dims.count == wanted->dims.count);
  }
  made.text = layout_text(job, name, how);
  add_operand(job, made);
}

// `lessons` has a value for each, or is NULL for the constant.
static operand number_operand(const fitter *job, const char *text, const double *lessons, double constant) {
  operand made = {text, GS_ARRAY(job->clues->arena, double, job->probes)};
  for (size_t probe = 0; probe < job->probes; probe++)
    made.values[probe] = lessons ? lessons[probe / PROBES_A_LESSON] : constant;
  return made;
}

static void add_numbers(fitter *job) {
  const gs_clues *clues = job->clues;
  GS_EACH (quantity, clues->quantities)
    if (quantity->real && gs_find_attr(&clues->pattern->variables, quantity->text))
      add_operand(job, number_operand(job, quantity->text, quantity->values, 0));
  GS_EACH (node, clues->pattern->body.nodes)
    GS_EACH (attr, node->attrs)
      if (attr->kind == GS_ATTR_FLOAT && !attr->expr) {
        gs_text text = {.arena = clues->arena};
        gs_print_real(&text, attr->floats.items[0], true);
        add_operand(
            job, number_operand(job, gs_format(clues->arena, "float32(%s)", text.data), NULL, attr->floats.items[0]));
      }
  add_operand(job, number_operand(job, "0", NULL, 0));
  add_operand(job, number_operand(job, "1", NULL, 1));
}

// What a normalisation multiplies by is too long to find as a part of a chain.
static void add_normaliser(fitter *job, operand gain, operand variance, operand epsilon) {
  gs_arena *arena = job->clues->arena;
  operand made = {gs_format(arena, "(%s / sqrt(%s + %s))", gain.text, variance.text, epsilon.text),
                  GS_ARRAY(arena, double, job->probes), gain.uses | variance.uses, gain.whole || variance.whole};
  for (size_t probe = 0; probe < job->probes; probe++) {
    made.values[probe] = gain.values[probe] / sqrt(variance.values[probe] + epsilon.values[probe]);
    if (!isfinite(made.values[probe]))
      return;
  }
  add_operand(job, made);
}

static void add_normalisers(fitter *job, size_t constants) {
  const gs_clues *clues = job->clues;
  GS_EACH (node, clues->pattern->body.nodes) {
    const gs_attr *own = gs_find_attr(&node->attrs, "epsilon");
    if (!gs_same(node->op, "BatchNormalization") || node->inputs.count < 5)
      continue;
    gs_text text = {.arena = clues->arena};
    float usual = own && !own->expr ? own->floats.items[0] : 1e-5F;
    gs_print_real(&text, usual, true);
    operand epsilon = number_operand(job, gs_format(clues->arena, "float32(%s)", text.data), NULL, usual);
    GS_EACH (quantity, clues->quantities)
      if (own && own->expr && gs_same(quantity->text, own->expr->name))
        epsilon = number_operand(job, quantity->text, quantity->values, 0);
    const gs_values *inputs = &clues->pattern->body.inputs;
    const gs_value *gain = gs_find_value(inputs, node->inputs.items[1]);
    const gs_value *variance = gs_find_value(inputs, node->inputs.items[4]);
    for (size_t i = 0; gain && variance && i < constants; i++)
      for (size_t k = 0; k < constants; k++)
        if (job->operands.items[i].uses == (uint64_t)1 << (gain - inputs->items) % 64 &&
            job->operands.items[k].uses == (uint64_t)1 << (variance - inputs->items) % 64)
          add_normaliser(job, job->operands.items[i], job->operands.items[k], epsilon);
  }
}

// '~' subtracts, and '\' divides, the other way round.
static double step(char op, double a, double b, bool integers) {
  switch (op) {
  case '+':
    return a + b;
  case '-':
    return a - b;
  case '~':
    return b - a;
  case '*':
    return a * b;
  case '>':
    return fmax(a, b);
  case '<':
    return fmin(a, b);
  default: {
    double quotient = op == '/' ? a / b : b / a;
    return integers ? trunc(quotient) : quotient;
  }
  }
}

static bool holds_at(const fitter *job, size_t length, size_t probe) {
  gs_dtype dtype = job->wanted[probe / PROBES_A_LESSON]->dtype;
  double value = job->links[0]->values[probe], scale = 0;
  for (size_t i = 1; i < length; i++) {
    scale = strchr("+-~", job->ops[i]) ? fmax(scale, fabs(value))
                                       : scale * fabs(step(job->ops[i], 1, job->links[i]->values[probe], false));
    value = step(job->ops[i], value, job->links[i]->values[probe], !gs_dtype_is_float(dtype));
  }
  return gs_nearly(dtype, value, job->goal[probe], isfinite(scale) ? scale : 0);
}

static bool extend(fitter *job, size_t length, size_t wanted_length, uint64_t uses, bool whole) {
  if (length == wanted_length) {
    job->steps++;
    for (size_t probe = 0; whole && probe < job->probes; probe++)
      whole = holds_at(job, length, probe);
    return whole;
  }
  const char *ops = !length ? "=" : wanted_length == 2 ? "+-*/><" : length == 1 ? "+-*/" : "+-*/~\\";
  GS_EACH (next, job->operands) {
    bool idle = wanted_length > 2 && (gs_same(next->text, "0") || gs_same(next->text, "1"));
    if (next->uses & uses || idle || job->steps > MOST_STEPS)
      continue;
    job->links[length] = next;
    for (const char *op = ops; *op; op++) {
      job->ops[length] = *op;
      if (extend(job, length + 1, wanted_length, uses | next->uses, whole || next->whole))
        return true;
    }
  }
  return false;
}

static const char *chain_text(const fitter *job, size_t length) {
  gs_arena *arena = job->clues->arena;
  const char *text = job->links[0]->text;
  for (size_t i = 1; i < length; i++) {
    char op = job->ops[i];
    const char *next = job->links[i]->text;
    text = op == '>' || op == '<'    ? gs_format(arena, "%s(%s, %s)", op == '>' ? "max" : "min", text, next)
           : op == '~' || op == '\\' ? gs_format(arena, "%s %c (%s)", next, op == '~' ? '-' : '/', text)
                                     : gs_format(arena, "(%s) %c %s", text, op, next);
  }
  return text;
}

const char *gs_fit_tensor(const gs_clues *clues, const gs_tensor *const *wanted) {
  fitter job = {clues, wanted, clues->lessons.count * PROBES_A_LESSON};
  job.goal = GS_ARRAY(clues->arena, double, job.probes);
  for (size_t probe = 0; probe < job.probes; probe++) {
    const gs_tensor *tensor = wanted[probe / PROBES_A_LESSON];
    if (!gs_tensor_count(tensor))
      return NULL;
    job.goal[probe] = gs_tensor_real(tensor, probe_position(tensor, probe));
  }
  for (layout how = 0; how < LAYOUT_COUNT; how++)
    for (size_t i = 0; i < clues->pattern->body.inputs.count; i++)
      if (clues->pattern->body.inputs.items[i].is_const)
        add_layout(&job, i, how);
  add_normalisers(&job, job.operands.count);
  add_numbers(&job);
  for (size_t length = 1; length <= LONGEST_CHAIN; length++)
    if (extend(&job, 0, length, 0, false))
      return chain_text(&job, length);
  return NULL;
}
