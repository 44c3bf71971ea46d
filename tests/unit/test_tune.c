// The loop space: whatever is drawn from it keeps the limits that the solver was given.
#include <math.h>

#include "frontend/frontend.h"
#include "jobs/tune/plan.h"
#include "jobs/tune/tune.h"
#include "tests/unit/harness.h"
#include "worker/service/protocol.h"

enum { DRAWS = 300, M = 96, N = 360, K = 1024 };

static const gs_hardware small_core = {"toy",          .cores = 2,       .vector_bytes = 16,
                                       .registers = 8, .l1_bytes = 2048, .l2_bytes = 16384};

static json_t *matrix(int rows, int columns) {
  return json_pack("{s[ii] ss si sb}", "shape", rows, columns, "dtype", "float32", "bytes", 4, "external", true);
}

static json_t *access_by(int buffer, int row_axis, int column_axis) {
  return json_pack("{si sb si s[[iii][iii]]}", "buffer", buffer, "regular", true, "position", buffer, "factors",
                   row_axis == 0, row_axis == 1, row_axis == 2, column_axis == 0, column_axis == 1, column_axis == 2);
}

static json_t *matmul(gs_arena *arena) {
  return gs_json_keep(arena, json_pack("{s[ooo] s[{ss s[iii] si s[oo] s[o] s{si si}}]}", "buffers", matrix(M, K),
                                       matrix(K, N), matrix(M, N), "blocks", "name", "matmul", "extents", M, N, K,
                                       "spatial", 2, "reads", access_by(0, 0, 2), access_by(1, 2, 1), "writes",
                                       access_by(2, 0, 1), "operations", "adds", 1, "multiplies", 1));
}

// With TVM's primitives, and an `inner_` one that is `definition`, if that is not NULL.
static gs_loop_space *matmul_space(gs_arena *arena, const char *definition) {
  gs_diags diags = {.arena = arena};
  gs_kernel *kernel = GS_NEW(arena, gs_kernel);
  gs_primitives *primitives = GS_NEW(arena, gs_primitives);
  assert_null(gs_read_kernel(arena, matmul(arena), kernel));
  assert_true(
      gs_load_primitives(arena, gs_builtin_rulebook(arena, &diags), "tvm", &(gs_strings){0}, primitives, &diags));
  if (definition) {
    const gs_source source = {"extra.gs", definition, strlen(definition)};
    gs_unit unit = {0};
    assert_true(gs_load_source(arena, gs_duplicate(arena, &source, 1, sizeof source), &unit, &diags));
    GS_PUSH(arena, &primitives->list, (gs_primitive){unit.defs.items[0], GS_AT_INNER});
  }
  return (gs_loop_space *)gs_loop_part(arena, kernel, &small_core, primitives);
}

// False at a dead end, which only a structure may be.
static bool draw(gs_arena *arena, gs_loop_space *space, gs_random *random, gs_state *moves, gs_plan *plan) {
  for (;;) {
    gs_fork fork = {0};
    if (!space->part.moves(&space->part, arena, moves, &fork)) {
      GS_EACH (move, *moves)
        assert_true((move->decision >> 12 & 15) < GS_PRIMITIVE);
      return false;
    }
    if (!fork.alternatives.count)
      break;
    GS_PUSH(arena, moves,
            (gs_move){fork.decision, fork.alternatives.items[gs_random_below(random, fork.alternatives.count)].value});
  }
  gs_replay replay = {.arena = arena, .state = moves};
  gs_decide_structure(&replay, space, plan);
  gs_decide_parameters(&replay, space, plan);
  assert_int_equal(replay.next, moves->count);
  return true;
}

static void assert_within_limits(const gs_stage *stage) {
  int64_t spans[GS_MAX_AXES];
  gs_spans_inside(stage, GS_NO_LEVEL, spans);
  assert_true(spans[0] == M && spans[1] == N && spans[2] == K);
  gs_spans_inside(stage, gs_level_count(stage) - 2, spans);
  assert_true(4 * spans[0] * spans[1] <= small_core.registers * small_core.vector_bytes);
  gs_spans_inside(stage, gs_write_level(stage), spans);
  assert_true(!stage->write_cache || 4 * spans[0] * spans[1] <= small_core.l2_bytes / 4);
  GS_EACH (pack, stage->packs) {
    gs_spans_inside(stage, pack->level, spans);
    assert_true(4 * spans[pack->read] * spans[2] <= small_core.l2_bytes / 2);
  }
}

static void tiles_divide_and_fit(void **state) {
  gs_arena *arena = *state;
  gs_loop_space *space = matmul_space(arena, NULL);
  gs_random random = gs_random_start(1, 0);
  size_t drawn = 0, packed = 0, cached = 0;
  for (size_t i = 0; i < DRAWS; i++) {
    gs_state moves = {0};
    gs_plan plan;
    if (!draw(arena, space, &random, &moves, &plan))
      continue;
    assert_within_limits(plan.stages.items);
    drawn++;
    packed += plan.stages.items->packs.count > 0;
    cached += plan.stages.items->write_cache;
    float features[GS_LOOP_FEATURES];
    assert_true(space->part.features(&space->part, arena, &moves, features) > 0);
    for (size_t feature = 0; feature < GS_LOOP_FEATURES; feature++)
      assert_true(isfinite(features[feature]));
    assert_non_null(space->part.schedule(&space->part, arena, &moves, &(gs_diags){.arena = arena}));
  }
  assert_true(drawn > DRAWS / 2 && packed > drawn / 2 && cached > drawn / 4);
  gs_solver_counts counts = gs_solver_counted(space->solver);
  assert_true(counts.searched + counts.z3 > 0);
}

static size_t count_uses(gs_arena *arena, const char *definition, int64_t width, int64_t depth) {
  gs_loop_space *space = matmul_space(arena, definition);
  gs_random random = gs_random_start(2, 0);
  size_t uses = 0;
  for (size_t i = 0; i < DRAWS; i++) {
    gs_state moves = {0};
    gs_plan plan;
    const gs_stage *stage = draw(arena, space, &random, &moves, &plan) ? plan.stages.items : NULL;
    if (!stage || !stage->primitives[GS_AT_INNER] ||
        !gs_same(stage->primitives[GS_AT_INNER]->definition->name, "inner_dot"))
      continue;
    uses++;
    assert_int_equal(stage->tiles[gs_level_count(stage) - 1][1], width);
    assert_int_equal(stage->tiles[gs_level_count(stage) - 2][2], depth);
  }
  return uses;
}

static void the_solver_finds_the_only_sizes_that_a_primitive_takes(void **state) {
  assert_true(count_uses(*state, "def inner_dot(width, depth) = [] require width * depth == 60 && depth > 2", 15, 4) >
              20);
}

static void a_primitive_that_no_tile_fits_is_never_offered(void **state) {
  // 16 does not divide N, and 40 floats do not fit the registers.
  assert_int_equal(count_uses(*state, "def inner_dot(width) = [] require width in [16, 40]", 0, 0), 0);
}

static void a_faulty_description_is_left_alone(void **state) {
  json_t *description = matmul(*state), *block = json_array_get(json_object_get(description, "blocks"), 0);
  gs_kernel kernel;
  json_object_set_new(json_array_get(json_object_get(block, "reads"), 0), "buffer", json_integer(3));
  assert_contains(gs_read_kernel(*state, description, &kernel), "faulty");
}

static void random_programs_are_proved(void **state) {
  gs_arena *arena = *state;
  gs_diags diags = {.arena = arena};
  const gs_rulebook *rules = gs_builtin_rulebook(arena, &diags);
  for (size_t index = 0; index < 20; index++) {
    const char *text = gs_random_program(arena, 5, index);
    const gs_source source = {"program", text, strlen(text)};
    gs_random random = gs_random_start(0, 0);
    gs_unit unit = {0};
    gs_test test;
    if (!gs_load_source(arena, &source, &unit, &diags) ||
        !gs_test_from_model(arena, rules, NULL, unit.models.items[0], &random, &test, &diags))
      fail_msg("%s%s", text, gs_render_diags(arena, &diags));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(tiles_divide_and_fit),
      ARENA_TEST(the_solver_finds_the_only_sizes_that_a_primitive_takes),
      ARENA_TEST(a_primitive_that_no_tile_fits_is_never_offered),
      ARENA_TEST(a_faulty_description_is_left_alone),
      ARENA_TEST(random_programs_are_proved),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
