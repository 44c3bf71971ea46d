// The text reader and the printer: what IR the text gives, and that printing loses nothing.
#include "tests/unit/harness.h"

#include "base/file.h"
#include "frontend/builtin.h"
#include "frontend/frontend.h"

static const char *reprint(gs_arena *arena, const char *text) {
  gs_unit unit = load_text(arena, text);
  gs_text out = {.arena = arena};
  gs_print_unit(&out, &unit);
  return gs_text_string(&out);
}

static const char *language_sample(gs_arena *arena) {
  const gs_source *source = gs_read_file(arena, "tests/data/syntax/language.gs", SIZE_MAX / 2, NULL);
  assert_non_null(source);
  return source->text;
}

static void every_construct_prints_as_written(void **state) {
  const char *text = language_sample(*state);
  assert_string_equal(reprint(*state, text), text);
}

static void patterns_keep_variables_as_expressions(void **state) {
  const gs_pattern *pattern = load_text(*state, language_sample(*state)).patterns.items[0];
  const gs_value *x = &pattern->body.inputs.items[0];
  assert_string_equal(x->type.dtype_variable, "T");
  assert_int_equal(x->type.dims.items[0].kind, GS_DIM_NAMED);
  assert_int_equal(x->type.dims.items[1].kind, GS_DIM_EXPR);
  assert_string_equal(gs_expr_text(*state, x->range), "[0, M - 1]");
  const gs_node *node = &pattern->body.nodes.items[0];
  assert_string_equal(gs_span_text(*state, node->span), "Op");
  assert_string_equal(gs_expr_text(*state, gs_find_attr(&node->attrs, "b")->expr), "[s, 1, to...]");
  assert_int_equal(pattern->functions.count, 1);
}

static void operators_bind_as_documented(void **state) {
  const gs_expr *expr = load_text(*state, "def d = a || b && c < d + e * -f[0] ? 1 : 2").defs.items[0]->result;
  assert_int_equal(expr->kind, GS_EXPR_IF);
  expr = expr->operands.items[0];
  const gs_expr_kind inwards[] = {GS_EXPR_OR,  GS_EXPR_AND, GS_EXPR_LT,   GS_EXPR_ADD,
                                  GS_EXPR_MUL, GS_EXPR_NEG, GS_EXPR_INDEX};
  for (size_t i = 0; i < GS_COUNT(inwards); i++) {
    assert_int_equal(expr->kind, inwards[i]);
    expr = expr->operands.items[expr->operands.count - 1];
  }
}

static void builtin_files_survive_printing(void **state) {
  for (const gs_source *file = gs_builtin_files; file < gs_builtin_files + gs_builtin_file_count; file++) {
    if (!gs_has_extension(file->path, ".gs"))
      continue;
    const char *printed = reprint(*state, file->text);
    assert_string_equal(reprint(*state, printed), printed);
    gs_arena_reset(*state);
  }
}

static void nodes_are_sorted_by_what_their_subgraphs_read(void **state) {
  gs_unit unit = load_text(*state, "<opset_import: [\"ai.onnx\" : 17]> g (bool c) => (y) {"
                                   "  y = If (c) <then_branch = t () => (b) {}>  b = ai.onnx.Not(a)  a = Not(c) }");
  const gs_node *nodes = unit.models.items[0]->graph.nodes.items;
  assert_string_equal(nodes[0].outputs.items[0], "a");
  assert_string_equal(nodes[1].outputs.items[0], "b");
  assert_string_equal(nodes[1].domain, "");
  assert_string_equal(nodes[2].op, "If");
}

static void tensors_survive_protobuf(void **state) {
  gs_tensor tensor = gs_tensor_of_ints(*state, "t", (int64_t[]){1, INT64_MIN}, 2), decoded;
  assert_true(gs_decode_tensor(*state, gs_encode_tensor(*state, &tensor), "t.pb", &decoded, NULL));
  assert_true(gs_tensor_equal(&tensor, &decoded));
  assert_string_equal(decoded.name, "t");
}

#define GRAPH "<ir_version: 8, opset_import: [\"\" : 17]>\ng (float x) => (y)\n"
#define FUNCTION "<domain: \"\", opset_import: [\"\" : 17]>\n"

static const struct {
  const char *text, *messages[3];
} mistakes[] = {
    {GRAPH "{\n a = Relu(x x)\n b = Relu(a)\n c = Add(a; b)\n y = Relu<a = >(c)\n}",
     {"4:13: error: expected ',' or ')', found 'x'", "6:11: error: expected ',' or ')', found ';'",
      "7:15: error: expected a value, found '>'"}},
    {"rule A (x) => (y)\n require 1 +* 2\n let a = 1 < 2 < 3\nrule B (x) => y",
     {"2:13: error: expected an expression, found '*'", "3:16: error: comparisons do not chain",
      "4:15: error: expected '(', found 'y'"}},
    {GRAPH "{ y = Relu(x", {"3:12: error: expected ',' or ')', found the end of the file"}},
    {"rule A (x) => (y)\n requires x", {"2:2: error: unexpected 'requires'; did you mean 'require'?"}},
    {"g (flaot x, float32 z) => (x) {}",
     {"1:4: error: unknown dtype 'flaot'; did you mean 'float'?",
      "1:13: error: unknown dtype 'float32'; did you mean 'float'?"}},
    {GRAPH "<float[3] w = {1, 2},\nint8 b = {200},\nfloat16 h = {1.0}> {}",
     {"3:2: error: tensor 'w' has 2 values, but its type needs 3", "4:11: error: this number does not fit in int8",
      "5:14: error: float16 constants are written as bit patterns: this one is 15360"}},
    {GRAPH "{ total = Relu(x)\ny = Relu(totl) }",
     {"4:5: error: undefined name 'totl', read by Relu that makes 'y'; did you mean 'total'?"}},
    {GRAPH "{ y = Relu(x)\ny = Neg(x) }", {"4:5: error: 'y' is defined twice", "3:7: note: it is first defined here"}},
    {GRAPH "{ y = Relu(a)\na = Neg(y) }", {"3:7: error: the graph has a cycle", "'y' needs 'a' needs 'y'"}},
    {GRAPH "{ y = F(x) }\n" FUNCTION "F (a) => (b) { b = F(a) }", {"5:20: error: function 'F' is recursive"}},
    {"g (float x) => (y) { y = Relu(x) }", {"1:26: error: Relu that makes 'y' needs an opset_import"}},
    {"pattern p (T x) => (y) { a = Neg(x) y = Neg(a) }\nbecomes { y = Neg(a) }", {"2:15: error: undefined name 'a'"}},
    {"rule A (x) => (y) when x", {"1:24: error: 'when' is not allowed in a `rule`"}},
    {"version 2\n?", {"1:1: error: this file needs version 2 of the language"}},
    {"def a = \"open", {"1:9: error: this string has no closing quote"}},
};

static void mistakes_are_named_and_placed(void **state) {
  for (size_t i = 0; i < GS_COUNT(mistakes); i++) {
    gs_diags diags = {.arena = *state};
    gs_source source = {"t.gs", mistakes[i].text, strlen(mistakes[i].text)};
    assert_false(gs_load_source(*state, &source, &(gs_unit){0}, &diags));
    size_t errors = 0;
    for (size_t j = 0; j < GS_COUNT(mistakes[i].messages) && mistakes[i].messages[j]; j++) {
      assert_contains(gs_render_diags(*state, &diags), mistakes[i].messages[j]);
      errors += strstr(mistakes[i].messages[j], "error: ") != NULL;
    }
    assert_int_equal(diags.errors, errors);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ARENA_TEST(every_construct_prints_as_written),
      ARENA_TEST(patterns_keep_variables_as_expressions),
      ARENA_TEST(operators_bind_as_documented),
      ARENA_TEST(builtin_files_survive_printing),
      ARENA_TEST(nodes_are_sorted_by_what_their_subgraphs_read),
      ARENA_TEST(tensors_survive_protobuf),
      ARENA_TEST(mistakes_are_named_and_placed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
