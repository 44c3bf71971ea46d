// Compilations on behalf of the miner.
#include "jobs/mine/probe.h"

#include "triage/surgery.h"

static gs_outcome compile(gs_arena *arena, gs_probe *probe, gs_job job, gs_settings config) {
  gs_test configured = *job.test;
  configured.config = config;
  job.test = &configured;
  job.mode = GS_OPTIMISED;
  job.compile_only = true;
  probe->questions++;
  return gs_worker_run(arena, probe->worker, &job);
}

gs_outcome gs_probe_passes(gs_arena *arena, gs_probe *probe, const gs_test *test, gs_settings config, gs_strings only,
                           bool every_pass) {
  gs_outcome outcome =
      compile(arena, probe, (gs_job){.test = test, .asked = only, .every_pass = every_pass && !only.count}, config);
  GS_KEEP(pass, outcome.passes,
          outcome.status == GS_RAN && gs_contains(&probe->target->passes, *pass) &&
              (!only.count || gs_contains(&only, *pass)));
  return outcome;
}

bool gs_probe_fires(gs_probe *probe, const gs_test *test, const gs_aim *aim) {
  gs_job job = {.test = test};
  GS_PUSH(probe->scratch, &job.asked, aim->pass);
  gs_outcome outcome = compile(probe->scratch, probe, job, aim->config);
  return outcome.status == GS_RAN && gs_contains(&outcome.passes, aim->pass);
}

static bool runs_on_target(gs_arena *arena, const gs_probe *probe, const gs_node *node, gs_dtype dtype, int64_t opset) {
  gs_exec exec = {.path = gs_path_new(arena, NULL), .rules = probe->verifier.rules, .support = probe->verifier.support};
  gs_set_opset(arena, &exec.opsets, "", opset);
  gs_scope *scope = gs_scope_new(exec.path, NULL);
  GS_EACH (input, node->inputs)
    gs_define(scope, *input, gs_concrete_fact(exec.path, dtype, NULL, 0));
  return gs_exec_node(&exec, scope, node) && !exec.path->dead && !exec.path->doubts.count;
}

// Gives the node the first operator of that list which the target has, and returns its bit, or 0.
static uint64_t choose_operator(gs_arena *arena, const gs_probe *probe, const char *list, uint64_t allowed,
                                gs_dtype dtype, int64_t opset, gs_node *node) {
  gs_strings operators = gs_operator_list(arena, probe->target, list);
  uint64_t bit = 1;
  GS_EACH (op, operators) {
    node->op = *op;
    if (allowed & bit && dtype != GS_UNDEFINED && runs_on_target(arena, probe, node, dtype, opset))
      return bit;
    bit <<= 1;
  }
  return 0;
}

bool gs_neutral_node(gs_arena *arena, const gs_probe *probe, gs_dtype dtype, int64_t opset, const char *input,
                     const char *output, gs_node *node) {
  *node = gs_node_new(arena, "", &input, 1, output);
  return choose_operator(arena, probe, "stand_in_operators", ~probe->spoilt, dtype, opset, node);
}

bool gs_spoil_stand_in(gs_arena *arena, gs_probe *probe, int64_t opset) {
  gs_node node = gs_node_new(arena, "", (const char *[]){"x"}, 1, "y");
  uint64_t spoilt =
      probe->spoilt | choose_operator(arena, probe, "stand_in_operators", ~probe->spoilt, GS_FLOAT, opset, &node);
  bool replaced = choose_operator(arena, probe, "stand_in_operators", ~spoilt, GS_FLOAT, opset, &node);
  probe->spoilt = replaced ? spoilt : probe->spoilt;
  return replaced;
}

bool gs_joining_node(gs_arena *arena, const gs_probe *probe, gs_dtype dtype, int64_t opset, const char *const inputs[2],
                     const char *output, gs_node *node) {
  *node = gs_node_new(arena, "", inputs, 2, output);
  return choose_operator(arena, probe, "joining_operators", UINT64_MAX, dtype, opset, node);
}
