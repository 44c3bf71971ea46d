// Draws the kind of change, and makes the changes that concern a pattern's `when`s and its rewrite.
#include "synth/near_miss/change.h"

enum { TRIES_FOR_A_KIND = 8 };
static const double CHANCE_OF_TWO = 0.3;

static gs_clause *pick_when(gs_change *change) {
  GS_VEC(gs_clause *) whens = {0};
  GS_EACH (clause, change->pattern->clauses)
    if (clause->kind == GS_CLAUSE_WHEN && !gs_is_placement(clause->expr))
      GS_PUSH(change->arena, &whens, clause);
  return whens.count ? *GS_PICK(change, whens) : NULL;
}

static const char *break_when(gs_change *change) {
  gs_clause *when = pick_when(change);
  if (!when || gs_mentions(change, when->expr, "opset"))
    return NULL;
  const char *text = gs_format(change->arena, "not %s", gs_expr_text(change->arena, when->expr));
  when->kind = GS_CLAUSE_REQUIRE;
  when->expr = gs_expr_unary(change->arena, GS_EXPR_NOT, when->expr);
  return text;
}

// Frees something, and leaves it to the solver to find where `becomes` then goes wrong.
static const char *break_rewrite(gs_change *change) {
  if (!change->pattern->becomes)
    return NULL;
  change->breaks_rewrite = true;
  const gs_clause *when = pick_when(change);
  if (when && gs_random_chance(change->random, 0.4)) {
    const gs_expr *dropped = when->expr;
    GS_KEEP(clause, change->pattern->clauses, clause->expr != dropped);
    return gs_format(change->arena, "`becomes` fails without %s", gs_expr_text(change->arena, dropped));
  }
  gs_value *input = GS_PICK(change, change->pattern->body.inputs);
  if (!input || !gs_free_shape(change, input, gs_random_chance(change->random, 0.3)))
    return NULL;
  return gs_format(change->arena, "`becomes` fails for another shape of %s", input->name);
}

// The weights follow how often each kind of change has reproduced a known bug.
static const struct kind {
  const char *name;
  const char *(*apply)(gs_change *change);
  size_t weight;
  const char *needs; // NULL, or a form that the target must have; such kinds come last
} kinds[] = {
    {"operand order", gs_change_operand_order, 12},
    {"dtype", gs_change_dtype, 12},
    {"constant", gs_change_constant, 10},
    {"rank", gs_change_rank, 12},
    {"attribute", gs_change_attribute, 14},
    {"dimension", gs_change_dimension, 7},
    {"broadcast", gs_change_broadcast, 8},
    {"removable node", gs_insert_removable, 8},
    {"second pattern", gs_insert_pattern, 5},
    {"optional", gs_change_optional, 6},
    {"constness", gs_change_constness, 5},
    {"wiring", gs_change_wiring, 6},
    {"graph output", gs_export_inner_value, 4},
    {"second consumer", gs_add_consumer, 3},
    {"subgraph", gs_read_in_subgraph, 2},
    {"when", break_when, 8},
    {"rewrite", break_rewrite, 4},
    {"function", gs_move_into_function, 20, "closure"},
    {"tuple", gs_pass_through_tuple, 6, "tuple"},
    {"shape value", gs_compute_shape, 8, "tensor_to_shape"},
};

const char *gs_near_miss_kind(const gs_rulebook *rules, size_t index, double *weight) {
  if (index >= GS_COUNT(kinds) || (kinds[index].needs && !gs_has_form(rules, kinds[index].needs)))
    return NULL;
  *weight = (double)kinds[index].weight;
  return kinds[index].name;
}

// The kind of that name, or with NULL any.
static const struct kind *pick_kind(const gs_rulebook *rules, gs_random *random, const char *name) {
  size_t total = 0;
  double weight;
  for (size_t i = 0; gs_near_miss_kind(rules, i, &weight); i++) {
    if (gs_same(kinds[i].name, name))
      return &kinds[i];
    total += kinds[i].weight;
  }
  const struct kind *kind = kinds;
  for (size_t left = gs_random_below(random, total); left >= kind->weight; kind++)
    left -= kind->weight;
  return kind;
}

static void add_conjuncts(gs_arena *arena, gs_clauses *clauses, gs_clause clause) {
  if (clause.kind != GS_CLAUSE_WHEN || clause.expr->kind != GS_EXPR_AND) {
    GS_PUSH(arena, clauses, clause);
    return;
  }
  const gs_expr *both = clause.expr;
  for (size_t i = 0; i < 2; i++) {
    clause.expr = both->operands.items[i];
    add_conjuncts(arena, clauses, clause);
  }
}

// A change may change the outputs' types, so they are left to the body, unless a clause uses a variable of theirs.
static void release_outputs(gs_change *change) {
  gs_pattern *pattern = change->pattern;
  gs_strings bound = {0}, used = {0};
  GS_EACH (input, pattern->body.inputs)
    GS_EACH (dim, input->type.dims)
      gs_expr_free_names(change->arena, gs_dim_expr(change, dim), &bound);
  GS_EACH (clause, pattern->clauses)
    gs_expr_free_names(change->arena, clause->expr, &used);
  GS_EACH (output, pattern->body.outputs) {
    gs_strings names = {0};
    GS_EACH (dim, output->type.dims)
      gs_expr_free_names(change->arena, gs_dim_expr(change, dim), &names);
    GS_KEEP(name, names, gs_contains(&used, *name) && !gs_contains(&bound, *name));
    if (!names.count)
      output->type = (gs_type){GS_TYPE_NONE};
  }
}

// Most changes pick a place at random, and fail where it does not suit them.
static const char *try_kind(gs_change *change, const struct kind *kind) {
  gs_pattern *before = change->pattern;
  bool breaks_rewrite = change->breaks_rewrite;
  for (int attempt = 0; attempt < TRIES_FOR_A_KIND; attempt++) {
    change->pattern = gs_copy_pattern(change->arena, before);
    const char *text = kind->apply(change);
    if (text)
      return gs_format(change->arena, "%s: %s", kind->name, text);
    change->breaks_rewrite = breaks_rewrite;
  }
  change->pattern = before;
  return NULL;
}

// A `when` about the opset alone that the model's opset breaks is the change.
static const char *break_opset(gs_change *change) {
  GS_EACH (clause, change->pattern->clauses) {
    gs_strings names = {0};
    gs_expr_free_names(change->arena, clause->expr, &names);
    if (clause->kind != GS_CLAUSE_WHEN || names.count != 1 || !gs_same(names.items[0], "opset"))
      continue;
    gs_pattern probe = {.clauses = {clause, 1}};
    gs_exec exec = {gs_path_new(change->arena, NULL), change->rules};
    gs_instance instance;
    if (gs_exec_pattern(&exec, &probe, &(gs_pattern_setup){gs_opset_version(&change->opsets, "")}, &instance))
      continue;
    const char *text = gs_format(change->arena, "opset: not %s", gs_expr_text(change->arena, clause->expr));
    gs_drop_whens(change, "opset");
    return text;
  }
  return NULL;
}

// An input that no node reads any more must not be bound to the seed. It stays, for the variables of its type.
static void unbind_unread_inputs(gs_change *change) {
  gs_graph *body = &change->pattern->body;
  gs_strings reads = {0};
  GS_EACH (node, body->nodes)
    gs_node_reads(change->arena, node, &reads);
  GS_EACH (input, body->inputs)
    input->is_const |= !gs_contains(&reads, input->name);
}

bool gs_draw_near_miss(gs_arena *arena, gs_random *random, const gs_rulebook *rules, const gs_patterns *library,
                       const gs_pattern *pattern, int64_t opset, const char *kind, gs_near_miss *miss) {
  gs_change change = {
      arena, random, rules, library, gs_pattern_opsets(arena, pattern, opset), gs_copy_pattern(arena, pattern)};
  change.pattern->clauses = (gs_clauses){0};
  GS_EACH (clause, pattern->clauses)
    add_conjuncts(arena, &change.pattern->clauses, *clause);
  release_outputs(&change);
  const char *text = pattern->body.outputs.count ? break_opset(&change) : NULL;
  if (!text && (!pattern->body.outputs.count || !(text = try_kind(&change, pick_kind(rules, random, kind)))))
    return false;
  const struct kind *next = pick_kind(rules, random, NULL);
  bool twice = !change.breaks_rewrite && next->apply != break_rewrite && gs_random_chance(random, CHANCE_OF_TWO);
  const char *second = twice ? try_kind(&change, next) : NULL;
  unbind_unread_inputs(&change);
  *miss =
      (gs_near_miss){change.pattern, second ? gs_format(arena, "%s; %s", text, second) : text, change.breaks_rewrite};
  return true;
}
