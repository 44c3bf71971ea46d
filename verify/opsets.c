// Two opsets are alike when each operator has the same declarations in both, and no expression can tell them apart.
#include "verify/opsets.h"

#include "base/map.h"

typedef struct survey {
  gs_arena *arena;
  const gs_verifier *verifier;
  gs_map ops;        // those of ai.onnx, with a value that is not NULL if the body has it
  gs_map defs;       // that have been read
  gs_ints landmarks; // the opsets at which a comparison of `opset` may change
  bool reads_opset;  // in any other way
  bool new_rules;    // at the latest opset, something changed that is no signature
} survey;

static bool is_opset(const gs_expr *expr) { return expr->kind == GS_EXPR_NAME && gs_same(expr->name, "opset"); }

static bool read_comparison(survey *s, const gs_expr *expr) {
  if (expr->kind < GS_EXPR_EQ || expr->kind > GS_EXPR_GE)
    return false;
  bool flipped = is_opset(expr->operands.items[1]);
  const gs_expr *number = expr->operands.items[!flipped];
  if (!is_opset(expr->operands.items[flipped]) || number->kind != GS_EXPR_INT || number->integer == INT64_MAX)
    return false;
  gs_expr_kind below = flipped ? GS_EXPR_GT : GS_EXPR_LT, from = flipped ? GS_EXPR_LE : GS_EXPR_GE;
  bool equality = expr->kind == GS_EXPR_EQ || expr->kind == GS_EXPR_NE, at = expr->kind == below || expr->kind == from;
  if (equality || at)
    GS_PUSH(s->arena, &s->landmarks, number->integer);
  if (!at)
    GS_PUSH(s->arena, &s->landmarks, number->integer + 1);
  return true;
}

static void read_clauses(survey *s, const gs_clauses *clauses);

static void read_expr(survey *s, const gs_expr *expr) {
  if (!expr || read_comparison(s, expr))
    return;
  s->reads_opset |= is_opset(expr);
  GS_EACH (operand, expr->operands)
    read_expr(s, *operand);
  bool named = expr->kind == GS_EXPR_NAME || expr->kind == GS_EXPR_CALL;
  const gs_def *def = named ? gs_find_def(s->verifier->rules, expr->name) : NULL;
  if (def && !gs_map_get(&s->defs, def->name)) {
    gs_map_set(&s->defs, def->name, def);
    read_expr(s, def->result);
    read_clauses(s, &def->clauses);
  }
}

static void read_clauses(survey *s, const gs_clauses *clauses) {
  GS_EACH (clause, *clauses)
    read_expr(s, clause->expr);
}

static void read_values(survey *s, const gs_values *values) {
  GS_EACH (value, *values) {
    read_expr(s, value->fill);
    read_expr(s, value->range);
    for (const gs_type *type = &value->type; type; type = type->element)
      GS_EACH (dim, type->dims) {
        read_expr(s, dim->expr);
        s->reads_opset |= dim->kind == GS_DIM_NAMED && gs_same(dim->name, "opset");
      }
  }
}

static void read_graph(survey *s, const gs_graph *graph, bool in_body) {
  read_values(s, &graph->inputs);
  read_values(s, &graph->outputs);
  read_values(s, &graph->value_infos);
  GS_EACH (node, graph->nodes) {
    if (!*node->domain && !gs_map_get(&s->ops, node->op))
      gs_map_set(&s->ops, node->op, in_body ? node : NULL);
    GS_EACH (attr, node->attrs) {
      read_expr(s, attr->expr);
      GS_EACH (subgraph, attr->graphs)
        read_graph(s, *subgraph, in_body);
    }
  }
}

// Whether the operator's rule or signature at `opset` is another than in the one before. Reads a new one.
static bool changes_at(survey *s, const char *op, int64_t opset, bool first) {
  static const gs_rule_kind kinds[] = {GS_RULE_SHAPES, GS_RULE_SIGNATURE};
  bool changed = false;
  for (size_t i = 0; i < GS_COUNT(kinds); i++) {
    const gs_rule *rule = gs_find_rule(s->verifier->rules, kinds[i], op, opset);
    if (!first && rule == gs_find_rule(s->verifier->rules, kinds[i], op, opset - 1))
      continue;
    changed = true;
    s->new_rules |= kinds[i] == GS_RULE_SHAPES;
    if (rule) {
      read_values(s, &rule->inputs);
      read_values(s, &rule->outputs);
      read_clauses(s, &rule->clauses);
    }
  }
  return changed;
}

static bool starts_class(survey *s, int64_t opset, bool first) {
  bool starts = s->new_rules = first;
  GS_EACH (op, s->ops.entries)
    starts |= changes_at(s, op->key, opset, first);
  GS_EACH (landmark, s->landmarks)
    s->new_rules |= *landmark == opset;
  s->new_rules |= s->reads_opset;
  // A target's kernels and corners have versions of their own.
  return starts || s->new_rules || s->verifier->support;
}

static bool lacks_operator(const survey *s, int64_t opset, int64_t newest) {
  GS_EACH (op, s->ops.entries) {
    if (!op->value || gs_find_rule(s->verifier->rules, GS_RULE_SHAPES, op->key, opset))
      continue;
    for (int64_t other = GS_OLDEST_OPSET; other <= newest; other++)
      if (gs_find_rule(s->verifier->rules, GS_RULE_SHAPES, op->key, other))
        return true;
  }
  return false;
}

gs_opset_classes gs_classify_opsets(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern) {
  survey s = {arena, verifier, {arena}, {arena}};
  read_graph(&s, &pattern->body, true);
  read_clauses(&s, &pattern->clauses);
  GS_EACH (function, pattern->functions)
    read_graph(&s, &function->body, false);
  if (pattern->becomes)
    read_graph(&s, pattern->becomes, false);
  int64_t newest = gs_newest_opset(verifier->rules, ""), first = GS_OLDEST_OPSET,
          last = newest > first ? newest : first;
  if (verifier->support) {
    first = verifier->support->oldest_opset > first ? verifier->support->oldest_opset : first;
    last = verifier->support->newest_opset < last ? verifier->support->newest_opset : last;
  }
  if (verifier->opset)
    first = last = verifier->opset;
  gs_opset_classes classes = {0};
  for (int64_t step = 0; step <= last - first; step++) {
    int64_t opset = first + step;
    if (starts_class(&s, opset, !step) || !classes.count)
      GS_PUSH(arena, &classes, (gs_opset_class){opset, opset, lacks_operator(&s, opset, newest), !s.new_rules});
    classes.items[classes.count - 1].last = opset;
  }
  return classes;
}

const char *gs_opsets_text(gs_arena *arena, const gs_ints *opsets) {
  gs_text text = {.arena = arena};
  for (size_t i = 0; i < opsets->count; i++) {
    bool continues = i > 0 && opsets->items[i - 1] + 1 == opsets->items[i];
    bool goes_on = i + 1 < opsets->count && opsets->items[i] + 1 == opsets->items[i + 1];
    if (!continues || !goes_on)
      gs_putf(&text, "%s%lld", continues ? "-" : i ? ", " : "", (long long)opsets->items[i]);
  }
  return gs_text_string(&text);
}
