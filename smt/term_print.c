// Terms in the syntax of the language.
#include <inttypes.h>

#include "smt/term_store.h"

// How tightly each form binds.
enum { CONDITIONAL, DISJUNCTION, CONJUNCTION, COMPARISON, SUM, PRODUCT, ATOM };

// Shared parts print once for each use, so the text of a large term is cut short.
enum { LONGEST_TEXT = 4000 };

typedef struct printer {
  gs_text *out;
  const gs_terms *terms;
  size_t limit;
} printer;

static void print(const printer *to, gs_term term, int level);

static uint64_t magnitude(int64_t value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }

// The parts of the sum whose sign is `side`, made positive, or all of them for a side of 0; then the constant.
static void print_sum(const printer *to, gs_linear sum, int side, int64_t constant) {
  size_t printed = 0, parts = constant != 0;
  for (size_t i = 0; i < sum.count; i++)
    parts += !side || (sum.coefficients[i] < 0) == (side < 0);
  for (int sign = 1; sign >= -1; sign -= 2)
    for (size_t i = 0; i < sum.count; i++) {
      if ((sum.coefficients[i] < 0) != (sign < 0) || side == -sign)
        continue;
      bool negative = sign < 0 && !side, scaled = magnitude(sum.coefficients[i]) != 1;
      gs_put(to->out, negative ? "-" : printed ? "+" : "");
      if (scaled)
        gs_putf(to->out, "%" PRIu64 "*", magnitude(sum.coefficients[i]));
      bool needs_atom = (scaled || (negative && !printed)) && !gs_is_kind(sum.args[i], GS_TERM_PRODUCT);
      print(to, sum.args[i], needs_atom ? ATOM : parts > 1 ? PRODUCT : SUM);
      printed++;
    }
  if (constant || !printed)
    gs_putf(to->out, printed ? "%+" PRId64 : "%" PRId64, constant);
}

// A dtype or a string variable is compared with a name, not a number.
static bool print_named_value(const printer *to, gs_linear sum, const char *symbol) {
  const gs_var *var = sum.count == 1 && sum.coefficients[0] == 1 ? sum.args[0].node->var : NULL;
  int64_t value = sum.constant < 0 ? -(sum.constant + 1) + 1 : -sum.constant;
  if (var && var->kind == GS_VAR_DTYPE)
    gs_putf(to->out, "%s %s %s", var->name, symbol, gs_dtype_name(value));
  else if (var && var->kind == GS_VAR_STRING && value >= 0 && (size_t)value < to->terms->strings.count)
    gs_putf(to->out, "%s %s \"%s\"", var->name, symbol, to->terms->strings.items[value]);
  else
    return false;
  return true;
}

// `term symbol 0`, with each part moved to the side where it is positive.
static void print_comparison(const printer *to, gs_term term, const char *symbol, const char *mirrored) {
  gs_linear sum = gs_linear_of(&term);
  if (symbol == mirrored && print_named_value(to, sum, symbol))
    return;
  size_t positive = 0;
  for (size_t i = 0; i < sum.count; i++)
    positive += sum.coefficients[i] > 0;
  bool constant_left = positive && positive < sum.count && sum.constant > 0;
  print_sum(to, sum, positive ? 1 : -1, constant_left ? sum.constant : 0);
  gs_putf(to->out, " %s ", positive ? symbol : mirrored);
  if (positive)
    print_sum(to, sum, -1, constant_left ? 0 : (int64_t) - (uint64_t)sum.constant);
  else
    gs_putf(to->out, "%" PRId64, sum.constant);
}

static void print_member(const printer *to, const gs_term_node *node) {
  print(to, node->args[0], SUM);
  const char *separator = "";
  gs_put(to->out, " in [");
  for (int dtype = 1; dtype < GS_DTYPE_COUNT; dtype++)
    if ((gs_dtype_set)node->constant & GS_DTYPE_BIT(dtype)) {
      gs_putf(to->out, "%s%s", separator, gs_dtype_name(dtype));
      separator = ", ";
    }
  gs_put(to->out, "]");
}

static void print_infix(const printer *to, const gs_term_node *node, const char *symbol, int first, int others) {
  for (size_t i = 0; i < node->count; i++) {
    gs_put(to->out, i ? symbol : "");
    print(to, node->args[i], i ? others : first);
  }
}

static void print_node(const printer *to, gs_term term) {
  const gs_term_node *node = term.node;
  const char *equal = "==", *unequal = "!=";
  switch (node->kind) {
  case GS_TERM_VAR:
    gs_put(to->out, node->var->name ? node->var->name : "?");
    break;
  case GS_TERM_SUM:
    print_sum(to, gs_linear_of(&term), 0, node->constant);
    break;
  case GS_TERM_PRODUCT:
    print_infix(to, node, "*", ATOM, ATOM);
    break;
  case GS_TERM_DIV:
  case GS_TERM_MOD:
    print_infix(to, node, node->kind == GS_TERM_DIV ? "/" : " % ", PRODUCT, ATOM);
    break;
  case GS_TERM_MIN:
  case GS_TERM_MAX:
    gs_put(to->out, node->kind == GS_TERM_MIN ? "min(" : "max(");
    print_infix(to, node, ", ", CONDITIONAL, CONDITIONAL);
    gs_put(to->out, ")");
    break;
  case GS_TERM_IF:
    for (size_t i = 0; i < 3; i++) {
      gs_put(to->out, i == 1 ? " ? " : i == 2 ? " : " : "");
      print(to, node->args[i], i == 2 ? CONDITIONAL : DISJUNCTION);
    }
    break;
  case GS_TERM_ZERO:
    print_comparison(to, node->args[0], equal, equal);
    break;
  case GS_TERM_AT_MOST:
    print_comparison(to, node->args[0], "<=", ">=");
    break;
  case GS_TERM_MEMBER:
    print_member(to, node);
    break;
  case GS_TERM_NOT:
    if (gs_is_kind(node->args[0], GS_TERM_ZERO)) {
      print_comparison(to, node->args[0].node->args[0], unequal, unequal);
      break;
    }
    gs_put(to->out, "!");
    print(to, node->args[0], ATOM);
    break;
  case GS_TERM_AND:
    print_infix(to, node, " && ", CONJUNCTION, CONJUNCTION);
    break;
  case GS_TERM_OR:
    print_infix(to, node, " || ", DISJUNCTION, DISJUNCTION);
    break;
  }
}

static void print(const printer *to, gs_term term, int level) {
  static const int levels[] = {
      [GS_TERM_VAR] = ATOM,           [GS_TERM_SUM] = SUM,           [GS_TERM_PRODUCT] = PRODUCT,
      [GS_TERM_DIV] = PRODUCT,        [GS_TERM_MOD] = PRODUCT,       [GS_TERM_MIN] = ATOM,
      [GS_TERM_MAX] = ATOM,           [GS_TERM_IF] = CONDITIONAL,    [GS_TERM_ZERO] = COMPARISON,
      [GS_TERM_AT_MOST] = COMPARISON, [GS_TERM_MEMBER] = COMPARISON, [GS_TERM_NOT] = COMPARISON,
      [GS_TERM_AND] = CONJUNCTION,    [GS_TERM_OR] = DISJUNCTION};
  if (!term.node) {
    gs_putf(to->out, "%" PRId64, term.value);
  } else if (to->out->size > to->limit) {
    gs_put(to->out, "...");
  } else {
    bool parenthesised = levels[term.node->kind] < level;
    gs_put(to->out, parenthesised ? "(" : "");
    print_node(to, term);
    gs_put(to->out, parenthesised ? ")" : "");
  }
}

void gs_print_term(gs_text *out, const gs_terms *terms, gs_term term) {
  print(&(printer){out, terms, out->size + LONGEST_TEXT}, term, CONDITIONAL);
}

const char *gs_term_text(const gs_terms *terms, gs_term term) {
  gs_text text = {.arena = terms->arena};
  gs_print_term(&text, terms, term);
  return gs_text_string(&text);
}
