// Prints patterns, rules, definitions and whole files.
#include <inttypes.h>

#include "frontend/frontend.h"
#include "frontend/text/print.h"
#include "frontend/text/syntax.h"

static void print_variables(gs_text *out, const gs_attrs *variables) {
  gs_strings parts = {0};
  GS_EACH (variable, *variables) {
    gs_text part = {.arena = out->arena};
    gs_putf(&part, "%s ", gs_attr_kind_name(variable->kind));
    gs_print_name(&part, variable->name);
    gs_put(&part, variable->optional ? "?" : variable->no_default ? "" : " = ");
    if (!variable->optional && !variable->no_default)
      gs_print_attr_value(&part, variable, 1);
    GS_PUSH(out->arena, &parts, part.data);
  }
  gs_put(out, parts.count > 0 ? " <" : "");
  gs_print_wrapped(out, &parts, 2);
  gs_put(out, parts.count > 0 ? ">" : "");
}

static void print_head(gs_text *out, const gs_attrs *variables, const gs_values *inputs, const gs_values *outputs) {
  print_variables(out, variables);
  gs_put(out, " ");
  gs_print_values(out, inputs, 0);
  gs_put(out, " => ");
  gs_print_values(out, outputs, 0);
}

static void print_paths(gs_text *out, const gs_strings *paths) {
  GS_EACH (path, *paths) {
    gs_put(out, path == paths->items ? " " : ", ");
    gs_print_path(out, *path);
  }
}

static void print_clauses(gs_text *out, const gs_clauses *clauses) {
  GS_EACH (clause, *clauses) {
    gs_putf(out, "\n  %s ", gs_clause_words[clause->kind]);
    if (clause->parameters.count)
      gs_putf(out, "%s(%s) = ", clause->name, gs_join(out->arena, &clause->parameters, ", "));
    else if (clause->name)
      gs_putf(out, "%s%s = ", clause->name, clause->indices ? gs_expr_text(out->arena, clause->indices) : "");
    gs_print_expr(out, clause->expr);
    if (clause->guard)
      gs_putf(out, " if %s", gs_expr_text(out->arena, clause->guard));
    if (clause->message) {
      gs_put(out, " else ");
      gs_print_string(out, clause->message);
    }
  }
  gs_put(out, "\n");
}

// A pattern has no syntax for initializers, so those of one that a program made become Constant nodes.
static gs_nodes body_nodes(gs_arena *arena, const gs_graph *body) {
  gs_nodes nodes = {0};
  GS_EACH (tensor, body->initializers) {
    gs_node node = gs_node_new(arena, "Constant", NULL, 0, tensor->name);
    gs_attr value = {.name = "value", .kind = GS_ATTR_TENSOR};
    GS_PUSH(arena, &value.tensors, *tensor);
    value.tensors.items[0].name = "";
    GS_PUSH(arena, &node.attrs, value);
    GS_PUSH(arena, &nodes, node);
  }
  GS_EACH (node, body->nodes)
    GS_PUSH(arena, &nodes, *node);
  return nodes;
}

void gs_print_pattern(gs_text *out, const gs_pattern *pattern) {
  gs_put(out, "pattern ");
  gs_print_name(out, pattern->name);
  print_head(out, &pattern->variables, &pattern->body.inputs, &pattern->body.outputs);
  gs_put(out, pattern->triggers.count > 0 ? "\n  triggers" : "");
  print_paths(out, &pattern->triggers);
  GS_EACH (setting, pattern->config) {
    gs_put(out, "\n  config ");
    gs_print_string(out, setting->key);
    gs_put(out, " = ");
    gs_print_string(out, setting->value);
  }
  GS_EACH (import, pattern->imports) {
    gs_put(out, "\n  import ");
    gs_print_string(out, import->domain);
    gs_putf(out, " = %" PRId64, import->version);
  }
  print_clauses(out, &pattern->clauses);
  gs_nodes nodes = body_nodes(out->arena, &pattern->body);
  gs_print_block(out, &nodes, 0);
  if (pattern->becomes) {
    gs_put(out, pattern->approximates ? " becomes approximately " : " becomes ");
    if (pattern->becomes->inputs.count) {
      gs_print_values(out, &pattern->becomes->inputs, 0);
      gs_put(out, " ");
    }
    gs_print_block(out, &pattern->becomes->nodes, 0);
  }
  gs_put(out, "\n");
  gs_print_functions(out, &pattern->functions);
}

void gs_print_rule(gs_text *out, const gs_rule *rule) {
  gs_put(out, gs_rule_words[rule->kind]);
  print_paths(out, &rule->ops);
  if (rule->since != 0)
    gs_putf(out, " since %" PRId64, rule->since);
  if (rule->until != 0)
    gs_putf(out, " until %" PRId64, rule->until);
  print_head(out, &rule->attrs, &rule->inputs, &rule->outputs);
  gs_clauses clauses = rule->clauses;
  GS_UNSHARE(out->arena, &clauses);
  GS_EACH (formula, rule->formulas)
    GS_PUSH(out->arena, &clauses, *formula);
  print_clauses(out, &clauses);
}

static void print_def(gs_text *out, const gs_def *def) {
  gs_put(out, "def ");
  gs_print_name(out, def->name);
  if (def->parameters.count > 0)
    gs_putf(out, "(%s)", gs_join(out->arena, &def->parameters, ", "));
  gs_put(out, " = ");
  gs_print_expr(out, def->result);
  print_clauses(out, &def->clauses);
}

static gs_text *after_blank_line(gs_text *out) {
  gs_put(out, out->size > 0 ? "\n" : "");
  return out;
}

void gs_print_unit(gs_text *out, const gs_unit *unit) {
  GS_EACH (def, unit->defs)
    print_def(after_blank_line(out), *def);
  GS_EACH (rule, unit->rules)
    gs_print_rule(after_blank_line(out), *rule);
  GS_EACH (pattern, unit->patterns)
    gs_print_pattern(after_blank_line(out), *pattern);
  GS_EACH (model, unit->models)
    gs_print_model(after_blank_line(out), *model);
}
