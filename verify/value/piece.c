// Proves two wires equal, by the cheapest means that works.
//
// It starts with the least piece: the wires that only one of the two depends on. Then it takes in more. In each it
// tries one element at a symbolic index, then the same with its reductions spelled out, then every element by itself.
// Z3 is asked only when normal forms have failed everywhere.
#include <math.h>

#include "verify/value/expand.h"
#include "verify/value/prover.h"

enum { MOST_INNER_WIRES = 64, MOST_OUTPUT_WIRES = 512, INNER_STEPS = 150000, OUTPUT_STEPS = 1200000 };
enum { MOST_UNROLLED = 4096, FEW_ELEMENTS = 16, MOST_ASSUMED = 64, TRIALS_BEFORE_Z3 = 18, MOST_AIMS = 2 };

typedef struct cone {
  bool *opened; // by wire id
  size_t size;
  bool whole;         // it reaches back to inputs and constants alone
  const char *opaque; // why a wire that only one of the two depends on stays closed
} cone;

typedef enum manner { SYMBOLIC, UNROLLED, ENUMERATED, MANNERS } manner;

typedef struct attempt {
  gs_wire_prover *prover;
  gs_piece piece;
  const cone *cone;
  bool solving;
  gs_expander expander;
  bool partial;  // it assumed that the first is defined
  bool may_stop; // the second divides integers, or indexes
  size_t vacuous;
} attempt;

gs_term gs_typed_alike(const gs_net *net, const gs_wire *a, const gs_wire *b) {
  if (!gs_is_plain(a->fact) || !gs_is_plain(b->fact) || a->fact->kind != b->fact->kind)
    return GS_FALSE;
  if (a->fact->kind == GS_TYPE_TENSOR)
    return gs_same_type(net->path, a->fact, b->fact);
  size_t count = a->fact->values.list.count;
  gs_term same = gs_const(count == b->fact->values.list.count && gs_same_term(a->fact->dtype, b->fact->dtype));
  for (size_t i = 0; i < count && !gs_is(same, 0); i++)
    same = gs_and(&net->path->terms, same,
                  gs_same_type(net->path, a->fact->values.list.items[i].fact, b->fact->values.list.items[i].fact));
  return same;
}

gs_answer gs_may_break(const gs_net *net, gs_term condition, int64_t **witness) {
  gs_term broken = gs_not(&net->path->terms, condition);
  return gs_is(broken, 0)
             ? GS_UNSAT
             : gs_solve(net->verifier->solver, net->path, &(gs_question){&broken, 1, .smallest = witness}, witness);
}

// Opens each wire that lies behind fewer than `depth` shared ones, and each that is not shared.
static cone open_cone(gs_arena *arena, gs_net *net, gs_piece piece, size_t depth) {
  size_t count = net->wires.count, most = piece.is_output ? MOST_OUTPUT_WIRES : MOST_INNER_WIRES;
  cone made = {GS_ARRAY(arena, bool, count), .whole = true};
  uint8_t *reached = GS_ARRAY(arena, uint8_t, count);
  uint16_t *behind = GS_ARRAY(arena, uint16_t, count);
  reached[piece.first->id] |= 1;
  reached[piece.second->id] |= 2;
  for (size_t id = count; id-- > 0 && made.size <= most;) {
    const gs_wire *wire = net->wires.items[id];
    bool shared = reached[id] == 3;
    if (!reached[id] || !wire->step)
      continue;
    const gs_recipe *recipe = shared && behind[id] >= depth ? NULL : gs_recipe_of(net, wire);
    if (!recipe || !recipe->formula.root) {
      made.whole = false;
      made.opaque = shared || !recipe ? made.opaque : recipe->formula.reason;
      continue;
    }
    made.opened[id] = true;
    made.size++;
    for (size_t i = 0; i < wire->step->inputs.count; i++)
      if (recipe->reads[i]) {
        size_t input = gs_canonical(wire->step->inputs.items[i])->id;
        uint16_t passed = behind[id] + shared;
        behind[input] = reached[input] && behind[input] < passed ? behind[input] : passed;
        reached[input] |= reached[id];
      }
  }
  return made.size <= most ? made : (cone){0};
}

static gs_poly occurrence(gs_polys *store, const gs_failure *failure) {
  return gs_poly_mul(store, failure->guard, failure->condition);
}

static gs_poly_list none_of(attempt *job, gs_failures failures) {
  gs_poly_list zeros = {0};
  for (size_t i = 0; i < failures.count && i < MOST_ASSUMED; i++)
    GS_PUSH(job->expander.arena, &zeros, occurrence(job->expander.store, &failures.items[i]));
  return zeros;
}

static bool never_differ(attempt *job, gs_poly a, gs_poly b, gs_poly_list zeros, double margin) {
  gs_poly_model model = {0};
  gs_refuter *refuter = job->prover->refuter;
  // Running is cheaper than asking.
  if (!job->solving || (!refuter->heavy && refuter->trials < TRIALS_BEFORE_Z3 &&
                        gs_try_random(refuter, TRIALS_BEFORE_Z3 - refuter->trials)))
    return false;
  gs_answer answer =
      gs_polys_differ(job->prover->solver, job->expander.store, a, b, zeros, margin, job->cone->whole ? &model : NULL);
  if (answer == GS_SAT && model.witness)
    gs_try_model(refuter, &model);
  return answer == GS_UNSAT;
}

// Whether none of `feared` can happen unless one of `excluded` does.
static bool rules_out(attempt *job, gs_failures excluded, gs_failures feared) {
  gs_polys *store = job->expander.store;
  gs_arena *arena = job->expander.arena;
  gs_map known = {arena};
  for (size_t i = 0; i < excluded.count && feared.count; i++)
    gs_map_set(&known, gs_format(arena, "%x", gs_poly_id(store, occurrence(store, &excluded.items[i]))), job);
  GS_EACH (failure, feared) {
    gs_poly happens = occurrence(store, failure);
    if (!gs_poly_is_zero(happens) && !gs_map_get(&known, gs_format(arena, "%x", gs_poly_id(store, happens))) &&
        !gs_map_get(&known, gs_format(arena, "%x", gs_poly_id(store, failure->condition))) &&
        !never_differ(job, happens, gs_poly_int(store, 0), none_of(job, excluded), 0)) {
      job->prover->why = "the second model may be undefined where the first is not";
      return false;
    }
  }
  return true;
}

static bool surely_fails(gs_polys *store, gs_failures failures) {
  long double value;
  GS_EACH (failure, failures)
    if (gs_poly_constant(occurrence(store, failure), &value) && value != 0)
      return true;
  return false;
}

// A weight that differs may be read by few inputs, as a row of an embedding is.
static void aim_at_mismatch(attempt *job, gs_failures excluded) {
  gs_polys *store = job->expander.store;
  gs_poly_list aims = {0};
  gs_poly_model model = {0};
  gs_polys_aim(store, &aims);
  job->prover->mismatches += aims.count > 0;
  if (!aims.count || job->prover->mismatches > MOST_AIMS)
    return;
  gs_poly_list zeros = none_of(job, excluded);
  GS_EACH (aim, aims)
    GS_PUSH(job->expander.arena, &zeros, *aim);
  if (gs_polys_differ(job->prover->solver, store, gs_poly_int(store, 0), gs_poly_int(store, 1), zeros, 0, &model) ==
      GS_SAT)
    gs_try_model(job->prover->refuter, &model);
}

static bool same_values(attempt *job, gs_poly a, gs_poly b, gs_failures excluded) {
  gs_polys *store = job->expander.store;
  gs_dtype dtype = gs_wire_dtype(job->piece.first);
  if (gs_polys_same(store, dtype, a, b))
    return true;
  aim_at_mismatch(job, excluded);
  gs_poly_list zeros = job->solving ? none_of(job, excluded) : (gs_poly_list){0};
  // A tensor is stored in its dtype anyway, so a last Cast to that changes nothing.
  if (gs_dtype_is_float(dtype) && gs_poly_is_narrowed(a, dtype) != gs_poly_is_narrowed(b, dtype)) {
    gs_poly stored[] = {gs_poly_narrow(store, dtype, a), gs_poly_narrow(store, dtype, b)};
    if (gs_polys_same(store, dtype, stored[0], stored[1]) || never_differ(job, stored[0], stored[1], zeros, 0))
      return true;
  }
  return !job->prover->refuter->found.kind && never_differ(job, a, b, zeros, 2 * gs_visible_share(dtype));
}

static bool prove_element(attempt *job, const gs_term *index) {
  gs_expander *expander = &job->expander;
  gs_element_term first = gs_expand(expander, job->piece.first, index),
                  second = gs_expand(expander, job->piece.second, index);
  gs_failures before = gs_list_failures(expander, first.hazards), after = gs_list_failures(expander, second.hazards);
  job->partial |= before.count > 0;
  GS_EACH (failure, after)
    job->may_stop |= failure->fatal;
  if (!job->piece.both_ways && surely_fails(expander->store, before)) {
    job->vacuous++;
    return true;
  }
  return same_values(job, first.value, second.value, before) && rules_out(job, before, after) &&
         (!job->piece.both_ways || rules_out(job, after, before));
}

static double fixed_elements(const gs_fact *fact) {
  double count = 1;
  for (size_t i = 0; i < fact->rank; i++)
    count *= fact->dims[i].node ? 1 : (double)fact->dims[i].value;
  return count;
}

static bool prove_elements(attempt *job, bool enumerated) {
  gs_polys *store = job->expander.store;
  const gs_poly_status *status = gs_polys_status(store);
  const gs_fact *fact = job->piece.first->fact;
  gs_term *index = GS_ARRAY(job->expander.arena, gs_term, fact->rank);
  for (size_t i = 0; i < fact->rank; i++)
    index[i] = enumerated && !fact->dims[i].node ? gs_const(0) : gs_free_index(store, fact->dims[i]);
  double count = enumerated ? fixed_elements(fact) : 1, done = 0, start = (double)status->steps;
  for (size_t axis = 1; axis && gs_polys_charge(store, 1); done++) {
    // The first elements pay for what the others share.
    if (done == FEW_ELEMENTS && (start - (double)status->steps) * count / done > 4 * start)
      return gs_polys_charge(store, UINT64_MAX);
    if (!prove_element(job, index))
      return false;
    for (axis = enumerated ? fact->rank : 0; axis; axis--)
      if (!fact->dims[axis - 1].node &&
          (index[axis - 1].value = (index[axis - 1].value + 1) % fact->dims[axis - 1].value))
        break;
  }
  if ((double)job->vacuous == count)
    job->prover->why = "the first model is undefined on every input";
  return (double)job->vacuous < count && !status->spent;
}

// Sets `least_reduction` as the expander does.
static bool try_manner(gs_wire_prover *prover, attempt job, manner manner, size_t *least_reduction) {
  gs_net *net = prover->net;
  gs_arena *arena = gs_arena_new(net->arena);
  uint64_t steps = (uint64_t)(prover->effort * (job.piece.is_output ? OUTPUT_STEPS : INNER_STEPS));
  steps += manner == SYMBOLIC ? prover->table_steps : 0;
  steps = steps < prover->steps ? steps : prover->steps;
  gs_polys *store = gs_polys_new(arena, net->path, steps);
  job.expander = (gs_expander){arena,
                               net,
                               store,
                               job.cone->opened,
                               manner == SYMBOLIC ? 0 : MOST_UNROLLED,
                               gs_dtype_is_float(gs_wire_dtype(job.piece.first))};
  bool proved = prove_elements(&job, manner == ENUMERATED);
  const gs_poly_status *status = gs_polys_status(store);
  prover->steps -= steps - status->steps;
  prover->steps_taken += steps - status->steps;
  net->path->terms.overflowed = false;
  *least_reduction = job.expander.least_reduction;
  if (status->spent || job.expander.no_formula)
    prover->why = status->spent ? "the budget for normal forms was spent" : job.expander.no_formula;
  prover->over_reals |= proved && job.expander.met_floats;
  prover->rounded |= proved && status->rounded;
  prover->large_sizes |= proved && job.expander.large_sizes;
  prover->partial |= proved && job.partial;
  prover->may_stop |= proved && job.may_stop;
  gs_arena_free(arena);
  return proved;
}

static bool try_cone(gs_wire_prover *prover, gs_piece piece, const cone *cone, bool solving) {
  double elements = fixed_elements(piece.first->fact);
  size_t least_reduction = 0;
  for (manner manner = SYMBOLIC; manner < MANNERS && prover->steps && !prover->refuter->found.kind; manner++) {
    bool unrolls = least_reduction && least_reduction <= MOST_UNROLLED;
    if (manner == UNROLLED ? !unrolls || elements <= FEW_ELEMENTS : manner == ENUMERATED && !unrolls && elements == 1)
      continue;
    if (try_manner(prover, (attempt){prover, piece, cone, solving}, manner, &least_reduction))
      return true;
  }
  return false;
}

bool gs_prove_piece(gs_wire_prover *prover, gs_piece piece) {
  static const size_t depths[] = {0, 2, MOST_OUTPUT_WIRES};
  gs_net *net = prover->net;
  piece.first = gs_canonical(piece.first);
  piece.second = gs_canonical(piece.second);
  if (piece.first == piece.second)
    return true;
  gs_term typed_alike = gs_typed_alike(net, piece.first, piece.second);
  if (gs_is(typed_alike, 0) || gs_may_break(net, typed_alike, NULL) != GS_UNSAT) {
    const gs_wire *untyped = gs_is_plain(piece.first->fact) ? piece.second : piece.first;
    prover->why = gs_is_plain(untyped->fact) ? "their types are not proved equal"
                                             : "formulas need a tensor of numbers, of a known rank";
    return false;
  }
  if (fixed_elements(piece.first->fact) == 0)
    return true;
  gs_arena *arena = gs_arena_new(net->arena);
  cone cones[GS_COUNT(depths)] = {0};
  size_t count = 0;
  bool proved = false;
  unsigned mismatches = prover->mismatches;
  prover->why = "neither normal forms nor Z3 show the elements equal";
  for (size_t i = 0; i < GS_COUNT(depths) && !proved; i++) {
    cones[count] = open_cone(arena, net, piece, depths[i]);
    if (!cones[count].opened || (count && cones[count].size == cones[count - 1].size))
      break;
    proved = try_cone(prover, piece, &cones[count++], false);
  }
  // Z3 cannot see into large tables of weights, and is too dear for models that seem to differ.
  bool solving = (!prover->refuter->heavy || prover->mismatches == mismatches) && !prover->refuter->likely.kind;
  for (size_t i = 0; i < count && solving && !proved && !gs_poly_solver_spent(prover->solver); i++)
    proved = try_cone(prover, piece, &cones[i], true);
  prover->why = !count                                 ? NULL
                : cones[0].opaque                      ? cones[0].opaque
                : gs_poly_solver_spent(prover->solver) ? "the budget for Z3 was spent"
                : !prover->steps                       ? "the budget for normal forms was spent"
                                                       : prover->why;
  gs_arena_free(arena);
  return proved;
}
