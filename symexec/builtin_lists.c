// The language's functions on lists and strings.
#include <string.h>

#include "symexec/eval.h"

enum { MAX_MADE = 4096, MAX_ABSORBED = 6 };

static gs_val number(int64_t value) { return gs_int_val(gs_const(value)); }

static gs_val *new_items(gs_eval *eval, size_t count) { return GS_ARRAY(eval->path->arena, gs_val, count); }

static gs_val length(GS_BUILTIN_PARAMETERS) { return number((int64_t)args[0].list.count); }

static gs_val fold(gs_eval *eval, gs_val list, gs_expr_kind kind, gs_val result) {
  for (size_t i = 0; i < list.list.count; i++)
    result = (kind >= GS_EXPR_AND ? gs_connect : gs_arithmetic)(eval, kind, result, list.list.items[i]);
  return result;
}

static gs_val sum(GS_BUILTIN_PARAMETERS) { return fold(eval, args[0], GS_EXPR_ADD, number(0)); }

static gs_val product(GS_BUILTIN_PARAMETERS) { return fold(eval, args[0], GS_EXPR_MUL, number(1)); }

static gs_val all(GS_BUILTIN_PARAMETERS) { return fold(eval, args[0], GS_EXPR_AND, gs_bool_val(GS_TRUE)); }

static gs_val any(GS_BUILTIN_PARAMETERS) { return fold(eval, args[0], GS_EXPR_OR, gs_bool_val(GS_FALSE)); }

static gs_val reverse(GS_BUILTIN_PARAMETERS) {
  size_t size = args[0].list.count;
  gs_val *items = new_items(eval, size);
  for (size_t i = 0; i < size; i++)
    items[i] = args[0].list.items[size - 1 - i];
  return gs_list_val(items, size);
}

static gs_val distinct(GS_BUILTIN_PARAMETERS) {
  const gs_val *items = args[0].list.items;
  gs_val result = gs_bool_val(GS_TRUE);
  if (args[0].list.count > MAX_MADE)
    return GS_UNKNOWN;
  for (size_t i = 0; i < args[0].list.count; i++)
    for (size_t j = 0; j < i; j++)
      result = gs_connect(eval, GS_EXPR_AND, result, gs_compare_vals(eval, GS_EXPR_NE, items[j], items[i]));
  return result;
}

static gs_val flatten(GS_BUILTIN_PARAMETERS) { return fold(eval, args[0], GS_EXPR_ADD, gs_list_val(NULL, 0)); }

static bool pin_length(gs_eval *eval, gs_val value, size_t *size) {
  int64_t pinned;
  if (!gs_pin_val(eval, value, &pinned))
    return false;
  if (pinned > MAX_MADE)
    gs_give_up(eval, "a list in its rule grows too long");
  *size = pinned < 0 ? 0 : (size_t)pinned;
  return pinned <= MAX_MADE;
}

static gs_val range(GS_BUILTIN_PARAMETERS) {
  gs_val first = count == 2 ? args[0] : number(0);
  size_t size;
  if (!pin_length(eval, gs_arithmetic(eval, GS_EXPR_SUB, args[count - 1], first), &size))
    return GS_UNKNOWN;
  gs_val *items = new_items(eval, size);
  for (size_t i = 0; i < size; i++)
    items[i] = gs_arithmetic(eval, GS_EXPR_ADD, first, number((int64_t)i));
  return gs_list_val(items, size);
}

static gs_val repeat(GS_BUILTIN_PARAMETERS) {
  size_t size;
  if (!pin_length(eval, args[1], &size))
    return GS_UNKNOWN;
  gs_val *items = new_items(eval, size);
  for (size_t i = 0; i < size; i++)
    items[i] = args[0];
  return gs_list_val(items, size);
}

// As long as the shortest list.
static gs_val zip(GS_BUILTIN_PARAMETERS) {
  size_t size = args[0].list.count;
  for (size_t k = 1; k < count; k++)
    size = args[k].list.count < size ? args[k].list.count : size;
  gs_val *rows = new_items(eval, size), *cells = new_items(eval, size * count);
  for (size_t i = 0; i < size; i++) {
    for (size_t k = 0; k < count; k++)
      cells[i * count + k] = args[k].list.items[i];
    rows[i] = gs_list_val(cells + i * count, count);
  }
  return gs_list_val(rows, size);
}

static gs_val index_of(GS_BUILTIN_PARAMETERS) {
  gs_val position = number(-1);
  for (size_t i = args[0].list.count; i-- > 0;) {
    gs_val found = gs_compare_vals(eval, GS_EXPR_EQ, args[0].list.items[i], args[1]);
    position = found.kind == GS_VAL_BOOL ? gs_select(eval, found.term, number((int64_t)i), position) : GS_UNKNOWN;
  }
  return position;
}

// A sorting network, so that it also sorts symbolic items.
static gs_val sorted(GS_BUILTIN_PARAMETERS) {
  size_t size = args[0].list.count;
  if (size > MAX_MADE)
    return GS_UNKNOWN;
  gs_val *items = gs_duplicate(eval->path->arena, args[0].list.items, size, sizeof *items);
  for (size_t i = 1; i < size; i++)
    for (size_t j = i; j > 0; j--) {
      gs_val a = items[j - 1], b = items[j], ordered = gs_compare_vals(eval, GS_EXPR_LE, a, b);
      if (ordered.kind != GS_VAL_BOOL)
        return GS_UNKNOWN;
      items[j - 1] = gs_select(eval, ordered.term, a, b);
      items[j] = gs_select(eval, ordered.term, b, a);
    }
  return gs_list_val(items, size);
}

// Whether `a` came from broadcasting `b` with something, so that doing it again changes nothing.
static bool absorbs(gs_term a, gs_term b, int depth) {
  if (gs_same_term(a, b))
    return true;
  return depth && a.node && a.node->is_broadcast &&
         (absorbs(a.node->args[1], b, depth - 1) || absorbs(a.node->args[2], b, depth - 1));
}

// Sets `fits` to false if the two cannot broadcast.
static gs_val broadcast_dims(gs_eval *eval, gs_val left, gs_val right, gs_term *fits) {
  bool left_known = gs_expect(eval, left, GS_VAL_INT, "broadcast"),
       right_known = gs_expect(eval, right, GS_VAL_INT, "broadcast");
  if (!left_known || !right_known)
    return gs_give_up(eval, NULL);
  gs_terms *terms = &eval->path->terms;
  gs_term a = left.term, b = right.term, one = gs_const(1);
  if (gs_is(b, 1) || absorbs(a, b, MAX_ABSORBED))
    return left;
  if (gs_is(a, 1) || absorbs(b, a, MAX_ABSORBED))
    return right;
  gs_term a_is_one = gs_eq(terms, a, one), b_is_one = gs_eq(terms, b, one);
  *fits = gs_and(terms, *fits, gs_or(terms, gs_eq(terms, a, b), gs_or(terms, a_is_one, b_is_one)));
  if (gs_is(b_is_one, 0) && !gs_is(a_is_one, 0))
    return right;
  uint32_t older = terms->node_count;
  gs_term both = gs_if(terms, a_is_one, b, a);
  bool assumed = eval->path->assuming && !eval->path->guard.node && !eval->quiet;
  if (assumed && both.node && both.node->id >= older)
    ((gs_term_node *)both.node)->is_broadcast = both.node->kind == GS_TERM_IF;
  return gs_int_val(both);
}

static gs_val broadcast(GS_BUILTIN_PARAMETERS) {
  gs_val shape = args[0];
  for (size_t k = 1; k < count; k++) {
    gs_val other = args[k];
    size_t rank = shape.list.count > other.list.count ? shape.list.count : other.list.count;
    gs_val *dims = new_items(eval, rank);
    gs_term fits = GS_TRUE;
    for (size_t back = 1; back <= rank; back++)
      dims[rank - back] =
          broadcast_dims(eval, back <= shape.list.count ? shape.list.items[shape.list.count - back] : number(1),
                         back <= other.list.count ? other.list.items[other.list.count - back] : number(1), &fits);
    bool explain = gs_is(fits, 0) && eval->path->explaining;
    if (!gs_demand(eval, eval->kind, fits, "shapes %s and %s do not broadcast", explain ? gs_val_text(eval, shape) : "",
                   explain ? gs_val_text(eval, other) : ""))
      return GS_UNKNOWN;
    shape = gs_list_val(dims, rank);
  }
  return shape;
}

// A symbolic string is not tried case by case: the cases are only the strings that the path has met.
static const char *text_of(gs_eval *eval, gs_val string) {
  gs_term term = gs_substitute(&eval->path->terms, string.term, NULL);
  const gs_strings *strings = &eval->path->terms.strings;
  return !term.node && (size_t)term.value < strings->count ? strings->items[term.value] : NULL;
}

static gs_val chars(GS_BUILTIN_PARAMETERS) {
  const char *text = text_of(eval, args[0]);
  if (!text)
    return GS_UNKNOWN;
  size_t size = strlen(text);
  gs_val *items = new_items(eval, size);
  for (size_t i = 0; i < size; i++)
    items[i] = number((unsigned char)text[i]);
  return gs_list_val(items, size);
}

static gs_val split(GS_BUILTIN_PARAMETERS) {
  const char *text = text_of(eval, args[0]), *separator = text_of(eval, args[1]);
  if (!text || !separator)
    return GS_UNKNOWN;
  if (!*separator)
    return gs_fault(eval, "split needs a separator");
  gs_arena *arena = eval->path->arena;
  GS_VEC(gs_val) parts = {0};
  for (const char *end; (end = strstr(text, separator)); text = end + strlen(separator))
    GS_PUSH(arena, &parts, gs_string_val(eval->path, gs_strndup(arena, text, (size_t)(end - text))));
  GS_PUSH(arena, &parts, gs_string_val(eval->path, text));
  return gs_list_val(parts.items, parts.count);
}

const gs_builtin gs_list_builtins[] = {
    {"len", "l", 1, 1, length},
    {"sum", "l", 1, 1, sum},
    {"product", "l", 1, 1, product},
    {"all", "l", 1, 1, all},
    {"any", "l", 1, 1, any},
    {"reverse", "l", 1, 1, reverse},
    {"distinct", "l", 1, 1, distinct},
    {"flatten", "l", 1, 1, flatten},
    {"range", "i", 1, 2, range},
    {"repeat", "ai", 2, 2, repeat},
    {"zip", "l", 1, SIZE_MAX, zip},
    {"index", "lk", 2, 2, index_of},
    {"sorted", "l", 1, 1, sorted},
    {"broadcast", "l", 1, SIZE_MAX, broadcast},
    {"chars", "s", 1, 1, chars},
    {"split", "s", 2, 2, split},
    {0},
};
