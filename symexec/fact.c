#include "symexec/fact.h"

#include <math.h>
#include <string.h>

gs_fact *gs_unknown_fact(gs_path *path) {
  gs_fact *fact = GS_NEW(path->arena, gs_fact);
  fact->low = -INFINITY;
  fact->high = INFINITY;
  return fact;
}

gs_fact *gs_tensor_fact(gs_path *path, gs_term dtype, const gs_term *dims, size_t rank) {
  const gs_dtype_info *info = gs_dtype_about(dtype.node ? GS_UNDEFINED : dtype.value);
  gs_fact *fact = GS_NEW(path->arena, gs_fact);
  *fact = (gs_fact){GS_TYPE_TENSOR, dtype, true, rank, dims, .low = info->lowest, .high = info->highest};
  return fact;
}

gs_fact *gs_concrete_fact(gs_path *path, gs_dtype dtype, const int64_t *dims, size_t rank) {
  gs_term *terms = GS_ARRAY(path->arena, gs_term, rank);
  for (size_t i = 0; i < rank; i++)
    terms[i] = gs_const(dims[i]);
  return gs_tensor_fact(path, gs_const(dtype), terms, rank);
}

static bool is_numeric(const gs_tensor *tensor) {
  return !tensor->missing && gs_dtype_about(tensor->dtype)->kind != GS_CLASS_OTHER;
}

gs_fact *gs_constant_fact(gs_path *path, const gs_tensor *tensor) {
  gs_fact *fact = gs_concrete_fact(path, tensor->dtype, tensor->dims.items, tensor->dims.count);
  fact->constant = true;
  fact->data = tensor;
  size_t count = gs_tensor_count(tensor);
  if (!is_numeric(tensor) || count > GS_MAX_VALUES)
    return fact;
  gs_val *items = GS_ARRAY(path->arena, gs_val, count);
  bool real = gs_dtype_is_float(tensor->dtype);
  for (size_t i = 0; i < count; i++) {
    items[i] = real ? gs_real_val(gs_tensor_real(tensor, i)) : gs_int_val(gs_const(gs_tensor_int(tensor, i)));
    if (tensor->dtype == GS_UINT64 && items[i].term.value < 0)
      return fact; // too large for a term
  }
  fact->values = gs_list_val(items, count);
  gs_bound_by_contents(fact);
  return fact;
}

// Weights take gigabytes, so whole rows of floats are compared at once. Returns how many elements that covered.
static size_t bound_by_rows(const gs_tensor *tensor, double *low, double *high) {
  enum { ROW = 16 };
  size_t count = tensor->dtype == GS_FLOAT ? gs_tensor_count(tensor) / ROW * ROW : 0;
  float row[ROW], lows[ROW], highs[ROW];
  for (size_t i = 0; i < ROW; i++) {
    lows[i] = INFINITY;
    highs[i] = -INFINITY;
  }
  for (size_t at = 0; at < count; at += ROW) {
    memcpy(row, (const char *)tensor->data + at * sizeof *row, sizeof row);
    for (size_t i = 0; i < ROW; i++) {
      lows[i] = row[i] < lows[i] ? row[i] : lows[i];
      highs[i] = row[i] > highs[i] ? row[i] : highs[i];
    }
  }
  for (size_t i = 0; count && i < ROW; i++) {
    *low = fmin(*low, lows[i]);
    *high = fmax(*high, highs[i]);
  }
  return count;
}

bool gs_bound_by_contents(gs_fact *fact) {
  double low = INFINITY, high = -INFINITY;
  if (fact->kind == GS_TYPE_TENSOR && fact->values.kind == GS_VAL_LIST) {
    for (size_t i = 0; i < fact->values.list.count; i++) {
      gs_val item = fact->values.list.items[i];
      if (item.kind != GS_VAL_REAL && gs_has_data(item.term))
        return false;
      low = fmin(low, item.kind == GS_VAL_REAL ? item.real : (double)gs_bounds(item.term).low);
      high = fmax(high, item.kind == GS_VAL_REAL ? item.real : (double)gs_bounds(item.term).high);
    }
  } else if (fact->data && is_numeric(fact->data)) {
    for (size_t i = bound_by_rows(fact->data, &low, &high), count = gs_tensor_count(fact->data); i < count; i++) {
      double value = gs_tensor_real(fact->data, i);
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
  } else {
    return false;
  }
  fact->low = low <= high ? low : 0;
  fact->high = low <= high ? high : 0;
  return true;
}

gs_term gs_data_dim(gs_path *path) { return gs_new_var(&path->terms, GS_VAR_DATA, "?", 0, GS_MAX_DIM); }

bool gs_same_val(gs_val a, gs_val b) {
  if (a.kind != b.kind || a.kind == GS_VAL_UNKNOWN)
    return false;
  if (a.kind == GS_VAL_LIST) {
    bool same = a.list.count == b.list.count;
    for (size_t i = 0; same && i < a.list.count; i++)
      same = gs_same_val(a.list.items[i], b.list.items[i]);
    return same;
  }
  if (a.kind == GS_VAL_FACT || a.kind == GS_VAL_GRAPH)
    return a.kind == GS_VAL_FACT ? a.fact == b.fact : a.graph == b.graph;
  return a.kind == GS_VAL_ABSENT || (a.kind == GS_VAL_REAL ? a.real == b.real : gs_same_term(a.term, b.term));
}

static gs_val merge_items(gs_path *path, gs_val a, gs_val b) {
  if (a.kind != GS_VAL_LIST || b.kind != GS_VAL_LIST || a.list.count != b.list.count)
    return GS_UNKNOWN;
  gs_val *items = GS_ARRAY(path->arena, gs_val, a.list.count);
  for (size_t i = 0; i < a.list.count; i++)
    items[i] = gs_fact_val(gs_merge_facts(path, a.list.items[i].fact, b.list.items[i].fact));
  return gs_list_val(items, a.list.count);
}

const gs_fact *gs_merge_facts(gs_path *path, const gs_fact *a, const gs_fact *b) {
  if (a == b || !a || !b)
    return a ? a : b;
  gs_fact *merged = gs_unknown_fact(path);
  if (a->kind != b->kind)
    return merged;
  merged->kind = a->kind;
  merged->dtype =
      gs_same_term(a->dtype, b->dtype) || (a->dtype.node && b->dtype.node) ? a->dtype : gs_const(GS_UNDEFINED);
  merged->element = gs_merge_facts(path, a->element, b->element);
  merged->low = fmin(a->low, b->low);
  merged->high = fmax(a->high, b->high);
  merged->ranked = a->ranked && b->ranked && a->rank == b->rank;
  merged->rank = merged->ranked ? a->rank : 0;
  gs_term *dims = GS_ARRAY(path->arena, gs_term, merged->rank);
  bool same_shape = merged->ranked;
  for (size_t i = 0; i < merged->rank; i++) {
    same_shape &= gs_same_term(a->dims[i], b->dims[i]);
    dims[i] = gs_same_term(a->dims[i], b->dims[i]) ? a->dims[i] : gs_data_dim(path);
  }
  merged->dims = dims;
  if (a->kind != GS_TYPE_TENSOR)
    merged->values = merge_items(path, a->values, b->values);
  else if (same_shape && gs_same_val(a->values, b->values))
    merged->values = a->values;
  return merged;
}

gs_term gs_same_type(gs_path *path, const gs_fact *a, const gs_fact *b) {
  if (!a || !b || a->kind != b->kind || a->kind == GS_TYPE_NONE)
    return GS_FALSE;
  if (a->element || b->element)
    return gs_same_type(path, a->element, b->element);
  if (!a->ranked || !b->ranked || a->rank != b->rank || gs_is(a->dtype, GS_UNDEFINED) || gs_is(b->dtype, GS_UNDEFINED))
    return GS_FALSE;
  gs_term same = gs_eq(&path->terms, a->dtype, b->dtype);
  for (size_t i = 0; i < a->rank && !gs_is(same, 0); i++)
    same = gs_and(&path->terms, same, gs_eq(&path->terms, a->dims[i], b->dims[i]));
  return same;
}

bool gs_fact_is_concrete(const gs_fact *fact) {
  bool concrete = fact->kind == GS_TYPE_TENSOR && fact->ranked && !fact->dtype.node && fact->dtype.value;
  for (size_t i = 0; concrete && i < fact->rank; i++)
    concrete = !fact->dims[i].node;
  return concrete;
}

static gs_dim dim_of(gs_arena *arena, const gs_path *path, gs_term term, const int64_t *witness) {
  int64_t size = term.value;
  if (gs_has_data(term))
    return (gs_dim){GS_DIM_UNKNOWN};
  if (!term.node || (witness && gs_evaluate(term, witness, &size)))
    return (gs_dim){GS_DIM_FIXED, size};
  gs_text text = {.arena = arena};
  gs_print_term(&text, &path->terms, term);
  return (gs_dim){GS_DIM_NAMED, .name = text.data};
}

gs_type gs_fact_type(gs_arena *arena, const gs_path *path, const gs_fact *fact, const int64_t *witness) {
  gs_type type = {.kind = fact->kind, .ranked = fact->ranked};
  gs_dim dtype = dim_of(arena, path, fact->dtype, witness);
  type.dtype = dtype.size > 0 && dtype.size < GS_DTYPE_COUNT ? (gs_dtype)dtype.size : GS_UNDEFINED;
  type.dtype_variable = dtype.name;
  for (size_t i = 0; i < fact->rank; i++)
    GS_PUSH(arena, &type.dims, dim_of(arena, path, fact->dims[i], witness));
  if (fact->element) {
    gs_type element = gs_fact_type(arena, path, fact->element, witness);
    type.element = gs_duplicate(arena, &element, 1, sizeof element);
  }
  return type;
}

gs_fact *gs_type_fact(gs_path *path, const gs_type *type) {
  if (!type || type->kind == GS_TYPE_NONE)
    return gs_unknown_fact(path);
  gs_term *dims = GS_ARRAY(path->arena, gs_term, type->dims.count);
  for (size_t i = 0; i < type->dims.count; i++)
    dims[i] = type->dims.items[i].kind == GS_DIM_FIXED ? gs_const(type->dims.items[i].size) : gs_data_dim(path);
  gs_fact *fact = gs_tensor_fact(path, gs_const(type->dtype), dims, type->dims.count);
  fact->kind = type->kind == GS_TYPE_SPARSE ? GS_TYPE_TENSOR : type->kind;
  fact->ranked = type->ranked && fact->kind == GS_TYPE_TENSOR;
  if (fact->kind != GS_TYPE_TENSOR)
    fact->element = gs_type_fact(path, type->element);
  return fact;
}

gs_term gs_element_dtype(const gs_fact *fact) {
  while (fact->element)
    fact = fact->element;
  return fact->dtype;
}

bool gs_attr_is_list(gs_attr_kind kind) {
  return (kind >= GS_ATTR_FLOATS && kind <= GS_ATTR_GRAPHS) || kind == GS_ATTR_SPARSE_TENSORS || kind == GS_ATTR_TYPES;
}

gs_val gs_attr_val(gs_path *path, const gs_attr *attr) {
  size_t step = attr->kind == GS_ATTR_SPARSE_TENSOR || attr->kind == GS_ATTR_SPARSE_TENSORS ? 3 : 1, count = 0;
  size_t room = attr->ints.count + attr->floats.count + attr->strings.count + attr->tensors.count + attr->graphs.count +
                attr->types.count;
  gs_val *items = GS_ARRAY(path->arena, gs_val, room);
  GS_EACH (value, attr->ints)
    items[count++] = gs_int_val(gs_const(*value));
  GS_EACH (value, attr->floats)
    items[count++] = gs_real_val(*value);
  // A long list of strings, such as a vocabulary, matters only for its length.
  GS_EACH (value, attr->strings)
    items[count++] = room > GS_MAX_VALUES ? GS_UNKNOWN : gs_string_val(path, value->data);
  for (size_t i = 0; i < attr->tensors.count; i += step)
    items[count++] = gs_fact_val(gs_constant_fact(path, &attr->tensors.items[i]));
  GS_EACH (graph, attr->graphs)
    items[count++] = (gs_val){GS_VAL_GRAPH, .graph = *graph};
  GS_EACH (type, attr->types)
    items[count++] = gs_fact_val(gs_type_fact(path, type));
  return gs_attr_is_list(attr->kind) ? gs_list_val(items, count) : count ? items[0] : GS_UNKNOWN;
}

static bool append_item(gs_arena *arena, const gs_path *path, gs_val item, const int64_t *witness, gs_attr *attr) {
  int64_t number = 0;
  bool is_term = item.kind == GS_VAL_INT || item.kind == GS_VAL_BOOL || item.kind == GS_VAL_STRING;
  if (is_term ? (item.term.node && !witness) || !gs_evaluate(item.term, witness, &number) : item.kind != GS_VAL_REAL)
    return false;
  if (attr->kind == GS_ATTR_STRING || attr->kind == GS_ATTR_STRINGS) {
    if (item.kind != GS_VAL_STRING || number < 0 || (size_t)number >= path->terms.strings.count)
      return false;
    const char *text = gs_strdup(arena, path->terms.strings.items[number]);
    GS_PUSH(arena, &attr->strings, (gs_bytes){text, strlen(text)});
    return true;
  }
  if (attr->kind == GS_ATTR_FLOAT || attr->kind == GS_ATTR_FLOATS)
    GS_PUSH(arena, &attr->floats, is_term ? (float)number : (float)item.real);
  else if (is_term && (attr->kind == GS_ATTR_INT || attr->kind == GS_ATTR_INTS))
    GS_PUSH(arena, &attr->ints, number);
  else
    return false;
  return item.kind != GS_VAL_STRING;
}

gs_attr_kind gs_attr_kind_of(gs_val value) {
  if (value.kind != GS_VAL_LIST)
    return value.kind == GS_VAL_REAL ? GS_ATTR_FLOAT : value.kind == GS_VAL_STRING ? GS_ATTR_STRING : GS_ATTR_INT;
  for (size_t i = 0; i < value.list.count; i++)
    if (value.list.items[i].kind == GS_VAL_REAL || value.list.items[i].kind == GS_VAL_STRING)
      return value.list.items[i].kind == GS_VAL_REAL ? GS_ATTR_FLOATS : GS_ATTR_STRINGS;
  return GS_ATTR_INTS;
}

bool gs_val_attr(gs_arena *arena, const gs_path *path, gs_val value, const int64_t *witness, gs_attr_kind kind,
                 gs_attr *attr) {
  *attr = (gs_attr){attr->name, kind ? kind : gs_attr_kind_of(value), .span = attr->span};
  if (gs_attr_is_list(attr->kind) != (value.kind == GS_VAL_LIST))
    return false;
  if (value.kind != GS_VAL_LIST)
    return append_item(arena, path, value, witness, attr);
  for (size_t i = 0; i < value.list.count; i++)
    if (!append_item(arena, path, value.list.items[i], witness, attr))
      return false;
  return true;
}

void gs_print_val(gs_text *out, const gs_path *path, gs_val value) {
  if (value.kind == GS_VAL_LIST) {
    gs_put(out, "[");
    for (size_t i = 0; i < value.list.count; i++) {
      gs_put(out, i ? ", " : "");
      gs_print_val(out, path, value.list.items[i]);
    }
    gs_put(out, "]");
  } else if (value.kind == GS_VAL_FACT) {
    gs_type type = gs_fact_type(out->arena, path, value.fact, NULL);
    gs_print_type(out, &type);
  } else if (value.kind == GS_VAL_REAL) {
    gs_print_real(out, value.real, value.real == (float)value.real);
  } else if (value.kind == GS_VAL_UNKNOWN || value.kind == GS_VAL_ABSENT || value.kind == GS_VAL_GRAPH) {
    gs_put(out, value.kind == GS_VAL_UNKNOWN ? "unknown" : value.kind == GS_VAL_ABSENT ? "absent" : "a graph");
  } else if (value.kind == GS_VAL_STRING && !value.term.node) {
    gs_putf(out, "\"%s\"", path->terms.strings.items[value.term.value]);
  } else if (value.kind == GS_VAL_BOOL && !value.term.node) {
    gs_put(out, value.term.value ? "true" : "false");
  } else {
    gs_print_term(out, &path->terms, value.term);
  }
}
