// Derives an operator's parameters, and the forms that each can take, from its signature and its rules.
#include "verify/rule/space.h"

#include <math.h>
#include <string.h>

static const double sample_reals[] = {1, 2, 0.5, 1.5, 0.7, 0, -1};

typedef struct builder {
  gs_arena *arena;
  gs_space *space;
  const gs_space_options *options;
  const gs_rule *signature; // may be NULL
  struct reader {
    gs_subject subject;
    gs_rule_scan scan;
  } readers[2];
  size_t reader_count;
} builder;

size_t gs_longest_list(size_t level) { return level <= 4 ? level : 2 * level - 4; }

static size_t level_of_length(size_t length) { return length <= 4 ? length : (length + 5) / 2; }

static size_t longest(const builder *b) {
  return gs_longest_list(b->options->max_rank) + (b->options->thorough ? 2 : 0);
}

static gs_dtype_set dtypes_where(bool (*test)(int64_t)) {
  gs_dtype_set set = 0;
  for (int dtype = 1; dtype < GS_DTYPE_COUNT; dtype++)
    set |= test(dtype) ? GS_DTYPE_BIT(dtype) : 0;
  return set;
}

static void add_form(const builder *b, gs_parameter *parameter, gs_form form) {
  size_t level = level_of_length(form.length);
  form.level = form.rank > level ? form.rank : level;
  GS_PUSH(b->arena, &parameter->forms, form);
}

// Each sample fills the whole list, its last two places, or its last.
static void add_real_forms(const builder *b, gs_parameter *parameter, gs_form form) {
  form.real = true;
  for (size_t i = 0; i < (form.length ? GS_COUNT(sample_reals) : 1); i++)
    for (form.ones = 0; form.ones == 0 || (i > 0 && form.ones < form.length); form.ones++) {
      form.number = sample_reals[i];
      if (form.ones == 0 || form.ones + 2 >= form.length)
        add_form(b, parameter, form);
    }
}

static void add_spelled_forms(const builder *b, gs_parameter *parameter, size_t rank, size_t length,
                              gs_dtype_set dtypes) {
  gs_dtype_set floats = dtypes & dtypes_where(gs_dtype_is_float);
  gs_form form = {.kind = GS_TYPE_TENSOR, .rank = rank, .length = length, .spelled = true, .dtypes = dtypes & ~floats};
  if (form.dtypes)
    add_form(b, parameter, form);
  form.dtypes = floats;
  if (form.dtypes)
    add_real_forms(b, parameter, form);
}

// The elements of scalars and vectors are spelled out if they are of the `spelled` dtypes. So are those of two small
// matrices in a thorough space, since a vector cannot show a wrong stride.
static void add_tensor_forms(const builder *b, gs_parameter *parameter, gs_dtype_set spelled, bool plain_too) {
  if (spelled) {
    add_spelled_forms(b, parameter, 0, 1, spelled);
    for (size_t length = 0; length <= longest(b); length++)
      add_spelled_forms(b, parameter, 1, length, spelled);
    for (size_t columns = 2; b->options->thorough && b->options->max_rank >= 2 && columns <= 3; columns++)
      add_spelled_forms(b, parameter, 2, GS_SPELLED_ROWS * columns, spelled);
  }
  for (size_t rank = spelled && !plain_too ? 2 : 0; rank <= b->options->max_rank; rank++)
    add_form(b, parameter, (gs_form){.kind = GS_TYPE_TENSOR, .rank = rank});
}

static void add_container_forms(const builder *b, gs_parameter *parameter, gs_type_kind kind) {
  for (size_t rank = 0; rank <= b->options->max_rank; rank++) {
    for (size_t length = 0; length <= (kind == GS_TYPE_SEQUENCE ? GS_MAX_REPEAT : 1); length++)
      add_form(b, parameter, (gs_form){.kind = kind, .rank = rank, .length = length});
    if (!b->options->thorough)
      add_form(b, parameter, (gs_form){.kind = kind, .rank = rank, .open = true});
  }
}

// The declaration that covers a position; NULL if there is none.
static const gs_value *value_at(const gs_values *values, size_t position) {
  if (position < values->count)
    return &values->items[position];
  return values->count && values->items[values->count - 1].variadic ? &values->items[values->count - 1] : NULL;
}

typedef struct input_use {
  const char *name;
  gs_type_kind kind;
  gs_dtype dtype;
  bool read, values, copied, containers;
} input_use;

static input_use use_of_input(const builder *b, size_t position) {
  input_use use = {0};
  for (const struct reader *reader = b->readers; reader < b->readers + b->reader_count; reader++) {
    const gs_subject *subject = &reader->subject;
    const gs_value *input = value_at(&subject->rule->inputs, position);
    if (!input)
      continue;
    use.name = use.name ? use.name : input->name;
    use.kind = use.kind ? use.kind : input->type.kind;
    use.dtype = b->reader_count == 1 ? input->type.dtype : GS_UNDEFINED;
    use.read |= input->type.ranked || input->type.element || gs_contains(&reader->scan.contents, input->name);
    use.values |= gs_rule_reads_values(subject->book, subject->rule, input->name, false);
    use.copied |= gs_rule_reads_values(subject->book, subject->rule, input->name, true);
    if (input->type.kind == GS_TYPE_NONE && gs_contains(&reader->scan.strings, "map"))
      use.kind = GS_TYPE_MAP;
    use.containers |= input->type.kind == GS_TYPE_NONE && (gs_contains(&reader->scan.strings, "sequence") ||
                                                           gs_contains(&reader->scan.strings, "optional"));
  }
  return use;
}

static void add_input(const builder *b, const gs_value *declared, size_t position) {
  const gs_subject *subject = &b->space->subject;
  input_use use = use_of_input(b, position);
  gs_parameter parameter = {
      .name = use.name ? use.name : gs_format(b->arena, "input%zu", position),
      .least = declared->optional ? 0 : 1,
      .most = declared->variadic ? GS_MAX_REPEAT : 1,
      .read = use.name != NULL,
      .sampled = true,
  };
  gs_dtype_set dtypes = use.dtype ? GS_DTYPE_BIT(use.dtype)
                                  : gs_allowed_dtypes(subject->book, subject->op, subject->first, false, position);
  if (use.kind == GS_TYPE_MAP || use.kind == GS_TYPE_SPARSE) {
    b->space->lacking = gs_format(b->arena, "no map or sparse tensor is made for input '%s'", parameter.name);
    b->space->impossible |= !declared->optional;
  }
  if (use.kind == GS_TYPE_SEQUENCE || use.kind == GS_TYPE_OPTIONAL)
    add_container_forms(b, &parameter, use.kind);
  else if (!use.read && !b->options->thorough)
    add_form(b, &parameter, (gs_form){.kind = GS_TYPE_TENSOR, .open = true});
  else if (use.values)
    add_tensor_forms(b, &parameter, dtypes, false);
  else
    add_tensor_forms(b, &parameter, use.copied && b->options->thorough ? dtypes & GS_DTYPE_BIT(GS_INT64) : 0, true);
  if (use.containers) {
    add_container_forms(b, &parameter, GS_TYPE_SEQUENCE);
    add_container_forms(b, &parameter, GS_TYPE_OPTIONAL);
  }
  GS_PUSH(b->arena, &b->space->parameters, parameter);
}

static bool add_example_forms(const builder *b, gs_parameter *parameter) {
  const char *op = b->space->subject.op, *dot = strrchr(op, '.');
  const char *name = gs_format(b->arena, "examples_%s_%s", dot ? dot + 1 : op, parameter->name);
  const gs_def *def = gs_find_def(b->space->subject.book, name);
  if (!def || def->result->kind != GS_EXPR_LIST)
    return false;
  GS_EACH (example, def->result->operands)
    if ((*example)->kind == GS_EXPR_STRING && parameter->attr == GS_ATTR_STRING)
      add_form(b, parameter, (gs_form){.example = *example});
  return parameter->forms.count > 0;
}

static void add_number_form(const builder *b, gs_parameter *parameter, double number) {
  GS_EACH (form, parameter->forms)
    if ((float)form->number == (float)number)
      return;
  add_form(b, parameter, (gs_form){.real = true, .number = number});
}

// The rules' own numbers, with one on either side, cover an attribute that is only compared with them.
static void add_float_forms(const builder *b, gs_parameter *parameter) {
  for (size_t i = 0; i < (parameter->sampled || b->options->thorough ? GS_COUNT(sample_reals) : 1); i++)
    add_number_form(b, parameter, sample_reals[i]);
  for (const struct reader *reader = b->readers; reader < b->readers + b->reader_count; reader++)
    GS_EACH (real, reader->scan.reals) {
      float number = (float)*real;
      add_number_form(b, parameter, number);
      add_number_form(b, parameter, number == 0 ? -1 : nextafterf(number, -INFINITY));
      add_number_form(b, parameter, number == 0 ? 1 : nextafterf(number, INFINITY));
    }
}

// False for a kind of attribute that cannot be made.
static bool add_attr_forms(const builder *b, gs_parameter *parameter) {
  switch (parameter->attr) {
  case GS_ATTR_INT:
  case GS_ATTR_STRING:
    if (!add_example_forms(b, parameter))
      add_form(b, parameter, (gs_form){0});
    return true;
  case GS_ATTR_FLOAT:
    add_float_forms(b, parameter);
    return true;
  case GS_ATTR_FLOATS:
  case GS_ATTR_INTS:
  case GS_ATTR_STRINGS:
    for (size_t length = 0; length <= longest(b); length++)
      if (parameter->attr == GS_ATTR_FLOATS && parameter->sampled)
        add_real_forms(b, parameter, (gs_form){.length = length});
      else
        add_form(b, parameter, (gs_form){.length = length, .real = parameter->attr == GS_ATTR_FLOATS, .number = 1});
    return true;
  case GS_ATTR_TENSOR:
    add_tensor_forms(b, parameter, 0, true);
    return true;
  default:
    return false;
  }
}

static bool has_parameter(const gs_space *space, const char *name) {
  GS_EACH (parameter, space->parameters)
    if (parameter->attr && gs_same(parameter->name, name))
      return true;
  return false;
}

static void add_attr(const builder *b, const gs_attr *declared) {
  if (has_parameter(b->space, declared->name))
    return;
  gs_parameter parameter = {.name = declared->name, .attr = declared->kind, .most = 1};
  bool required = declared->no_default && !declared->optional, absence_matters = b->reader_count > 1;
  for (const struct reader *reader = b->readers; reader < b->readers + b->reader_count; reader++) {
    const gs_attr *attr = gs_find_attr(&reader->subject.rule->attrs, declared->name);
    parameter.read |= attr && gs_contains(&reader->scan.names, attr->name);
    parameter.sampled |= attr && gs_contains(&reader->scan.contents, attr->name);
    absence_matters |= attr && attr->optional;
    parameter.needed |= attr && attr->no_default && !attr->optional;
    parameter.read |= parameter.needed;
    if (attr && attr->kind == GS_ATTR_STRING && attr->strings.count)
      GS_PUSH(b->arena, &b->space->strings, attr->strings.items[0].data);
  }
  if (!b->signature && b->reader_count > 1) { // two rules may differ in whether they know it at all
    parameter.read = true;
    required = false;
  }
  if (!parameter.read && !required && !b->options->thorough)
    return;
  parameter.least = required || !(absence_matters || b->options->thorough);
  if (add_attr_forms(b, &parameter)) {
    if (!parameter.read && !b->options->thorough)
      parameter.forms.count = 1;
    GS_PUSH(b->arena, &b->space->parameters, parameter);
  } else if (parameter.read || required) {
    b->space->impossible |= required || parameter.needed;
    b->space->lacking =
        gs_format(b->arena, "no %s is made for attribute '%s'", gs_attr_kind_name(declared->kind), declared->name);
  }
}

static void count_outputs(gs_space *space, const gs_values *outputs) {
  GS_EACH (output, *outputs) {
    space->most_outputs += output->variadic ? GS_MAX_REPEAT : 1;
    space->least_outputs += !output->optional;
  }
  if (!space->least_outputs && space->most_outputs)
    space->least_outputs = 1;
}

static void add_parameters(const builder *b) {
  const gs_rule *frame = b->signature ? b->signature : b->readers[0].subject.rule;
  for (size_t i = 0; i < frame->inputs.count; i++)
    add_input(b, &frame->inputs.items[i], i);
  GS_EACH (attr, frame->attrs)
    add_attr(b, attr);
  count_outputs(b->space, &frame->outputs);
  if (b->signature || b->reader_count == 1)
    return;
  const gs_rule *other = b->readers[1].subject.rule;
  GS_EACH (attr, other->attrs)
    add_attr(b, attr);
  bool same_arity = other->inputs.count == frame->inputs.count && other->outputs.count == frame->outputs.count;
  for (size_t i = 0; same_arity && i < frame->inputs.count; i++)
    same_arity = frame->inputs.items[i].optional == other->inputs.items[i].optional &&
                 frame->inputs.items[i].variadic == other->inputs.items[i].variadic;
  if (!same_arity)
    b->space->lacking = "the two rules list different inputs or outputs, and the operator has no signature";
}

static void collect_strings(const builder *b) {
  gs_strings defaults = b->space->strings, *strings = &b->space->strings;
  *strings = (gs_strings){0};
  for (const struct reader *reader = b->readers; reader < b->readers + b->reader_count; reader++)
    GS_EACH (string, reader->scan.strings)
      GS_PUSH(b->arena, &defaults, *string);
  GS_EACH (string, defaults)
    if (!gs_contains(strings, *string))
      GS_PUSH(b->arena, strings, *string);
  const char *foreign = "other";
  while (gs_contains(strings, foreign))
    foreign = gs_format(b->arena, "%s_", foreign);
  GS_PUSH(b->arena, strings, foreign);
}

gs_space gs_space_of(gs_arena *arena, const gs_subject *subject, const gs_space_options *options) {
  gs_space space = {.subject = *subject, .limit = GS_MAX_DIM};
  builder b = {arena, &space, options, gs_find_rule(subject->book, GS_RULE_SIGNATURE, subject->op, subject->first)};
  b.readers[b.reader_count++].subject = *subject;
  if (options->other)
    b.readers[b.reader_count++].subject = *options->other;
  for (struct reader *reader = b.readers; reader < b.readers + b.reader_count; reader++)
    gs_scan_rule(arena, reader->subject.book, reader->subject.rule, true, &reader->scan);
  add_parameters(&b);
  collect_strings(&b);
  space.slot_count = space.first_form_slot = 1 + space.parameters.count;
  GS_EACH (parameter, space.parameters) {
    parameter->first_slot = space.slot_count;
    space.slot_count += parameter->most;
  }
  return space;
}
