// The graphs that a pass makes of several instances must have one form. Then each attribute and each constant in it is
// explained by the pattern's own, or there is no `becomes`: one that is guessed could make a right pass look wrong.
#include "jobs/mine/becomes.h"

#include <math.h>
#include <stdlib.h>

#include "frontend/frontend.h"
#include "jobs/library/made.h"
#include "verify/pattern/literal.h"
#include "verify/pattern/rewrite.h"

enum {
  LESSONS = 12,
  LEAST_LESSONS = 6,
  MOST_DRAWS = 24,
  LONGEST_LITERAL = 16,
  LARGEST_REWRITE = 200,
  GLANCED_INSTANCES = 3
};

// The node that stands for the seed is no part of the rewrite.
static bool drop_consumer(const gs_graph *before, const gs_pattern *pattern, gs_graph *after) {
  gs_value *result = &after->outputs.items[0];
  if (gs_same(before->outputs.items[0].name, pattern->body.outputs.items[0].name))
    return true;
  const char *op = before->nodes.items[before->nodes.count - 1].op;
  GS_EACH (node, after->nodes)
    if (gs_contains(&node->outputs, result->name) && gs_same(node->op, op) && node->inputs.count == 1) {
      result->name = node->inputs.items[0];
      return true;
    }
  return false;
}

static void place_after_makers(gs_arena *arena, const gs_graph *graph, const char *name, bool *placed,
                               gs_nodes *nodes) {
  for (size_t i = 0; *name && i < graph->nodes.count; i++) {
    const gs_node *node = &graph->nodes.items[i];
    if (placed[i] || !gs_contains(&node->outputs, name))
      continue;
    placed[i] = true;
    GS_EACH (input, node->inputs)
      place_after_makers(arena, graph, *input, placed, nodes);
    GS_PUSH(arena, nodes, *node);
  }
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const gs_attr *)a)->name, ((const gs_attr *)b)->name);
}

// Orders the nodes by the outputs alone, and gives each use of a constant a copy, so that graphs of one form are alike
// however the target ordered, named and shared things.
static gs_graph in_normal_form(gs_arena *arena, const gs_graph *body, gs_graph graph) {
  gs_graph normal = {.outputs = graph.outputs};
  bool *placed = GS_ARRAY(arena, bool, graph.nodes.count);
  GS_EACH (output, graph.outputs)
    place_after_makers(arena, &graph, output->name, placed, &normal.nodes);
  GS_EACH (node, normal.nodes)
    if (node->attrs.count)
      qsort(node->attrs.items, node->attrs.count, sizeof *node->attrs.items, by_name);
  GS_EACH (node, normal.nodes)
    GS_EACH (input, node->inputs) {
      const gs_tensor *constant = gs_find_tensor(&graph.initializers, *input);
      if (!constant)
        continue;
      GS_PUSH(arena, &normal.initializers, *constant);
      *input = normal.initializers.items[normal.initializers.count - 1].name =
          gs_format(arena, "constant %zu", normal.initializers.count);
    }
  gs_align_rewrite(arena, body, &normal);
  return normal;
}

static const char *form_of(gs_arena *arena, const gs_graph *graph) {
  gs_text text = {.arena = arena};
  GS_EACH (node, graph->nodes) {
    gs_strings attrs = {0};
    GS_EACH (attr, node->attrs)
      GS_PUSH(arena, &attrs, gs_format(arena, "%s:%d", attr->name, attr->kind));
    gs_putf(&text, "%s=%s<%s>(%s) ", gs_join(arena, &node->outputs, ","), gs_qualified_op(arena, node),
            gs_join(arena, &attrs, ","), gs_join(arena, &node->inputs, ","));
  }
  return gs_text_string(&text);
}

// Narrow floats hide the arithmetic in their rounding, and targets wrap them in Casts.
static const char *plainest_dtypes(gs_arena *arena, const gs_pattern *pattern) {
  gs_strings parts = {0};
  GS_EACH (input, pattern->body.inputs)
    if (input->type.dtype_variable)
      GS_PUSH(arena, &parts, gs_format(arena, "%s != float16", input->type.dtype_variable));
  return parts.count ? gs_join(arena, &parts, " && ") : NULL;
}

static const char *take_lessons(gs_sketch *sketch, gs_arena *arena, gs_lessons *lessons) {
  gs_probe *probe = sketch->probe;
  gs_verifier by_specification = probe->verifier;
  by_specification.support = NULL;
  gs_experiment experiment = {plainest_dtypes(arena, sketch->pattern), .varied = true};
  // A reader could get drawn into the rewrite, so there is one only if the pass needs it.
  experiment.unread = gs_sample(sketch, sketch->pattern, (gs_experiment){.samples = 2, .unread = true}) == GS_ALL_FIRE;
  for (size_t draw = 0; draw < MOST_DRAWS && lessons->count < LESSONS; draw++) {
    gs_lesson lesson = {0};
    gs_test test;
    gs_model *made;
    if (!gs_draw_test(sketch, arena, sketch->pattern, &experiment, &lesson.fit, &test))
      continue;
    test.config = sketch->aim.config;
    probe->questions++;
    gs_making making = gs_made_by_pass(arena, probe->worker, probe->target, &test, sketch->aim.pass, &made);
    if (making == GS_NO_GRAPH)
      return "the target does not hand back its graph";
    if (making != GS_MADE)
      continue;
    gs_verdict valid = gs_infer(arena, &by_specification, made, NULL, &(gs_diags){.arena = arena}).verdict;
    if (made->graph.nodes.count > LARGEST_REWRITE || valid == GS_UNDECIDED)
      return "the rules do not cover what the pass makes";
    if (valid == GS_REFUTED) // `check` will say so of the rewrite that the others teach
      continue;
    lesson.opsets = made->opsets;
    lesson.before = &test.model->graph;
    gs_hoist_constants(arena, &made->graph);
    if (made->graph.outputs.count != lesson.before->outputs.count ||
        !drop_consumer(lesson.before, sketch->pattern, &made->graph))
      continue;
    lesson.after = in_normal_form(arena, &sketch->pattern->body, made->graph);
    GS_PUSH(arena, lessons, lesson);
  }
  return lessons->count < LEAST_LESSONS ? "too few instances gave a valid graph" : NULL;
}

static bool has_one_form(gs_arena *arena, const gs_lessons *lessons) {
  const char *first = form_of(arena, &lessons->items[0].after);
  GS_EACH (lesson, *lessons)
    if (!gs_same(form_of(arena, &lesson->after), first))
      return false;
  return true;
}

static gs_numbers attribute_numbers(gs_arena *arena, const gs_attr *attr) {
  gs_numbers numbers = gs_numbers_of(arena, attr->ints.items, attr->ints.count);
  GS_EACH (number, attr->floats)
    GS_PUSH(arena, &numbers, *number);
  return numbers;
}

static bool same_numbers(gs_numbers a, gs_numbers b) {
  return a.count == b.count && (!a.count || !memcmp(a.items, b.items, a.count * sizeof *a.items));
}

static bool same_text(const gs_attr *a, const gs_attr *b) {
  bool same = a->strings.count == b->strings.count && a->tensors.count == b->tensors.count && !a->graphs.count &&
              !a->types.count;
  for (size_t i = 0; same && i < a->strings.count; i++)
    same = gs_same(a->strings.items[i].data, b->strings.items[i].data);
  for (size_t i = 0; same && i < a->tensors.count; i++)
    same = gs_tensor_equal(&a->tensors.items[i], &b->tensors.items[i]);
  return same;
}

static bool has_default(gs_arena *arena, const gs_rulebook *rules, const gs_lesson *lesson, size_t position,
                        const char *name) {
  const gs_node *node = position < lesson->after.nodes.count ? &lesson->after.nodes.items[position] : NULL;
  const gs_attr *own = node ? gs_find_attr(&node->attrs, name) : NULL;
  if (!own)
    return true;
  const gs_rule *rule = gs_find_rule(rules, GS_RULE_SHAPES, gs_qualified_op(arena, node),
                                     gs_opset_version(&lesson->opsets, node->domain));
  const gs_attr *usual = rule ? gs_find_attr(&rule->attrs, name) : NULL;
  return usual && !usual->no_default && !usual->expr && same_text(own, usual) &&
         same_numbers(attribute_numbers(arena, own), attribute_numbers(arena, usual));
}

// A target may spell out every default, and which attributes there are depends on the opset.
static void drop_defaults(gs_arena *arena, const gs_rulebook *rules, gs_lessons *lessons) {
  GS_EACH (lesson, *lessons)
    GS_EACH (node, lesson->after.nodes)
      for (size_t i = node->attrs.count; i-- > 0;) {
        const char *name = node->attrs.items[i].name;
        bool idle = true;
        GS_EACH (other, *lessons)
          idle = idle && has_default(arena, rules, other, (size_t)(node - lesson->after.nodes.items), name);
        GS_KEEP(attr, node->attrs, !idle || !gs_same(attr->name, name));
      }
}

static bool learn_attribute(const gs_clues *clues, size_t node, gs_attr *attr) {
  size_t count = clues->lessons.count;
  gs_numbers *lists = GS_ARRAY(clues->arena, gs_numbers, count);
  double *firsts = GS_ARRAY(clues->arena, double, count);
  bool fixed = true;
  for (size_t i = 0; i < count; i++) {
    const gs_attr *own = gs_find_attr(&clues->lessons.items[i].after.nodes.items[node].attrs, attr->name);
    if (!same_text(own, attr))
      return false;
    lists[i] = attribute_numbers(clues->arena, own);
    firsts[i] = lists[i].count ? lists[i].items[0] : 0;
    fixed &= same_numbers(lists[i], lists[0]);
  }
  if (fixed)
    return true;
  bool real = attr->kind == GS_ATTR_FLOAT || attr->kind == GS_ATTR_FLOATS;
  const char *text = gs_attr_is_list(attr->kind) ? gs_fit_list(clues, lists, real) : gs_fit_number(clues, firsts, real);
  if (text)
    *attr = (gs_attr){attr->name, .expr = gs_written_expr(clues->arena, text)};
  return text;
}

static bool learn_dtype(const gs_clues *clues, const gs_tensor *const *tensors, gs_type *type) {
  GS_EACH (input, clues->pattern->body.inputs) {
    bool follows = input->type.dtype_variable;
    for (size_t i = 0; follows && i < clues->lessons.count; i++) {
      const gs_fit *fit = &clues->lessons.items[i].fit;
      int64_t dtype;
      follows =
          gs_evaluate(fit->instance.inputs[input - clues->pattern->body.inputs.items]->dtype, fit->witness, &dtype) &&
          dtype == tensors[i]->dtype;
    }
    if (follows) {
      *type = (gs_type){GS_TYPE_TENSOR, .dtype_variable = input->type.dtype_variable, .ranked = true};
      return true;
    }
  }
  *type = (gs_type){GS_TYPE_TENSOR, tensors[0]->dtype, .ranked = true};
  for (size_t i = 0; i < clues->lessons.count; i++)
    if (tensors[i]->dtype != type->dtype)
      return false;
  return true;
}

// A constant that is no arithmetic on others: one value throughout, or a short list.
static bool learn_fill(const gs_clues *clues, const gs_tensor *const *tensors, gs_value *constant) {
  gs_arena *arena = clues->arena;
  size_t count = clues->lessons.count;
  gs_numbers *shapes = GS_ARRAY(arena, gs_numbers, count), *items = GS_ARRAY(arena, gs_numbers, count);
  double *firsts = GS_ARRAY(arena, double, count);
  bool uniform = true, real = false, brief = true;
  for (size_t i = 0; i < count; i++) {
    shapes[i] = gs_numbers_of(arena, tensors[i]->dims.items, tensors[i]->dims.count);
    for (size_t k = 0; k < gs_tensor_count(tensors[i]); k++) {
      GS_PUSH(arena, &items[i], gs_tensor_real(tensors[i], k));
      uniform &= items[i].items[k] == items[i].items[0];
      real |= items[i].items[k] != trunc(items[i].items[k]) || isinf(items[i].items[k]);
    }
    firsts[i] = items[i].count ? items[i].items[0] : 0;
    brief &= items[i].count <= LONGEST_LITERAL;
  }
  const char *shape = gs_fit_list(clues, shapes, false), *fill = uniform ? gs_fit_number(clues, firsts, real) : NULL;
  fill = fill || !brief ? fill : gs_fit_list(clues, items, real);
  if (!shape || !fill || !learn_dtype(clues, tensors, &constant->type))
    return false;
  const gs_expr *sizes = gs_written_expr(arena, shape);
  for (size_t i = 0; sizes->kind == GS_EXPR_LIST && i < sizes->operands.count; i++)
    GS_PUSH(arena, &constant->type.dims, (gs_dim){GS_DIM_EXPR, .expr = sizes->operands.items[i]});
  if (sizes->kind != GS_EXPR_LIST)
    GS_PUSH(arena, &constant->type.dims, (gs_dim){GS_DIM_PACK, .expr = sizes});
  constant->fill = gs_written_expr(arena, fill);
  return true;
}

static bool learn_constant(const gs_clues *clues, size_t position, gs_graph *becomes) {
  const gs_tensor **tensors = GS_ARRAY(clues->arena, const gs_tensor *, clues->lessons.count);
  for (size_t i = 0; i < clues->lessons.count; i++) {
    tensors[i] = &clues->lessons.items[i].after.initializers.items[position];
    if (tensors[i]->missing || gs_dtype_about(tensors[i]->dtype)->kind == GS_CLASS_OTHER)
      return false;
  }
  gs_value constant = {tensors[0]->name, .is_const = true};
  const char *text = gs_fit_tensor(clues, tensors);
  if (text && gs_find_value(&clues->pattern->body.inputs, text)) {
    gs_rename_tensor(becomes, constant.name, text);
    return true;
  }
  // A plain number, and sizes or axes, are better said as they are than as arithmetic that happens to give them.
  double number;
  bool filled = learn_fill(clues, tensors, &constant);
  if (text && !(filled && (tensors[0]->dtype == GS_INT64 || gs_is_literal_number(constant.fill, &number))))
    constant = (gs_value){constant.name, .is_const = true, .fill = gs_written_expr(clues->arena, text)};
  GS_PUSH(clues->arena, &becomes->inputs, constant);
  return constant.fill;
}

static const char *explain(gs_arena *arena, const gs_pattern *pattern, gs_lessons lessons, gs_graph *becomes) {
  if (!has_one_form(arena, &lessons))
    return "the pass makes graphs of several forms";
  gs_clues clues = gs_gather_clues(arena, pattern, lessons);
  const gs_graph *first = &lessons.items[0].after;
  *becomes = gs_copy_graph(arena, &(gs_graph){"becomes", .nodes = first->nodes});
  GS_EACH (node, becomes->nodes)
    GS_EACH (attr, node->attrs)
      if (!learn_attribute(&clues, (size_t)(node - becomes->nodes.items), attr))
        return gs_format(arena, "no formula was found for '%s' of %s", attr->name, node->op);
  for (size_t i = 0; i < first->initializers.count; i++)
    if (!learn_constant(&clues, i, becomes))
      return "no formula was found for a constant that the pass computes";
  return NULL;
}

// Settling turns computed constants into nodes, which is for proofs alone. NULL if it fails.
static const gs_pattern *settled(gs_arena *arena, const gs_pattern *pattern) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  return gs_settle_pattern(arena, copy, &(gs_diags){.arena = arena}) ? copy : NULL;
}

static const char *learn(gs_sketch *sketch) {
  gs_arena *arena = gs_arena_child(sketch->arena);
  gs_lessons lessons = {0};
  gs_pattern *learnt = gs_copy_pattern(arena, sketch->pattern);
  learnt->becomes = GS_NEW(arena, gs_graph);
  const char *problem = take_lessons(sketch, arena, &lessons);
  drop_defaults(arena, sketch->probe->verifier.rules, &lessons);
  if (problem || (problem = explain(arena, learnt, lessons, learnt->becomes)))
    return problem;
  const gs_pattern *provable = settled(arena, learnt);
  gs_verifier verifier = sketch->probe->verifier;
  verifier.support = NULL;
  verifier.types_only = true;
  if (!provable || gs_check_pattern(arena, &verifier, provable, &(gs_diags){.arena = arena}).verdict == GS_UNDECIDED)
    return "the types of what the pass makes are undecided";
  sketch->pattern = learnt;
  return NULL;
}

static bool looks_wrong(const gs_sketch *sketch, const gs_pattern *pattern) {
  gs_arena *scratch = sketch->probe->scratch;
  gs_arena_reset(scratch);
  gs_verifier verifier = sketch->probe->verifier;
  verifier.support = NULL;
  int64_t opset = GS_LAST_OPSET - __builtin_clzll(sketch->opsets);
  gs_glance glance = {{&(gs_opset_class){opset, opset}, 1}, GLANCED_INSTANCES, GLANCED_INSTANCES};
  return gs_find_counterexample(scratch, &verifier, settled(scratch, pattern), glance);
}

// A constant keeps the sign that it had in the model, which could hide a fault of the pass. So where the rewrite would
// be wrong for the other sign, the pass is shown that too.
static void try_other_sign(gs_sketch *sketch, size_t position) {
  gs_arena *arena = sketch->arena;
  gs_sketch wider = *sketch;
  wider.pattern = gs_copy_pattern(arena, sketch->pattern);
  gs_value *input = &wider.pattern->body.inputs.items[position];
  double low, high;
  if (!input->range || !gs_is_literal_number(input->range->operands.items[0], &low) ||
      !gs_is_literal_number(input->range->operands.items[1], &high) || (low < 0 && high > 0))
    return;
  const char *end = gs_expr_text(arena, input->range->operands.items[high > 0]);
  end += *end == '-';
  input->range = gs_written_expr(arena, gs_format(arena, "[-%s, %s]", end, end));
  if (!looks_wrong(sketch, wider.pattern) || looks_wrong(sketch, sketch->pattern))
    return;
  wider.pattern->becomes = NULL;
  if (gs_sample(&wider, wider.pattern, (gs_experiment){.samples = 2 * sketch->samples}) == GS_ALL_FIRE &&
      !learn(&wider))
    *sketch = wider;
}

const char *gs_learn_becomes(gs_sketch *sketch) {
  const char *problem = learn(sketch);
  for (size_t i = 0; !problem && i < sketch->pattern->body.inputs.count; i++)
    try_other_sign(sketch, i);
  return problem;
}
