// Printing and then parsing is the identity, on seeded random expressions, names and tensors.
#include <math.h>

#include "base/random.h"
#include "frontend/frontend.h"
#include "tests/unit/harness.h"

static const char *draw_text(gs_arena *arena, gs_random *random) {
  static const char *const pieces[] = {"a", "in", "float", "1", " ", "\"", "\\", "#", ".", "<", "=", "\n", "\xc3\xa9"};
  gs_text text = {.arena = arena};
  for (size_t count = 1 + gs_random_below(random, 4); count > 0; count--)
    gs_put(&text, pieces[gs_random_below(random, GS_COUNT(pieces))]);
  return text.data;
}

static const gs_expr *draw_leaf(gs_arena *arena, gs_random *random) {
  switch (gs_random_below(random, 4)) {
  case 0:
    return gs_expr_int(arena, (int64_t)(gs_random_next(random) >> (1 + gs_random_below(random, 63))));
  case 1:
    return gs_expr_real(arena, ldexp(gs_random_unit(random), (int)gs_random_between(random, -80, 80)));
  case 2:
    return gs_expr_named(arena, GS_EXPR_STRING, draw_text(arena, random));
  default:
    return gs_expr_named(arena, GS_EXPR_NAME, "x");
  }
}

static const gs_expr *draw_expr(gs_arena *arena, gs_random *random, int depth) {
  static const size_t operands[] = {
      [GS_EXPR_FOR] = 3, [GS_EXPR_SLICE] = 3, [GS_EXPR_IF] = 3, [GS_EXPR_NEG] = 1, [GS_EXPR_NOT] = 1, [GS_EXPR_OR] = 2};
  gs_expr_kind kind = (gs_expr_kind)gs_random_between(random, GS_EXPR_NAME, GS_EXPR_OR);
  if (!depth || kind == GS_EXPR_NAME || kind == GS_EXPR_SPLICE)
    return draw_leaf(arena, random);
  gs_expr *expr = kind == GS_EXPR_CALL ? gs_expr_named(arena, kind, "f") : GS_NEW(arena, gs_expr);
  expr->kind = kind;
  if (kind == GS_EXPR_FOR)
    GS_PUSH(arena, &expr->binders, "x");
  for (size_t i = 0; i < (operands[kind] ? operands[kind] : 2); i++) {
    const gs_expr *operand = draw_expr(arena, random, depth - 1);
    // The parser reads a minus and a number as a negative number, and `["key":` as the start of external data.
    if ((kind == GS_EXPR_NEG && operand->kind <= GS_EXPR_REAL) ||
        (kind == GS_EXPR_SLICE && i == 1 && operand->kind == GS_EXPR_STRING))
      operand = gs_expr_named(arena, GS_EXPR_NAME, "x");
    if (kind == GS_EXPR_LIST && gs_random_chance(random, 0.3))
      operand = gs_expr_unary(arena, GS_EXPR_SPLICE, operand);
    GS_PUSH(arena, &expr->operands, kind == GS_EXPR_SLICE && i && gs_random_chance(random, 0.3) ? NULL : operand);
  }
  return expr;
}

static bool same_expr(const gs_expr *a, const gs_expr *b) {
  if (!a || !b)
    return a == b;
  bool same = a->kind == b->kind && a->integer == b->integer && a->real == b->real && gs_same(a->name, b->name) &&
              a->binders.count == b->binders.count && a->operands.count == b->operands.count;
  for (size_t i = 0; same && i < a->operands.count; i++)
    same = same_expr(a->operands.items[i], b->operands.items[i]);
  return same;
}

static void expressions_keep_their_structure(void **state) {
  for (uint64_t seed = 0; seed < 5000; seed++, gs_arena_reset(*state)) {
    gs_random random = gs_random_start(seed, 0);
    const gs_expr *expr = draw_expr(*state, &random, 1 + (int)(seed % 4));
    const char *text = gs_format(*state, "def d = %s", gs_expr_text(*state, expr));
    if (!same_expr(load_text(*state, text).defs.items[0]->result, expr))
      fail_msg("%s", text);
  }
}

// Any bits, except that a bool is 0 or 1, and that text has one NaN for float and for double.
static gs_tensor draw_tensor(gs_arena *arena, gs_random *random, gs_dtype dtype) {
  int64_t dims[] = {gs_random_between(random, 0, 3), 4};
  gs_tensor tensor = gs_tensor_new(arena, draw_text(arena, random), dtype, dims, 2);
  size_t count = gs_tensor_count(&tensor);
  for (size_t i = 0; dtype == GS_STRING && i < count; i++) {
    const char *text = draw_text(arena, random);
    ((gs_bytes *)tensor.data)[i] = (gs_bytes){text, strlen(text)};
  }
  for (size_t i = 0; dtype != GS_STRING && i < tensor.size; i++) {
    uint8_t mask = dtype == GS_BOOL                                                                 ? 1
                   : gs_dtype_about(dtype)->bits >= 32 && i % 4 == 3 && !gs_dtype_is_integer(dtype) ? 0xfe
                                                                                                    : 0xff;
    ((uint8_t *)tensor.data)[i] = (uint8_t)gs_random_next(random) & mask;
  }
  return tensor;
}

static void tensors_keep_their_names_and_bits(void **state) {
  for (uint64_t seed = 0; seed < 3000; seed++, gs_arena_reset(*state)) {
    gs_random random = gs_random_start(seed, 0);
    gs_tensor tensor = draw_tensor(*state, &random, (gs_dtype)(1 + seed % (GS_DTYPE_COUNT - 1)));
    gs_model model = {.ir_version = 8, .graph.name = "g"};
    gs_set_opset(*state, &model.opsets, "", 17);
    GS_PUSH(*state, &model.graph.initializers, tensor);
    GS_PUSH(*state, &model.graph.outputs, (gs_value){.name = tensor.name});
    gs_text text = {.arena = *state};
    gs_print_model(&text, &model);
    const gs_graph *read = &load_text(*state, text.data).models.items[0]->graph;
    if (!gs_tensor_equal(read->initializers.items, &tensor) || !gs_same(read->initializers.items->name, tensor.name) ||
        !gs_same(read->outputs.items->name, tensor.name))
      fail_msg("%s", text.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(expressions_keep_their_structure),
      ARENA_TEST(tensors_keep_their_names_and_bits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
