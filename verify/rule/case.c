// From a witness to a one-node model, and from that model back to a verdict.
#include "verify/rule/case.h"

#include <ctype.h>
#include <string.h>

#include "frontend/frontend.h"
#include "ir/versions.h"

enum { MAX_ATTRIBUTE_ELEMENTS = 16 };

typedef struct realiser {
  gs_arena *arena;
  const gs_path *path;
  const int64_t *witness;
  gs_graph *graph;
  const char *tuple_domain; // the first word of the operator's domain, if a `tuple` there makes its sequences
  bool failed;
} realiser;

static int64_t value_of(realiser *r, gs_term term) {
  int64_t value = 0;
  r->failed |= !gs_evaluate(term, r->witness, &value);
  return value;
}

// A tensor of any rank becomes a scalar.
static gs_ints dims_of(realiser *r, const gs_fact *fact) {
  gs_ints dims = {0};
  for (size_t i = 0; fact->ranked && i < fact->rank; i++)
    GS_PUSH(r->arena, &dims, value_of(r, fact->dims[i]));
  return dims;
}

static void set_element(realiser *r, gs_tensor *tensor, size_t index, gs_val value) {
  if (value.kind == GS_VAL_REAL) {
    gs_tensor_set_real(tensor, index, value.real);
    return;
  }
  int64_t number = value_of(r, value.term);
  gs_tensor_set_int(tensor, index, number);
  r->failed |= gs_tensor_int(tensor, index) != number;
}

static gs_tensor tensor_of(realiser *r, const char *name, const gs_fact *fact) {
  gs_ints dims = dims_of(r, fact);
  gs_dtype dtype = (gs_dtype)value_of(r, fact->dtype);
  size_t count = 0;
  r->failed |= !gs_element_count(dims.items, dims.count, &count) || count > MAX_ATTRIBUTE_ELEMENTS ||
               gs_dtype_about(dtype)->kind == GS_CLASS_OTHER;
  if (r->failed)
    return (gs_tensor){0};
  gs_tensor tensor = gs_tensor_new(r->arena, name, dtype, dims.items, dims.count);
  for (size_t i = 0; fact->values.kind == GS_VAL_LIST && i < count; i++)
    set_element(r, &tensor, i, fact->values.list.items[i]);
  return tensor;
}

static void add_tensor(realiser *r, const char *name, const gs_fact *fact) {
  if (fact->values.kind == GS_VAL_LIST) {
    GS_PUSH(r->arena, &r->graph->initializers, tensor_of(r, name, fact));
    return;
  }
  gs_ints dims = dims_of(r, fact);
  gs_type type = gs_tensor_type(r->arena, (gs_dtype)value_of(r, fact->dtype), dims.items, dims.count);
  GS_PUSH(r->arena, &r->graph->inputs, (gs_value){.name = name, .type = type});
}

static void add_container(realiser *r, const char *name, const gs_fact *fact) {
  gs_strings items = {0};
  for (size_t i = 0; fact->values.kind == GS_VAL_LIST && i < fact->values.list.count; i++) {
    GS_PUSH(r->arena, &items, gs_format(r->arena, "%s_%zu", name, i));
    add_tensor(r, items.items[i], fact->values.list.items[i].fact);
  }
  bool sequence = fact->kind == GS_TYPE_SEQUENCE;
  if (r->tuple_domain && sequence && fact->values.kind == GS_VAL_LIST) {
    gs_node tuple = gs_node_new(r->arena, "tuple", items.items, items.count, name);
    tuple.domain = r->tuple_domain;
    GS_PUSH(r->arena, &r->graph->nodes, tuple);
  } else if (items.count) {
    const char *op = sequence ? "SequenceConstruct" : "Optional";
    GS_PUSH(r->arena, &r->graph->nodes, gs_node_new(r->arena, op, items.items, items.count, name));
  } else if (sequence && fact->values.kind == GS_VAL_LIST) {
    gs_node empty = gs_node_new(r->arena, "SequenceEmpty", NULL, 0, name);
    GS_PUSH(r->arena, &empty.attrs, gs_int_attr(r->arena, "dtype", value_of(r, fact->element->dtype)));
    GS_PUSH(r->arena, &r->graph->nodes, empty);
  } else {
    gs_value input = {.name = name, .type = gs_fact_type(r->arena, r->path, fact, r->witness)};
    GS_PUSH(r->arena, &r->graph->inputs, input);
  }
}

static gs_attr attr_of(realiser *r, const gs_argument *argument) {
  gs_attr attr = {.kind = argument->kind};
  if (argument->kind == GS_ATTR_TENSOR)
    GS_PUSH(r->arena, &attr.tensors, tensor_of(r, "", argument->value.fact));
  else
    r->failed |= !gs_val_attr(r->arena, r->path, argument->value, r->witness, argument->kind, &attr);
  attr.name = gs_strdup(r->arena, argument->name);
  return attr;
}

static const char *input_name(gs_arena *arena, const gs_space *space, size_t position) {
  const gs_parameter *parameter = space->parameters.items;
  while (position > 0 && parameter->most == 1) {
    parameter++;
    position--;
  }
  return parameter->most == 1 ? gs_strdup(arena, parameter->name)
                              : gs_format(arena, "%s%zu", parameter->name, position);
}

static const char *output_name(gs_arena *arena, const gs_rule *rule, size_t position) {
  if (position < rule->outputs.count && !rule->outputs.items[position].variadic)
    return gs_strdup(arena, rule->outputs.items[position].name);
  return gs_format(arena, "output%zu", position);
}

gs_model *gs_realise_case(gs_arena *arena, const gs_space *space, const gs_exec *exec, const gs_call *call,
                          const int64_t *witness) {
  gs_model *model = GS_NEW(arena, gs_model);
  realiser r = {arena, exec->path, witness, &model->graph};
  const char *dot = strrchr(call->op, '.');
  gs_node node = {.domain = gs_op_domain(arena, call->op), .op = dot ? dot + 1 : call->op};
  const char *family = gs_strndup(arena, node.domain, strcspn(node.domain, "."));
  if (gs_find_rule(exec->rules, GS_RULE_SHAPES, gs_format(arena, "%s.tuple", family), call->version))
    r.tuple_domain = family;
  for (size_t i = 0; i < call->inputs.count; i++) {
    const gs_fact *fact = call->inputs.items[i];
    GS_PUSH(arena, &node.inputs, fact ? input_name(arena, space, i) : "");
    if (fact)
      (fact->kind == GS_TYPE_TENSOR ? add_tensor : add_container)(&r, node.inputs.items[i], fact);
  }
  GS_EACH (argument, call->attrs)
    GS_PUSH(arena, &node.attrs, attr_of(&r, argument));
  for (size_t i = 0; i < call->output_count; i++) {
    GS_PUSH(arena, &node.outputs, output_name(arena, space->subject.rule, i));
    GS_PUSH(arena, &model->graph.outputs, (gs_value){.name = node.outputs.items[i]});
  }
  GS_PUSH(arena, &model->graph.nodes, node);
  GS_EACH (opset, exec->opsets)
    gs_set_opset(arena, &model->opsets, gs_strdup(arena, opset->domain), opset->version);
  model->ir_version = gs_ir_version_for(model, GS_IR_WITH_FUNCTIONS);
  model->graph.name = "example";
  return r.failed ? NULL : model;
}

gs_node *gs_case_node(const gs_model *model) { return &model->graph.nodes.items[model->graph.nodes.count - 1]; }

static uint64_t number_weight(int64_t number) {
  uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
  return 8 + (number < 0) + (magnitude > 1000 ? 1000 : magnitude);
}

static uint64_t dim_weight(int64_t size) { return size ? number_weight(size) : 100; }

uint64_t gs_case_weight(const gs_model *model) {
  uint64_t weight = 8 * model->graph.outputs.count;
  GS_EACH (input, model->graph.inputs) {
    weight += 8 + (input->type.dtype != GS_FLOAT);
    GS_EACH (dim, input->type.dims)
      weight += dim_weight(dim->size);
  }
  GS_EACH (tensor, model->graph.initializers) {
    weight += 10;
    GS_EACH (size, tensor->dims)
      weight += dim_weight(*size);
    for (size_t i = 0; i < gs_tensor_count(tensor); i++)
      weight += number_weight(gs_tensor_int(tensor, i));
  }
  GS_EACH (attr, gs_case_node(model)->attrs) {
    weight += 8 * (1 + attr->floats.count + attr->strings.count);
    GS_EACH (number, attr->ints)
      weight += number_weight(*number);
  }
  return weight;
}

const char *gs_without_numbers(gs_arena *arena, const char *text) {
  gs_text out = {.arena = arena};
  for (const char *at = text; *at;) {
    size_t list = strchr("[{(", *at) ? strspn(at + 1, "0123456789-, ") : 0;
    bool in_word = at > text && (isalnum((unsigned char)at[-1]) || at[-1] == '_');
    if (strchr("[{(", *at) && at[1 + list] && strchr("]})", at[1 + list])) {
      gs_put(&out, "#");
      at += list + 2;
    } else if (!in_word && isdigit((unsigned char)at[*at == '-'])) {
      gs_put(&out, "#");
      at += 1 + strspn(at + 1, "0123456789");
    } else {
      gs_put_bytes(&out, at++, 1);
    }
  }
  return gs_text_string(&out);
}

// A constraint without a clause comes from the signature, or from the type of the parameter that its reason starts
// with.
static const char *cause_of(gs_arena *arena, const gs_rule *rule, const gs_node *node, const gs_constraint *broken,
                            const char *reason) {
  if (broken->clause)
    return broken->clause->message ? broken->clause->message : gs_expr_text(arena, broken->clause->expr);
  for (size_t i = 0; i < node->inputs.count && rule->inputs.count; i++)
    if (gs_starts_with(reason, gs_format(arena, "%s is ", node->inputs.items[i])))
      return gs_format(arena, "%s does not fit its type",
                       rule->inputs.items[i < rule->inputs.count ? i : rule->inputs.count - 1].name);
  const char *dtype = strstr(reason, " cannot be ");
  if (dtype && strstr(dtype, " at opset "))
    return gs_format(arena, "%.*s cannot have this dtype", (int)(dtype - reason), reason);
  return gs_without_numbers(arena, reason);
}

// Runs what comes before the node, and gives the call that the node makes.
static bool call_of(gs_exec *exec, const gs_subject *subject, const gs_model *model, gs_call *call) {
  gs_arena *arena = exec->path->arena;
  const gs_node *node = gs_case_node(model);
  gs_graph before = model->graph;
  before.nodes.count--;
  before.outputs = (gs_values){0};
  gs_scope *scope = gs_scope_new(exec->path, NULL);
  if (!gs_exec_graph(exec, scope, &before))
    return false;
  *call = (gs_call){.node = node, .scope = scope, .op = subject->op, .output_count = node->outputs.count};
  call->version = gs_opset_version(&model->opsets, node->domain);
  GS_EACH (input, node->inputs)
    GS_PUSH(arena, &call->inputs, **input ? gs_lookup(scope, *input) : NULL);
  GS_EACH (attr, node->attrs)
    GS_PUSH(arena, &call->attrs, (gs_argument){attr->name, attr->kind, gs_attr_val(exec->path, attr)});
  return true;
}

static bool depends_on_data(const gs_path *path) {
  GS_EACH (constraint, path->constraints)
    if (constraint->kind == GS_NEED_RULE)
      return true;
  return false;
}

gs_prediction gs_predict(gs_arena *arena, const gs_subject *subject, const gs_model *model, const gs_exec *options) {
  gs_path *path = gs_path_new(arena, NULL);
  gs_exec exec = options ? *options : (gs_exec){0};
  exec.path = path;
  exec.rules = subject->book;
  exec.opsets = model->opsets;
  exec.symbols = (gs_map){.arena = arena};
  exec.zero_dims = true;
  gs_call call;
  gs_prediction prediction = {.verdict = GS_PROVED, .path = path};
  bool ran = call_of(&exec, subject, model, &call) && gs_apply_rule(&exec, subject->rule, &call);
  if (path->dead) {
    prediction.verdict = GS_REFUTED;
    prediction.broken = &path->constraints.items[path->constraints.count - 1];
    prediction.reason = gs_explain(path, prediction.broken);
    prediction.cause = cause_of(arena, subject->rule, gs_case_node(model), prediction.broken, prediction.reason);
  } else if (!ran || path->doubts.count || depends_on_data(path)) {
    prediction.verdict = GS_UNDECIDED;
    prediction.reason = prediction.cause = path->doubts.count ? path->doubts.items[0].reason : "it depends on the data";
  } else {
    prediction.outputs = (const gs_fact *const *)call.outputs;
    prediction.output_count = call.output_count;
  }
  return prediction;
}

const char *gs_prediction_text(gs_arena *arena, const gs_prediction *prediction) {
  if (prediction->verdict != GS_PROVED)
    return gs_format(arena, "%s: %s", prediction->verdict == GS_REFUTED ? "invalid" : "undecided", prediction->reason);
  gs_text out = {.arena = arena};
  for (size_t i = 0; i < prediction->output_count; i++) {
    gs_type type = gs_fact_type(arena, prediction->path, prediction->outputs[i], NULL);
    gs_put(&out, i ? ", " : "");
    gs_print_type(&out, &type);
  }
  return gs_text_string(&out);
}

const char *gs_case_text(gs_arena *arena, const gs_model *model, const gs_prediction *prediction) {
  gs_model *typed = gs_copy_model(arena, model);
  for (size_t i = 0; i < prediction->output_count; i++)
    typed->graph.outputs.items[i].type = gs_fact_type(arena, prediction->path, prediction->outputs[i], NULL);
  gs_text out = {.arena = arena};
  gs_print_model(&out, typed);
  return gs_text_string(&out);
}
