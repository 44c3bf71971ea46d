// Builds a file's declarations, and refuses the forms that the grammar shares but one kind of declaration lacks.
#include <string.h>

#include "frontend/layout.h"
#include "frontend/text/syntax.h"
#include "ir/versions.h"

void gs_check_version(gs_parser *parser, int64_t version, gs_span span) {
  if (version > GS_LANGUAGE_VERSION) {
    GS_FATAL_ERROR(parser, span, "this file needs version %lld of the language, and this release reads up to %d",
                   (long long)version, GS_LANGUAGE_VERSION);
  } else if (version < 1) {
    gs_parse_error(parser, span, "versions of the language start at 1");
  }
}

gs_settings gs_build_settings(gs_parser *parser, const gs_literals *pairs) {
  gs_settings settings = {0};
  for (size_t i = 0; i < pairs->count; i += 2) {
    const char *key = gs_literal_string(parser, pairs->items[i]).data;
    GS_PUSH(parser->arena, &settings, (gs_setting){key, gs_literal_string(parser, pairs->items[i + 1]).data});
  }
  return settings;
}

static gs_opsets build_opsets(gs_parser *parser, const gs_literals *pairs) {
  gs_opsets opsets = {0};
  for (size_t i = 0; i < pairs->count; i += 2) {
    const char *domain = gs_normal_domain(gs_literal_string(parser, pairs->items[i]).data);
    GS_PUSH(parser->arena, &opsets, (gs_opset){domain, gs_literal_int(parser, pairs->items[i + 1])});
  }
  return opsets;
}

void gs_set_header(gs_parser *parser, gs_header *header, const char *key, const gs_literals *value, bool is_list,
                   gs_span span) {
  gs_model *model = &header->model;
  const struct entry {
    const char *key;
    bool only_of_model;
    int64_t *number;
    const char **text;
    gs_opsets *opsets;
    gs_settings *settings;
  } entries[] = {
      {"ir_version", true, .number = &model->ir_version},
      {"model_version", true, .number = &model->model_version},
      {"producer_name", true, .text = &model->producer_name},
      {"producer_version", true, .text = &model->producer_version},
      {"metadata_props", true, .settings = &model->metadata},
      {"opset_import", false, .opsets = &model->opsets},
      {"domain", false, .text = &model->domain},
      {"doc_string", false, .text = &model->doc},
      {"overload", false, .text = &header->overload},
  };
  gs_strings keys = {0};
  for (const struct entry *entry = entries; entry < entries + GS_COUNT(entries); entry++) {
    GS_PUSH(parser->scratch, &keys, entry->key);
    if (!gs_same(key, entry->key))
      continue;
    header->of_model |= entry->only_of_model;
    if (is_list != (entry->opsets || entry->settings))
      gs_parse_error(parser, span, "'%s' takes %s", key, is_list ? "one value" : "a list: [\"key\" : value]");
    else if (entry->number)
      *entry->number = gs_literal_int(parser, value->items[0]);
    else if (entry->text)
      *entry->text = gs_literal_string(parser, value->items[0]).data;
    else if (entry->opsets)
      *entry->opsets = build_opsets(parser, value);
    else if (entry->settings)
      *entry->settings = gs_build_settings(parser, value);
    return;
  }
  gs_unknown_word(parser, span, "header key", key, &keys);
}

// Models and functions share one syntax. What follows a model or a pattern is its function unless it says otherwise,
// by a key that only models have, or by typed outputs and no domain.
static bool is_function(const gs_parser *parser, const gs_header *header, const gs_attrs *attrs,
                        const gs_graph *graph) {
  if (header->overload || attrs->count > 0)
    return true;
  bool typed = graph->outputs.count > 0 && graph->outputs.items[0].type.kind != GS_TYPE_NONE;
  return parser->functions && !header->of_model && (header->model.domain || !typed);
}

// A function's inputs and outputs are bare names, and their types are value_infos.
static void move_types(gs_parser *parser, gs_values *values, gs_values *value_infos) {
  GS_EACH (value, *values) {
    if (value->type.kind != GS_TYPE_NONE)
      GS_PUSH(parser->arena, value_infos, *value);
    value->type = (gs_type){0};
  }
}

static void add_function(gs_parser *parser, const gs_header *header, gs_attrs attrs, const gs_graph *graph) {
  if (!parser->functions || header->of_model) {
    gs_parse_error(parser, graph->span, "'%s' has attributes or an overload, as only a function after a graph may",
                   graph->name);
    return;
  }
  if (graph->initializers.count > 0)
    gs_parse_error(parser, graph->initializers.items[0].span, "a function has no initializers: use a Constant node");
  const gs_model *keys = &header->model;
  gs_function function = {gs_normal_domain(keys->domain), header->overload, keys->doc, keys->opsets, attrs, *graph};
  function.body.value_infos = (gs_values){0};
  move_types(parser, &function.body.inputs, &function.body.value_infos);
  move_types(parser, &function.body.outputs, &function.body.value_infos);
  GS_EACH (value, graph->value_infos)
    GS_PUSH(parser->arena, &function.body.value_infos, *value);
  GS_PUSH(parser->arena, parser->functions, function);
}

void gs_add_graph(gs_parser *parser, const gs_header *header, gs_attrs attrs, const gs_graph *graph) {
  parser->nodes = 0;
  if (is_function(parser, header, &attrs, graph)) {
    add_function(parser, header, attrs, graph);
    return;
  }
  gs_model *model = gs_duplicate(parser->arena, &header->model, 1, sizeof *model);
  model->graph = *graph;
  if (model->ir_version == 0)
    model->ir_version = gs_ir_version_for(model, GS_IR_WITH_FUNCTIONS);
  GS_PUSH(parser->arena, &parser->unit->models, model);
  parser->functions = &model->functions;
}

#define CLAUSE(name) (1U << GS_CLAUSE_##name)

static void check_clauses(gs_parser *parser, const gs_clauses *clauses, unsigned allowed, const char *place) {
  GS_EACH (clause, *clauses)
    if (!(allowed & 1U << clause->kind))
      gs_parse_error(parser, clause->span, "'%s' is not allowed in %s", gs_clause_words[clause->kind], place);
}

// `const int64[2] s = {1, 2}`, as a graph would have it, means `= [1, 2]`.
static const gs_expr *build_fill(gs_parser *parser, const gs_type *type, const gs_data *data) {
  if (data->kind != GS_DATA_LISTED) {
    gs_parse_error(parser, data->span, "expected a value or a list");
    return NULL;
  }
  gs_exprs exprs = {0};
  GS_EACH (literal, data->literals)
    GS_PUSH(parser->scratch, &exprs, gs_build_constant(parser, *literal, data->span));
  if (gs_dtype_is_float(type->dtype) && gs_word_kind_of(type->dtype) == GS_WORD_INTEGER)
    gs_parse_error(parser, data->span, "in a pattern, write the numbers without braces, not bit patterns");
  if (exprs.count == 1 && type->dims.count == 0)
    return exprs.items[0];
  return gs_build_expr(parser, GS_EXPR_LIST, NULL, exprs.items, exprs.count, data->span);
}

static gs_values pattern_values(gs_parser *parser, gs_parameters parameters, bool are_inputs) {
  gs_values values = {0};
  GS_EACH (parameter, parameters) {
    gs_value *value = &parameter->value;
    if (parameter->data)
      value->fill = build_fill(parser, &value->type, parameter->data);
    if (value->optional || value->variadic)
      gs_parse_error(parser, value->span, "'%s' is allowed only in a rule", value->optional ? "?" : "...");
    else if (!are_inputs && (value->is_const || value->fill || value->range))
      gs_parse_error(parser, value->span, "an output has only a type and a name");
    else if (are_inputs && value->type.kind == GS_TYPE_NONE)
      gs_parse_error(parser, value->span, "input '%s' needs a type, such as T[]", value->name);
    GS_PUSH(parser->arena, &values, *value);
  }
  return values;
}

bool gs_is_approximately(gs_parser *parser, const char *word, gs_span span) {
  if (word && !gs_same(word, "approximately"))
    gs_parse_error(parser, span, "expected 'approximately', '(' or '{' after 'becomes', not '%s'", word);
  return word;
}

gs_values gs_build_new_constants(gs_parser *parser, gs_parameters parameters) {
  gs_values values = {0};
  GS_EACH (parameter, parameters) {
    gs_value *value = &parameter->value;
    if (parameter->data)
      value->fill = build_fill(parser, &value->type, parameter->data);
    if (!value->is_const || (!value->fill && !parameter->data))
      gs_parse_error(parser, value->span, "a constant of `becomes` is written `const %s = ...`", value->name);
    GS_PUSH(parser->arena, &values, *value);
  }
  return values;
}

void gs_add_pattern(gs_parser *parser, gs_pattern *pattern, gs_parameters inputs, gs_parameters outputs) {
  pattern->body.name = pattern->name;
  pattern->body.span = pattern->span;
  pattern->body.inputs = pattern_values(parser, inputs, true);
  pattern->body.outputs = pattern_values(parser, outputs, false);
  check_clauses(parser, &pattern->clauses, CLAUSE(REQUIRE) | CLAUSE(WHEN) | CLAUSE(LET), "a pattern");
  GS_EACH (import, pattern->imports)
    import->domain = gs_normal_domain(import->domain);
  GS_PUSH(parser->arena, &parser->unit->patterns, pattern);
  parser->functions = &pattern->functions;
  parser->nodes = 0;
}

static gs_values rule_values(gs_parser *parser, gs_parameters parameters) {
  gs_values values = {0};
  GS_EACH (parameter, parameters) {
    const gs_value *value = &parameter->value;
    if (parameter->data || value->is_const || value->fill || value->range)
      gs_parse_error(parser, value->span, "a rule's parameter has no `const`, value or bounds");
    GS_PUSH(parser->arena, &values, *value);
  }
  return values;
}

static bool is_formula(const gs_clause *clause) {
  return clause->kind == GS_CLAUSE_ELEMENT || clause->kind == GS_CLAUSE_WHERE;
}

void gs_add_rule(gs_parser *parser, gs_rule *rule, gs_parameters inputs, gs_parameters outputs) {
  static const char own_domain[] = "ai.onnx.";
  GS_EACH (op, rule->ops)
    if (gs_starts_with(*op, own_domain) && !strchr(*op + strlen(own_domain), '.'))
      *op += strlen(own_domain);
  rule->inputs = rule_values(parser, inputs);
  rule->outputs = rule_values(parser, outputs);
  unsigned allowed = CLAUSE(REQUIRE) | CLAUSE(LET) | CLAUSE(ENSURE);
  allowed |= rule->kind == GS_RULE_SHAPES ? CLAUSE(VALUE) | CLAUSE(ELEMENT) | CLAUSE(WHERE) : 0;
  allowed |= rule->kind == GS_RULE_RANGES ? CLAUSE(PREFER) | CLAUSE(RANGE) : 0;
  check_clauses(parser, &rule->clauses, allowed, gs_format(parser->scratch, "a `%s`", gs_rule_words[rule->kind]));
  GS_EACH (clause, rule->clauses)
    if (is_formula(clause))
      GS_PUSH(parser->arena, &rule->formulas, *clause);
  GS_KEEP(clause, rule->clauses, !is_formula(clause));
  if (rule->until != 0 && rule->until < rule->since)
    gs_parse_error(parser, rule->span, "`until` is before `since`");
  GS_PUSH(parser->arena, &parser->unit->rules, rule);
  parser->functions = NULL;
}

void gs_add_def(gs_parser *parser, const gs_def *def) {
  check_clauses(parser, &def->clauses, CLAUSE(REQUIRE) | CLAUSE(LET), "a definition");
  GS_PUSH(parser->arena, &parser->unit->defs, gs_duplicate(parser->arena, def, 1, sizeof *def));
  parser->functions = NULL;
}
