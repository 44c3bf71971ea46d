// Decides whether two models are equal: runs them a little, proves what it can, and then runs them more.
#include <inttypes.h>
#include <math.h>

#include "verify/value/prover.h"

enum { FIRST_TRIALS = 6, LATER_TRIALS = 240, FEW_STEPS = 10, FIXED_ROUNDS = 2 };
enum { PROOF_STEPS = 6000000, STEPS_FOR_A_WIRE = 4000, SOLVER_BUDGET = 8000000 };
enum { WORK_FOR_A_STEP = 500, RUN_WORK_IN_A_STEP = 8 };

typedef struct judge {
  gs_arena *arena;
  const gs_equiv_options *options;
  gs_net *net;
  gs_refuter *refuter;
  gs_wire_prover prover;
  const char *why;     // it is undecided
  uint64_t inner_work; // at fixed sizes
} judge;

static gs_equivalence refuted(gs_parting parting) {
  return (gs_equivalence){GS_REFUTED, parting.text, .difference = parting};
}

static const char *output_name(const judge *job, size_t output) {
  return job->net->sides[0].model->graph.outputs.items[output].name;
}

static size_t open_outputs(const gs_net *net) {
  size_t count = 0;
  for (size_t i = 0; i < net->sides[0].outputs.count; i++)
    count += gs_canonical(net->sides[0].outputs.items[i]) != gs_canonical(net->sides[1].outputs.items[i]);
  return count;
}

// Whether the condition holds wherever the first model is valid. Sizes that break it are tried.
static bool holds(judge *job, gs_term condition) {
  int64_t *witness;
  gs_answer answer = gs_may_break(job->net, condition, &witness);
  if (answer == GS_SAT)
    gs_try_sizes(job->refuter, witness);
  return answer == GS_UNSAT;
}

static bool is_unchecked(const gs_step *step) {
  return !gs_is(step->needs, 1) && (!step->twin || step->twin->conditional);
}

// Tries the sizes at which the second model may be invalid, or an output may have another type.
static void check_sizes(judge *job) {
  gs_net *net = job->net;
  if (holds(job, net->accepts))
    net->accepts = GS_TRUE;
  size_t broken = 0;
  GS_EACH (step, net->steps)
    if (is_unchecked(*step) && !(*step)->doubt && broken < 4 && !job->refuter->found.kind) {
      bool valid = holds(job, (*step)->needs);
      (*step)->needs = valid ? GS_TRUE : (*step)->needs;
      broken += !valid;
    }
  for (size_t i = 0; i < net->sides[0].outputs.count && !job->refuter->found.kind; i++)
    if (gs_canonical(net->sides[0].outputs.items[i]) != gs_canonical(net->sides[1].outputs.items[i]))
      holds(job, gs_typed_alike(net, net->sides[0].outputs.items[i], net->sides[1].outputs.items[i]));
}

static bool second_is_valid(judge *job) {
  gs_net *net = job->net;
  GS_EACH (entry, net->steps) {
    const gs_step *step = *entry;
    if (is_unchecked(step) && (step->doubt || gs_may_break(net, step->needs, NULL) != GS_UNSAT)) {
      job->why = step->doubt ? step->doubt
                             : gs_format(net->arena, "in the second model, %s needs %s, which is not proved",
                                         gs_describe_node(net->arena, step->node),
                                         gs_term_text(&net->path->terms, step->needs));
      return false;
    }
  }
  if (!gs_is(net->accepts, 1))
    job->why =
        gs_format(net->arena, "the second model's inputs need %s", gs_term_text(&net->path->terms, net->accepts));
  return gs_is(net->accepts, 1);
}

static bool prove_outputs(judge *job) {
  gs_wires first = job->net->sides[0].outputs, second = job->net->sides[1].outputs;
  for (size_t i = 0; i < first.count; i++) {
    if (!gs_prove_piece(&job->prover, (gs_piece){first.items[i], second.items[i], .is_output = true})) {
      const gs_wire *open = job->prover.first_open;
      job->why =
          gs_format(job->net->arena, "'%s': %s", output_name(job, i),
                    job->prover.why ? job->prover.why
                    : open          ? gs_format(job->net->arena,
                                                "it depends on too many nodes after '%s', which is not proved equal", open->name)
                                    : "too many nodes lie between it and the tensors that are proved equal");
      return false;
    }
    second.items[i] = first.items[i];
  }
  return true;
}

static void open_prover(judge *job, double effort) {
  gs_net *net = job->net;
  double constants = 0;
  GS_EACH (wire, net->wires)
    constants += (*wire)->constant ? (double)(*wire)->constant->count : 0;

  double share = 1 + (double)net->steps.count / 500;
  job->prover =
      (gs_wire_prover){net,
                       job->refuter,
                       gs_poly_solver_new(net->arena, (uint64_t)(effort * SOLVER_BUDGET * share),
                                          gs_solver_notes(net->verifier->solver)),
                       effort,
                       (uint64_t)(effort * (PROOF_STEPS + STEPS_FOR_A_WIRE * (double)net->steps.count) + constants / 4),
                       (uint64_t)(constants / 4)};
}

static size_t joined_wires(const gs_net *net) {
  size_t count = 0;
  GS_EACH (wire, net->wires)
    count += (*wire)->same != NULL;
  return count;
}

static bool prove_values(judge *job) {
  gs_refuter *refuter = job->refuter;
  bool few = job->net->steps.count <= FEW_STEPS && !refuter->heavy;
  if (few && prove_outputs(job))
    return true;
  if (refuter->heavy && open_outputs(job->net))
    gs_join_namesakes(&job->prover);
  if (refuter->heavy && open_outputs(job->net))
    gs_try_random(refuter, 1);
  if (open_outputs(job->net) && !refuter->found.kind)
    gs_join_agreeing(&job->prover);
  return !refuter->found.kind && (!few || joined_wires(job->net)) && prove_outputs(job);
}

static void add_size_bounds(const judge *job, gs_strings *bounds) {
  const gs_analysis *analysis = &job->net->analysis;
  GS_EACH (size, job->options->pinned)
    GS_PUSH(job->arena, bounds, gs_format(job->arena, "%s = %" PRId64, size->name, size->value));
  GS_EACH (symbol, analysis->symbols)
    GS_PUSH(
        job->arena, bounds,
        gs_format(job->arena, "%" PRId64 " <= %s <= %" PRId64, symbol->needed.low, symbol->name, symbol->needed.high));
  bool merged = false;
  GS_EACH (symbol, analysis->symbols)
    merged |= &analysis->symbols.items[symbol->equals] != symbol;

  if (analysis->conditions.count || merged)
    GS_PUSH(job->arena, bounds, "the sizes are those for which the first model is valid");
  if (job->refuter->sized_by_data)
    GS_PUSH(job->arena, bounds,
            gs_format(job->arena, "an integer that decides a shape is within %" PRId64 " of 0", GS_MAX_DIM));
}

static gs_strings without_formulas(const judge *job) {
  gs_strings ops = {0};
  GS_EACH (wire, job->net->wires) {
    const gs_step *step = (*wire)->step;
    if (!step || gs_contains(&ops, step->node->op))
      continue;
    const gs_exec *exec = &step->side->exec;
    const gs_rule *rule = gs_find_rule(exec->rules, GS_RULE_SHAPES, gs_qualified_op(job->net->arena, step->node),
                                       gs_opset_version(&exec->opsets, step->node->domain));
    if (rule && !rule->formulas.count)
      GS_PUSH(job->net->arena, &ops, step->node->op);
  }
  return ops;
}

static gs_equivalence proved(judge *job) {
  gs_arena *arena = job->arena;
  const gs_wire_prover *prover = &job->prover;
  gs_equivalence result = {GS_PROVED, "every output is equal on every input", .over_reals = prover->over_reals,
                           .rounding = prover->rounded || job->net->rounded};
  if (result.over_reals)
    GS_PUSH(arena, &result.bounds, "floats are real numbers");
  if (result.rounding)
    GS_PUSH(arena, &result.bounds, "constants may differ by the rounding of a fold");
  if (prover->partial)
    GS_PUSH(arena, &result.bounds, "an input on which the first model is undefined does not count");
  if (prover->may_stop)
    GS_PUSH(arena, &result.bounds,
            "a division by 0 or an index out of range counts only where an output depends on it");
  if (prover->large_sizes)
    GS_PUSH(arena, &result.bounds, "a size that is cast to a float is at most 16777216");
  add_size_bounds(job, &result.bounds);
  GS_EACH (range, job->options->assumptions)
    GS_PUSH(arena, &result.bounds,
            gs_format(arena, "%g <= %s <= %g%s", range->low, range->input, range->high,
                      range->nonzero ? ", and it is not 0" : ""));
  if (job->net->held.count)
    GS_PUSH(arena, &result.bounds,
            gs_format(arena, "these inputs keep their defaults: %s", gs_join(arena, &job->net->held, ", ")));
  gs_strings opaque = without_formulas(job);
  if (opaque.count)
    GS_PUSH(arena, &result.bounds,
            gs_format(arena, "these have no formula, and are taken to give equal results on equal inputs: %s",
                      gs_join(arena, &opaque, ", ")));
  if (job->options->special_values && result.over_reals)
    result.special = gs_find_special(job->refuter);
  return result;
}

static bool counts_rounds(const gs_net *net, const gs_wire *input) {
  GS_EACH (step, net->steps)
    if (gs_same((*step)->node->op, "Loop") && (*step)->inputs.count && (*step)->inputs.items[0] == input)
      return input->leaf.range.low < FIXED_ROUNDS && FIXED_ROUNDS < input->leaf.range.high;
  return false;
}

// At fixed sizes reductions and loops are spelled out, so that Z3 sees into them.
static gs_equivalence at_fixed_sizes(judge *job, const char **note) {
  const gs_net *net = job->net;
  gs_equiv_options options = *job->options;
  gs_sizes sizes = gs_named_sizes(net->arena, net, gs_pick_sizes(net->arena, net, NULL));
  GS_UNSHARE(net->arena, &options.pinned);
  GS_EACH (size, sizes)
    GS_PUSH(net->arena, &options.pinned, *size);
  GS_UNSHARE(net->arena, &options.assumptions);
  gs_sizes fixed = sizes;
  GS_UNSHARE(net->arena, &fixed);
  GS_EACH (port, net->ports)
    if (counts_rounds(net, port->wire)) {
      GS_PUSH(net->arena, &options.assumptions, (gs_assumption){port->wire->name, FIXED_ROUNDS, FIXED_ROUNDS});
      GS_PUSH(net->arena, &fixed, (gs_size){port->wire->name, FIXED_ROUNDS});
    }
  if (!fixed.count)
    return (gs_equivalence){GS_UNDECIDED};
  options.special_values = false;
  gs_equivalence result =
      gs_prove_equivalent(job->arena, net->verifier, net->sides[0].model, net->sides[1].model, &options);
  job->inner_work = result.work;
  result.difference.sizes = gs_named_sizes(job->arena, net, gs_pick_sizes(net->arena, net, NULL));
  if (result.verdict == GS_PROVED)
    *note = gs_format(net->arena, "; they are equal at %s", gs_sizes_text(net->arena, &fixed));
  return result;
}

static gs_equivalence unproved(judge *job) {
  gs_refuter *refuter = job->refuter;
  const char *note = "";
  if (!job->options->numbers_only && !refuter->likely.kind && !gs_try_boundaries(refuter))
    gs_try_random(refuter, (unsigned)(job->prover.effort * LATER_TRIALS));
  if (refuter->found.kind || refuter->likely.kind || refuter->failure.kind)
    return refuted(refuter->found.kind ? refuter->found : refuter->likely.kind ? refuter->likely : refuter->failure);
  if (!job->options->numbers_only && !job->net->obstacle && !refuter->heavy) {
    gs_equivalence fixed = at_fixed_sizes(job, &note);
    if (fixed.verdict == GS_REFUTED)
      return fixed;
  }
  if (refuter->faint)
    return (gs_equivalence){
        GS_UNDECIDED, gs_format(job->arena, "they differ, but by too little to show on a runtime: %s", refuter->faint)};
  return (gs_equivalence){GS_UNDECIDED, gs_format(job->arena, "%s%s", job->why, note)};
}

static gs_equivalence decide(judge *job) {
  gs_net *net = job->net;
  const gs_equiv_options *options = job->options;
  if (net->mismatch)
    return refuted((gs_parting){GS_DIFFERENT_INPUTS, .text = gs_strdup(job->arena, net->mismatch)});
  double effort = options->effort ? options->effort / 100.0 : 1;
  gs_refuter *refuter = job->refuter = gs_refuter_new(job->arena, net, effort);
  open_prover(job, effort);
  job->why = net->obstacle ? net->obstacle : "the models were only run, and no difference was found";
  if (!refuter->heavy && (net->obstacle || open_outputs(net)))
    gs_try_random(refuter, FIRST_TRIALS);
  if (!net->obstacle && !refuter->found.kind)
    check_sizes(job);
  if (refuter->heavy && options->numbers_only)
    gs_try_random(refuter, 1);
  bool provable = !net->obstacle && !options->numbers_only && !refuter->found.kind;
  return provable && prove_values(job) && second_is_valid(job) && !refuter->found.kind && !refuter->stops
             ? proved(job)
             : unproved(job);
}

static uint64_t work_of(const judge *job) {
  uint64_t traced = WORK_FOR_A_STEP * (job->net->steps.count + 1);
  return !job->refuter ? traced
                       : traced + job->inner_work + (uint64_t)(job->refuter->work_done / RUN_WORK_IN_A_STEP) +
                             job->prover.steps_taken + gs_poly_solver_work(job->prover.solver);
}

gs_equivalence gs_prove_equivalent(gs_arena *arena, const gs_verifier *verifier, const gs_model *before,
                                   const gs_model *after, const gs_equiv_options *options) {
  size_t first = before->graph.outputs.count, second = after->graph.outputs.count;
  if (first != second)
    return refuted(
        (gs_parting){GS_DIFFERENT_OUTPUTS,
                     .text = gs_format(arena, "the number of outputs is %zu before and %zu after", first, second)});
  gs_arena *scratch = gs_arena_new(arena);
  judge job = {arena, options ? options : &(gs_equiv_options){.effort = 0}};
  job.net = gs_trace(scratch, verifier, before, after, job.options);
  gs_equivalence result = decide(&job);
  result.work = work_of(&job);
  gs_arena_free(scratch);
  return result;
}
