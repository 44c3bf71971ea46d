// Checks a call against its operator's signature, and against a target's kernels.
#include <inttypes.h>

#include "symexec/eval.h"

static bool check_count(gs_eval *eval, const gs_values *parameters, size_t count, const char *what) {
  size_t least = 0, most = parameters->count;
  for (size_t i = 0; i < parameters->count; i++) {
    const gs_value *parameter = &parameters->items[i];
    least = parameter->optional ? least : i + !parameter->variadic;
    most = parameter->variadic ? SIZE_MAX : most;
  }
  if (least <= count && count <= most)
    return !eval->stopped;
  return gs_demand(eval, GS_NEED_RULE, gs_const(least <= count), "it needs at least %zu %s%s, and has %zu", least, what,
                   least == 1 ? "" : "s", count) &&
         gs_demand(eval, GS_NEED_RULE, gs_const(count <= most), "it takes at most %zu %s%s, and has %zu", most, what,
                   most == 1 ? "" : "s", count);
}

static bool check_attribute(gs_eval *eval, const gs_attrs *declared, const gs_argument *argument) {
  const gs_attr *attr = gs_find_attr(declared, argument->name);
  if (!attr) {
    gs_strings names = {0};
    GS_EACH (other, *declared)
      GS_PUSH(eval->path->arena, &names, other->name);
    const char *closest = eval->path->explaining ? gs_closest(argument->name, &names) : NULL;
    return gs_demand(eval, GS_NEED_RULE, GS_FALSE, "it has no attribute '%s' at opset %" PRId64 "%s", argument->name,
                     eval->opset, closest ? gs_format(eval->path->arena, "; did you mean '%s'?", closest) : "");
  }
  gs_attr_kind kind = argument->kind;
  if (!kind && argument->value.kind >= GS_VAL_INT && argument->value.kind <= GS_VAL_LIST) {
    kind = gs_attr_kind_of(argument->value);
    bool widens =
        (kind == GS_ATTR_INT && attr->kind == GS_ATTR_FLOAT) || (kind == GS_ATTR_INTS && gs_attr_is_list(attr->kind));
    kind = widens ? attr->kind : kind;
  }
  return gs_demand(eval, GS_NEED_RULE, gs_const(!kind || kind == attr->kind),
                   "attribute '%s' must be of kind %s, not %s", attr->name, gs_attr_kind_name(attr->kind),
                   gs_attr_kind_name(kind));
}

static bool has_attribute(const gs_call *call, const char *name) {
  GS_EACH (argument, call->attrs)
    if (gs_same(argument->name, name))
      return true;
  return false;
}

static bool check_dtype(gs_eval *eval, const gs_declaration *signature, const gs_fact *fact, bool output,
                        size_t position) {
  gs_term dtype = gs_element_dtype(fact);
  if (!signature->inputs || gs_is(dtype, GS_UNDEFINED))
    return true;
  gs_term allowed = gs_member(&eval->path->terms, dtype, gs_declared_dtypes(signature, output, position));
  if (gs_is(allowed, 1))
    return !eval->stopped;
  return gs_demand(eval, GS_NEED_RULE, allowed, "%s %zu cannot be %s at opset %" PRId64, output ? "output" : "input",
                   position, dtype.node ? "of that dtype" : gs_dtype_name(dtype.value), eval->opset);
}

bool gs_check_signature(gs_eval *eval, const gs_declaration *signature) {
  const gs_call *call = eval->call;
  const gs_rule *rule = signature->rule;
  if (!check_count(eval, &rule->inputs, call->inputs.count, "input") ||
      !check_count(eval, &rule->outputs, call->output_count, "output"))
    return false;
  // Names that start with two underscores are for tools' own use.
  GS_EACH (argument, call->attrs)
    if (!gs_starts_with(argument->name, "__") && !check_attribute(eval, &rule->attrs, argument))
      return false;
  GS_EACH (attr, rule->attrs)
    if (attr->no_default && !attr->optional && !has_attribute(call, attr->name))
      return gs_demand(eval, GS_NEED_RULE, GS_FALSE, "it needs the attribute '%s'", attr->name);
  for (size_t i = 0; i < call->inputs.count; i++) {
    const gs_value *parameter = &rule->inputs.items[i < rule->inputs.count ? i : rule->inputs.count - 1];
    if (call->inputs.items[i]
            ? !check_dtype(eval, signature, call->inputs.items[i], false, i)
            : !gs_demand(eval, GS_NEED_RULE, gs_const(parameter->optional), "input %zu cannot be left out", i))
      return false;
  }
  return true;
}

bool gs_check_output_dtypes(gs_eval *eval, const gs_declaration *signature) {
  for (size_t i = 0; i < eval->call->output_count; i++)
    if (!check_dtype(eval, signature, eval->call->outputs[i], true, i))
      return false;
  return true;
}

static gs_term fits(gs_terms *terms, const gs_declaration *kernel, const gs_fact *fact, bool output, size_t position) {
  if (!fact || gs_is(gs_element_dtype(fact), GS_UNDEFINED))
    return GS_TRUE;
  return gs_member(terms, gs_element_dtype(fact), gs_declared_dtypes(kernel, output, position));
}

bool gs_check_kernels(gs_eval *eval) {
  const gs_call *call = eval->call;
  const gs_support *support = eval->exec->support;
  gs_terms *terms = &eval->path->terms;
  gs_declarations kernels =
      gs_find_declarations(eval->path->arena, support->declarations, GS_RULE_KERNEL, call->op, call->version);
  gs_term some = GS_FALSE;
  GS_EACH (kernel, kernels) {
    gs_term all = GS_TRUE;
    for (size_t i = 0; i < call->inputs.count && !gs_is(all, 0); i++)
      all = gs_and(terms, all, fits(terms, kernel, call->inputs.items[i], false, i));
    for (size_t i = 0; call->outputs && i < call->output_count && !gs_is(all, 0); i++)
      all = gs_and(terms, all, fits(terms, kernel, call->outputs[i], true, i));
    some = gs_or(terms, some, all);
    if (gs_is(some, 1))
      return !eval->stopped;
  }
  const gs_fact *first = call->inputs.count ? call->inputs.items[0] : NULL;
  bool named = kernels.count && first && !gs_element_dtype(first).node;
  return gs_demand(eval, GS_NEED_TARGET, some, "%s has no kernel for it%s%s at opset %" PRId64, support->target,
                   named ? " on " : "", named ? gs_dtype_name(gs_element_dtype(first).value) : "", call->version);
}
