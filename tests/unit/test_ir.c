// Arenas, text, dtypes, tensors, diagnostics and graph editing.
#include <math.h>

#include "base/file.h"
#include "base/json.h"
#include "base/map.h"
#include "frontend/frontend.h"
#include "tests/unit/harness.h"

static _Noreturn void jump_out(void *target) { longjmp(*(jmp_buf *)target, 1); }

static void an_impossible_allocation_calls_the_handler(void **state) {
  (void)state;
  jmp_buf target;
  gs_arena *root = gs_arena_root(jump_out, &target), *arena = gs_arena_new(root);
  if (!setjmp(target)) {
    gs_alloc(arena, SIZE_MAX / 2, 4);
    fail_msg("the size overflows");
  }
  gs_arena_free(arena);
  gs_arena_free(root);
}

static void a_map_keeps_insertion_order(void **state) {
  gs_map map = {.arena = *state};
  for (int i = 0; i < 1000; i++)
    gs_map_set(&map, gs_format(*state, "key%d", i % 500), gs_format(*state, "%d", i));
  assert_int_equal(map.entries.count, 500);
  assert_string_equal(map.entries.items[499].key, "key499");
  assert_string_equal(gs_map_get(&map, "key7"), "507");
  assert_null(gs_map_get(&map, "key500"));
}

static void names_with_equal_keys_stay_apart(void **state) {
  // A key keeps 63 bits of the first eight bytes.
  const char *names[] = {"", "a", "\001a", "seven__", "\200seven__", "eight___", "\345ight___"};
  assert_int_equal(gs_key_of(names[5]).bits, gs_key_of(names[6]).bits);
  gs_map map = {.arena = *state};
  for (size_t i = 0; i < GS_COUNT(names); i++)
    gs_map_set(&map, names[i], names[i]);
  for (size_t i = 0; i < GS_COUNT(names); i++)
    assert_ptr_equal(gs_map_get(&map, gs_strdup(*state, names[i])), names[i]);
}

static void reused_memory_is_zeroed_and_aligned(void **state) {
  for (int round = 0; round < 3; round++, gs_arena_reset(*state))
    for (size_t size = 0; size < 70000; size += size / 8 + 1) {
      char *memory = gs_alloc(*state, size, 1);
      assert_int_equal((uintptr_t)memory % _Alignof(max_align_t), 0);
      assert_null(memchr(memory, 1, size));
      memset(memory, 1, size);
    }
}

static void count_call(void *calls) { ++*(int *)calls; }

static void rewinding_keeps_what_came_before(void **state) {
  static int earlier_calls, later_calls;
  const char *kept = gs_strdup(*state, "kept");
  gs_arena_defer(*state, count_call, &earlier_calls);
  gs_arena_mark mark = gs_arena_now(*state);
  for (int round = 0; round < 2; round++, gs_arena_rewind(*state, &mark)) {
    gs_arena_defer(*state, count_call, &later_calls);
    for (size_t size = 1; size < 200000; size += size / 8 + 1)
      memset(gs_alloc(*state, size, 1), 1, size);
  }
  assert_string_equal(kept, "kept");
  assert_int_equal(earlier_calls, 0);
  assert_int_equal(later_calls, 2);
}

static void misspellings_get_the_nearest_word(void **state) {
  (void)state;
  gs_strings words = {(const char *[]){"Tan", "Tanh", "MatMul"}, 3};
  assert_string_equal(gs_closest("Tahn", &words), "Tanh");
  assert_string_equal(gs_closest("matmul", &words), "MatMul");
  assert_null(gs_closest("Conv", &words));
}

static void every_narrow_float_survives_a_round_trip(void **state) {
  (void)state;
  for (gs_dtype dtype = 1; dtype < GS_DTYPE_COUNT; dtype++) {
    const gs_dtype_info *info = gs_dtype_about(dtype);
    double highest = 0;
    for (uint32_t bits = 0; info->kind == GS_CLASS_FLOAT && info->bits < 32 && bits < 1U << info->bits; bits++) {
      double value = gs_decode_float(dtype, bits);
      if (!isnan(value))
        assert_int_equal(gs_encode_float(dtype, value), bits);
      highest = isfinite(value) ? fmax(highest, value) : highest;
    }
    assert_true(highest == 0 || highest == info->highest);
  }
  assert_int_equal(gs_encode_float(GS_FLOAT16, 1), 0x3c00);
  assert_int_equal(gs_encode_float(GS_FLOAT16, 2049), 0x6800); // a tie goes to the even neighbour
  assert_int_equal(gs_encode_float(GS_FLOAT16, 1e6), 0x7c00);
  assert_int_equal(gs_encode_float(GS_FLOAT8E4M3FN, 1e6), 0x7e);
}

static void small_integers_are_packed_and_saturate(void **state) {
  gs_tensor tensor = gs_tensor_new(*state, "t", GS_INT4, (int64_t[]){3}, 1);
  gs_tensor_set_int(&tensor, 0, -2);
  gs_tensor_set_real(&tensor, 1, 100);
  gs_tensor_set_int(&tensor, 2, 1);
  assert_int_equal(tensor.size, 2);
  assert_memory_equal(tensor.data, "\x7e\x01", 2);
  assert_int_equal(gs_tensor_int(&tensor, 0), -2);
  size_t count;
  assert_false(gs_element_count((int64_t[]){INT64_MAX, 4}, 2, &count));
}

static void a_caret_counts_characters(void **state) {
  const char text[] = "one\r\n\t\xc3\xa9 word\x1b\r\n";
  gs_source source = {"f.gs", text, sizeof text - 1};
  gs_diags diags = {.arena = *state};
  gs_error(&diags, (gs_span){&source, 9, 13}, "bad");
  gs_label(&diags, "here");
  assert_string_equal(gs_render_diags(*state, &diags),
                      "f.gs:2:4: error: bad\n    2 | \t\xc3\xa9 word?\n      | \t  ^~~~ here\n");
}

static void json_replaces_what_is_not_utf8(void **state) {
  json_t *value = gs_json_string("a\xff\xc3\xa9");
  assert_string_equal(gs_json_text(*state, value), "\"a\xef\xbf\xbd\xc3\xa9\"");
  json_decref(value);
}

static void a_failed_write_names_the_file_and_the_cause(void **state) {
  gs_diags diags = {.arena = *state};
  assert_false(gs_replace_file(*state, "/dev/full", "x", 1, &diags));
  assert_string_equal(gs_render_diags(*state, &diags),
                      "/dev/full: error: cannot write the file: No space left on device\n");
}

static void editing_sees_what_subgraphs_read(void **state) {
  const char *text =
      "<ir_version: 8, opset_import: [\"\" : 17]>\n"
      "g (bool c, float a, float b) => (float y) { t = Neg(a)  u = Abs(b)\n"
      "  y = If(c) <then_branch = p () => (float r) { r = Relu(t) }, else_branch = q () => (float s) { s = Exp(t) }> }";
  gs_unit unit = {0};
  assert_true(gs_load_source(*state, &(gs_source){"g.gs", text, strlen(text)}, &unit, NULL));
  gs_graph graph = gs_copy_graph(*state, &unit.models.items[0]->graph);
  gs_redirect_reads(&graph.nodes.items[2], "t", "u");
  gs_prune_graph(*state, &graph);
  assert_int_equal(graph.nodes.count, 2);
  assert_string_equal(graph.nodes.items[0].op, "Abs");
  assert_null(gs_find_value(&graph.inputs, "a"));
  gs_strings reads = {0};
  gs_node_reads(*state, &unit.models.items[0]->graph.nodes.items[2], &reads);
  assert_string_equal(gs_join(*state, &reads, " "), "c t");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(an_impossible_allocation_calls_the_handler),
      ARENA_TEST(a_map_keeps_insertion_order),
      ARENA_TEST(names_with_equal_keys_stay_apart),
      ARENA_TEST(reused_memory_is_zeroed_and_aligned),
      ARENA_TEST(rewinding_keeps_what_came_before),
      ARENA_TEST(misspellings_get_the_nearest_word),
      ARENA_TEST(every_narrow_float_survives_a_round_trip),
      ARENA_TEST(small_integers_are_packed_and_saturate),
      ARENA_TEST(a_caret_counts_characters),
      ARENA_TEST(json_replaces_what_is_not_utf8),
      ARENA_TEST(a_failed_write_names_the_file_and_the_cause),
      ARENA_TEST(editing_sees_what_subgraphs_read),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
