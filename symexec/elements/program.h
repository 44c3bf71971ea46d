// A formula with concrete sizes, laid out to run on numbers. Private to this folder.
//
// Each reduction is a stage of its own, which fills an array over just the indices that it depends on, so that a row's
// mean is computed once. So is any other part that many cells share. A stage runs its steps on many cells of that array
// at a time: its lanes.
#pragma once

#include "symexec/elements/arithmetic.h"
#include "symexec/elements/elements.h"
#include "symexec/elements/formula.h"

enum { GS_MAX_INDICES = 64, GS_LANES = 64 };

typedef enum gs_step_kind {
  // These give plain integers.
  GS_STEP_CONSTANT, // `integer`
  GS_STEP_INDEX,    // the index with the number `integer`
  GS_STEP_SCALE,    // args[0] * `integer` + args[1]
  GS_STEP_TERM,     // `term` of args
  // These give numbers.
  GS_STEP_NUMBER,  // `number`
  GS_STEP_LIFT,    // of the integer args[0]
  GS_STEP_LOAD,    // from `table`, or else `source`, at args[0] + args[1] + picks, if args[2] holds
  GS_STEP_ELEMENT, // `element`, with `op`, of args
} gs_step_kind;

// A subscript that is a number.
typedef struct gs_pick {
  uint32_t step;
  int64_t limit, stride;
} gs_pick;

typedef struct gs_step {
  gs_step_kind kind;
  uint32_t args[3];
  size_t arity;
  uint64_t indices; // a bit for each that it depends on
  int64_t integer;
  gs_term_kind term;
  gs_element_kind element;
  gs_scalar_op op;
  bool as_written;
  gs_dtype from, dtype;
  gs_precision precision; // of a float dtype
  gs_number number;
  const gs_array *table;
  size_t source; // an input's position, or the number of inputs plus that of a stage
  GS_VEC(gs_pick) picks;
  bool linear; // a load on which the fastest loop has no effect but to move it by `slope`
  int64_t slope;
} gs_step;

typedef struct gs_stage {
  GS_VEC(gs_step) steps; // each after its arguments
  gs_ints cells, loops;  // numbers of indices, the fastest last
  uint64_t cell_indices, loop_indices;
  size_t count; // of cells
  bool reduces;
  gs_reduction reduction;
  gs_precision precision;
  gs_dtype dtype; // of the body
  uint32_t filter, body;
  uint32_t factor; // if `fused`, each term is the product of the two; else the same as `body`
  bool fused;
  bool sweeps; // a sum of linear loads, whose fastest loop gs_sweep runs
} gs_stage;

typedef struct gs_program {
  const gs_rounding *rounding;
  GS_VEC(gs_stage) stages; // the last gives the output
  int64_t limits[GS_MAX_INDICES];
  size_t input_count;
  bool *reads;  // for each input
  bool copies;  // the output has the elements of the one input that it reads, in their order
  double steps; // how many cells and terms of reductions it computes
  double cells; // how many it stores
} gs_program;

// NULL if the formula has a size or a value that is not a constant. `inputs` are those that it was compiled for.
gs_program *gs_lower(gs_arena *arena, gs_path *path, const gs_formula *formula, const gs_fact *const *inputs,
                     size_t input_count, const gs_rounding *rounding);
// Fills `output`, which has a number for each cell of the last stage.
void gs_run_program(gs_arena *scratch, const gs_program *program, const gs_array *const *inputs, gs_number *output);

// As gs_number_at, and faster.
static inline gs_number gs_fetch(const gs_array *array, int64_t offset) {
  if (array->numbers)
    return array->numbers[offset];
  if (array->dtype != GS_FLOAT)
    return gs_number_at(array, (size_t)offset);
  float value;
  memcpy(&value, (const char *)array->tensor->data + offset * (int64_t)sizeof value, sizeof value);
  return isnan(value) ? gs_exact_real(value) : (gs_number){.value = value, .low = value, .high = value};
}

// Reductions (totals.c). A total starts as all zeros.
typedef struct gs_total {
  gs_number number;
  gs_number rest;  // of a sum: the terms that are not finite, or not certain; of an argmax: the best so far
  double up, down; // of a sum: its positive terms, and its negative ones; of a product: its large and small factors
  size_t count;    // of terms
  bool has_rest, inexact;
} gs_total;

// Each lane's operand is `stride` after the one before.
typedef struct gs_lanes {
  union {
    int64_t *integers;
    gs_number *numbers;
  };
  size_t stride;
} gs_lanes;

// Adds one term to each total where the filter holds. `position` counts the terms so far, filtered or not.
void gs_accumulate(const gs_stage *stage, gs_total *totals, size_t count, const gs_lanes *lanes, int64_t position);
// Evenly spaced elements of an array.
typedef struct gs_row {
  const gs_array *array;
  int64_t offset, slope;
} gs_row;
typedef struct gs_rows {
  gs_total *total;
  gs_row a, b;
} gs_rows;
// Adds to each total the terms of its `a`, times those of its `b` in a fused stage. The lanes differ only in offsets.
void gs_sweep(const gs_stage *stage, const gs_rows *lanes, size_t count, int64_t length);
gs_number gs_finish_total(const gs_stage *stage, const gs_total *total);
