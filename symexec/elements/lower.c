// Turns a formula's tree into stages of steps.
#include "symexec/elements/program.h"

enum { LEAST_SHARING = 4, MAX_SHARED_CELLS = 1 << 20 };

typedef struct lowering {
  gs_arena *arena;
  gs_path *path;
  gs_program *program;
  const gs_formula *formula;
  const gs_fact *const *inputs;
  GS_VEC(gs_term) indices; // by number
  uint64_t *uses;          // by element: the indices that it depends on
  bool *measured;          // by element: whether `uses` is set
  size_t *stages;          // by element: one more than the number of its stage
  bool failed;
} lowering;

// The steps of one stage, as one more than their numbers.
typedef struct staging {
  lowering *lower;
  gs_stage stage;
  uint32_t *of_element;
  GS_VEC(struct made_term {
    gs_term term;
    uint32_t step;
  }) of_term;
} staging;

static uint64_t bit(int64_t number) { return UINT64_C(1) << number; }

static int64_t number_of(lowering *lower, gs_term index) {
  GS_EACH (known, lower->indices)
    if (gs_same_term(*known, index))
      return known - lower->indices.items;
  lower->failed = true;
  return 0;
}

static uint64_t declare(lowering *lower, const gs_loop *loops, size_t count) {
  uint64_t declared = 0;
  for (size_t i = 0; i < count; i++) {
    lower->failed |= loops[i].limit.node || lower->indices.count == GS_MAX_INDICES;
    if (lower->failed || !loops[i].index.node)
      continue;
    declared |= bit((int64_t)lower->indices.count);
    lower->program->limits[lower->indices.count] = loops[i].limit.value;
    GS_PUSH(lower->path->arena, &lower->indices, loops[i].index);
  }
  return declared;
}

static uint64_t term_uses(lowering *lower, gs_term term) {
  if (!term.node)
    return 0;
  gs_terms *terms = &lower->path->terms;
  bool *seen = GS_ARRAY(lower->path->arena, bool, terms->vars.count);
  uint64_t uses = 0;
  gs_mark_vars(term, seen);
  for (size_t i = 0; i < terms->vars.count; i++)
    uses |= seen[i] ? bit(number_of(lower, terms->vars.items[i]->term)) : 0;
  return uses;
}

// Also numbers the indices, outer ones first.
static uint64_t uses_of(lowering *lower, const gs_element *element) {
  if (!element || lower->measured[element->id])
    return element ? lower->uses[element->id] : 0;
  uint64_t bound = element->kind == GS_ELEMENT_REDUCE ? declare(lower, element->loops, element->count) : 0;
  uint64_t uses = term_uses(lower, element->term);
  for (size_t i = element->kind == GS_ELEMENT_STABLY; i < GS_COUNT(element->args); i++)
    uses |= uses_of(lower, element->args[i]);
  for (size_t i = 0; element->kind == GS_ELEMENT_LOAD && i < element->count; i++)
    uses |= uses_of(lower, element->subscripts[i].computed) | term_uses(lower, element->subscripts[i].index);
  lower->measured[element->id] = true;
  return lower->uses[element->id] = uses & ~bound;
}

static uint32_t add(staging *s, gs_step step, size_t arity) {
  step.arity = arity;
  for (size_t i = 0; i < arity; i++)
    step.indices |= s->stage.steps.items[step.args[i]].indices;
  GS_PUSH(s->lower->path->arena, &s->stage.steps, step);
  return (uint32_t)s->stage.steps.count - 1;
}

static uint32_t term_step(staging *s, gs_term term);

// A sum in two parts: what is the same in every lane, and the rest.
static void split_sum(staging *s, gs_term term, uint32_t parts[2]) {
  bool is_sum = term.node && term.node->kind == GS_TERM_SUM;
  size_t count = is_sum ? term.node->count : term.node != NULL;
  parts[0] = term_step(s, gs_const(is_sum ? term.node->constant : term.node ? 0 : term.value));
  parts[1] = term_step(s, gs_const(0));
  // What does not change in the loop comes first, so that it is added up once.
  for (int looping = 0; looping < 2; looping++)
    for (size_t i = 0; i < count; i++) {
      uint32_t addend = term_step(s, is_sum ? term.node->args[i] : term);
      uint64_t indices = s->stage.steps.items[addend].indices;
      uint32_t *part = &parts[(indices & s->stage.cell_indices) != 0];
      if (((indices & s->stage.loop_indices) != 0) == looping)
        *part =
            add(s, (gs_step){GS_STEP_SCALE, {addend, *part}, .integer = is_sum ? term.node->coefficients[i] : 1}, 2);
    }
}

static uint32_t new_term_step(staging *s, gs_term term) {
  const gs_term_node *node = term.node;
  if (!node)
    return add(s, (gs_step){GS_STEP_CONSTANT, .integer = term.value}, 0);
  if (node->kind == GS_TERM_VAR) {
    int64_t number = number_of(s->lower, term);
    return add(s, (gs_step){GS_STEP_INDEX, .indices = bit(number), .integer = number}, 0);
  }
  gs_step step = {GS_STEP_TERM, .term = node->kind};
  if (node->kind == GS_TERM_SUM) {
    step = (gs_step){GS_STEP_SCALE, .integer = 1};
    split_sum(s, term, step.args);
    return add(s, step, 2);
  }
  s->lower->failed |= node->kind == GS_TERM_MEMBER;
  size_t arity = node->kind == GS_TERM_IF ? 3 : node->count > 1 ? 2 : 1;
  for (size_t i = 0; i < 3; i++)
    step.args[i] = term_step(s, node->args[i < arity ? i : 0]);
  for (size_t i = arity; i < node->count; i++) {
    step.args[0] = add(s, step, arity);
    step.args[1] = term_step(s, node->args[i]);
  }
  return add(s, step, arity);
}

static uint32_t term_step(staging *s, gs_term term) {
  for (size_t i = s->of_term.count; i-- > 0;)
    if (gs_same_term(s->of_term.items[i].term, term))
      return s->of_term.items[i].step;
  uint32_t step = new_term_step(s, term);
  GS_PUSH(s->lower->path->arena, &s->of_term, (struct made_term){term, step});
  return step;
}

static int64_t coefficient_of(gs_term sum, gs_term index) {
  for (size_t i = 0; sum.node && sum.node->kind == GS_TERM_SUM && i < sum.node->count; i++)
    if (gs_same_term(sum.node->args[i], index))
      return sum.node->coefficients[i];
  return gs_same_term(sum, index);
}

static int64_t fastest_loop(const gs_stage *stage) { return stage->loops.items[stage->loops.count - 1]; }

static uint32_t load_step(staging *s, gs_step step, gs_term offset, gs_term valid) {
  step.kind = GS_STEP_LOAD;
  if (s->stage.loops.count && !step.picks.count && !step.table) {
    gs_terms *terms = &s->lower->path->terms;
    gs_term index = s->lower->indices.items[fastest_loop(&s->stage)];
    step.slope = coefficient_of(offset, index);
    gs_term rest = gs_sub(terms, offset, gs_mul(terms, index, gs_const(step.slope)));
    step.linear = !((term_uses(s->lower, rest) | term_uses(s->lower, valid)) & bit(fastest_loop(&s->stage)));
  }
  split_sum(s, offset, step.args);
  step.args[2] = term_step(s, valid);
  return add(s, step, 3);
}

static gs_term in_range(gs_terms *terms, gs_term index, int64_t limit) {
  return gs_and(terms, gs_le(terms, gs_const(0), index), gs_lt(terms, index, gs_const(limit)));
}

static uint32_t element_step(staging *s, const gs_element *element);

static uint32_t input_step(staging *s, const gs_element *load) {
  lowering *lower = s->lower;
  gs_terms *terms = &lower->path->terms;
  const gs_fact *input = lower->inputs[load->input];
  gs_step step = {.dtype = load->dtype, .source = load->input};
  gs_term offset = gs_const(0), valid = GS_TRUE;
  int64_t stride = 1;
  lower->program->reads[load->input] = true;
  for (size_t i = load->count; i-- > 0;) {
    const gs_subscript *subscript = &load->subscripts[i];
    int64_t limit = (load->flat ? gs_product(terms, input->dims, input->rank) : input->dims[i]).value;
    if (subscript->computed) {
      gs_pick pick = {element_step(s, subscript->computed), limit, stride};
      step.indices |= s->stage.steps.items[pick.step].indices;
      GS_PUSH(lower->arena, &step.picks, pick);
    } else {
      offset = gs_add(terms, offset, gs_mul(terms, subscript->index, gs_const(stride)));
      valid = gs_and(terms, valid, in_range(terms, subscript->index, limit));
    }
    lower->failed |= __builtin_mul_overflow(stride, limit, &stride);
  }
  return load_step(s, step, offset, valid);
}

static uint32_t table_step(staging *s, const gs_element *table) {
  size_t count = table->table.list.count;
  gs_array *array = gs_array_of_numbers(s->lower->arena, table->dtype, &(int64_t){(int64_t)count}, 1);
  for (size_t i = 0; i < count; i++) {
    gs_val item = table->table.list.items[i];
    array->numbers[i] = table->dtype == GS_INT64
                            ? gs_exact_integer(item.term.value)
                            : gs_exact_real(item.kind == GS_VAL_REAL ? item.real : (double)item.term.value);
  }
  return load_step(s, (gs_step){.dtype = table->dtype, .table = array}, table->term,
                   in_range(&s->lower->path->terms, table->term, (int64_t)count));
}

static gs_term cell_offset(lowering *lower, const gs_stage *stage) {
  gs_terms *terms = &lower->path->terms;
  gs_term offset = gs_const(0);
  GS_EACH (number, stage->cells)
    offset =
        gs_add(terms, gs_mul(terms, offset, gs_const(lower->program->limits[*number])), lower->indices.items[*number]);
  return offset;
}

static void add_stage(lowering *lower, const gs_element *root, uint64_t cells, bool reduces);

static uint32_t stage_step(staging *s, const gs_element *root) {
  lowering *lower = s->lower;
  size_t *stage = &lower->stages[root->id];
  if (!*stage) {
    add_stage(lower, root, lower->uses[root->id], root->kind == GS_ELEMENT_REDUCE);
    *stage = lower->program->stages.count;
  }
  return load_step(s, (gs_step){.dtype = root->dtype, .source = lower->program->input_count + *stage - 1},
                   cell_offset(lower, &lower->program->stages.items[*stage - 1]), GS_TRUE);
}

static uint32_t number_step(staging *s, gs_number number) {
  return add(s, (gs_step){GS_STEP_NUMBER, .number = number}, 0);
}

static gs_precision precision_for(const lowering *lower, gs_dtype dtype) {
  return gs_dtype_is_float(dtype) ? gs_precision_of(lower->program->rounding, dtype)
                                  : (gs_precision){lower->program->rounding};
}

static uint32_t new_element_step(staging *s, const gs_element *element) {
  gs_step step = {GS_STEP_ELEMENT,         .element = element->kind,
                  .op = element->op,       .as_written = element->as_written,
                  .dtype = element->dtype, .precision = precision_for(s->lower, element->dtype)};
  switch (element->kind) {
  case GS_ELEMENT_REAL:
    return number_step(s, gs_real_adopt(&step.precision, gs_exact_real(element->real)));
  case GS_ELEMENT_UNDEFINED:
    return number_step(s, gs_any_number(element->dtype));
  case GS_ELEMENT_STABLY:
    return element_step(s, element->args[1]);
  case GS_ELEMENT_TERM:
    return add(s, (gs_step){GS_STEP_LIFT, {term_step(s, element->term)}}, 1);
  case GS_ELEMENT_TABLE:
    return table_step(s, element);
  case GS_ELEMENT_LOAD:
    return input_step(s, element);
  case GS_ELEMENT_REDUCE:
    return stage_step(s, element);
  default:
    for (size_t i = 0; i < 3; i++) {
      const gs_element *arg = element->args[element->args[i] ? i : 0];
      step.args[i] = element_step(s, arg);
      step.from = element->args[i] ? arg->dtype : step.from;
    }
    return add(s, step, 3);
  }
}

static double positions(const lowering *lower, uint64_t indices) {
  double count = 1;
  for (; indices; indices &= indices - 1)
    count *= (double)lower->program->limits[__builtin_ctzll(indices)];
  return count;
}

// Whether an operation would be done again and again on the same operands, and its results take little room.
static bool deserves_stage(const staging *s, const gs_element *element) {
  uint64_t uses = s->lower->uses[element->id], all = s->stage.cell_indices | s->stage.loop_indices;
  return element->kind != GS_ELEMENT_STABLY && element->args[0] && uses &&
         positions(s->lower, all & ~uses) >= LEAST_SHARING && positions(s->lower, uses) <= MAX_SHARED_CELLS;
}

static uint32_t element_step(staging *s, const gs_element *element) {
  if (!s->of_element[element->id])
    s->of_element[element->id] = (deserves_stage(s, element) ? stage_step : new_element_step)(s, element) + 1;
  return s->of_element[element->id] - 1;
}

// The order of the terms matters only to a position. Otherwise the first index runs fastest: in a convolution that is
// the channel, on which the test for padding does not depend.
static void add_loops(staging *s, const gs_element *reduction) {
  bool in_order = reduction->reduction >= GS_REDUCE_ARGMIN;
  for (size_t i = 0; i < reduction->count; i++) {
    gs_term index = reduction->loops[in_order ? i : reduction->count - 1 - i].index;
    if (!index.node)
      continue;
    GS_PUSH(s->lower->arena, &s->stage.loops, number_of(s->lower, index));
    s->stage.loop_indices |= bit(number_of(s->lower, index));
  }
}

static void add_stage(lowering *lower, const gs_element *root, uint64_t cells, bool reduces) {
  gs_program *program = lower->program;
  const gs_element *body = reduces ? root->args[0] : root;
  staging s = {lower,
               {.cell_indices = cells,
                .reduces = reduces,
                .reduction = root->reduction,
                .dtype = body->dtype,
                .precision = precision_for(lower, body->dtype)},
               GS_ARRAY(lower->path->arena, uint32_t, lower->formula->size)};
  for (int64_t number = 0; number < GS_MAX_INDICES; number++)
    if (cells & bit(number))
      GS_PUSH(lower->arena, &s.stage.cells, number);
  if (reduces)
    add_loops(&s, root);
  double count = positions(lower, cells), terms = positions(lower, s.stage.loop_indices);
  s.stage.count = (size_t)fmin(count, 0x1p62);
  program->cells += count;
  program->steps += count * fmax(terms, 1);
  bool fused = reduces && root->reduction == GS_REDUCE_SUM && body->kind == GS_ELEMENT_APPLY && body->op == GS_OP_MUL &&
               body->args[0] != body->args[1];
  s.stage.fused = fused;
  s.stage.filter = term_step(&s, reduces ? root->term : GS_TRUE);
  s.stage.body = element_step(&s, fused ? body->args[0] : body);
  s.stage.factor = fused ? element_step(&s, body->args[1]) : s.stage.body;
  const gs_step *steps = s.stage.steps.items;
  s.stage.sweeps = s.stage.loops.count && root->reduction == GS_REDUCE_SUM && steps[s.stage.body].linear &&
                   steps[s.stage.factor].linear && !(steps[s.stage.filter].indices & bit(fastest_loop(&s.stage)));
  GS_UNSHARE(lower->arena, &s.stage.steps);
  GS_PUSH(lower->arena, &program->stages, s.stage);
}

static bool copies_input(lowering *lower, const gs_element *root) {
  if (root->kind != GS_ELEMENT_LOAD)
    return false;
  gs_terms *terms = &lower->path->terms;
  const gs_fact *input = lower->inputs[root->input], *output = lower->formula->type;
  gs_term offset = gs_const(0);
  for (size_t i = 0; i < root->count; i++) {
    const gs_subscript *subscript = &root->subscripts[i];
    if (subscript->computed || (!root->flat && !gs_is(in_range(terms, subscript->index, input->dims[i].value), 1)))
      return false;
    offset = gs_add(terms, root->flat ? offset : gs_mul(terms, offset, input->dims[i]), subscript->index);
  }
  return gs_same_term(offset, cell_offset(lower, &lower->program->stages.items[lower->program->stages.count - 1])) &&
         gs_same_term(gs_product(terms, input->dims, input->rank), gs_product(terms, output->dims, output->rank));
}

gs_program *gs_lower(gs_arena *arena, gs_path *path, const gs_formula *formula, const gs_fact *const *inputs,
                     size_t input_count, const gs_rounding *rounding) {
  gs_program *program = GS_NEW(arena, gs_program);
  *program = (gs_program){rounding, .input_count = input_count, .reads = GS_ARRAY(arena, bool, input_count)};
  lowering lower = {arena,
                    path,
                    program,
                    formula,
                    inputs,
                    .uses = GS_ARRAY(path->arena, uint64_t, formula->size),
                    .measured = GS_ARRAY(path->arena, bool, formula->size),
                    .stages = GS_ARRAY(path->arena, size_t, formula->size)};
  uint64_t cells = declare(&lower, formula->loops, formula->type->rank);
  uses_of(&lower, formula->root);
  if (lower.failed)
    return NULL;
  // A reduction that has a cell for each element of the output fills that itself.
  add_stage(&lower, formula->root, cells,
            formula->root->kind == GS_ELEMENT_REDUCE && lower.uses[formula->root->id] == cells &&
                formula->root->dtype == formula->root->args[0]->dtype);
  program->copies = copies_input(&lower, formula->root);
  return lower.failed || path->terms.overflowed ? NULL : program;
}
