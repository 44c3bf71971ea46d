// The evaluator of expressions and clauses, which rules and patterns share. Private to this folder and its own.
//
// An expression that meets a false condition, or a mistake, sets `stopped` and gives an unknown value.
#pragma once

#include "symexec/exec.h"

typedef struct gs_binding {
  const struct gs_binding *next;
  gs_key key;
  const char *name;
  gs_val value;
} gs_binding;

typedef struct gs_eval gs_eval;

// What expressions mean inside an `element` clause, where values may be elements (elements/formula.c).
typedef struct gs_formula_hooks {
  // Each of these two returns false if the expression has its ordinary meaning for these arguments.
  bool (*operate)(gs_eval *eval, gs_expr_kind kind, const gs_val *args, gs_val *result);
  bool (*call)(gs_eval *eval, const char *name, const gs_val *args, size_t count, gs_val *result);
  // The `where` of that name that has parameters, or NULL.
  const gs_clause *(*helper)(gs_eval *eval, const char *name);
  // Starts a reduction: replaces each limit by an index below it. Returns what `reduce` takes as `loop`.
  size_t (*enter)(gs_eval *eval, gs_val *limits, size_t count);
  gs_val (*reduce)(gs_eval *eval, const char *name, size_t loop, gs_val filter, gs_val body);
} gs_formula_hooks;

struct gs_eval {
  gs_exec *exec;
  gs_path *path;
  const gs_rulebook *rules; // for definitions
  const gs_call *call;      // NULL outside a rule
  int64_t opset;
  const gs_binding *bindings;
  // Gives a value to a name that is not bound, or returns false. May be NULL.
  bool (*resolve)(gs_eval *eval, const char *name, gs_val *value);
  // Whether `resolve` decides the name, so that matching a type must not bind it. May be NULL.
  bool (*defines)(const gs_eval *eval, const char *name);
  void *owner;
  // Where the constraints come from.
  gs_constraint_kind kind, safety_kind;
  const gs_clause *clause;
  gs_span span;
  // Quiet evaluation adds nothing to the path, and stops where it would have to.
  bool quiet;
  bool stopped;
  unsigned depth;
  uint64_t steps;
  const gs_formula_hooks *formula; // NULL outside a formula
};

gs_eval gs_eval_for(gs_exec *exec, const gs_call *call);
gs_val gs_eval_expr(gs_eval *eval, const gs_expr *expr);
// A `let`, or a clause that states a condition of `eval->kind`. False when evaluation has stopped.
bool gs_eval_clause(gs_eval *eval, const gs_clause *clause);
// Without adding to the path; unknown if it stops.
gs_val gs_eval_quietly(gs_eval *eval, const gs_expr *expr);
void gs_bind(gs_eval *eval, const char *name, gs_val value);
const gs_val *gs_bound(const gs_eval *eval, const char *name); // NULL if it is not

// Adds a constraint. The reason is formatted only if the condition is plainly false; then evaluation stops.
bool gs_demand(gs_eval *eval, gs_constraint_kind kind, gs_term condition, const char *format, ...) GS_PRINTF(4, 5);
// Reports a mistake in the rule or the pattern, and stops.
gs_val gs_fault(gs_eval *eval, const char *format, ...) GS_PRINTF(2, 3);
// Says why something is unknown; with a NULL reason, that it follows from something else that is.
gs_val gs_give_up(gs_eval *eval, const char *reason);
// Makes an INT, a BOOL or a STRING constant. False when it is unknown, or cannot be pinned.
bool gs_pin_val(gs_eval *eval, gs_val value, int64_t *number);
// Whether the value is of that kind. If not, and it is not unknown either, that is a mistake.
void gs_wrong_kind(gs_eval *eval, gs_val value, gs_val_kind kind, const char *user);
static inline bool gs_expect(gs_eval *eval, gs_val value, gs_val_kind kind, const char *user) {
  if (value.kind != kind)
    gs_wrong_kind(eval, value, kind, user);
  return value.kind == kind;
}
const char *gs_val_text(const gs_eval *eval, gs_val value);

// Operations on values (operators.c).
gs_val gs_arithmetic(gs_eval *eval, gs_expr_kind kind, gs_val a, gs_val b);
gs_val gs_compare_vals(gs_eval *eval, gs_expr_kind kind, gs_val a, gs_val b);
gs_val gs_connect(gs_eval *eval, gs_expr_kind kind, gs_val a, gs_val b); // && and ||, where unknown may not matter
gs_val gs_select(gs_eval *eval, gs_term condition, gs_val then, gs_val otherwise);
gs_val gs_index(gs_eval *eval, gs_val list, gs_val position);
gs_val gs_slice(gs_eval *eval, gs_val list, gs_val from, gs_val to); // an absent bound is open
bool gs_as_real(gs_val value, double *real);                         // false unless it is a concrete number
gs_val gs_dims_val(gs_path *path, const gs_term *dims, size_t count);

// Declared types against facts (types.c).
// Binds the type's new variables and demands that the others agree. `name` is for messages.
bool gs_match_type(gs_eval *eval, const gs_type *type, const gs_fact *fact, const char *name);
// Binds those of the type's variables that are not bound yet.
void gs_bind_variables(gs_eval *eval, const gs_type *type, gs_val value);
// The fact that a type stands for, given its variables.
gs_fact *gs_build_fact(gs_eval *eval, const gs_type *type);
gs_fact *gs_make_tensor(gs_eval *eval, gs_val dtype, gs_val dims);
// Sets a tensor's elements, if it is small and the list has a known number for each.
void gs_give_values(gs_path *path, gs_fact *fact, gs_val values);

// Applies the signature and the rule (apply.c), and leaves the rule's names bound, those of its outputs too.
bool gs_enter_rule(gs_eval *eval, const gs_rule *rule, gs_call *call);

// Subgraphs (exec.c). The list of the graph's outputs.
gs_val gs_run_subgraph(gs_eval *eval, const gs_graph *graph, gs_val inputs);

// Functions of the language (builtin_*.c).
#define GS_BUILTIN_PARAMETERS \
  gs_eval *eval __attribute__((unused)), const gs_val *args __attribute__((unused)), \
      size_t count __attribute__((unused))

typedef struct gs_builtin {
  const char *name;
  // One letter for each parameter: `l` list, `t` tensor or container, `g` graph, `i` integer, `s` string, `k` anything
  // known, `a` anything. Except with `a`, an unknown argument makes the result unknown. The last letter repeats.
  const char *parameters;
  size_t least, most;
  gs_val (*call)(gs_eval *eval, const gs_val *args, size_t count); // NULL if only a formula may use it
} gs_builtin;

// Each ends with an entry that has no name.
extern const gs_builtin gs_list_builtins[], gs_number_builtins[], gs_tensor_builtins[], gs_formula_builtins[];

// What the rulebook knows (rulebook.c).
typedef struct gs_meaning {
  const gs_def *def;
  const gs_builtin *builtin;
  gs_val constant; // when neither is set
} gs_meaning;

const gs_meaning *gs_find_meaning(const gs_rulebook *book, const char *name, gs_key key);

// A declaration; for a signature or a kernel, with the dtypes of each parameter.
typedef struct gs_declaration {
  const gs_rule *rule;
  const gs_dtype_set *inputs, *outputs;
  int64_t since, until; // the rule's, at hand for searching
} gs_declaration;

typedef GS_VEC(gs_declaration) gs_declarations;

const gs_declaration *gs_find_declaration(const gs_rulebook *book, gs_rule_kind kind, const char *op, int64_t version);
// The book, or the base of it, to which the rule that gs_find_rule gives was added.
const gs_rulebook *gs_book_of_rule(const gs_rulebook *book, const char *op, int64_t version);
// Every declaration that covers the version.
gs_declarations gs_find_declarations(gs_arena *arena, const gs_rulebook *book, gs_rule_kind kind, const char *op,
                                     int64_t version);
bool gs_is_declared(const gs_rulebook *book, gs_rule_kind kind, const char *op); // at any version
gs_dtype_set gs_declared_dtypes(const gs_declaration *entry, bool output, size_t position);

// Static checks of names (names.c).
bool gs_check_rule_names(gs_arena *arena, const gs_rulebook *book, const gs_rule *rule, gs_diags *diags);
bool gs_check_def_names(gs_arena *arena, const gs_rulebook *book, const gs_def *def, gs_diags *diags);
// Appends the variables that the type mentions; with `bare`, only those that it can bind.
void gs_type_names(gs_arena *arena, const gs_type *type, bool bare, gs_strings *names);
gs_strings gs_meaning_names(gs_arena *arena, const gs_rulebook *book);

// Signatures and kernels (signature.c).
bool gs_check_signature(gs_eval *eval, const gs_declaration *signature);
bool gs_check_output_dtypes(gs_eval *eval, const gs_declaration *signature);
bool gs_check_kernels(gs_eval *eval); // the outputs too, once the call has them
