#include <math.h>
#include <string.h>

#include "frontend/frontend.h"
#include "symexec/eval.h"

typedef struct operator_entries {
  gs_declarations of_kind[GS_RULE_KIND_COUNT];
} operator_entries;

struct gs_rulebook {
  gs_arena *arena;
  const gs_rulebook *base;
  gs_map operators; // qualified name to operator_entries
  gs_map meanings;  // name to gs_meaning, those of the base included
  gs_opsets newest;
};

static void define(gs_rulebook *book, const char *name, gs_meaning meaning) {
  gs_map_set(&book->meanings, name, gs_duplicate(book->arena, &meaning, 1, sizeof meaning));
}

static void define_language(gs_rulebook *book) {
  const gs_builtin *const tables[] = {gs_list_builtins, gs_number_builtins, gs_tensor_builtins, gs_formula_builtins};
  for (size_t i = 0; i < GS_COUNT(tables); i++)
    for (const gs_builtin *builtin = tables[i]; builtin->name; builtin++)
      define(book, builtin->name, (gs_meaning){.builtin = builtin});
  for (int dtype = 1; dtype < GS_DTYPE_COUNT; dtype++)
    define(book, gs_dtype_name(dtype), (gs_meaning){.constant = gs_int_val(gs_const(dtype))});
  define(book, "true", (gs_meaning){.constant = gs_bool_val(GS_TRUE)});
  define(book, "false", (gs_meaning){.constant = gs_bool_val(GS_FALSE)});
  define(book, "inf", (gs_meaning){.constant = gs_real_val(INFINITY)});
  define(book, "unknown", (gs_meaning){.constant = GS_UNKNOWN});
}

gs_rulebook *gs_rulebook_new(gs_arena *arena, const gs_rulebook *base) {
  gs_rulebook *book = GS_NEW(arena, gs_rulebook);
  *book = (gs_rulebook){arena, base, {.arena = arena}, {.arena = arena}};
  if (!base) {
    define_language(book);
    return book;
  }
  GS_EACH (entry, base->meanings.entries)
    gs_map_set(&book->meanings, entry->key, entry->value);
  book->newest = base->newest;
  GS_UNSHARE(arena, &book->newest);
  return book;
}

const gs_meaning *gs_find_meaning(const gs_rulebook *book, const char *name, gs_key key) {
  return gs_map_get_keyed(&book->meanings, name, key);
}

const gs_def *gs_find_def(const gs_rulebook *book, const char *name) {
  const gs_meaning *meaning = gs_map_get(&book->meanings, name);
  return meaning ? meaning->def : NULL;
}

double gs_defined_number(const gs_rulebook *book, const char *name, double otherwise) {
  const gs_def *def = book ? gs_find_def(book, name) : NULL;
  if (def && def->result->kind == GS_EXPR_INT)
    return (double)def->result->integer;
  return def && def->result->kind == GS_EXPR_REAL ? def->result->real : otherwise;
}

gs_strings gs_defined_names(gs_arena *arena, const gs_rulebook *book, const char *name) {
  gs_strings names = {0};
  const gs_def *list = book ? gs_find_def(book, name) : NULL;
  for (size_t i = 0; list && i < list->result->operands.count; i++)
    if (list->result->operands.items[i]->name)
      GS_PUSH(arena, &names, list->result->operands.items[i]->name);
  return names;
}

gs_strings gs_meaning_names(gs_arena *arena, const gs_rulebook *book) {
  gs_strings names = {0};
  GS_EACH (entry, book->meanings.entries)
    GS_PUSH(arena, &names, entry->key);
  return names;
}

static bool add_def(gs_rulebook *book, const gs_def *def, gs_diags *diags) {
  const gs_meaning *old = gs_map_get(&book->meanings, def->name);
  if (old && old->builtin && !old->builtin->call)
    old = NULL; // the names of a formula's functions are not reserved
  if (old && !old->def)
    return gs_error(diags, def->span, "'%s' is a built-in name", def->name);
  if (old && (!book->base || gs_find_def(book->base, def->name) != old->def)) {
    gs_error(diags, def->span, "'%s' is defined twice", def->name);
    gs_note(diags, old->def->span, "first here");
    return false;
  }
  if (old && !gs_same(gs_span_text(book->arena, old->def->result->span), gs_span_text(book->arena, def->result->span)))
    gs_warning(diags, def->span, "this replaces the built-in definition of '%s', in the built-in rules too", def->name);
  define(book, def->name, (gs_meaning){.def = def});
  return true;
}

// Narrows the parameters that a clause `require T in LIST`, or `require T == DTYPE`, names.
static bool narrow_dtypes(gs_eval *eval, const gs_rule *rule, const gs_expr *expr, gs_dtype_set *sets) {
  const gs_expr **operands = expr->operands.items;
  if (expr->kind == GS_EXPR_AND)
    return narrow_dtypes(eval, rule, operands[0], sets) && narrow_dtypes(eval, rule, operands[1], sets);
  if ((expr->kind != GS_EXPR_IN && expr->kind != GS_EXPR_EQ) || operands[0]->kind != GS_EXPR_NAME)
    return false;
  gs_val given = gs_eval_quietly(eval, operands[1]), list = expr->kind == GS_EXPR_EQ ? gs_list_val(&given, 1) : given;
  gs_dtype_set set = 0;
  for (size_t i = 0; list.kind == GS_VAL_LIST && i < list.list.count; i++) {
    gs_val item = list.list.items[i];
    if (item.kind != GS_VAL_INT || item.term.node || item.term.value <= 0 || item.term.value >= GS_DTYPE_COUNT)
      return false;
    set |= GS_DTYPE_BIT(item.term.value);
  }
  for (size_t i = 0, inputs = rule->inputs.count; i < inputs + rule->outputs.count; i++)
    if (gs_same(i < inputs ? rule->inputs.items[i].name : rule->outputs.items[i - inputs].name, operands[0]->name))
      sets[i] &= set;
  return list.kind == GS_VAL_LIST;
}

static bool compile_dtypes(gs_rulebook *book, gs_arena *scratch, gs_declaration *entry, gs_diags *diags) {
  const gs_rule *rule = entry->rule;
  gs_dtype_set *sets = GS_ARRAY(book->arena, gs_dtype_set, rule->inputs.count + rule->outputs.count);
  for (size_t i = 0; i < rule->inputs.count + rule->outputs.count; i++)
    sets[i] = GS_ALL_DTYPES;
  entry->inputs = sets;
  entry->outputs = sets + rule->inputs.count;
  gs_exec exec = {gs_path_new(scratch, NULL), book};
  gs_eval eval = gs_eval_for(&exec, NULL);
  GS_EACH (clause, rule->clauses)
    if (clause->kind != GS_CLAUSE_REQUIRE || !narrow_dtypes(&eval, rule, clause->expr, sets))
      return gs_error(diags, clause->span, "a signature or a kernel takes only `require PARAMETER in LIST_OF_DTYPES`");
  return true;
}

static void note_version(gs_rulebook *book, const char *op, const gs_rule *rule) {
  const char *dot = strrchr(op, '.'), *domain = dot ? gs_strndup(book->arena, op, (size_t)(dot - op)) : "";
  if (rule->since > gs_opset_version(&book->newest, domain))
    gs_set_opset(book->arena, &book->newest, domain, rule->since);
}

static bool add_entry(gs_rulebook *book, const char *op, gs_declaration entry, gs_diags *diags) {
  const gs_rule *rule = entry.rule;
  operator_entries *known = gs_map_get(&book->operators, op);
  if (!known)
    gs_map_set(&book->operators, op, known = GS_NEW(book->arena, operator_entries));
  GS_EACH (other, known->of_kind[rule->kind])
    if (rule->kind < GS_RULE_KERNEL && other->rule->since == rule->since) {
      gs_error(diags, rule->span, "%s is declared twice for the same opset", op);
      gs_note(diags, other->rule->span, "first here");
      return false;
    }
  GS_PUSH(book->arena, &known->of_kind[rule->kind], entry);
  if (rule->kind == GS_RULE_SIGNATURE)
    note_version(book, op, rule);
  return true;
}

bool gs_rulebook_add(gs_rulebook *book, const gs_unit *unit, gs_diags *diags) {
  gs_arena *scratch = gs_arena_new(book->arena);
  bool added = true;
  GS_EACH (def, unit->defs)
    added &= add_def(book, *def, diags);
  GS_EACH (def, unit->defs)
    added &= gs_check_def_names(scratch, book, *def, diags);
  GS_EACH (rule, unit->rules) {
    gs_arena_reset(scratch);
    gs_declaration entry = {*rule, .since = (*rule)->since, .until = (*rule)->until};
    bool of_dtypes = (*rule)->kind == GS_RULE_SIGNATURE || (*rule)->kind == GS_RULE_KERNEL;
    added &= gs_check_rule_names(scratch, book, *rule, diags) &&
             (!of_dtypes || compile_dtypes(book, scratch, &entry, diags));
    GS_EACH (op, (*rule)->ops)
      added &= add_entry(book, *op, entry, diags);
  }
  gs_arena_free(scratch);
  return added;
}

gs_rulebook *gs_builtin_rulebook(gs_arena *arena, gs_diags *diags) {
  gs_unit unit = {0};
  gs_rulebook *book = gs_rulebook_new(arena, NULL);
  return gs_load_builtin(arena, "symexec/rules/", &unit, diags) && gs_rulebook_add(book, &unit, diags) ? book : NULL;
}

static gs_declarations entries_in(const gs_rulebook *book, gs_rule_kind kind, const char *op) {
  const operator_entries *known = gs_map_get(&book->operators, op);
  return known ? known->of_kind[kind] : (gs_declarations){0};
}

static bool covers(const gs_declaration *entry, int64_t version) {
  return entry->since <= version && (!entry->until || version <= entry->until);
}

const gs_declaration *gs_find_declaration(const gs_rulebook *book, gs_rule_kind kind, const char *op, int64_t version) {
  for (; book; book = book->base) {
    const gs_declaration *latest = NULL;
    gs_declarations entries = entries_in(book, kind, op);
    GS_EACH (entry, entries)
      if (entry->since <= version && (!latest || entry->since > latest->since))
        latest = entry;
    if (latest && covers(latest, version))
      return latest;
  }
  return NULL;
}

const gs_rulebook *gs_book_of_rule(const gs_rulebook *book, const char *op, int64_t version) {
  const gs_rule *rule = gs_find_rule(book, GS_RULE_SHAPES, op, version);
  while (book->base && gs_find_rule(book->base, GS_RULE_SHAPES, op, version) == rule)
    book = book->base;
  return book;
}

gs_declarations gs_find_declarations(gs_arena *arena, const gs_rulebook *book, gs_rule_kind kind, const char *op,
                                     int64_t version) {
  gs_declarations found = {0};
  for (; book; book = book->base) {
    gs_declarations entries = entries_in(book, kind, op);
    GS_EACH (entry, entries)
      if (covers(entry, version))
        GS_PUSH(arena, &found, *entry);
  }
  return found;
}

bool gs_is_declared(const gs_rulebook *book, gs_rule_kind kind, const char *op) {
  return book && (entries_in(book, kind, op).count || gs_is_declared(book->base, kind, op));
}

const gs_rule *gs_find_rule(const gs_rulebook *book, gs_rule_kind kind, const char *op, int64_t version) {
  const gs_declaration *entry = gs_find_declaration(book, kind, op, version);
  return entry ? entry->rule : NULL;
}

gs_strings gs_rulebook_ops(gs_arena *arena, const gs_rulebook *book, gs_rule_kind kind) {
  gs_strings ops = {0};
  for (; book; book = book->base)
    GS_EACH (entry, book->operators.entries)
      if (entries_in(book, kind, entry->key).count && !gs_is_declared(book->base, kind, entry->key))
        GS_PUSH(arena, &ops, entry->key);
  gs_sort_strings(&ops);
  return ops;
}

int64_t gs_newest_opset(const gs_rulebook *book, const char *domain) { return gs_opset_version(&book->newest, domain); }

gs_dtype_set gs_declared_dtypes(const gs_declaration *entry, bool output, size_t position) {
  const gs_values *parameters = output ? &entry->rule->outputs : &entry->rule->inputs;
  if (position >= parameters->count && parameters->count && parameters->items[parameters->count - 1].variadic)
    position = parameters->count - 1;
  return entry->inputs && position < parameters->count ? (output ? entry->outputs : entry->inputs)[position]
                                                       : GS_ALL_DTYPES;
}

gs_dtype_set gs_allowed_dtypes(const gs_rulebook *book, const char *op, int64_t version, bool output, size_t position) {
  const gs_declaration *signature = gs_find_declaration(book, GS_RULE_SIGNATURE, op, version);
  return signature ? gs_declared_dtypes(signature, output, position) : GS_ALL_DTYPES;
}
