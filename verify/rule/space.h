// The calls that can be made to an operator.
//
// A call has a layout, which is chosen, and numbers, which are variables. The layout is a row of slots: how many
// outputs there are, how often each parameter is given, and then the form (rank, length) of each thing given. Forms
// that are not decided yet are unknown, so a rule can reject a whole family of layouts in one run.
#pragma once

#include "symexec/exec.h"
#include "verify/rule/scan.h"

// The most tensors in a variadic input or output, or in a sequence.
#define GS_MAX_REPEAT 3
// The rows of a matrix whose elements are spelled out.
#define GS_SPELLED_ROWS 2

typedef struct gs_form {
  size_t level;      // the least bound on ranks that includes it
  gs_type_kind kind; // of an input or a tensor attribute
  bool open;         // a tensor of any rank; a container with any number of items
  size_t rank;
  size_t length;       // of a list, of a container, or of a tensor whose elements are spelled out
  bool spelled;        // a tensor whose elements are spelled out
  gs_dtype_set dtypes; // that such a tensor may have
  bool real;           // its elements are samples: `number` from position `ones` on, and 1 before it
  double number;
  size_t ones;
  const gs_expr *example; // from `def examples_OP_ATTRIBUTE`
} gs_form;

typedef struct gs_parameter {
  const char *name;
  gs_attr_kind attr;  // GS_ATTR_NONE for an input
  size_t least, most; // how often it is given
  bool read;          // by a rule
  bool needed;        // a rule gives this attribute no default
  bool sampled;       // its real forms and examples stand for values that they do not cover
  GS_VEC(gs_form) forms;
  size_t first_slot; // of its forms
} gs_parameter;

typedef struct gs_space {
  gs_subject subject;
  GS_VEC(gs_parameter) parameters; // the inputs in order, then the attributes
  gs_strings strings;              // what a string attribute may be; one of them is foreign to the rules
  size_t least_outputs, most_outputs;
  size_t slot_count;
  size_t first_form_slot;
  int64_t limit;       // on the magnitude of variables
  bool impossible;     // something that every call needs cannot be made
  const char *lacking; // NULL, or why some calls are missing
} gs_space;

typedef struct gs_space_options {
  const gs_subject *other; // NULL, or a second rule that the calls must tell apart
  size_t max_rank;
  bool thorough; // also vary what no rule reads
} gs_space_options;

gs_space gs_space_of(gs_arena *arena, const gs_subject *subject, const gs_space_options *options);
// The longest list among the forms of that level.
size_t gs_longest_list(size_t level);

// A layout holds one option for each slot. This is how many a slot has, given the slots before it.
size_t gs_slot_options(const gs_space *space, const size_t *layout, size_t slot);
// The parameter that a slot counts or gives a form to; NULL for the slot that counts outputs.
const gs_parameter *gs_slot_parameter(const gs_space *space, size_t slot);
// The form that the layout picks in a slot; NULL if that is no form slot, or its parameter is not given.
const gs_form *gs_slot_form(const gs_space *space, const size_t *layout, size_t slot);
// The call whose first `decided` slots, at least `first_form_slot`, are those of the layout.
gs_call gs_layout_call(gs_path *path, const gs_space *space, const size_t *layout, size_t decided);

// An execution of the subject's operator at `version` of its domain.
gs_exec gs_subject_exec(gs_path *path, const gs_subject *subject, int64_t version);
