// Asks Z3 whether two elements can differ, and reads small inputs from its answer.
#include "smt/element_z3.h"

#include <stdlib.h>

enum { MOST_ATOMS = 4000, CHECKS_IN_A_BUDGET = 4, LEAST_CHARGE = 2000, MOST_REMEMBERED = 2048 };
// Some of Z3's procedures do not count their work.
#define UNITS_IN_A_SECOND 6e6
#define LEAST_SECONDS 1

struct gs_poly_solver {
  gs_arena *arena;
  gs_z3_session session;
  uint64_t budget, left;
  gs_map *memory;
};

typedef struct remembered {
  gs_answer answer;
  uint64_t work;
} remembered;

static void close_solver(void *object) { gs_z3_close(&((gs_poly_solver *)object)->session); }

gs_poly_solver *gs_poly_solver_new(gs_arena *arena, uint64_t budget, gs_map *memory) {
  gs_poly_solver *solver =
      gs_duplicate(arena, &(gs_poly_solver){arena, {0}, budget, budget, memory}, 1, sizeof *solver);
  gs_arena_defer(arena, close_solver, solver);
  return solver;
}

uint64_t gs_poly_solver_work(const gs_poly_solver *solver) { return solver->budget - solver->left; }

bool gs_poly_solver_spent(const gs_poly_solver *solver) { return solver->left < LEAST_CHARGE; }

Z3_ast gs_z3_ratio(const gs_poly_query *query, const gs_ratio *ratio, Z3_sort sort) {
  mpq_t view;
  mpq_srcptr number = gs_ratio_view(ratio, view);
  char *text =
      gs_alloc(query->arena, mpz_sizeinbase(mpq_numref(number), 10) + mpz_sizeinbase(mpq_denref(number), 10) + 3, 1);
  return Z3_mk_numeral(query->session.context, mpq_get_str(text, 10, number), sort);
}

Z3_ast gs_z3_number(const gs_poly_query *query, long double value, Z3_sort sort) {
  return gs_z3_ratio(query, gs_coefficient_of(query->store, value, 0).ratio, sort);
}

static void note_atoms(gs_poly_query *query, gs_poly a, bool *seen) {
  for (size_t i = 0; i < a->count; i++)
    for (size_t j = 0; j < a->summands[i].monomial->count; j++) {
      const gs_atom *atom = a->summands[i].monomial->factors[j].atom;
      if (!seen[atom->id])
        GS_PUSH(query->arena, &query->atoms, atom);
      seen[atom->id] = true;
    }
}

static int by_id(const void *a, const void *b) {
  uint32_t left = (*(const gs_atom *const *)a)->id, right = (*(const gs_atom *const *)b)->id;
  return (left > right) - (left < right);
}

static void collect_atoms(gs_poly_query *query) {
  bool *seen = GS_ARRAY(query->arena, bool, query->store->atoms.count);
  note_atoms(query, query->a, seen);
  note_atoms(query, query->b, seen);
  GS_EACH (zero, query->zeros)
    note_atoms(query, *zero, seen);
  GS_EACH (variable, query->store->variables)
    if (variable->element && !variable->level)
      note_atoms(query, variable->element, seen);
  for (size_t next = 0; next < query->atoms.count; next++) {
    const gs_atom *atom = query->atoms.items[next];
    for (size_t i = 0; atom->kind < GS_ATOM_SUM && i < atom->count; i++)
      note_atoms(query, atom->args[i], seen);
  }
  if (query->atoms.count)
    qsort(query->atoms.items, query->atoms.count, sizeof(const gs_atom *), by_id);
}

static gs_answer check(gs_poly_solver *solver, unsigned share) {
  if (gs_poly_solver_spent(solver))
    return GS_UNKNOWN_ANSWER;
  uint64_t limit = solver->budget / share < solver->left ? solver->budget / share : solver->left;
  gs_z3_result result = gs_z3_check(&solver->session, limit < UINT32_MAX ? (unsigned)limit + 1 : UINT32_MAX,
                                    LEAST_SECONDS + (double)solver->budget / UNITS_IN_A_SECOND);
  uint64_t work = result.work > LEAST_CHARGE ? result.work : LEAST_CHARGE;
  solver->left -= result.stalled || work > solver->left ? solver->left : work;
  return result.answer;
}

static bool value_of(const gs_poly_query *query, Z3_model model, Z3_ast term, long double *value) {
  Z3_context context = query->session.context;
  Z3_ast found;
  if (Z3_get_sort_kind(context, Z3_get_sort(context, term)) == Z3_BV_SORT)
    term = Z3_mk_bv2int(context, term, true);
  if (!Z3_model_eval(context, model, term, true, &found))
    return false;
  if (Z3_is_algebraic_number(context, found))
    found = Z3_get_algebraic_number_lower(context, found, 20);
  if (!Z3_is_numeral_ast(context, found))
    return false;
  char *rest;
  *value = strtold(Z3_get_numeral_string(context, found), &rest);
  *value /= *rest == '/' ? strtold(rest + 1, NULL) : 1;
  return true;
}

static void read_model(const gs_poly_query *query, gs_poly_model *into) {
  Z3_context context = query->session.context;
  Z3_model model = Z3_solver_get_model(context, query->session.solver);
  const gs_terms *terms = query->store->terms;
  *into = (gs_poly_model){.witness = GS_ARRAY(query->arena, int64_t, terms->vars.count)};
  if (!model)
    return;
  Z3_model_inc_ref(context, model);
  long double value;
  for (size_t i = 0; i < terms->vars.count; i++) {
    bool known = query->variables[i] && value_of(query, model, query->variables[i], &value) && fabsl(value) < 0x1p63L;
    gs_interval range = terms->vars.items[i]->current;
    into->witness[i] = known ? (int64_t)value : range.low > 0 ? range.low : 0;
  }
  GS_EACH (entry, query->atoms) {
    const gs_atom *atom = *entry;
    int64_t at;
    if (atom->kind == GS_ATOM_LOAD && gs_evaluate(atom->index, into->witness, &at) &&
        value_of(query, model, query->values[atom->id], &value))
      GS_PUSH(query->arena, &into->values, (gs_leaf_value){atom->about, at, value});
  }
  Z3_model_dec_ref(context, model);
}

static void assert_within(const gs_poly_query *query, Z3_ast term, long double limit) {
  Z3_context context = query->session.context;
  Z3_sort sort = Z3_get_sort(context, term);
  bool bits = Z3_get_sort_kind(context, sort) == Z3_BV_SORT;
  if (bits && ldexpl(1, (int)Z3_get_bv_sort_size(context, sort) - 1) <= limit)
    return;
  Z3_ast most = gs_z3_number(query, limit, sort), least = (bits ? Z3_mk_bvneg : Z3_mk_unary_minus)(context, most);
  gs_z3_assert(query, (bits ? Z3_mk_bvsle : Z3_mk_le)(context, term, most));
  gs_z3_assert(query, (bits ? Z3_mk_bvsle : Z3_mk_le)(context, least, term));
}

static Z3_ast magnitude(Z3_context context, Z3_ast term) {
  return Z3_mk_ite(context, Z3_mk_ge(context, term, Z3_mk_real(context, 0, 1)), term, Z3_mk_unary_minus(context, term));
}

static void assert_margin(const gs_poly_query *query, double margin) {
  Z3_context context = query->session.context;
  Z3_ast scale = Z3_mk_add(context, 2, (Z3_ast[]){Z3_mk_real(context, 1, 1), magnitude(context, query->left)});
  Z3_ast least = Z3_mk_mul(context, 2, (Z3_ast[]){gs_z3_number(query, margin, Z3_mk_real_sort(context)), scale});
  Z3_ast apart = magnitude(context, Z3_mk_sub(context, 2, (Z3_ast[]){query->left, query->right}));
  gs_z3_assert(query, Z3_mk_gt(context, apart, least));
}

// Z3 is as glad to answer with inputs of a billion, or with values that differ by a billionth.
static void read_good_model(gs_poly_solver *solver, const gs_poly_query *query, double margin, gs_poly_model *model) {
  static const struct { long double value, size; } limits[] = {{8, 4}, {4096, 64}, {0x1p24L, 4096}, {0x1p100L, 4096}};
  Z3_context context = query->session.context;
  read_model(query, model);
  for (size_t i = 0, found = false; i < GS_COUNT(limits) && !found && !gs_poly_solver_spent(solver); i++) {
    Z3_solver_push(context, query->session.solver);
    if (margin > 0 && query->left)
      assert_margin(query, margin);
    GS_EACH (atom, query->atoms)
      if ((*atom)->kind == GS_ATOM_LOAD)
        assert_within(query, query->values[(*atom)->id], limits[i].value);
    GS_EACH (var, query->store->terms->vars)
      if ((*var)->kind == GS_VAR_DIM && query->variables[(*var)->index])
        assert_within(query, query->variables[(*var)->index], limits[i].size);
    found = check(solver, 4 * CHECKS_IN_A_BUDGET) == GS_SAT;
    if (found)
      read_model(query, model);
    Z3_solver_pop(context, query->session.solver, 1);
  }
}

static gs_answer ask(gs_poly_solver *solver, gs_poly_query query, bool (*encode)(gs_poly_query *), double margin,
                     gs_poly_model *model) {
  if (gs_poly_solver_spent(solver))
    return GS_UNKNOWN_ANSWER;
  if (!solver->session.context)
    solver->session = gs_z3_open(solver->arena);
  query.session = solver->session;
  query.values = GS_ARRAY(query.arena, Z3_ast, query.store->atoms.count);
  Z3_context context = query.session.context;
  Z3_solver_push(context, query.session.solver);
  gs_answer answer = GS_UNKNOWN_ANSWER;
  if (encode(&query) && !query.store->status.spent) {
    gs_z3_assert(&query, query.apart);
    answer = Z3_get_error_code(context) == Z3_OK ? check(solver, CHECKS_IN_A_BUDGET) : answer;
  }
  if (answer == GS_SAT && model)
    read_good_model(solver, &query, margin, model);
  if (!gs_poly_solver_spent(solver))
    Z3_solver_pop(context, query.session.solver, 1);
  return answer;
}

static bool needs_bits(const gs_poly_query *query) {
  GS_EACH (entry, query->atoms) {
    const gs_atom *atom = *entry;
    if (atom->kind == GS_ATOM_BITS)
      return true;
    for (size_t i = 0; atom->kind == GS_ATOM_WRAP && i < atom->args[0]->count; i++) {
      const gs_monomial *monomial = atom->args[0]->summands[i].monomial;
      if (gs_dtype_about(atom->dtype)->bits <= 16 && monomial->count &&
          (monomial->count > 1 || monomial->factors->power > 1))
        return true;
    }
  }
  return false;
}

gs_answer gs_polys_differ(gs_poly_solver *solver, gs_polys *store, gs_poly a, gs_poly b, gs_poly_list zeros,
                          double margin, gs_poly_model *model) {
  gs_poly_query query = {store->arena, store, .a = a, .b = b, .zeros = zeros};
  if (!gs_polys_charge(store, (store->atoms.count + store->terms->node_count) / 8))
    return GS_UNKNOWN_ANSWER;
  collect_atoms(&query);
  if (query.atoms.count > MOST_ATOMS)
    return GS_UNKNOWN_ANSWER;
  const char *key = gs_query_key(&query, solver->budget);
  const remembered *known = key ? gs_map_get(solver->memory, key) : NULL;
  uint64_t left = solver->left;
  if (known && (known->work <= left || known->answer != GS_UNSAT)) {
    solver->left -= known->work < left ? known->work : left;
    return known->answer;
  }
  bool bits_first = needs_bits(&query);
  gs_answer answer = ask(solver, query, bits_first ? gs_encode_bit_vectors : gs_encode_arithmetic, margin, model);
  if (answer == GS_UNKNOWN_ANSWER)
    answer = ask(solver, query, bits_first ? gs_encode_arithmetic : gs_encode_bit_vectors, margin, model);
  gs_arena *kept = solver->memory->arena;
  if (solver->memory->entries.count == MOST_REMEMBERED) {
    gs_arena_reset(kept);
    *solver->memory = (gs_map){kept};
  }
  if (key && !store->status.spent && (answer == GS_UNSAT || (answer == GS_UNKNOWN_ANSWER && left == solver->budget)))
    gs_map_set(solver->memory, gs_strdup(kept, key),
               gs_duplicate(kept, &(remembered){answer, left - solver->left}, 1, sizeof(remembered)));
  return answer;
}
