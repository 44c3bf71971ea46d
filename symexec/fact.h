// What is known of a tensor during symbolic execution, and the values that expressions have.
#pragma once

#include "smt/path.h"

// Tensors of more elements than this carry no symbolic values.
#define GS_MAX_VALUES 64

typedef struct gs_fact gs_fact;
typedef struct gs_val gs_val;

typedef enum gs_val_kind {
  GS_VAL_UNKNOWN, // spreads through every operation
  GS_VAL_ABSENT,  // an optional input or attribute that was left out
  GS_VAL_INT,     // term; dtypes too
  GS_VAL_BOOL,    // term
  GS_VAL_STRING,  // term: see gs_string_number
  GS_VAL_REAL,    // always concrete
  GS_VAL_LIST,
  GS_VAL_FACT,
  GS_VAL_GRAPH,
} gs_val_kind;

struct gs_val {
  gs_val_kind kind;
  union {
    gs_term term;
    double real;
    struct {
      const gs_val *items;
      size_t count;
    } list;
    const gs_fact *fact;
    const gs_graph *graph;
  };
};

static inline gs_val gs_int_val(gs_term term) { return (gs_val){.kind = GS_VAL_INT, .term = term}; }
static inline gs_val gs_bool_val(gs_term term) { return (gs_val){.kind = GS_VAL_BOOL, .term = term}; }
static inline gs_val gs_real_val(double real) { return (gs_val){.kind = GS_VAL_REAL, .real = real}; }
static inline gs_val gs_fact_val(const gs_fact *fact) { return (gs_val){.kind = GS_VAL_FACT, .fact = fact}; }
static inline gs_val gs_list_val(const gs_val *items, size_t count) {
  return (gs_val){.kind = GS_VAL_LIST, .list = {items, count}};
}
static inline gs_val gs_string_val(gs_path *path, const char *string) {
  return (gs_val){.kind = GS_VAL_STRING, .term = gs_const(gs_string_number(&path->terms, string))};
}
#define GS_UNKNOWN ((gs_val){.kind = GS_VAL_UNKNOWN})
#define GS_ABSENT ((gs_val){.kind = GS_VAL_ABSENT})

struct gs_fact {
  gs_type_kind kind; // GS_TYPE_NONE: nothing is known
  gs_term dtype;     // the constant GS_UNDEFINED when not known
  bool ranked;
  size_t rank;
  const gs_term *dims;    // one that is not known is a GS_VAR_DATA
  const gs_fact *element; // what every element of a sequence, an optional or a map has in common
  // A list, or unknown. Of a tensor: its elements in row-major order, each an INT (bools too) or a REAL. Of a sequence
  // or an optional: its items, each a FACT.
  gs_val values;
  gs_val stand_ins;      // the symbols that `values()` made for elements that are not known
  const gs_tensor *data; // of an initializer or a tensor attribute
  bool constant;         // no run-time input's values reach it, so a compiler can fold it
  double low, high;      // bounds on the elements, when the execution tracks ranges
};

// A tensor with these dimensions, which are not copied, and any values.
gs_fact *gs_tensor_fact(gs_path *path, gs_term dtype, const gs_term *dims, size_t rank);
gs_fact *gs_concrete_fact(gs_path *path, gs_dtype dtype, const int64_t *dims, size_t rank);
gs_fact *gs_unknown_fact(gs_path *path);
gs_fact *gs_constant_fact(gs_path *path, const gs_tensor *tensor);
// A fact with the type's fixed dimensions, and data-dependent ones for the rest.
gs_fact *gs_type_fact(gs_path *path, const gs_type *type);
gs_term gs_data_dim(gs_path *path);
// Sets `low` and `high` from the fact's values or data. False if it has neither.
bool gs_bound_by_contents(gs_fact *fact);
// The dtype of a tensor, or of the tensors in a container.
gs_term gs_element_dtype(const gs_fact *fact);
// What holds of a value that is either `a` or `b`.
const gs_fact *gs_merge_facts(gs_path *path, const gs_fact *a, const gs_fact *b);
// The condition that two facts have the same kind, dtype and shape; false where either leaves that open.
gs_term gs_same_type(gs_path *path, const gs_fact *a, const gs_fact *b);
// Whether the dtype and every dimension are constants.
bool gs_fact_is_concrete(const gs_fact *fact);
// The fact as a declared type. With a witness, dimensions are numbers. Without one, a dimension that is no constant is
// named by its text ("N", "2*N+1"), or unknown if it depends on data.
gs_type gs_fact_type(gs_arena *arena, const gs_path *path, const gs_fact *fact, const int64_t *witness);

// The value of an attribute that has no `expr`. Tensors and types become facts.
gs_val gs_attr_val(gs_path *path, const gs_attr *attr);
// The attribute that an INT, REAL, STRING or a list of them stands for under the witness. GS_ATTR_NONE as `kind` takes
// the kind from the value. False for any other value.
bool gs_val_attr(gs_arena *arena, const gs_path *path, gs_val value, const int64_t *witness, gs_attr_kind kind,
                 gs_attr *attr);
gs_attr_kind gs_attr_kind_of(gs_val value);
bool gs_attr_is_list(gs_attr_kind kind);
// Whether two values are known, and the same term for term.
bool gs_same_val(gs_val a, gs_val b);
void gs_print_val(gs_text *out, const gs_path *path, gs_val value);
