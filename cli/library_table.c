// Shows what a library of patterns does on a target: as a table or JSON, and as a diagnostic for each failure.
#include "cli/library_table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "frontend/frontend.h"

enum { LINE_WIDTH = 100 };

static const char *first_error(const gs_library_entry *entry) {
  GS_EACH (miss, entry->misses)
    if (miss->error)
      return miss->error;
  return NULL;
}

static void diagnose(gs_diags *diags, const gs_target *target, const gs_library_entry *entry) {
  const char *name = entry->pattern->name;
  gs_span span = entry->pattern->span;
  if (entry->firing == GS_UNKNOWN_PASS) {
    gs_error(diags, span, GS_UNKNOWN_PASS_FORMAT, name, target->name, entry->pass);
    if (entry->suggestion)
      gs_label(diags, "did you mean '%s'?", entry->suggestion);
  } else if (entry->firing == GS_NEVER_FIRES) {
    gs_error(diags, span, "pattern '%s' never fires %s", name, entry->pass);
    gs_label(diags, "in %zu instance%s", entry->instances, entry->instances == 1 ? "" : "s");
  } else if (entry->firing == GS_NO_INSTANCE) {
    gs_error(diags, span, "pattern '%s' never fires %s", name, entry->pass);
    gs_label(diags, "%s", entry->misses.count ? "no instance compiles" : "no instance fits a seed on this target");
  } else if (entry->firing == GS_MASKED) {
    gs_warning(diags, span, "cannot tell whether pattern '%s' fires %s", name, entry->pass);
    gs_label(diags, "the seeds fire it too, and the pattern alone does not");
  }
  const gs_comparison *compared = &entry->comparison;
  if (compared->difference) {
    gs_error(diags, entry->pattern->becomes->span, "%s makes other values of pattern '%s' than `becomes` gives",
             entry->pass, name);
    gs_label(diags, "%s", compared->difference);
  } else if (compared->compared && !compared->alike) {
    gs_warning(diags, entry->pattern->becomes->span, "%s makes other operators of pattern '%s' than `becomes` has",
               entry->pass, name);
    gs_label(diags, "%s", compared->other_form);
  }
  const char *error = first_error(entry);
  if (error)
    gs_warning(diags, span, "%s fails on an instance of '%s': %.*s", target->name, name, (int)strcspn(error, "\n"),
               error);
}

// "22, 24", each once and in order.
static const char *missed_opsets(gs_arena *arena, const gs_library_entry *entry) {
  gs_strings opsets = {0};
  for (int64_t shown = 0;;) {
    int64_t next = INT64_MAX;
    GS_EACH (miss, entry->misses)
      if (!miss->error && miss->opset > shown && miss->opset < next)
        next = miss->opset;
    if (next == INT64_MAX)
      return gs_join(arena, &opsets, ", ");
    GS_PUSH(arena, &opsets, gs_format(arena, "%" PRId64, next));
    shown = next;
  }
}

static const char *remarks(gs_arena *arena, const gs_library_entry *entry) {
  gs_strings parts = {0};
  if (entry->firing == GS_ABSENT_PASS)
    GS_PUSH(arena, &parts, "the pass cannot fire on this machine or build");
  else if (entry->firing != GS_FIRES)
    GS_PUSH(arena, &parts, gs_firing_name(entry->firing));
  else if (entry->fired < entry->instances)
    GS_PUSH(arena, &parts, gs_format(arena, "missed at opset %s", missed_opsets(arena, entry)));
  if (entry->comparison.difference || (entry->comparison.compared && !entry->comparison.alike))
    GS_PUSH(arena, &parts,
            entry->comparison.difference ? "other values than `becomes`" : "other operators than `becomes`");
  if (entry->suggestion)
    GS_PUSH(arena, &parts, gs_format(arena, "did you mean %s?", entry->suggestion));
  if (entry->covered_by)
    GS_PUSH(arena, &parts,
            gs_format(arena, "%s %s", entry->duplicate ? "duplicate of" : "subsumed by", entry->covered_by->name));
  return gs_join(arena, &parts, "; ");
}

static int widen(int width, const char *text) { return text && (int)strlen(text) > width ? (int)strlen(text) : width; }

static void print_rows(gs_arena *arena, const gs_library_report *report, const gs_pattern_proof *proofs) {
  int name_width = widen(0, "pattern"), pass_width = widen(0, "pass");
  GS_EACH (entry, report->entries) {
    name_width = widen(name_width, entry->pattern->name);
    pass_width = widen(pass_width, entry->pass);
  }
  printf("%-*s  %-11s  %-*s  %12s\n", name_width, "pattern", "proof", pass_width, "pass", "fired");
  GS_EACH (entry, report->entries) {
    const char *share = entry->instances ? gs_format(arena, "%zu/%zu %3zu%%", entry->fired, entry->instances,
                                                     100 * entry->fired / entry->instances)
                                         : "-";
    const char *remark = remarks(arena, entry);
    printf("%-*s  %-11s  %-*s  %12s%s%s\n", name_width, entry->pattern->name,
           gs_proof_name(&proofs[entry - report->entries.items]), pass_width, entry->pass ? entry->pass : "-", share,
           *remark ? "  " : "", remark);
  }
}

static void print_passes(const char *title, const gs_strings *passes) {
  if (!passes->count)
    return;
  printf("%s:", title);
  size_t column = LINE_WIDTH;
  GS_EACH (pass, *passes) {
    if (column + strlen(*pass) >= LINE_WIDTH) {
      printf("\n ");
      column = 1;
    }
    printf(" %s", *pass);
    column += 1 + strlen(*pass);
  }
  printf("\n");
}

static void print_table(gs_arena *arena, const gs_library_report *report, const gs_pattern_proof *proofs) {
  const gs_target *target = report->target;
  size_t firing = 0, fired = 0, instances = 0, compared = 0, alike = 0;
  GS_EACH (entry, report->entries) {
    firing += entry->firing == GS_FIRES;
    fired += entry->fired;
    instances += entry->instances;
    compared += entry->comparison.compared > 0;
    alike += entry->comparison.alike && !entry->comparison.difference;
  }
  print_rows(arena, report, proofs);
  printf("\n%s %s: %zu of %zu patterns fire, in %zu of %zu instances, and reach %zu of %zu passes\n", target->name,
         target->version, firing, report->entries.count, fired, instances,
         target->passes.count - report->unreached.count, target->passes.count);
  if (compared)
    printf("%zu of %zu rewrites that were compared with its graphs have their operators, and no other values\n", alike,
           compared);
  print_passes("passes that no pattern reaches", &report->unreached);
  print_passes("passes that cannot fire on this machine or build", &target->absent_passes);
}

static json_t *entry_json(const gs_library_entry *entry, const gs_pattern_proof *proof) {
  json_t *misses = json_array();
  GS_EACH (miss, entry->misses)
    json_array_append_new(misses, json_pack("{s:o, s:I, s:o}", "seed", gs_json_string(miss->seed), "opset",
                                            (json_int_t)miss->opset, "error", gs_json_string(miss->error)));
  const char *cover = entry->covered_by ? entry->covered_by->name : NULL;
  json_t *object = json_object();
  json_object_set_new(object, "name", gs_json_string(entry->pattern->name));
  json_object_set_new(object, "proof", gs_json_string(gs_proof_name(proof)));
  json_object_set_new(object, "pass", gs_json_string(entry->pass));
  json_object_set_new(object, "status", gs_json_string(gs_firing_name(entry->firing)));
  json_object_set_new(object, "instances", json_integer((json_int_t)entry->instances));
  json_object_set_new(object, "fired", json_integer((json_int_t)entry->fired));
  json_object_set_new(object, "misses", misses);
  json_object_set_new(object, "suggestion", gs_json_string(entry->suggestion));
  json_object_set_new(object, "duplicate_of", gs_json_string(entry->duplicate ? cover : NULL));
  json_object_set_new(object, "subsumed_by", gs_json_string(entry->duplicate ? NULL : cover));
  const gs_comparison *compared = &entry->comparison;
  json_object_set_new(object, "becomes",
                      json_pack("{s:I, s:I, s:o, s:o}", "compared", (json_int_t)compared->compared, "same_operators",
                                (json_int_t)compared->alike, "other_operators", gs_json_string(compared->other_form),
                                "difference", gs_json_string(compared->difference)));
  return object;
}

static json_t *report_json(const gs_library_report *report, const gs_pattern_proof *proofs) {
  json_t *patterns = json_array();
  GS_EACH (entry, report->entries)
    json_array_append_new(patterns, entry_json(entry, &proofs[entry - report->entries.items]));
  const gs_target *target = report->target;
  return json_pack("{s:o, s:o, s:o, s:o, s:o}", "name", gs_json_string(target->name), "version",
                   gs_json_string(target->version), "patterns", patterns, "unreached_passes",
                   gs_json_strings(&report->unreached), "absent_passes", gs_json_strings(&target->absent_passes));
}

int cli_check_on_target(cli *cli, const gs_verifier *verifier, const gs_worker_options *worker,
                        const gs_patterns *patterns, const gs_pattern_proof *proofs, uint64_t instances,
                        uint64_t threads, json_t *result) {
  gs_unit corpus = {0};
  if (!gs_load_builtin(cli->arena, "corpus/", &corpus, &cli->diags))
    return CLI_BAD_INPUT;
  long cores = sysconf(_SC_NPROCESSORS_ONLN);
  gs_library_options options = {.verifier = verifier,
                                .worker = worker,
                                .patterns = *patterns,
                                .proofs = proofs,
                                .corpus = corpus.models,
                                .instances = instances ? instances : GS_LIBRARY_INSTANCES,
                                .threads = threads ? threads : (size_t)(cores > 1 ? cores : 1),
                                .comparing = !verifier->types_only};
  gs_library_report report;
  if (!gs_check_library(cli->arena, &options, &report, &cli->diags))
    return CLI_BAD_INPUT;
  gs_verdict verdict = GS_PROVED;
  GS_EACH (entry, report.entries) {
    diagnose(&cli->diags, report.target, entry);
    verdict = gs_worse_verdict(verdict, entry->comparison.difference ? GS_REFUTED : gs_firing_verdict(entry->firing));
  }
  if (cli->json)
    json_object_set_new(result, "target", report_json(&report, proofs));
  else
    print_table(cli->arena, &report, proofs);
  return (int)verdict;
}
