// Runs a program's stages, on many cells at a time.
#include "symexec/elements/program.h"

enum { MAX_CANDIDATES = 4096, MAX_DECODED = 1 << 14 };

typedef struct machine {
  const gs_program *program;
  const gs_array **sources;
  gs_lanes *lanes; // by step
  size_t *done;    // by step: the last round in which it was demanded, counted from 1
  int64_t *indices[GS_MAX_INDICES];
} machine;

#define INTEGER(n) (args[n].integers[i * args[n].stride])
#define NUMBER(n) (args[n].numbers[i * args[n].stride])
#define FILL(value) \
  for (size_t i = 0; i < count; i++) \
    out[i] = (value); \
  break

static void run_term(gs_term_kind kind, const gs_lanes *args, int64_t *restrict out, size_t count) {
  switch (kind) {
  case GS_TERM_PRODUCT:
    FILL((int64_t)((uint64_t)INTEGER(0) * (uint64_t)INTEGER(1)));
  case GS_TERM_DIV:
    FILL(gs_floor_div(INTEGER(0), INTEGER(1)));
  case GS_TERM_MOD:
    FILL(gs_floor_mod(INTEGER(0), INTEGER(1)));
  case GS_TERM_MIN:
  case GS_TERM_AND:
    FILL(INTEGER(0) < INTEGER(1) ? INTEGER(0) : INTEGER(1));
  case GS_TERM_MAX:
  case GS_TERM_OR:
    FILL(INTEGER(0) > INTEGER(1) ? INTEGER(0) : INTEGER(1));
  case GS_TERM_IF:
    FILL(INTEGER(0) ? INTEGER(1) : INTEGER(2));
  case GS_TERM_AT_MOST:
    FILL(INTEGER(0) <= 0);
  default:
    FILL(INTEGER(0) == 0);
  }
}

static void run_index(const machine *m, const gs_step *step, const gs_lanes *args, int64_t *restrict out,
                      size_t count) {
  switch (step->kind) {
  case GS_STEP_CONSTANT:
    FILL(step->integer);
  case GS_STEP_INDEX:
    FILL(m->indices[step->integer][i]);
  case GS_STEP_SCALE:
    FILL((int64_t)((uint64_t)INTEGER(0) * (uint64_t)step->integer + (uint64_t)INTEGER(1)));
  default:
    run_term(step->term, args, out, count);
  }
}

// A subscript that is not certain gives whatever any of its values would.
static gs_number picked(const machine *m, const gs_step *step, const gs_array *source, size_t lane, size_t next,
                        int64_t offset, int64_t budget) {
  if (next == step->picks.count)
    return gs_number_at(source, (size_t)offset);
  const gs_pick *pick = &step->picks.items[next];
  const gs_number *at = &m->lanes[pick->step].numbers[lane * m->lanes[pick->step].stride];
  if (at->least < 0 || at->most >= pick->limit)
    return gs_any_number(step->dtype);
  budget /= at->most - at->least + 1;
  gs_number result = picked(m, step, source, lane, next + 1, offset + at->integer * pick->stride, budget);
  if (!budget && at->least < at->most)
    return gs_any_number(step->dtype);
  for (int64_t i = at->least; at->least < at->most && i <= at->most; i++)
    result =
        gs_number_hull(step->dtype, result, picked(m, step, source, lane, next + 1, offset + i * pick->stride, budget));
  return result;
}

static void run_load(const machine *m, const gs_step *step, const gs_lanes *args, gs_number *restrict out,
                     size_t count) {
  const gs_array *source = step->table ? step->table : m->sources[step->source];
  const gs_number *numbers = source->numbers;
  bool always = !args[2].stride && args[2].integers[0];
  if (numbers && always && !step->picks.count) {
    for (size_t i = 0; i < count; i++)
      out[i] = numbers[INTEGER(0) + INTEGER(1)];
    return;
  }
  gs_number any = gs_any_number(step->dtype);
  for (size_t i = 0; i < count; i++) {
    int64_t offset = (int64_t)((uint64_t)INTEGER(0) + (uint64_t)INTEGER(1));
    out[i] = !INTEGER(2)         ? any
             : step->picks.count ? picked(m, step, source, i, 0, offset, MAX_CANDIDATES)
                                 : gs_fetch(source, offset);
  }
}

static gs_number adopted(const gs_step *step, gs_number x) {
  if (step->from == GS_INT64)
    x = gs_number_apply(step->precision.rounding, GS_OP_CAST, GS_INT64, GS_DOUBLE, &x);
  return gs_real_adopt(&step->precision, x);
}

static gs_number roughly(const gs_step *step, gs_number x, const gs_number *size) {
  if (!step->precision.dtype)
    return x;
  if (!gs_only_nan(size) && gs_magnitude(size) != 0)
    gs_widen(&step->precision, &x, 0, gs_magnitude(size) * step->precision.ulp);
  x.maybe_nan |= !gs_is_finite(size); // infinities may cancel
  return x;
}

static gs_number within(const gs_step *step, gs_number x, const gs_number *least, const gs_number *most) {
  if (step->precision.dtype && !x.undefined && x.high >= least->low && x.low <= most->high) {
    x.low = gs_greater(x.low, least->low);
    x.high = gs_lesser(x.high, most->high);
  }
  return x;
}

static void run_operation(const gs_step *step, const gs_lanes *args, gs_number *restrict out, size_t count) {
  const gs_precision *precision = &step->precision;
  bool arithmetic = step->op <= GS_OP_SHIFT_RIGHT;
  for (size_t i = 0; i < count; i++)
    out[i] = !arithmetic         ? gs_number_apply(precision->rounding, step->op, step->from, step->dtype,
                                                   (gs_number[]){NUMBER(0), NUMBER(1), NUMBER(2)})
             : !precision->dtype ? gs_integer_apply(step->dtype, step->op, &NUMBER(0), &NUMBER(1))
             : step->as_written  ? gs_real_difference(precision, &NUMBER(0), &NUMBER(1))
                                 : gs_real_apply(precision, step->op, &NUMBER(0), &NUMBER(1));
}

static void run_element(const gs_step *step, const gs_lanes *args, gs_number *restrict out, size_t count) {
  switch (step->element) {
  case GS_ELEMENT_ADOPT:
    FILL(adopted(step, NUMBER(0)));
  case GS_ELEMENT_EITHER:
    FILL(gs_number_hull(step->dtype, NUMBER(0), NUMBER(1)));
  case GS_ELEMENT_ROUGHLY:
    FILL(roughly(step, NUMBER(0), &NUMBER(1)));
  case GS_ELEMENT_WITHIN:
    FILL(within(step, NUMBER(0), &NUMBER(1), &NUMBER(2)));
  default:
    run_operation(step, args, out, count);
  }
}

static void run_step(const machine *m, const gs_step *step, gs_lanes result, size_t count) {
  const gs_lanes args[] = {m->lanes[step->args[0]], m->lanes[step->args[1]], m->lanes[step->args[2]]};
  gs_number *out = result.numbers;
  count = result.stride ? count : 1;
  switch (step->kind) {
  case GS_STEP_NUMBER:
    FILL(step->number);
  case GS_STEP_LIFT:
    FILL(gs_exact_integer(INTEGER(0)));
  case GS_STEP_LOAD:
    run_load(m, step, args, out, count);
    break;
  case GS_STEP_ELEMENT:
    run_element(step, args, out, count);
    break;
  default:
    run_index(m, step, args, result.integers, count);
  }
}

// Runs the steps that depend on an index that has changed; the first time, all of them.
static void run_steps(const machine *m, const gs_stage *stage, uint64_t changed, bool first, size_t count) {
  for (size_t i = 0; i < stage->steps.count; i++)
    if ((first || (stage->steps.items[i].indices & changed)) && !(stage->sweeps && stage->steps.items[i].linear))
      run_step(m, &stage->steps.items[i], m->lanes[i], count);
}

// 1 or 2 for the arm that a choice certainly takes in every lane; else 0.
static size_t common_arm(gs_lanes condition, size_t count) {
  int64_t holds = condition.numbers[0].least;
  for (size_t i = 0; i < count; i++)
    if (condition.numbers[i * condition.stride].least != holds || condition.numbers[i * condition.stride].most != holds)
      return 0;
  return holds ? 1 : 2;
}

// Runs a step after those that it needs, so that a Concat of many parts reads only the one that these lanes are in.
static void demand(const machine *m, const gs_stage *stage, uint32_t number, size_t round, size_t count) {
  const gs_step *step = &stage->steps.items[number];
  gs_lanes result = m->lanes[number];
  if (m->done[number] == round || (m->done[number] && !result.stride))
    return;
  m->done[number] = round;
  size_t arm = 0;
  for (size_t i = 0; i < step->arity; i++) {
    if (!arm || arm == i)
      demand(m, stage, step->args[i], round, count);
    if (i == 0 && step->kind == GS_STEP_ELEMENT && step->element == GS_ELEMENT_APPLY && step->op == GS_OP_SELECT)
      arm = common_arm(m->lanes[step->args[0]], count);
  }
  GS_EACH (pick, step->picks)
    demand(m, stage, pick->step, round, count);
  if (!arm) {
    run_step(m, step, result, count);
    return;
  }
  gs_lanes taken = m->lanes[step->args[arm]];
  for (size_t i = 0; i < (result.stride ? count : 1); i++)
    result.numbers[i] = taken.numbers[i * taken.stride];
}

// Counts like an odometer, in the first lane. Returns the indices that changed, or 0 after the last position.
static uint64_t advance(const machine *m, const gs_ints *numbers) {
  uint64_t changed = 0;
  for (size_t i = numbers->count; i-- > 0;) {
    int64_t number = numbers->items[i];
    changed |= UINT64_C(1) << number;
    if (++m->indices[number][0] < m->program->limits[number])
      return changed;
    m->indices[number][0] = 0;
  }
  return 0;
}

static void place_lanes(const machine *m, const gs_stage *stage, int64_t *position, size_t count) {
  for (size_t lane = 0; lane < count; lane++) {
    for (size_t i = 0; i < stage->cells.count; i++)
      m->indices[stage->cells.items[i]][lane] = position[i];
    for (size_t i = stage->cells.count; i-- > 0 && ++position[i] == m->program->limits[stage->cells.items[i]];)
      position[i] = 0;
  }
}

static bool row_of(const machine *m, const gs_step *load, size_t i, gs_row *row) {
  const gs_lanes args[] = {m->lanes[load->args[0]], m->lanes[load->args[1]], m->lanes[load->args[2]]};
  *row = (gs_row){m->sources[load->source], INTEGER(2) ? INTEGER(0) + INTEGER(1) : 0, load->slope};
  return INTEGER(2);
}

static void sweep_lanes(const machine *m, const gs_stage *stage, gs_total *totals, size_t count, int64_t length) {
  gs_lanes filter = m->lanes[stage->filter];
  const gs_step *steps = stage->steps.items;
  gs_rows rows[GS_LANES];
  size_t active = 0;
  for (size_t i = 0; i < count; i++) {
    gs_rows *next = &rows[active];
    if (!filter.integers[i * filter.stride])
      continue;
    if (row_of(m, &steps[stage->body], i, &next->a) && row_of(m, &steps[stage->factor], i, &next->b)) {
      rows[active++].total = &totals[i];
    } else {
      totals[i].rest = gs_any_number(stage->dtype);
      totals[i].has_rest = true;
    }
  }
  gs_sweep(stage, rows, active, length);
}

static void reduce_lanes(const machine *m, const gs_stage *stage, bool first, gs_number *out, size_t count) {
  gs_total totals[GS_LANES];
  memset(totals, 0, count * sizeof *totals);
  uint64_t changed = UINT64_MAX;
  GS_EACH (number, stage->loops)
    changed = m->program->limits[*number] ? changed : 0;
  gs_ints stepped = {stage->loops.items, stage->loops.count - stage->sweeps};
  for (int64_t position = 0; changed; position++, changed = advance(m, &stepped)) {
    run_steps(m, stage, changed, first && !position, count);
    if (stage->sweeps)
      sweep_lanes(m, stage, totals, count, m->program->limits[stage->loops.items[stepped.count]]);
    else
      gs_accumulate(stage, totals, count, m->lanes, position);
  }
  for (size_t i = 0; i < count; i++)
    out[i] = gs_finish_total(stage, &totals[i]);
}

static void run_stage(gs_arena *scratch, machine *m, const gs_stage *stage, gs_number *out) {
  size_t width = stage->count < GS_LANES ? stage->count : GS_LANES;
  int64_t position[GS_MAX_INDICES] = {0};
  m->lanes = GS_ARRAY(scratch, gs_lanes, stage->steps.count);
  m->done = GS_ARRAY(scratch, size_t, stage->steps.count);
  for (size_t i = 0; i < stage->steps.count; i++) {
    const gs_step *step = &stage->steps.items[i];
    m->lanes[i].stride = (step->indices & stage->cell_indices) != 0;
    m->lanes[i].numbers = gs_alloc(scratch, m->lanes[i].stride ? width : 1,
                                   step->kind < GS_STEP_NUMBER ? sizeof(int64_t) : sizeof(gs_number));
  }
  GS_EACH (number, stage->cells)
    m->indices[*number] = GS_ARRAY(scratch, int64_t, width);
  GS_EACH (number, stage->loops)
    m->indices[*number] = GS_NEW(scratch, int64_t);
  for (size_t start = 0; start < stage->count; start += width) {
    size_t count = stage->count - start < width ? stage->count - start : width;
    place_lanes(m, stage, position, count);
    if (stage->reduces) {
      reduce_lanes(m, stage, !start, out + start, count);
      continue;
    }
    demand(m, stage, stage->body, start + 1, count);
    for (size_t i = 0; i < count; i++)
      out[start + i] = m->lanes[stage->body].numbers[i * m->lanes[stage->body].stride];
  }
}

// A small tensor whose elements are read several times is decoded once.
static const gs_array *decoded(gs_arena *scratch, const gs_program *program, const gs_array *array) {
  if (!array->tensor || program->rounding->values_only || array->count > MAX_DECODED ||
      (double)array->count * 2 > program->steps)
    return array;
  gs_array *copy = gs_array_of_numbers(scratch, array->dtype, array->dims.items, array->dims.count);
  for (size_t i = 0; i < array->count; i++)
    copy->numbers[i] = gs_fetch(array, (int64_t)i);
  return copy;
}

void gs_run_program(gs_arena *scratch, const gs_program *program, const gs_array *const *inputs, gs_number *output) {
  size_t count = program->stages.count;
  const gs_stage *last = &program->stages.items[count - 1];
  machine m = {program, GS_ARRAY(scratch, const gs_array *, program->input_count + count)};
  for (size_t i = 0; i < program->input_count; i++)
    m.sources[i] = program->reads[i] && last->count ? decoded(scratch, program, inputs[i]) : inputs[i];
  for (size_t i = 0; i + 1 < count && last->count; i++) {
    const gs_stage *stage = &program->stages.items[i];
    gs_array *cells = gs_array_of_numbers(scratch, stage->dtype, &(int64_t){(int64_t)stage->count}, 1);
    run_stage(scratch, &m, stage, cells->numbers);
    m.sources[program->input_count + i] = cells;
  }
  run_stage(scratch, &m, last, output);
  // Inside a formula a value may pass the dtype's end, as it does where an implementation computes in a wider one.
  for (size_t i = 0; last->precision.dtype && i < last->count; i++)
    if (fabs(output[i].value) > last->precision.highest)
      output[i].value = gs_round_to(last->dtype, output[i].value);
}
