// Names, conditionals, calls and clauses.
#include "symexec/eval.h"

enum { MAX_CALL_DEPTH = 200, MAX_STEPS = 5000000, MAX_ARGUMENTS = 16 };

gs_eval gs_eval_for(gs_exec *exec, const gs_call *call) {
  return (gs_eval){exec,
                   exec->path,
                   exec->rules,
                   call,
                   call ? call->version : gs_opset_version(&exec->opsets, ""),
                   .kind = GS_NEED_RULE,
                   .safety_kind = GS_NEED_SAFETY,
                   .span = call && call->node ? call->node->span : GS_NOWHERE};
}

void gs_bind(gs_eval *eval, const char *name, gs_val value) {
  gs_binding *binding = GS_NEW(eval->path->arena, gs_binding);
  *binding = (gs_binding){eval->bindings, gs_key_of(name), name, value};
  eval->bindings = binding;
}

static inline const gs_val *find(const gs_binding *binding, const char *name, gs_key key) {
  for (; binding; binding = binding->next)
    if (gs_same_keyed(binding->key, binding->name, key, name))
      return &binding->value;
  return NULL;
}

const gs_val *gs_bound(const gs_eval *eval, const char *name) { return find(eval->bindings, name, gs_key_of(name)); }

const char *gs_val_text(const gs_eval *eval, gs_val value) {
  gs_text text = {.arena = eval->path->arena};
  gs_print_val(&text, eval->path, value);
  return gs_text_string(&text);
}

static const gs_node *node_of(const gs_eval *eval) { return eval->call ? eval->call->node : NULL; }

static bool constrain(gs_eval *eval, gs_constraint_kind kind, gs_term condition, const char *reason) {
  gs_constraint constraint = {condition,       kind, .node = node_of(eval), .clause = eval->clause, .span = eval->span,
                              .reason = reason};
  if (!eval->quiet)
    gs_constrain(eval->path, constraint);
  eval->stopped |= gs_is(condition, 0) || eval->path->dead;
  return !eval->stopped;
}

static bool wants_reason(const gs_eval *eval, gs_term condition) {
  return gs_is(condition, 0) && eval->path->explaining && !eval->quiet && !eval->path->guard.node;
}

bool gs_demand(gs_eval *eval, gs_constraint_kind kind, gs_term condition, const char *format, ...) {
  if (gs_is(condition, 1) || eval->stopped)
    return !eval->stopped;
  va_list arguments;
  va_start(arguments, format);
  const char *reason = wants_reason(eval, condition) ? gs_vformat(eval->path->arena, format, arguments) : NULL;
  va_end(arguments);
  return constrain(eval, kind, condition, reason);
}

gs_val gs_fault(gs_eval *eval, const char *format, ...) {
  if (eval->stopped)
    return GS_UNKNOWN;
  va_list arguments;
  va_start(arguments, format);
  const char *reason = gs_vformat(eval->path->arena, format, arguments);
  va_end(arguments);
  if (eval->call)
    reason = gs_format(eval->path->arena, "mistake in the rule for %s: %s", eval->call->op, reason);
  gs_add_doubt(eval->path, (gs_doubt){node_of(eval), eval->clause ? eval->clause->span : eval->span, reason, true});
  eval->stopped = true;
  return GS_UNKNOWN;
}

gs_val gs_give_up(gs_eval *eval, const char *reason) {
  if (!eval->quiet && !eval->stopped && (reason || !eval->path->doubts.count))
    gs_add_doubt(eval->path, (gs_doubt){node_of(eval), eval->span,
                                        reason ? reason : "it depends on a shape or on values that are not known"});
  return GS_UNKNOWN;
}

void gs_wrong_kind(gs_eval *eval, gs_val value, gs_val_kind kind, const char *user) {
  static const char *const names[] = {
      [GS_VAL_INT] = "an integer", [GS_VAL_BOOL] = "a condition", [GS_VAL_STRING] = "a string",
      [GS_VAL_REAL] = "a number",  [GS_VAL_LIST] = "a list",      [GS_VAL_FACT] = "a tensor",
      [GS_VAL_GRAPH] = "a graph"};
  if (value.kind != GS_VAL_UNKNOWN)
    gs_fault(eval, "%s needs %s, not %s", user, names[kind], gs_val_text(eval, value));
}

bool gs_pin_val(gs_eval *eval, gs_val value, int64_t *number) {
  if (value.kind != GS_VAL_BOOL && value.kind != GS_VAL_STRING && !gs_expect(eval, value, GS_VAL_INT, "this"))
    return false;
  *number = value.term.value;
  if (!value.term.node)
    return true;
  gs_trail *trail = eval->path->trail;
  if (eval->quiet)
    eval->path->trail = NULL;
  bool pinned = gs_pin(eval->path, value.term, number);
  eval->path->trail = trail;
  eval->stopped |= eval->path->dead;
  return pinned;
}

// `locals` are the variables of comprehensions and the parameters of a definition; they live on the C stack.
static void evaluate_into(gs_eval *eval, const gs_binding *locals, const gs_expr *expr, gs_val *value);
static bool run_clause(gs_eval *eval, const gs_clause *clause);

static inline gs_val evaluate(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  gs_val value;
  evaluate_into(eval, locals, expr, &value);
  return value;
}

_Static_assert(sizeof(gs_val) == offsetof(gs_val, term) + sizeof(gs_term), "a term spans the whole union");

// Assignment would read with one wide load what narrow stores have just written, which stalls the processor.
static inline void move(gs_val *to, const volatile gs_val *from) {
  to->kind = from->kind;
  to->term.node = from->term.node;
  to->term.value = from->term.value;
}

// What a path has pinned is a constant from then on.
static inline void settle(gs_val *value) {
  if ((value->kind == GS_VAL_INT || value->kind == GS_VAL_STRING) && value->term.node && value->term.node->var) {
    gs_interval range = value->term.node->var->current;
    if (range.low == range.high)
      value->term = gs_const(range.low);
  }
}

static gs_val call_def(gs_eval *eval, const gs_def *def, const gs_val *args, size_t count) {
  if (count != def->parameters.count)
    return gs_fault(eval, "'%s' takes %zu arguments, not %zu", def->name, def->parameters.count, count);
  if (eval->depth >= MAX_CALL_DEPTH)
    return gs_give_up(eval, "definitions call each other too deeply");
  gs_binding parameters[MAX_ARGUMENTS];
  gs_eval inner = *eval;
  inner.bindings = NULL;
  inner.resolve = NULL;
  inner.depth++;
  for (size_t i = 0; i < count; i++) {
    const char *name = def->parameters.items[i];
    parameters[i] = (gs_binding){inner.bindings, gs_key_of(name), name, args[i]};
    inner.bindings = &parameters[i];
  }
  GS_EACH (clause, def->clauses)
    if (!run_clause(&inner, clause))
      break;
  gs_val result = evaluate(&inner, NULL, def->result);
  eval->stopped = inner.stopped;
  eval->steps = inner.steps;
  return result;
}

static gs_val call_helper(gs_eval *eval, const gs_clause *helper, const gs_val *args, size_t count) {
  if (count != helper->parameters.count || eval->depth >= MAX_CALL_DEPTH)
    return gs_fault(eval, "'%s' is called before its `where`", helper->name);
  gs_binding parameters[MAX_ARGUMENTS];
  const gs_binding *locals = NULL;
  for (size_t i = 0; i < count; i++) {
    const char *name = helper->parameters.items[i];
    parameters[i] = (gs_binding){locals, gs_key_of(name), name, args[i]};
    locals = &parameters[i];
  }
  eval->depth++;
  gs_val result = evaluate(eval, locals, helper->expr);
  eval->depth--;
  return result;
}

static gs_val call_builtin(gs_eval *eval, const gs_builtin *builtin, const gs_val *args, size_t count) {
  if (count < builtin->least || count > builtin->most)
    return gs_fault(eval, "'%s' does not take %zu arguments", builtin->name, count);
  gs_val result;
  if (eval->formula && eval->formula->call(eval, builtin->name, args, count, &result))
    return result;
  if (!builtin->call)
    return gs_fault(eval, "'%s' belongs in an `element` clause", builtin->name);
  const char *letter = builtin->parameters;
  for (size_t i = 0; i < count; i++, letter += letter[1] != '\0') {
    if (*letter == 'a' || (*letter == 'k' && args[i].kind != GS_VAL_UNKNOWN))
      continue;
    gs_val_kind kind = *letter == 'l'   ? GS_VAL_LIST
                       : *letter == 't' ? GS_VAL_FACT
                       : *letter == 'g' ? GS_VAL_GRAPH
                       : *letter == 's' ? GS_VAL_STRING
                                        : GS_VAL_INT;
    if (!gs_expect(eval, args[i], kind, builtin->name))
      return GS_UNKNOWN;
  }
  return builtin->call(eval, args, count);
}

static gs_val evaluate_call(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  const gs_meaning *meaning = gs_find_meaning(eval->rules, expr->name, expr->key);
  size_t count = expr->operands.count;
  // A definition has no `resolve`, and so does not see the rule's helpers.
  const gs_clause *helper = eval->formula && eval->resolve ? eval->formula->helper(eval, expr->name) : NULL;
  if (!helper && (!meaning || (!meaning->def && !meaning->builtin)))
    return gs_fault(eval, "there is no function '%s'", expr->name);
  if (count > MAX_ARGUMENTS)
    return gs_fault(eval, "a call may have at most %d arguments", MAX_ARGUMENTS);
  gs_val args[MAX_ARGUMENTS];
  for (size_t i = 0; i < count; i++)
    evaluate_into(eval, locals, expr->operands.items[i], &args[i]);
  if (eval->stopped)
    return GS_UNKNOWN;
  if (helper)
    return call_helper(eval, helper, args, count);
  return meaning->def ? call_def(eval, meaning->def, args, count) : call_builtin(eval, meaning->builtin, args, count);
}

static gs_val evaluate_unbound(gs_eval *eval, const gs_expr *expr) {
  gs_val value;
  if (eval->resolve && eval->resolve(eval, expr->name, &value))
    return value;
  const gs_meaning *meaning = gs_find_meaning(eval->rules, expr->name, expr->key);
  if (meaning && !meaning->builtin)
    return meaning->def ? call_def(eval, meaning->def, NULL, 0) : meaning->constant;
  if (gs_same(expr->name, "opset"))
    return gs_int_val(gs_const(eval->opset));
  if (eval->call && gs_same(expr->name, "op"))
    return gs_string_val(eval->path, eval->call->op);
  if (eval->call && gs_same(expr->name, "outputs"))
    return gs_int_val(gs_const((int64_t)eval->call->output_count));
  return gs_fault(eval, "'%s' is not defined", expr->name);
}

static gs_val evaluate_list(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  gs_arena *arena = eval->path->arena;
  GS_VEC(gs_val) items = {GS_ARRAY(arena, gs_val, expr->operands.count), 0, expr->operands.count};
  GS_EACH (operand, expr->operands) {
    bool spliced = (*operand)->kind == GS_EXPR_SPLICE;
    gs_val item = evaluate(eval, locals, spliced ? (*operand)->operands.items[0] : *operand);
    if (!spliced)
      GS_PUSH(arena, &items, item);
    else if (!gs_expect(eval, item, GS_VAL_LIST, "'...'"))
      return GS_UNKNOWN;
    for (size_t i = 0; spliced && i < item.list.count; i++)
      GS_PUSH(arena, &items, item.list.items[i]);
  }
  return gs_list_val(items.items, items.count);
}

static gs_val evaluate_comprehension(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  gs_val source = evaluate(eval, locals, expr->operands.items[1]);
  const gs_expr *filter = expr->operands.count > 2 ? expr->operands.items[2] : NULL;
  size_t width = expr->binders.count, count = 0;
  if (!gs_expect(eval, source, GS_VAL_LIST, "'for'"))
    return GS_UNKNOWN;
  if (width > MAX_ARGUMENTS)
    return gs_fault(eval, "'for' may bind at most %d names", MAX_ARGUMENTS);
  gs_binding binders[MAX_ARGUMENTS];
  for (size_t k = 0; k < width; k++) {
    binders[k] = (gs_binding){locals, gs_key_of(expr->binders.items[k]), expr->binders.items[k]};
    locals = &binders[k];
  }
  gs_val *items = GS_ARRAY(eval->path->arena, gs_val, source.list.count);
  for (size_t i = 0; i < source.list.count && !eval->stopped; i++) {
    gs_val item = source.list.items[i];
    if (width > 1 && (item.kind != GS_VAL_LIST || item.list.count != width))
      return gs_fault(eval, "'for' cannot split %s into %zu names", gs_val_text(eval, item), width);
    for (size_t k = 0; k < width; k++)
      binders[k].value = width > 1 ? item.list.items[k] : item;
    int64_t kept = 1;
    gs_val condition = filter ? evaluate(eval, locals, filter) : gs_bool_val(GS_TRUE);
    if (!gs_expect(eval, condition, GS_VAL_BOOL, "'if'") || !gs_pin_val(eval, condition, &kept))
      return GS_UNKNOWN;
    if (kept)
      evaluate_into(eval, locals, expr->operands.items[0], &items[count++]);
  }
  return gs_list_val(items, count);
}

// Evaluates where a symbolic condition holds. False if that cannot be: then the path says that the condition fails.
static bool evaluate_where(gs_eval *eval, const gs_binding *locals, gs_term condition, const gs_expr *expr,
                           gs_val *value) {
  gs_path *path = eval->path;
  gs_term outer = path->guard;
  size_t doubts = path->doubts.count;
  path->guard = gs_and(&path->terms, outer, condition);
  bool possible = !gs_is(path->guard, 0);
  *value = possible ? evaluate(eval, locals, expr) : GS_UNKNOWN;
  path->guard = outer;
  if (eval->stopped && !path->dead && !eval->quiet && path->doubts.count == doubts)
    possible = eval->stopped = false;
  return possible;
}

static bool varies_by_element(const gs_eval *eval, gs_val condition) {
  return eval->formula && (condition.kind == GS_VAL_FACT || (condition.kind == GS_VAL_BOOL && condition.term.node));
}

// In a formula, such a condition leaves every operand to be evaluated.
static gs_val evaluate_choice(gs_eval *eval, const gs_binding *locals, const gs_expr *expr, gs_val condition) {
  gs_val args[3] = {condition, GS_ABSENT, GS_ABSENT}, result = GS_UNKNOWN;
  for (size_t i = 1; i < expr->operands.count; i++)
    evaluate_into(eval, locals, expr->operands.items[i], &args[i]);
  if (eval->stopped || eval->formula->operate(eval, expr->kind, args, &result))
    return result;
  return expr->kind == GS_EXPR_IF ? gs_select(eval, condition.term, args[1], args[2])
                                  : gs_connect(eval, expr->kind, condition, args[1]);
}

static gs_val evaluate_reduction(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  size_t count = expr->binders.count;
  if (!eval->formula)
    return gs_fault(eval, "a reduction belongs in an `element` clause");
  if (count > MAX_ARGUMENTS)
    return gs_fault(eval, "a reduction may have at most %d indices", MAX_ARGUMENTS);
  gs_val indices[MAX_ARGUMENTS];
  gs_binding binders[MAX_ARGUMENTS];
  for (size_t k = 0; k < count; k++)
    evaluate_into(eval, locals, expr->operands.items[2 + k], &indices[k]);
  size_t loop = eval->formula->enter(eval, indices, count);
  for (size_t k = 0; k < count; k++) {
    binders[k] = (gs_binding){locals, gs_key_of(expr->binders.items[k]), expr->binders.items[k], indices[k]};
    locals = &binders[k];
  }
  gs_val filter = expr->operands.items[1] ? evaluate(eval, locals, expr->operands.items[1]) : gs_bool_val(GS_TRUE);
  gs_val body = evaluate(eval, locals, expr->operands.items[0]);
  return eval->stopped ? GS_UNKNOWN : eval->formula->reduce(eval, expr->name, loop, filter, body);
}

static gs_val evaluate_conditional(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  const gs_expr **operands = expr->operands.items;
  gs_val condition = evaluate(eval, locals, operands[0]), then, otherwise;
  if (varies_by_element(eval, condition))
    return evaluate_choice(eval, locals, expr, condition);
  if (!gs_expect(eval, condition, GS_VAL_BOOL, "'?'"))
    return GS_UNKNOWN;
  if (!condition.term.node)
    return evaluate(eval, locals, operands[condition.term.value ? 1 : 2]);
  bool can_hold = evaluate_where(eval, locals, condition.term, operands[1], &then);
  bool can_fail = evaluate_where(eval, locals, gs_not(&eval->path->terms, condition.term), operands[2], &otherwise);
  if (!can_hold && !can_fail)
    gs_demand(eval, eval->safety_kind, GS_FALSE, "neither side of `%s` is possible",
              gs_expr_text(eval->path->arena, operands[0]));
  return can_hold && can_fail ? gs_select(eval, condition.term, then, otherwise) : can_hold ? then : otherwise;
}

static gs_val evaluate_quietly(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  if (eval->stopped)
    return GS_UNKNOWN;
  bool quiet = eval->quiet;
  eval->quiet = true;
  gs_val value = evaluate(eval, locals, expr);
  bool failed = eval->stopped;
  eval->quiet = quiet;
  eval->stopped = eval->path->dead;
  return failed ? GS_UNKNOWN : value;
}

static gs_val evaluate_connective(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  bool is_and = expr->kind == GS_EXPR_AND;
  gs_val left = evaluate(eval, locals, expr->operands.items[0]), right;
  if (varies_by_element(eval, left))
    return evaluate_choice(eval, locals, expr, left);
  if (eval->formula && left.kind == GS_VAL_BOOL)
    return gs_is(left.term, !is_and) ? left : evaluate_choice(eval, locals, expr, left);
  if (!gs_expect(eval, left, GS_VAL_BOOL, is_and ? "'&&'" : "'||'"))
    right = evaluate_quietly(eval, locals, expr->operands.items[1]);
  else if (gs_is(left.term, !is_and))
    return left;
  else if (!left.term.node)
    right = evaluate(eval, locals, expr->operands.items[1]);
  else if (!evaluate_where(eval, locals, is_and ? left.term : gs_not(&eval->path->terms, left.term),
                           expr->operands.items[1], &right))
    return gs_bool_val(gs_const(!is_and));
  return gs_connect(eval, expr->kind, left, right);
}

static gs_val evaluate_index(gs_eval *eval, gs_val list, gs_val position) {
  gs_val item = gs_index(eval, list, position);
  settle(&item);
  return item;
}

static gs_val evaluate_operator(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  gs_val args[3] = {GS_ABSENT, GS_ABSENT, GS_ABSENT};
  for (size_t i = 0; i < expr->operands.count; i++)
    if (expr->operands.items[i])
      evaluate_into(eval, locals, expr->operands.items[i], &args[i]);
  if (eval->stopped)
    return GS_UNKNOWN;
  gs_val result;
  if (eval->formula && eval->formula->operate(eval, expr->kind, args, &result))
    return result;
  switch (expr->kind) {
  case GS_EXPR_INDEX:
    return evaluate_index(eval, args[0], args[1]);
  case GS_EXPR_SLICE:
    return gs_slice(eval, args[0], args[1], args[2]);
  case GS_EXPR_NEG:
    return gs_arithmetic(eval, GS_EXPR_MUL, args[0], gs_int_val(gs_const(-1)));
  case GS_EXPR_NOT:
    return gs_expect(eval, args[0], GS_VAL_BOOL, "'!'") ? gs_bool_val(gs_not(&eval->path->terms, args[0].term))
                                                        : GS_UNKNOWN;
  default:
    return (expr->kind <= GS_EXPR_MOD ? gs_arithmetic : gs_compare_vals)(eval, expr->kind, args[0], args[1]);
  }
}

// Apart from `evaluate_into`, so that integers and bound names, which are half of all steps, need no large frame.
__attribute__((noinline)) static gs_val evaluate_form(gs_eval *eval, const gs_binding *locals, const gs_expr *expr) {
  switch (expr->kind) {
  case GS_EXPR_REAL:
    return gs_real_val(expr->real);
  case GS_EXPR_STRING:
    return gs_string_val(eval->path, expr->name);
  case GS_EXPR_NAME:
    return evaluate_unbound(eval, expr);
  case GS_EXPR_CALL:
    return evaluate_call(eval, locals, expr);
  case GS_EXPR_LIST:
    return evaluate_list(eval, locals, expr);
  case GS_EXPR_SPLICE:
    return gs_fault(eval, "'...' belongs in a list");
  case GS_EXPR_FOR:
    return evaluate_comprehension(eval, locals, expr);
  case GS_EXPR_REDUCE:
    return evaluate_reduction(eval, locals, expr);
  case GS_EXPR_IF:
    return evaluate_conditional(eval, locals, expr);
  case GS_EXPR_AND:
  case GS_EXPR_OR:
    return evaluate_connective(eval, locals, expr);
  default:
    return evaluate_operator(eval, locals, expr);
  }
}

static inline const gs_val *find_name(const gs_eval *eval, const gs_binding *locals, const gs_expr *name) {
  const gs_val *local = find(locals, name->name, name->key);
  return local ? local : find(eval->bindings, name->name, name->key);
}

static void evaluate_into(gs_eval *eval, const gs_binding *locals, const gs_expr *expr, gs_val *value) {
  if (eval->stopped) {
    *value = GS_UNKNOWN;
    return;
  }
  if (++eval->steps > MAX_STEPS) {
    *value = gs_give_up(eval, "its rule takes too many steps");
    return;
  }
  const gs_val *bound = expr->kind == GS_EXPR_NAME ? find_name(eval, locals, expr) : NULL;
  if (bound) {
    move(value, bound);
    settle(value);
  } else if (expr->kind == GS_EXPR_INT) {
    *value = gs_int_val(gs_const(expr->integer));
  } else {
    gs_val result = evaluate_form(eval, locals, expr);
    move(value, &result);
  }
  if (eval->path->terms.overflowed) {
    eval->path->terms.overflowed = false;
    *value = gs_give_up(eval, "its dimension arithmetic overflows 64 bits, or nests too deeply");
  } else if (eval->stopped) {
    *value = GS_UNKNOWN;
  }
}

gs_val gs_eval_expr(gs_eval *eval, const gs_expr *expr) { return evaluate(eval, NULL, expr); }

gs_val gs_eval_quietly(gs_eval *eval, const gs_expr *expr) { return evaluate_quietly(eval, NULL, expr); }

// "the channels differ: needs C == K * group, where C = 5, K = 3, group = 1", for the first conjunct that is false.
static const char *explain_false(gs_eval *eval, const gs_clause *clause) {
  const gs_expr *expr = clause->expr;
  while (expr->kind == GS_EXPR_AND) {
    gs_val left = gs_eval_quietly(eval, expr->operands.items[0]);
    expr = expr->operands.items[left.kind == GS_VAL_BOOL && gs_is(left.term, 0) ? 0 : 1];
  }
  gs_text text = {.arena = eval->path->arena};
  gs_putf(&text, "%s%sneeds ", clause->message ? clause->message : "", clause->message ? ": " : "");
  gs_print_expr(&text, expr);
  gs_strings names = {0};
  gs_expr_free_names(text.arena, expr, &names);
  const char *separator = ", where ";
  GS_EACH (name, names) {
    gs_val opset = gs_int_val(gs_const(eval->opset));
    const gs_val *value = gs_same(*name, "opset") ? &opset : gs_bound(eval, *name);
    if (!value || gs_same(gs_val_text(eval, *value), *name))
      continue;
    gs_putf(&text, "%s%s %s %s", separator, *name, value->kind == GS_VAL_FACT ? "is" : "=", gs_val_text(eval, *value));
    separator = ", ";
  }
  return text.data;
}

static bool run_clause(gs_eval *eval, const gs_clause *clause) {
  const gs_clause *outer = eval->clause;
  eval->clause = clause;
  gs_val value = gs_eval_expr(eval, clause->expr);
  if (clause->kind == GS_CLAUSE_LET) {
    gs_bind(eval, clause->name, value);
  } else if (!gs_expect(eval, value, GS_VAL_BOOL, "a clause")) {
    gs_give_up(eval, NULL);
  } else if (!gs_is(value.term, 1)) {
    constrain(eval, eval->kind, value.term, wants_reason(eval, value.term) ? explain_false(eval, clause) : NULL);
    if (eval->path->persisting && !eval->path->assuming && !eval->path->dead && !eval->quiet)
      eval->stopped = false;
  }
  eval->clause = outer;
  return !eval->stopped;
}

bool gs_eval_clause(gs_eval *eval, const gs_clause *clause) { return !eval->stopped && run_clause(eval, clause); }
