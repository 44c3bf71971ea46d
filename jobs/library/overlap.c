// Proves that every instance of a special pattern is one of a general pattern.
//
// For each path of the special pattern, the general one is run on the same inputs, and all that it needs becomes a
// claim. Its own variables get values from the special pattern; any values are sound, and a variable that gets none
// must do for every value. The path is covered if, for some choice of the general pattern's, the claims cannot fail.
#include "jobs/library/overlap.h"

#include <string.h>

#include "jobs/library/same_body.h"

enum {
  MAX_RUNS = 4096, // for each pair of patterns and opset
};

typedef struct question {
  const gs_verifier *verifier;
  const gs_pattern *general, *special;
  gs_body_match match; // from the general pattern to the special one
  int64_t opset;
  size_t runs;
} question;

typedef struct comparison {
  gs_path *path;
  gs_instance general, *special;
  size_t first_own; // the index of the general pattern's first variable
  struct {
    gs_term *items; // by variable
    size_t count;
  } bindings;
  gs_term claims;
} comparison;

static void claim(comparison *compared, gs_term term) {
  compared->claims = gs_and(&compared->path->terms, compared->claims, term);
}

// If `general` is one of the general pattern's variables and has no value yet, it takes that of `special`.
static void bind(comparison *compared, gs_term general, gs_term special) {
  const gs_var *var = general.node && general.node->kind == GS_TERM_VAR ? general.node->var : NULL;
  if (!var || var->kind == GS_VAR_DATA || var->index < compared->first_own || var->index >= compared->bindings.count ||
      !gs_same_term(compared->bindings.items[var->index], general))
    return;
  gs_terms *terms = &compared->path->terms;
  compared->bindings.items[var->index] = special;
  if (var->declared.low != INT64_MIN)
    claim(compared, gs_le(terms, gs_const(var->declared.low), special));
  if (var->declared.high != INT64_MAX)
    claim(compared, gs_le(terms, special, gs_const(var->declared.high)));
}

static bool same_data(const gs_tensor *a, const gs_tensor *b) { return a && b && gs_tensor_equal(a, b); }

static void claim_equal(comparison *compared, gs_val general, gs_val special) {
  bool alike = general.kind == special.kind;
  if (alike && (general.kind == GS_VAL_INT || general.kind == GS_VAL_STRING)) {
    bind(compared, general.term, special.term);
    claim(compared, gs_eq(&compared->path->terms, general.term, special.term));
  } else if (alike && general.kind == GS_VAL_LIST && general.list.count == special.list.count) {
    for (size_t i = 0; i < general.list.count; i++)
      claim_equal(compared, general.list.items[i], special.list.items[i]);
  } else if (alike && general.kind == GS_VAL_REAL) {
    claim(compared, gs_const(general.real == special.real));
  } else {
    claim(compared,
          gs_const(alike && general.kind == GS_VAL_FACT && same_data(general.fact->data, special.fact->data)));
  }
}

// Guesses that the variables of two expressions correspond in order, as those of `2 * H` and `2 * rows` do.
static void bind_alike(comparison *compared, const gs_expr *general, const gs_expr *special) {
  gs_strings ours = {0}, theirs = {0};
  gs_expr_free_names(compared->path->arena, general, &ours);
  gs_expr_free_names(compared->path->arena, special, &theirs);
  for (size_t i = 0; i < ours.count && ours.count == theirs.count; i++) {
    const gs_val *our = gs_map_get(&compared->general.variables, ours.items[i]);
    const gs_val *their = gs_map_get(&compared->special->variables, theirs.items[i]);
    if (our && their && our->kind == GS_VAL_INT && their->kind == GS_VAL_INT)
      bind(compared, our->term, their->term);
  }
}

static void claim_same_expression(comparison *compared, const gs_expr *general, const gs_expr *special) {
  if (general && special)
    claim_equal(compared, gs_instance_evaluate(&compared->general, general),
                gs_instance_evaluate(compared->special, special));
  else
    claim(compared, gs_const(!general && !special));
}

// Drawn values cover no particular one, since they may never be drawn. Those that are solved for cover all.
static void compare_inputs(comparison *compared, const gs_value *general, const gs_value *special) {
  for (size_t i = 0; i < general->type.dims.count && i < special->type.dims.count; i++)
    bind_alike(compared, general->type.dims.items[i].expr, special->type.dims.items[i].expr);
  const gs_fact *fact = gs_lookup(compared->special->scope, special->name);
  bool solved = general->is_const && general->type.dtype == GS_INT64 && fact->rank <= 1 && !general->fill &&
                fact->values.kind == GS_VAL_LIST && fact->values.list.count <= GS_MAX_SOLVED;
  if (!solved)
    claim_same_expression(compared, general->fill, special->fill);
  claim_same_expression(compared, general->range, special->range);
}

static gs_val attr_value(gs_path *path, gs_instance *instance, const gs_attr *attr) {
  return attr->expr ? gs_instance_evaluate(instance, attr->expr) : gs_attr_val(path, attr);
}

static void compare_values(const question *asked, comparison *compared) {
  GS_EACH (attrs, asked->match.attrs)
    claim_equal(compared, attr_value(compared->path, &compared->general, attrs->a),
                attr_value(compared->path, compared->special, attrs->b));
  GS_EACH (input, asked->general->body.inputs)
    compare_inputs(compared, input,
                   gs_find_value(&asked->special->body.inputs, gs_map_get(&asked->match.a_to_b, input->name)));
}

static gs_term *every_variable(gs_path *path, const gs_term *first, size_t count) {
  gs_term *terms = GS_ARRAY(path->arena, gs_term, path->terms.vars.count);
  for (size_t i = 0; i < path->terms.vars.count; i++)
    terms[i] = i < count ? first[i] : path->terms.vars.items[i]->term;
  return terms;
}

static bool run(const question *asked, gs_path *path, const gs_pattern *pattern, const gs_fact *const *hosts,
                gs_instance *instance) {
  gs_exec *exec = GS_NEW(path->arena, gs_exec);
  *exec = (gs_exec){.path = path, .rules = asked->verifier->rules, .zero_dims = asked->verifier->zero_dims};
  gs_pattern_setup setup = {.opset = asked->opset, .max_rank = asked->verifier->max_rank, .hosts = hosts};
  return gs_exec_pattern(exec, pattern, &setup, instance);
}

// What the general pattern needs of the special one's variables, with the choices of the path's trail. The path is left
// as it was.
static gs_term general_claims(const question *asked, gs_path *path, gs_instance *special) {
  const gs_values *inputs = &asked->general->body.inputs;
  const gs_fact **hosts = GS_ARRAY(path->arena, const gs_fact *, inputs->count);
  for (size_t i = 0; i < inputs->count; i++)
    hosts[i] = gs_lookup(special->scope, gs_map_get(&asked->match.a_to_b, inputs->items[i].name));
  size_t assumed = path->constraints.count;
  comparison compared = {.path = path, .special = special, .first_own = path->terms.vars.count, .claims = GS_FALSE};
  if (run(asked, path, asked->general, hosts, &compared.general)) {
    compared.claims = GS_TRUE;
    compared.bindings.items = every_variable(path, NULL, 0);
    compared.bindings.count = path->terms.vars.count;
    compare_values(asked, &compared);
    for (size_t i = assumed; i < path->constraints.count; i++)
      claim(&compared, path->constraints.items[i].term);
    claim(&compared, gs_const(!path->doubts.count && !path->rejected));
    gs_term *bindings = every_variable(path, compared.bindings.items, compared.bindings.count);
    compared.claims = gs_substitute(&path->terms, compared.claims, bindings);
  }
  path->constraints.count = assumed;
  path->doubts.count = 0;
  path->dead = path->rejected = false;
  return compared.claims;
}

static bool path_is_covered(question *asked, gs_path *path) {
  gs_instance special;
  if (!run(asked, path, asked->special, NULL, &special))
    return !path->doubts.count;
  if (path->doubts.count || path->clipped)
    return false;
  path->assuming = path->narrowing = false;
  path->trail = gs_trail_new(path->arena, NULL);
  do {
    gs_term fails = gs_not(&path->terms, general_claims(asked, path, &special));
    gs_question counterexample = {.goals = &fails, .goal_count = 1};
    if (!path->terms.overflowed && gs_solve(asked->verifier->solver, path, &counterexample, NULL) == GS_UNSAT)
      return true;
  } while (++asked->runs < MAX_RUNS && gs_trail_next(path->trail));
  return false;
}

static bool opset_is_covered(gs_arena *arena, question *asked) {
  gs_arena *scratch = gs_arena_new(arena);
  gs_trail *trail = gs_trail_new(arena, NULL);
  bool covered = true;
  asked->runs = 0;
  do {
    gs_arena_reset(scratch);
    gs_path *path = gs_path_new(scratch, trail);
    path->explaining = false;
    covered = ++asked->runs < MAX_RUNS && path_is_covered(asked, path);
  } while (covered && gs_trail_next(trail));
  gs_arena_free(scratch);
  return covered;
}

// What a `when` asks of the model around an instance, which no solver sees.
static bool asks_no_more(const question *asked) {
  static const char *const predicates[] = {"single_use", "static", "fresh"};
  GS_EACH (names, asked->match.a_to_b.entries)
    for (size_t i = 0; i < GS_COUNT(predicates); i++)
      if (gs_pattern_asks(asked->general, predicates[i], names->key) &&
          !gs_pattern_asks(asked->special, predicates[i], names->value))
        return false;
  return true;
}

static bool has_setting(const gs_settings *settings, const gs_setting *wanted) {
  GS_EACH (setting, *settings)
    if (gs_same(setting->key, wanted->key) && gs_same(setting->value, wanted->value))
      return true;
  return false;
}

static bool same_surroundings(const gs_pattern *general, const gs_pattern *special) {
  bool same = general->config.count == special->config.count && general->imports.count == special->imports.count;
  GS_EACH (setting, general->config)
    same = same && has_setting(&special->config, setting);
  GS_EACH (import, general->imports)
    same = same && gs_opset_version(&special->imports, import->domain) == import->version;
  return same;
}

bool gs_pattern_covers(gs_arena *scratch, const gs_verifier *verifier, const gs_pattern *general,
                       const gs_pattern *special, const gs_ints *opsets) {
  question asked = {.verifier = verifier, .general = general, .special = special};
  if (!same_surroundings(general, special) || !gs_same_body(scratch, general, special, &asked.match) ||
      !asks_no_more(&asked))
    return false;
  GS_EACH (opset, *opsets) {
    asked.opset = *opset;
    if (!opset_is_covered(scratch, &asked))
      return false;
  }
  return opsets->count > 0;
}
