// graftsmith rules test: runs boundary cases of shape rules on ONNX's inference or on a target.
#include <stdio.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/rules_setup.h"
#include "cli/setup.h"
#include "jobs/rules/rules_test.h"

enum { MAX_ROUNDS = 1000, MAX_KNOWN_SIZE = 64 << 20 };

typedef struct test_flags {
  cli_rule_flags rules;
  gs_strings against, known;
  gs_worker_options worker;
  uint64_t seed, rounds, mutants;
  bool no_known, verbose, inference;
} test_flags;

static bool load_side(cli *cli, const test_flags *flags, const char *name, gs_rules_test *test) {
  gs_side side = {.options = flags->worker, .use_known = !flags->no_known};
  side.options.target = name;
  if (flags->inference)
    GS_PUSH(cli->arena, &side.config, (gs_setting){"outputs", "types"});
  side.target = gs_describe_target(cli->arena, &side.options, test->subjects.items[0].book, &cli->diags);
  if (!side.target || !gs_builtin_rulings(cli->arena, side.target->name, &side.known, &cli->diags))
    return false;
  GS_EACH (path, flags->known) {
    const gs_source *source = gs_read_file(cli->arena, *path, MAX_KNOWN_SIZE, &cli->diags);
    if (!source || !gs_read_rulings(cli->arena, source, &side.known, &cli->diags))
      return false;
  }
  GS_PUSH(cli->arena, &test->sides, side);
  return true;
}

typedef struct totals {
  size_t operators, untested, cases, valid, fresh, known, notes;
} totals;

static bool is_new(const gs_disagreement *found) { return found->kind >= GS_FIRST_DISAGREEMENT && !found->why; }

static totals add_up(const gs_operator_reports *reports) {
  totals sum = {0};
  GS_EACH (report, *reports) {
    ++*(report->untested ? &sum.untested : &sum.operators);
    sum.cases += report->cases;
    sum.valid += report->valid;
    GS_EACH (found, report->disagreements)
      ++*(is_new(found) ? &sum.fresh : found->kind >= GS_FIRST_DISAGREEMENT ? &sum.known : &sum.notes);
  }
  return sum;
}

static void print_disagreement(cli *cli, const char *target, const char *op, const gs_disagreement *found,
                               bool verbose) {
  const char *standing = is_new(found) ? "new" : found->kind >= GS_FIRST_DISAGREEMENT ? "known" : "note";
  const char *name = gs_subject_name(cli->arena, &(gs_subject){.op = op, .first = found->first, .last = found->last});
  printf("%s: %s: %s: %s%s%s (%zu case%s%s)\n", name, standing, target, gs_trial_kind_name(found->kind),
         *found->cause ? ": " : "", found->cause, found->count, found->count == 1 ? "" : "s",
         found->only_empty ? ", with an empty input" : "");
  if (!is_new(found) && !verbose)
    return;
  cli_print_indented(found->model, 4);
  printf("  the rule: %s\n", found->ours);
  if (found->theirs)
    printf("  %s: %s\n", target, found->theirs);
  if (found->why)
    printf("  the specification supports %s%s: %s\n", gs_same(found->side, "neither") ? "" : "the ", found->side,
           found->why);
}

static void print_reports(cli *cli, const gs_target *target, const gs_operator_reports *reports, bool verbose) {
  GS_EACH (report, *reports) {
    if (report->untested)
      printf("%s: not tested: %s\n", report->op, report->untested);
    GS_EACH (found, report->disagreements)
      print_disagreement(cli, target->name, report->op, found, verbose);
  }
  totals sum = add_up(reports);
  printf("%s %s: %zu cases (%zu valid) of %zu operators, %zu more not tested; %zu new disagreements, %zu known, %zu "
         "notes\n",
         target->name, target->version, sum.cases, sum.valid, sum.operators, sum.untested, sum.fresh, sum.known,
         sum.notes);
}

static json_t *json_disagreement(const char *op, const gs_disagreement *found) {
  return json_pack("{so s[II] ss so sb sI sb so so so so so}", "op", gs_json_string(op), "opsets",
                   (json_int_t)found->first, (json_int_t)found->last, "kind", gs_trial_kind_name(found->kind), "cause",
                   gs_json_string(found->cause), "new", is_new(found), "cases", (json_int_t)found->count, "only_empty",
                   found->only_empty, "model", gs_json_string(found->model), "rule", gs_json_string(found->ours),
                   "target", gs_json_string(found->theirs), "specification", gs_json_string(found->side), "why",
                   gs_json_string(found->why));
}

static json_t *json_reports(const gs_target *target, const gs_operator_reports *reports) {
  json_t *disagreements = json_array(), *untested = json_array();
  GS_EACH (report, *reports) {
    if (report->untested)
      json_array_append_new(
          untested, json_pack("{so so}", "op", gs_json_string(report->op), "reason", gs_json_string(report->untested)));
    GS_EACH (found, report->disagreements)
      json_array_append_new(disagreements, json_disagreement(report->op, found));
  }
  totals sum = add_up(reports);
  return json_pack("{so so sI sI sI sI so so}", "target", gs_json_string(target->name), "version",
                   gs_json_string(target->version), "operators", (json_int_t)sum.operators, "cases",
                   (json_int_t)sum.cases, "valid", (json_int_t)sum.valid, "new", (json_int_t)sum.fresh, "disagreements",
                   disagreements, "untested", untested);
}

static int test_rules(cli *cli, const gs_rules_test *test, bool verbose) {
  size_t fresh = 0, cases = 0;
  GS_EACH (side, test->sides) {
    gs_operator_reports reports;
    if (!gs_test_rules(cli->arena, test, side, &reports, &cli->diags))
      return CLI_BAD_INPUT;
    if (cli->json)
      cli_print_json(json_reports(side->target, &reports));
    else
      print_reports(cli, side->target, &reports, verbose);
    fresh += add_up(&reports).fresh;
    cases += add_up(&reports).cases;
  }
  return fresh ? CLI_FAILED : cases ? CLI_OK : CLI_UNDECIDED;
}

static int test_mutants(cli *cli, const gs_rules_test *test, size_t count, bool verbose) {
  static const char *const fates[] = {"killed", "equivalent", "unconfirmed", "survived", "untestable"};
  gs_mutant_reports reports;
  size_t population, counts[GS_MUTANT_FATE_COUNT] = {0};
  if (!gs_test_mutants(cli->arena, test, count, &reports, &population, &cli->diags))
    return CLI_BAD_INPUT;
  json_t *rows = cli->json ? json_array() : NULL;
  GS_EACH (mutant, reports) {
    const char *place = cli_place(cli, mutant->span);
    counts[mutant->fate]++;
    if (rows)
      json_array_append_new(rows, json_pack("{so ss so ss so}", "place", gs_json_string(place), "kind", mutant->kind,
                                            "change", gs_json_string(mutant->change), "fate", fates[mutant->fate],
                                            "detail", gs_json_string(mutant->detail)));
    else if (verbose || mutant->fate == GS_SURVIVED || mutant->fate == GS_UNCONFIRMED)
      printf("%s: %s: %s%s%s\n", place, fates[mutant->fate], mutant->change, mutant->detail ? ": " : "",
             mutant->detail ? mutant->detail : "");
  }
  size_t tested = counts[GS_KILLED] + counts[GS_UNCONFIRMED] + counts[GS_SURVIVED];
  if (rows) {
    json_t *result = json_pack("{sI so}", "population", (json_int_t)population, "mutants", rows);
    for (size_t fate = 0; fate < GS_MUTANT_FATE_COUNT; fate++)
      json_object_set_new(result, fates[fate], json_integer((json_int_t)counts[fate]));
    cli_print_json(result);
  } else {
    printf("%zu of %zu mutants: %zu proved equivalent, %zu untestable; killed %zu of the other %zu (%.1f%%), and %zu "
           "more differ only where no target sides with the rule\n",
           reports.count, population, counts[GS_EQUIVALENT], counts[GS_UNTESTABLE], counts[GS_KILLED], tested,
           tested ? 100.0 * (double)counts[GS_KILLED] / (double)tested : 0, counts[GS_UNCONFIRMED]);
  }
  return CLI_OK;
}

static int run(cli *cli) {
  cli_options options = {0};
  test_flags flags = {.rules.max_rank = 5, .rounds = 1, .worker = {.memory = UINT64_C(2) << 30, .seconds = 10}};
  gs_strings words = {0};
  CLI_OPTIONS(
      cli, &options,
      {"--against", CLI_TEXTS, &flags.against, "X", "onnx (its checker and inference), or a target; may be repeated"},
      {"--python", CLI_TEXT, &flags.worker.python, "PATH", "the interpreter that has it"},
      {"--test-timeout", CLI_DURATION, &flags.worker.seconds, "TIME", "for one case"},
      {"--inference", CLI_FLAG, &flags.inference, NULL, "ask a target that can for its inferred types; run nothing"},
      {"--seed", CLI_COUNT, &flags.seed, "S", "the random seed (default 0)"},
      {"--rounds", CLI_COUNT, &flags.rounds, "N", "cases for each side of each condition (default 1)"},
      {"--known", CLI_TEXTS, &flags.known, "FILE", "a further list of known disagreements"},
      {"--no-known", CLI_FLAG, &flags.no_known, NULL, "use no such list and no corner: report everything as new"},
      {"--mutants", CLI_COUNT, &flags.mutants, "N", "instead, count how many of N faulty rules the test catches"},
      {"--verbose", CLI_FLAG, &flags.verbose, NULL, "show known disagreements in full, or every mutant"});
  cli_rule_options(cli, &options, &flags.rules);
  if (!cli_parse(cli, &options, 0, SIZE_MAX, &words))
    return cli->status;
  if (!flags.against.count)
    return cli_usage_error(cli, "--against is needed: onnx, or a target such as onnxruntime");
  if (flags.rounds < 1 || flags.rounds > MAX_ROUNDS)
    return cli_usage_error(cli, "--rounds must be from 1 to %d", MAX_ROUNDS);
  gs_rules_test test = {.seed = flags.seed, .rounds = flags.rounds, .max_rank = flags.rules.max_rank};
  test.solver = cli_load_solver(cli, flags.rules.solver);
  if (!test.solver || !cli_load_subjects(cli, &flags.rules, &words, &test.builtin, &test.subjects))
    return CLI_BAD_INPUT;
  gs_widen_subjects(cli->arena, &test.subjects);
  bool one_operator = gs_same(test.subjects.items[0].op, test.subjects.items[test.subjects.count - 1].op);
  test.threads = one_operator && !flags.mutants ? 1 : flags.rules.threads;
  GS_EACH (name, flags.against)
    if (!load_side(cli, &flags, *name, &test))
      return CLI_BAD_INPUT;
  return flags.mutants ? test_mutants(cli, &test, flags.mutants, flags.verbose) : test_rules(cli, &test, flags.verbose);
}

const cli_command cli_cmd_rules_test = {
    "rules test", "--against X [PATH...] [options]",
    "Run cases from both sides of every condition in a rule on ONNX's inference or on a target.", run};
