// graftsmith rules check: proves shape rules sound, and a user's rule equivalent to the built-in one.
#include <stdio.h>

#include "base/json.h"
#include "base/parallel.h"
#include "cli/rules_setup.h"
#include "cli/setup.h"
#include "verify/rule/check.h"

enum { BUILTIN_EFFORT = 1, USER_EFFORT = 10 };

typedef struct check {
  const gs_rulebook *builtin;
  gs_subjects subjects;
  gs_rule_budget budget;
  gs_solver **solvers; // by thread
  gs_arena **arenas;
  gs_rule_proof *proofs;
} check;

static bool is_compared(const check *c, const gs_subject *subject) {
  return subject->book != c->builtin && gs_subject_in(subject, c->builtin).rule;
}

static void check_subject(void *data, size_t thread, size_t index) {
  const check *c = data;
  gs_rule_budget budget = c->budget;
  budget.solver = c->solvers[thread];
  const gs_subject *subject = &c->subjects.items[index];
  gs_rule_proof *proof = &c->proofs[index];
  *proof = gs_check_rule(c->arenas[index], subject, budget);
  if (!is_compared(c, subject) || (proof->faults.count && proof->faults.items[0].kind == GS_FAULT_ERROR))
    return;
  gs_subject reference = gs_subject_in(subject, c->builtin);
  gs_rule_proof comparison = gs_compare_rules(c->arenas[index], subject, &reference, budget);
  *proof = gs_join_proofs(c->arenas[index], proof, &comparison);
}

static bool same_result(const gs_rule_proof *a, const gs_rule_proof *b) {
  bool same = a->verdict == b->verdict && gs_same(a->reason, b->reason) && a->faults.count == b->faults.count &&
              (a->verdict != GS_PROVED || gs_same(a->bounds, b->bounds));
  for (size_t i = 0; same && i < a->faults.count; i++)
    same = a->faults.items[i].kind == b->faults.items[i].kind &&
           a->faults.items[i].span.begin == b->faults.items[i].span.begin;
  return same;
}

// The subject at `*index`, widened over the following versions of the same rule that fare alike.
static gs_subject next_row(const check *c, size_t *index) {
  gs_subject row = c->subjects.items[*index];
  const gs_rule_proof *proof = &c->proofs[(*index)++];
  for (; *index < c->subjects.count; ++*index) {
    const gs_subject *next = &c->subjects.items[*index];
    if (next->rule != row.rule || !gs_same(next->op, row.op) || next->first != row.last + 1 ||
        is_compared(c, next) != is_compared(c, &row) || !same_result(proof, &c->proofs[*index]))
      break;
    row.last = next->last;
  }
  return row;
}

static void print_row(cli *cli, const check *c, const gs_subject *row, const gs_rule_proof *proof) {
  const char *name = gs_subject_name(cli->arena, row);
  if (proof->verdict == GS_PROVED && row->book == c->builtin)
    printf("%s: proved up to rank %zu\n", name, proof->max_rank);
  else if (proof->verdict == GS_PROVED)
    printf("%s: proved%s, for %s\n", name, is_compared(c, row) ? ", and equivalent to the built-in rule" : "",
           proof->bounds);
  else if (proof->verdict == GS_UNDECIDED)
    printf("%s: undecided: %s\n", name, proof->reason);
  GS_EACH (fault, proof->faults) {
    printf("%s: refuted: %s\n", name, gs_fault_name(fault->kind));
    cli_print_indented(fault->example ? fault->example : "", 4);
    if (fault->said)
      printf("  this rule: %s\n  built-in:  %s\n", fault->said, fault->reference);
    (void)fflush(stdout);
    gs_error(&cli->diags, fault->span, "rule for %s: %s", name, fault->message);
    cli_flush(cli);
  }
}

static json_t *json_row(cli *cli, const check *c, const gs_subject *row, const gs_rule_proof *proof) {
  json_t *faults = json_array();
  GS_EACH (fault, proof->faults)
    json_array_append_new(faults,
                          json_pack("{ss so so so so so}", "kind", gs_fault_name(fault->kind), "place",
                                    gs_json_string(cli_place(cli, fault->span)), "message",
                                    gs_json_string(fault->message), "model", gs_json_string(fault->example), "rule",
                                    gs_json_string(fault->said), "builtin", gs_json_string(fault->reference)));
  bool proved = proof->verdict == GS_PROVED;
  return json_pack("{so s[II] so ss sb so ss? so so}", "op", gs_json_string(row->op), "opsets", (json_int_t)row->first,
                   (json_int_t)row->last, "place", gs_json_string(cli_place(cli, row->rule->span)), "verdict",
                   gs_verdict_name(proof->verdict), "compared", is_compared(c, row), "max_rank",
                   proved ? json_integer((json_int_t)proof->max_rank) : json_null(), "bounds",
                   proved ? proof->bounds : NULL, "reason", gs_json_string(proof->reason), "faults", faults);
}

static gs_verdict report(cli *cli, const check *c) {
  gs_verdict verdict = GS_PROVED;
  size_t counts[GS_UNDECIDED + 1] = {0};
  json_t *rows = cli->json ? json_array() : NULL;
  for (size_t index = 0; index < c->subjects.count;) {
    const gs_rule_proof *proof = &c->proofs[index];
    gs_subject row = next_row(c, &index);
    verdict = gs_worse_verdict(verdict, proof->verdict);
    counts[proof->verdict]++;
    if (rows)
      json_array_append_new(rows, json_row(cli, c, &row, proof));
    else
      print_row(cli, c, &row, proof);
  }
  if (rows)
    cli_print_json(json_pack("{ss so}", "verdict", gs_verdict_name(verdict), "rules", rows));
  else
    printf("%zu proved, %zu refuted, %zu undecided\n", counts[GS_PROVED], counts[GS_REFUTED], counts[GS_UNDECIDED]);
  return verdict;
}

static int run(cli *cli) {
  cli_options options = {0};
  cli_rule_flags flags = {.max_rank = GS_DEFAULT_MAX_RANK};
  gs_strings words = {0};
  check c = {0};
  cli_rule_options(cli, &options, &flags);
  CLI_OPTIONS(cli, &options,
              {"--effort", CLI_COUNT, &c.budget.effort, "N", "work for each rule (default 10; 1 for built-in rules)"});
  if (!cli_parse(cli, &options, 0, SIZE_MAX, &words))
    return cli->status;
  const gs_solver *solver = cli_load_solver(cli, flags.solver);
  if (!solver || !cli_load_subjects(cli, &flags, &words, &c.builtin, &c.subjects))
    return CLI_BAD_INPUT;
  c.budget.max_rank = flags.max_rank;
  if (!c.budget.effort)
    c.budget.effort = c.subjects.items[0].book == c.builtin ? BUILTIN_EFFORT : USER_EFFORT;
  gs_arena **arenas = gs_result_arenas(cli->arena, flags.threads);
  c.solvers = GS_ARRAY(cli->arena, gs_solver *, flags.threads);
  for (size_t i = 0; i < flags.threads; i++)
    c.solvers[i] = gs_solver_like(arenas[i], solver);
  c.arenas = gs_result_arenas(cli->arena, c.subjects.count);
  c.proofs = GS_ARRAY(cli->arena, gs_rule_proof, c.subjects.count);
  gs_parallel_for(cli->arena, c.subjects.count, flags.threads, check_subject, &c);
  return (int)report(cli, &c);
}

const cli_command cli_cmd_rules_check = {
    "rules check", "[PATH...] [options]",
    "Prove shape rules sound, and compare your rule for an operator with the built-in one.", run};
