// Turns a layout into a symbolic call.
#include "verify/rule/space.h"

// The ai.onnx opset of a model whose node is of another domain.
enum { COMPANION_OPSET = 17 };

static size_t times_given(const gs_space *space, const size_t *layout, const gs_parameter *parameter) {
  return parameter->least + layout[1 + (parameter - space->parameters.items)];
}

const gs_parameter *gs_slot_parameter(const gs_space *space, size_t slot) {
  if (slot < space->first_form_slot)
    return slot ? &space->parameters.items[slot - 1] : NULL;
  const gs_parameter *parameter = space->parameters.items;
  while (slot >= parameter->first_slot + parameter->most)
    parameter++;
  return parameter;
}

static bool slot_is_used(const gs_space *space, const size_t *layout, size_t slot) {
  const gs_parameter *parameter = gs_slot_parameter(space, slot);
  return slot - parameter->first_slot < times_given(space, layout, parameter);
}

size_t gs_slot_options(const gs_space *space, const size_t *layout, size_t slot) {
  const gs_parameter *parameter = gs_slot_parameter(space, slot);
  if (!parameter)
    return space->most_outputs - space->least_outputs + 1;
  if (slot < space->first_form_slot)
    return parameter->most - parameter->least + 1;
  return slot_is_used(space, layout, slot) ? parameter->forms.count : 1;
}

const gs_form *gs_slot_form(const gs_space *space, const size_t *layout, size_t slot) {
  if (slot < space->first_form_slot || !slot_is_used(space, layout, slot))
    return NULL;
  return &gs_slot_parameter(space, slot)->forms.items[layout[slot]];
}

typedef struct maker {
  gs_path *path;
  const gs_space *space;
} maker;

static const char *indexed(const maker *m, const char *name, size_t index) {
  return m->path->explaining ? gs_format(m->path->arena, "%s[%zu]", name, index) : name;
}

static gs_val new_element(const maker *m, const char *name, bool string) {
  gs_terms *terms = &m->path->terms;
  if (!string)
    return gs_int_val(gs_new_var(terms, GS_VAR_INT, name, -m->space->limit, m->space->limit));
  gs_term term = gs_new_var(terms, GS_VAR_STRING, name, 0, (int64_t)m->space->strings.count - 1);
  return (gs_val){.kind = GS_VAL_STRING, .term = term};
}

static gs_val new_list(const maker *m, const char *name, const gs_form *form, bool strings) {
  gs_val *items = GS_ARRAY(m->path->arena, gs_val, form->length);
  for (size_t i = 0; i < form->length; i++)
    items[i] = form->real ? gs_real_val(i < form->ones ? 1 : (float)form->number)
                          : new_element(m, indexed(m, name, i), strings);
  return gs_list_val(items, form->length);
}

static gs_term new_dtype(const maker *m, const char *name, const gs_form *form) {
  gs_terms *terms = &m->path->terms;
  gs_term dtype = gs_new_var(terms, GS_VAR_DTYPE, name, 1, GS_DTYPE_COUNT - 1);
  if (form->spelled)
    gs_constrain(m->path, (gs_constraint){.term = gs_member(terms, dtype, form->dtypes), .kind = GS_NEED_CHOICE});
  return dtype;
}

static gs_term spelled_dim(const gs_form *form, size_t axis) {
  size_t rows = form->rank == 2 ? GS_SPELLED_ROWS : 1;
  return gs_const((int64_t)(axis + 1 < form->rank ? rows : form->length / rows));
}

static gs_fact *new_tensor(const maker *m, const char *name, gs_term dtype, const gs_form *form) {
  gs_term *dims = GS_ARRAY(m->path->arena, gs_term, form->rank);
  for (size_t i = 0; i < form->rank; i++)
    dims[i] = form->spelled ? spelled_dim(form, i)
                            : gs_new_var(&m->path->terms, GS_VAR_DIM, indexed(m, name, i), 0, m->space->limit);
  gs_fact *fact = gs_tensor_fact(m->path, dtype, dims, form->rank);
  if (form->spelled) {
    fact->values = new_list(m, name, form, false);
    fact->constant = true;
  }
  return fact;
}

static gs_fact *new_open_tensor(const maker *m, gs_term dtype) {
  gs_fact *fact = gs_tensor_fact(m->path, dtype, NULL, 0);
  fact->ranked = false;
  return fact;
}

static const gs_fact *new_container(const maker *m, const char *name, gs_term dtype, const gs_form *form) {
  gs_fact *container = gs_unknown_fact(m->path);
  gs_val *items = GS_ARRAY(m->path->arena, gs_val, form->length);
  container->kind = form->kind;
  container->dtype = dtype;
  container->element = form->open ? new_tensor(m, name, dtype, form) : new_open_tensor(m, dtype);
  for (size_t i = 0; i < form->length; i++) {
    items[i] = gs_fact_val(new_tensor(m, indexed(m, name, i), dtype, form));
    container->element = i ? gs_merge_facts(m->path, container->element, items[i].fact) : items[i].fact;
  }
  container->values = form->open ? GS_UNKNOWN : gs_list_val(items, form->length);
  return container;
}

// `form` is NULL while it is not decided.
static const gs_fact *new_fact(const maker *m, const char *name, const gs_form *form) {
  if (!form)
    return gs_unknown_fact(m->path);
  gs_term dtype = new_dtype(m, name, form);
  if (form->kind != GS_TYPE_TENSOR)
    return new_container(m, name, dtype, form);
  return form->open ? new_open_tensor(m, dtype) : new_tensor(m, name, dtype, form);
}

static gs_val new_attr_value(const maker *m, const gs_parameter *parameter, const gs_form *form) {
  if (!form)
    return GS_UNKNOWN;
  if (form->example)
    return (gs_val){.kind = GS_VAL_STRING, .term = gs_const(gs_string_number(&m->path->terms, form->example->name))};
  switch (parameter->attr) {
  case GS_ATTR_INT:
  case GS_ATTR_STRING:
    return new_element(m, parameter->name, parameter->attr == GS_ATTR_STRING);
  case GS_ATTR_FLOAT:
    return gs_real_val((float)form->number);
  case GS_ATTR_TENSOR:
    return gs_fact_val(new_fact(m, parameter->name, form));
  default:
    return new_list(m, parameter->name, form, parameter->attr == GS_ATTR_STRINGS);
  }
}

gs_call gs_layout_call(gs_path *path, const gs_space *space, const size_t *layout, size_t decided) {
  maker m = {path, space};
  gs_call call = {.op = space->subject.op, .version = space->subject.first};
  call.output_count = space->least_outputs + layout[0];
  GS_EACH (string, space->strings)
    gs_string_number(&path->terms, *string);
  GS_EACH (parameter, space->parameters) {
    size_t times = times_given(space, layout, parameter);
    if (!times && !parameter->attr)
      GS_PUSH(path->arena, &call.inputs, NULL);
    for (size_t slot = parameter->first_slot; slot < parameter->first_slot + times; slot++) {
      const gs_form *form = slot < decided ? &parameter->forms.items[layout[slot]] : NULL;
      const char *name =
          parameter->most > 1 ? indexed(&m, parameter->name, slot - parameter->first_slot) : parameter->name;
      if (parameter->attr)
        GS_PUSH(path->arena, &call.attrs, (gs_argument){name, parameter->attr, new_attr_value(&m, parameter, form)});
      else
        GS_PUSH(path->arena, &call.inputs, new_fact(&m, name, form));
    }
  }
  while (call.inputs.count && !call.inputs.items[call.inputs.count - 1])
    call.inputs.count--;
  return call;
}

gs_exec gs_subject_exec(gs_path *path, const gs_subject *subject, int64_t version) {
  gs_exec exec = {.path = path, .rules = subject->book, .zero_dims = true, .symbols = {.arena = path->arena}};
  gs_set_opset(path->arena, &exec.opsets, "", COMPANION_OPSET);
  gs_set_opset(path->arena, &exec.opsets, gs_op_domain(path->arena, subject->op), version);
  return exec;
}
