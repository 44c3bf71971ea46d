// Makes a pattern of two models, frees one aspect of it at a time, and searches each for a guard. The best guard is
// then proved with as many other aspects free as it holds for.
#include <ctype.h>
#include <math.h>

#include "ir/versions.h"
#include "symexec/eval.h"
#include "verify/pattern/check.h"
#include "verify/pattern/condition.h"
#include "verify/pattern/guard.h"
#include "verify/pattern/literal.h"

enum { WORK_FOR_AN_ASPECT = 500000, WORK_TO_WIDEN = 150000 }; // what one aspect leaves goes to the next
enum { MOST_NODES = 24, MOST_PACKS = 3, MOST_ELEMENTS = 4096 };

typedef enum aspect { DTYPES, ATTRIBUTES, CONSTANTS, RANKS, SIZES, ASPECT_COUNT } aspect;

// Whether an expression can mention the name, and no variable that is made here can have it.
static bool is_plain_name(const gs_rulebook *rules, const char *name) {
  for (const char *letter = name; *letter; letter++)
    if (!isalnum((unsigned char)*letter) && *letter != '_')
      return false;
  return islower((unsigned char)*name) && !gs_find_meaning(rules, name, gs_key_of(name)) && !gs_same(name, "opset");
}

static const char *plain_name(gs_arena *arena, const gs_rulebook *rules, const char *name, unsigned *made) {
  return is_plain_name(rules, name) ? name : gs_format(arena, "input_%u_", ++*made);
}

static bool add_constants(gs_arena *arena, const gs_tensors *tensors, gs_values *constants) {
  GS_EACH (tensor, *tensors) {
    if (gs_tensor_count(tensor) > MOST_ELEMENTS)
      return false;
    GS_PUSH(arena, constants, gs_literal_input(arena, tensor));
    if (!constants->items[constants->count - 1].fill)
      return false;
  }
  return true;
}

// A constant that the second model has taken over is the first one's. One of the same name is the likeliest.
static void share_constants(const gs_graph *before, gs_graph *after) {
  for (int by_name = 1; by_name >= 0; by_name--)
    GS_EACH (own, before->initializers)
      GS_EACH (other, after->initializers)
        if (other->dtype && (!by_name || gs_same(own->name, other->name)) && gs_tensor_equal(own, other) &&
            (by_name || !gs_find_tensor(&after->initializers, own->name))) {
          gs_rename_tensor(after, other->name, own->name);
          other->dtype = GS_UNDEFINED;
        }
  GS_KEEP(tensor, after->initializers, tensor->dtype);
}

static gs_graph plain_graph(gs_arena *arena, const gs_model *model) {
  gs_graph graph = gs_copy_graph(arena, &model->graph);
  GS_KEEP(tensor, graph.initializers, !gs_is_default(model, tensor->name));
  gs_hoist_constants(arena, &graph);
  gs_prune_graph(arena, &graph);
  GS_KEEP(input, graph.inputs, !gs_find_tensor(&graph.initializers, input->name));
  graph.value_infos.count = 0;
  GS_EACH (node, graph.nodes)
    node->name = NULL;
  GS_EACH (output, graph.outputs)
    output->type = (gs_type){0};
  return graph;
}

static gs_pattern *literal_pattern(gs_arena *arena, const gs_rulebook *rules, const gs_model *before,
                                   const gs_model *after) {
  gs_pattern *pattern = GS_NEW(arena, gs_pattern);
  *pattern = (gs_pattern){"rewrite", .body = plain_graph(arena, before), .functions = before->functions};
  gs_graph *body = &pattern->body, rewritten = plain_graph(arena, after);
  if (body->outputs.count != rewritten.outputs.count || body->nodes.count + rewritten.nodes.count > MOST_NODES)
    return NULL;
  share_constants(body, &rewritten);
  if (!add_constants(arena, &body->initializers, &body->inputs))
    return NULL;
  body->initializers.count = 0;
  gs_align_rewrite(arena, body, &rewritten);
  unsigned renamed = 0;
  GS_EACH (input, body->inputs) {
    const char *from = input->name, *to = plain_name(arena, rules, from, &renamed);
    gs_rename_tensor(body, from, to);
    gs_rename_tensor(&rewritten, from, to);
    GS_EACH (dim, input->type.dims)
      if (dim->kind == GS_DIM_NAMED)
        dim->name = gs_format(arena, "D%llu", (unsigned long long)(gs_hash_string(dim->name) % 1000));
  }
  GS_EACH (input, rewritten.inputs)
    if (!gs_find_value(&body->inputs, input->name))
      return NULL;
  pattern->becomes = gs_duplicate(arena, &(gs_graph){"becomes", .nodes = rewritten.nodes}, 1, sizeof(gs_graph));
  GS_EACH (opset, after->opsets)
    if (*opset->domain && opset->version != 1)
      GS_PUSH(arena, &pattern->imports, *opset);
  return add_constants(arena, &rewritten.initializers, &pattern->becomes->inputs) ? pattern : NULL;
}

static bool same_attribute(const gs_attr *a, const gs_attr *b) {
  if (a->expr || !gs_same(a->name, b->name) || a->kind != b->kind || a->ints.count != b->ints.count)
    return false;
  if (a->kind == GS_ATTR_FLOAT || a->kind == GS_ATTR_STRING)
    return a->kind == GS_ATTR_FLOAT ? a->floats.items[0] == b->floats.items[0]
                                    : gs_same(a->strings.items[0].data, b->strings.items[0].data);
  return !a->ints.count || !memcmp(a->ints.items, b->ints.items, a->ints.count * sizeof *a->ints.items);
}

// On both sides. Returns whether there was such an attribute.
static bool replace_attribute(gs_arena *arena, gs_pattern *pattern, gs_attr old, const char *variable) {
  bool replaced = false;
  gs_graph *sides[] = {&pattern->body, pattern->becomes};
  for (size_t i = 0; i < GS_COUNT(sides); i++)
    GS_EACH (node, sides[i]->nodes)
      GS_EACH (attr, node->attrs)
        if (same_attribute(attr, &old)) {
          *attr = (gs_attr){old.name, .expr = gs_expr_named(arena, GS_EXPR_NAME, variable)};
          replaced = true;
        }
  return replaced;
}

static bool is_parameter(const gs_value *input) {
  return input->is_const && input->type.dtype == GS_INT64 && input->type.dims.count == 1;
}

// NULL, or a condition on a dtype without which the fill would lose its values.
static const char *holds_fill(gs_arena *arena, const gs_expr *fill, const char *variable) {
  static const double LEAST = 0x1p-10, GREATEST = 0x1p11; // of what float16 keeps well
  const char *condition = NULL;
  for (size_t i = 0; fill && i < (fill->kind == GS_EXPR_LIST ? fill->operands.count : 1); i++) {
    double number;
    if (!gs_is_literal_number(fill->kind == GS_EXPR_LIST ? fill->operands.items[i] : fill, &number) || number == 0)
      continue;
    if (number != trunc(number) && (fabs(number) < LEAST || fabs(number) > GREATEST))
      return gs_format(arena, "%s in [float, double]", variable);
    condition = number == trunc(number) ? condition : gs_format(arena, "is_float(%s)", variable);
  }
  return condition;
}

// A dtype that cannot hold the constants is left out: the rewrite could be right there only because they collapse.
static void free_dtype(gs_arena *arena, gs_pattern *pattern, gs_dtype dtype, const char *variable) {
  gs_strings conditions = {0};
  gs_values *lists[] = {&pattern->body.inputs, &pattern->becomes->inputs};
  for (size_t i = 0; i < GS_COUNT(lists); i++)
    GS_EACH (input, *lists[i])
      if (input->type.dtype == dtype && !is_parameter(input)) {
        input->type.dtype = GS_UNDEFINED;
        input->type.dtype_variable = variable;
        const char *condition = holds_fill(arena, input->fill, variable);
        if (condition && !gs_contains(&conditions, condition))
          GS_PUSH(arena, &conditions, condition);
      }
  GS_EACH (condition, conditions)
    *pattern = *gs_with_when(arena, pattern, *condition);
  replace_attribute(arena, pattern, gs_int_attr(arena, "to", dtype), variable);
}

static bool free_dtypes(gs_arena *arena, gs_pattern *pattern) {
  static const char *const names[] = {"T", "U"};
  size_t used = 0;
  for (size_t i = 0; used < GS_COUNT(names) && i < pattern->body.inputs.count; i++) {
    const gs_value *input = &pattern->body.inputs.items[i]; // Freeing a dtype may move the inputs.
    if (!input->is_const && input->type.dtype && input->type.dtype != GS_BOOL)
      free_dtype(arena, pattern, input->type.dtype, names[used++]);
  }
  return used;
}

static bool has_attribute_list(const gs_graph *graph) {
  GS_EACH (node, graph->nodes)
    GS_EACH (attr, node->attrs)
      if (attr->kind == GS_ATTR_INTS)
        return true;
  return false;
}

static bool free_attributes(gs_arena *arena, const gs_rulebook *rules, gs_pattern *pattern) {
  GS_EACH (node, pattern->body.nodes)
    GS_EACH (attr, node->attrs) {
      gs_attr variable = *attr;
      if (attr->expr || (attr->kind > GS_ATTR_STRING && attr->kind != GS_ATTR_INTS))
        continue;
      for (unsigned number = 2;
           !is_plain_name(rules, variable.name) || gs_find_attr(&pattern->variables, variable.name) ||
           gs_find_value(&pattern->body.inputs, variable.name);
           number++)
        variable.name = gs_format(arena, "%s%u", is_plain_name(rules, attr->name) ? attr->name : "setting", number);
      GS_PUSH(arena, &pattern->variables, variable);
      replace_attribute(arena, pattern, *attr, variable.name);
    }
  return pattern->variables.count;
}

// What the second model has computed from the constants would not follow them.
static bool free_constants(gs_pattern *pattern) {
  bool freed = false, new_parameters = has_attribute_list(pattern->becomes), new_weights = false;
  GS_EACH (constant, pattern->becomes->inputs)
    *(is_parameter(constant) ? &new_parameters : &new_weights) = true;
  GS_EACH (input, pattern->body.inputs)
    if (input->fill && !(is_parameter(input) ? new_parameters : new_weights)) {
      input->fill = NULL;
      freed = true;
    }
  return freed;
}

static bool keeps_shape(const gs_value *input) {
  return !input->type.dims.count || is_parameter(input) || (input->fill && input->fill->kind == GS_EXPR_LIST);
}

static const char *shape_text(gs_arena *arena, const gs_value *input) {
  gs_text text = {.arena = arena};
  gs_print_type(&text, &(gs_type){GS_TYPE_TENSOR, GS_FLOAT, .ranked = true,
                                  .dims = {input->type.dims.items, input->type.dims.count}});
  return text.data;
}

static bool free_ranks(gs_arena *arena, gs_pattern *pattern) {
  static const char *const names[MOST_PACKS] = {"S", "R", "Z"};
  gs_map packs = {.arena = arena};
  GS_EACH (input, pattern->body.inputs) {
    if (keeps_shape(input))
      continue;
    const char *shape = shape_text(arena, input);
    if (!gs_map_get(&packs, shape) && packs.entries.count == MOST_PACKS)
      return false;
    if (!gs_map_get(&packs, shape))
      gs_map_set(&packs, shape, names[packs.entries.count]);
    input->type.dims.count = 1;
    input->type.dims.items[0] =
        (gs_dim){GS_DIM_PACK, .expr = gs_expr_named(arena, GS_EXPR_NAME, gs_map_get(&packs, shape))};
  }
  return packs.entries.count;
}

static bool free_sizes(gs_arena *arena, gs_pattern *pattern) {
  static const char letters[] = "ABCDEFGHJKLMNPQ";
  size_t used = 0;
  GS_EACH (input, pattern->body.inputs)
    GS_EACH (dim, input->type.dims)
      if (!keeps_shape(input) && dim->kind == GS_DIM_FIXED && letters[used])
        *dim = (gs_dim){GS_DIM_NAMED, .name = gs_strndup(arena, &letters[used++], 1)};
  return used;
}

// NULL if the pattern has nothing of the kind.
static gs_pattern *freed(gs_arena *arena, const gs_rulebook *rules, const gs_pattern *pattern, aspect kind) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  bool changed = kind == DTYPES       ? free_dtypes(arena, copy)
                 : kind == ATTRIBUTES ? free_attributes(arena, rules, copy)
                 : kind == CONSTANTS  ? free_constants(copy)
                 : kind == RANKS      ? free_ranks(arena, copy)
                                      : free_sizes(arena, copy);
  return changed ? copy : NULL;
}

static gs_guard best_guard(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern) {
  gs_pattern_trial trial = gs_try_pattern(arena, verifier, pattern, NULL);
  gs_guards guards = trial.rewrite_is_wrong ? gs_search_guards(arena, verifier, pattern, &trial.valid) : (gs_guards){0};
  return guards.count ? guards.items[0] : (gs_guard){0};
}

gs_missing_guard gs_guard_of_pair(gs_arena *arena, const gs_verifier *verifier, const gs_model *before,
                                  const gs_model *after) {
  uint64_t allowance, spare = 0;
  gs_verifier by_specification = {verifier->rules,
                                  NULL,
                                  verifier->solver,
                                  verifier->max_rank,
                                  .opset = gs_opset_version(&before->opsets, ""),
                                  .allowance = &allowance};
  const gs_pattern *literal = literal_pattern(arena, verifier->rules, before, after), *best = NULL;
  gs_guard guard = {0};
  aspect chosen = ASPECT_COUNT;
  for (aspect kind = 0; literal && kind <= ASPECT_COUNT; kind++) {
    const gs_pattern *general = kind < ASPECT_COUNT ? freed(arena, verifier->rules, literal, kind)
                                : best              ? NULL
                                                    : literal;
    allowance = spare + WORK_FOR_AN_ASPECT;
    gs_guard found = general ? best_guard(arena, &by_specification, general) : (gs_guard){0};
    spare = allowance;
    if (found.share > guard.share) {
      guard = found;
      best = general;
      chosen = kind;
    }
  }
  if (!best)
    return (gs_missing_guard){0};
  best = gs_with_when(arena, best, guard.condition);
  for (aspect kind = 0; kind < ASPECT_COUNT; kind++) {
    allowance = WORK_TO_WIDEN;
    bool undoes = kind == chosen || (kind == RANKS && chosen == SIZES);
    const gs_pattern *wider = undoes ? NULL : freed(arena, verifier->rules, best, kind);
    if (wider && gs_try_pattern(arena, &by_specification, wider, NULL).proof.verdict == GS_PROVED)
      best = wider;
  }
  return (gs_missing_guard){best, guard.condition};
}
