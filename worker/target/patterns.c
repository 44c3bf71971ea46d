#include "worker/target/patterns.h"

#include <string.h>

#include "frontend/builtin.h"
#include "frontend/frontend.h"
#include "symexec/rulebook.h"
#include "worker/service/locate.h"

static bool triggers(const gs_pattern *pattern, const char *prefix) {
  GS_EACH (trigger, pattern->triggers)
    if (gs_starts_with(*trigger, prefix))
      return true;
  return false;
}

// Only the files that mention the target are parsed.
static bool load_for(gs_arena *arena, const char *name, gs_unit *unit, gs_diags *diags) {
  const char *own = gs_format(arena, "patterns/%s/", name), *prefix = gs_format(arena, "%s.", name);
  const char *for_gpus = gs_format(arena, "patterns/%s-cuda/", name);
  for (const gs_source *file = gs_builtin_files; file < gs_builtin_files + gs_builtin_file_count; file++) {
    bool is_own = gs_starts_with(file->path, own);
    if (!gs_starts_with(file->path, "patterns/") || gs_starts_with(file->path, for_gpus) ||
        !(is_own || memmem(file->text, file->size, prefix, strlen(prefix))))
      continue;
    if (!gs_load_source(arena, file, unit, diags))
      return false;
    GS_KEEP(pattern, unit->patterns, gs_starts_with((*pattern)->span.source->path, own) || triggers(*pattern, prefix));
  }
  return true;
}

// A call of a local function has a domain too.
static bool is_standard_onnx(const gs_pattern *pattern) {
  GS_EACH (node, pattern->body.nodes)
    if (*node->domain && !gs_starts_with(node->domain, "ai.onnx") && !pattern->functions.count)
      return false;
  return true;
}

static bool suits_any_target(const gs_pattern *pattern) { return is_standard_onnx(pattern) && !pattern->config.count; }

bool gs_load_target_patterns(gs_arena *arena, const gs_worker_options *options, gs_unit *unit, gs_diags *diags) {
  gs_strings builtin = gs_builtin_targets(arena);
  if (gs_contains(&builtin, options->target) && !load_for(arena, options->target, unit, diags))
    return false;
  if (!unit->patterns.count && !gs_load_builtin(arena, "patterns/onnxruntime/", unit, diags))
    return false;
  if (gs_is_rewriter(options->target)) {
    GS_KEEP(pattern, unit->patterns, suits_any_target(*pattern));
    return gs_load_builtin(arena, "patterns/rewriters/", unit, diags);
  }
  return !options->gpus || gs_load_builtin(arena, gs_format(arena, "patterns/%s-cuda/", options->target), unit, diags);
}

gs_patterns gs_patterns_to_borrow(gs_arena *arena, const gs_worker_options *options, const gs_rulebook *rules,
                                  const gs_patterns *own) {
  gs_patterns borrowed = {0};
  gs_strings builtin = gs_builtin_targets(arena);
  if (!gs_contains(&builtin, options->target))
    return borrowed;
  gs_map taken = {.arena = arena};
  GS_EACH (pattern, *own)
    gs_map_set(&taken, (*pattern)->name, (*pattern)->name);
  for (const gs_source *file = gs_builtin_files; file < gs_builtin_files + gs_builtin_file_count; file++) {
    gs_unit unit = {0};
    gs_diags ignored = {.arena = arena};
    if (!gs_starts_with(file->path, "patterns/") || !gs_load_source(arena, file, &unit, &ignored))
      continue;
    GS_EACH (each, unit.patterns) {
      const gs_pattern *pattern = *each;
      if (gs_map_get(&taken, pattern->name) || !suits_any_target(pattern) ||
          !gs_check_pattern_names(arena, rules, pattern, &ignored))
        continue;
      gs_map_set(&taken, pattern->name, pattern->name);
      GS_PUSH(arena, &borrowed, *each);
    }
  }
  return borrowed;
}
