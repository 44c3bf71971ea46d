#include "verify/pattern/rewrite.h"

#include "verify/pattern/allowance.h"
#include "verify/pattern/counterexample.h"

enum {
  WANTED_INSTANCES = 150,
  MOST_INSTANCES = 8000,
  LARGER_DRAWS = 12,  // of any rank and larger sizes, which can only refute
  SPECIAL_TRIES = 4,  // instances in which a changed NaN or infinity is looked for
  MOST_DOUBTS = 3,    // after which instances are only run
  DOUBTED_RUNS = 400, // and how many of them
  GLANCED_RANK = 3,
  MOST_WORK = 100000000, // on all instances of one rewrite
  SHORT_EFFORT = 5,      // per cent, where a proof is of no use and only a counterexample is
};

typedef struct prover {
  gs_arena *arena, *scratch;
  const gs_verifier *verifier;
  gs_rewrite_proof proof;
  bool only_running, glancing;
  size_t doubts, runs, special_tries, proofs_left;
  uint64_t work;
  bool rounding;
} prover;

static void doubt(prover *job, const char *reason, const gs_visit *visit) {
  if (!job->doubts++) {
    const char *variables = visit ? gs_variables_text(visit->explorer, visit->witness) : "";
    job->proof.reason = gs_format(job->arena, "%s%s%s", reason, *variables ? ", with " : "", variables);
    job->proof.verdict = GS_UNDECIDED;
  }
}

// Hands the scratch arena, which holds both, over to the result.
static const gs_counterexample *keep(prover *job, const gs_visit *visit, gs_rewrite_pair pair, gs_parting found) {
  pair.variables = gs_strdup(job->arena, gs_variables_text(visit->explorer, visit->witness));
  job->scratch = gs_arena_child(job->arena);
  return gs_duplicate(job->arena, &(gs_counterexample){pair, found}, 1, sizeof(gs_counterexample));
}

static bool prove_instance(void *data, const gs_visit *visit) {
  prover *job = data;
  gs_arena_reset(job->scratch);
  gs_rewrite_pair pair;
  gs_pairing pairing = gs_pair_instance(job->scratch, visit, &pair);
  bool running = job->only_running || job->doubts >= MOST_DOUBTS;
  if (pairing != GS_PAIRED) {
    if (pairing != GS_NO_VALUES && !running)
      doubt(job, "a value that the pattern gives does not suit its tensor", visit);
    return true;
  }
  gs_equiv_options options = {.assumptions = pair.assumptions, .numbers_only = running};
  options.effort = job->glancing || job->doubts ? SHORT_EFFORT : 0;
  options.special_values = visit->typical && !running && !job->proof.special && job->special_tries++ < SPECIAL_TRIES;
  gs_equivalence result = gs_prove_within(job->scratch, job->verifier, &pair.before, &pair.after, options);
  if (result.verdict == GS_REFUTED) {
    job->proof.verdict = GS_REFUTED;
    job->proof.counterexample = keep(job, visit, pair, result.difference);
    return false;
  }
  if (running)
    return job->only_running || ++job->runs < DOUBTED_RUNS;
  if (result.verdict == GS_UNDECIDED)
    doubt(job, result.reason, visit);
  if ((job->work += result.work) > MOST_WORK) {
    doubt(job, gs_format(job->scratch, "the budget for one rewrite is spent after %zu instances", job->proof.instances),
          NULL);
    job->doubts = MOST_DOUBTS;
  }
  job->proof.instances += result.verdict == GS_PROVED;
  job->proof.over_reals |= result.over_reals;
  job->rounding |= result.rounding;
  if (result.special.kind != GS_SAME)
    job->proof.special = keep(job, visit, pair, result.special);
  return true;
}

static gs_strings chosen_constants(gs_arena *arena, const gs_pattern *pattern) {
  gs_strings names = {0};
  GS_EACH (input, pattern->body.inputs)
    if (input->is_const && !input->fill && (input->type.dtype != GS_INT64 || input->type.dims.count > 1) &&
        gs_values_are_read(arena, pattern, input, true))
      GS_PUSH(arena, &names, gs_format(arena, "'%s'", input->name));
  return names;
}

static const char *describe_bounds(const prover *job, const gs_sweep *sweep, gs_box box) {
  gs_arena *arena = job->arena;
  gs_strings parts = {0}, chosen = chosen_constants(arena, sweep->pattern);
  GS_PUSH(arena, &parts,
          gs_format(arena, "%s in %zu instance%s", job->proof.over_reals ? "as real numbers" : "exactly",
                    job->proof.instances, job->proof.instances == 1 ? "" : "s"));
  if (sweep->ranks_vary)
    GS_PUSH(arena, &parts, gs_format(arena, "ranks up to %zu", box.max_rank));
  if (sweep->sizes_vary || sweep->dtypes_vary)
    GS_PUSH(arena, &parts,
            gs_format(arena, "the %zu smallest values of each size%s", box.sizes + job->verifier->zero_dims,
                      sweep->dtypes_vary ? " (one value in all dtypes but the first)" : ""));
  if (sweep->integers_cut)
    GS_PUSH(arena, &parts, gs_format(arena, "unbounded integers at their %zu least magnitudes", box.sizes));
  if (chosen.count)
    GS_PUSH(arena, &parts, gs_format(arena, "%s from a fixed set", gs_join(arena, &chosen, " and ")));
  if (sweep->not_numbers)
    GS_PUSH(arena, &parts, "no strings or complex numbers");
  if (job->rounding)
    GS_PUSH(arena, &parts, "constants equal up to their rounding");
  return gs_join(arena, &parts, ", ");
}

gs_rewrite_proof gs_prove_rewrite(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                  const gs_opset_classes *classes) {
  prover job = {arena, gs_arena_child(arena), verifier, {GS_PROVED}};
  gs_sweep counted = {verifier, pattern, classes}, sweep = {verifier, pattern, classes, prove_instance, &job};
  gs_box box;
  if (!gs_choose_box(arena, &counted, WANTED_INSTANCES, MOST_INSTANCES, &box)) {
    doubt(&job,
          counted.gap     ? counted.gap
          : counted.count ? gs_format(arena, "even its smallest instances are more than %d", MOST_INSTANCES)
                          : "no instance holds only numbers",
          NULL);
    job.doubts = MOST_DOUBTS;
  }
  gs_sweep_box(arena, &sweep, box);
  if (job.proof.verdict == GS_PROVED && (sweep.gap || !job.proof.instances))
    doubt(&job, sweep.gap ? sweep.gap : "no value is within the ranges of its inputs", NULL);
  job.only_running = true;
  if (job.proof.verdict != GS_REFUTED)
    gs_sweep_larger(arena, &(gs_sweep){verifier, pattern, classes, prove_instance, &job}, LARGER_DRAWS);
  if (job.proof.verdict == GS_PROVED)
    job.proof.bounds = describe_bounds(&job, &sweep, box);
  else
    job.proof.special = NULL;
  gs_arena_reset(job.scratch);
  return job.proof;
}

static bool prove_typical(void *data, const gs_visit *visit) {
  prover *job = data;
  return !visit->typical || (prove_instance(job, visit) && --job->proofs_left);
}

const gs_counterexample *gs_find_counterexample(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                                                gs_glance glance) {
  if (!pattern->becomes || pattern->approximates)
    return NULL;
  prover job = {arena,
                gs_arena_child(arena),
                verifier,
                .only_running = true,
                .glancing = true,
                .special_tries = SPECIAL_TRIES,
                .proofs_left = glance.proofs};
  gs_sweep sweep = {verifier, pattern, &glance.classes, prove_instance, &job};
  gs_random random = gs_random_start(0, 0);
  if (gs_sweep_at_random(arena, &sweep, &random, glance.runs) && glance.proofs) {
    job.only_running = false;
    sweep.visit = prove_typical;
    gs_sweep_box(arena, &sweep, (gs_box){GLANCED_RANK, 2});
  }
  gs_arena_reset(job.scratch);
  return job.proof.counterexample;
}
