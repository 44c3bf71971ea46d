// Asking a target what it is and supports. The answer is kept on disk until a file that the worker had loaded changes.
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "frontend/builtin.h"
#include "frontend/frontend.h"
#include "worker/service/locate.h"
#include "worker/service/protocol.h"

#define CACHE_LIMIT ((size_t)64 << 20)

static uint64_t mix_file(uint64_t hash, const char *path) {
  struct stat about = {0};
  stat(path, &about);
  hash = gs_hash_mix(gs_hash_mix(hash, (uint64_t)about.st_size), about.st_ino);
  return gs_hash_mix(gs_hash_mix(hash, (uint64_t)about.st_mtim.tv_sec), (uint64_t)about.st_mtim.tv_nsec);
}

static const char *stamp(gs_arena *arena, const gs_location *location, const json_t *description) {
  uint64_t hash = mix_file(mix_file(0, location->python), location->script);
  gs_strings files = gs_member_strings(arena, description, "files");
  GS_EACH (file, files)
    hash = mix_file(hash, *file);
  return gs_format(arena, "%016" PRIx64, hash);
}

// The machine is part of the key, since passes depend on the processor and home folders are shared.
static const char *cache_path(gs_arena *arena, const gs_location *location, const gs_worker_options *options) {
  char host[HOST_NAME_MAX + 1] = "", folder[PATH_MAX] = "";
  gethostname(host, sizeof host - 1);
  const char *search = strchr(location->python, '/') ? getcwd(folder, sizeof folder) : getenv("PATH");
  const char *modules = getenv("PYTHONPATH");
  const char *key = gs_format(arena, "%s\n%s\n%s\n%s\n%s\n%s\n%s", host, location->gpu ? "cuda" : "cpu",
                              location->python, location->script, *location->python == '/' || !search ? "" : search,
                              modules ? modules : "", gs_join(arena, &options->environment, "\n"));
  return gs_format(arena, "%s/description-%016" PRIx64 ".json", location->modules, gs_hash_string(key));
}

static const json_t *description_of(gs_arena *scratch, const gs_worker_options *options, const gs_location *location,
                                    gs_diags *diags) {
  const char *path = cache_path(scratch, location, options);
  const gs_source *file = gs_read_file(scratch, path, CACHE_LIMIT, NULL);
  const json_t *cached = file ? gs_json_keep(scratch, json_loadb(file->text, file->size, 0, NULL)) : NULL;
  if (cached && gs_same(gs_member_string(scratch, cached, "stamp"), stamp(scratch, location, cached)))
    return cached;
  const gs_worker_options plain = gs_options_for_describing(scratch, options);
  gs_worker *worker = gs_worker_start(scratch, &plain, diags);
  gs_message request = gs_request_new(scratch, "describe"), reply;
  if (!worker || !gs_worker_ask(scratch, worker, &request, &reply, diags))
    return NULL;
  if (json_object_get(reply.header, "files") && !location->rewriter) { // A user's rewriter changes from run to run.
    json_object_set_new(reply.header, "stamp", json_string(stamp(scratch, location, reply.header)));
    const char *text = gs_json_text(scratch, reply.header);
    gs_replace_file(scratch, path, text, strlen(text), NULL); // Without the cache it is only slower.
  }
  return reply.header;
}

static int64_t member_integer(const json_t *object, const char *key, int64_t otherwise) {
  const json_t *value = json_object_get(object, key);
  return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

static void read_excuses(gs_arena *arena, const json_t *list, gs_target *target) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *entry = json_array_get(list, i);
    const char *reason = gs_member_string(arena, entry, "reason");
    GS_PUSH(arena, &target->excuses,
            (gs_excuse){.reason = reason ? reason : "lossy by design",
                        .operators = gs_member_strings(arena, entry, "operators"),
                        .setting = gs_member_string(arena, entry, "setting"),
                        .config = gs_member_settings(arena, entry, "config"),
                        .disabled = gs_member_strings(arena, entry, "disabled")});
  }
}

static bool is_private(const gs_unit *unit, const char *op) {
  GS_EACH (def, unit->defs)
    for (size_t i = 0; gs_same((*def)->name, "private_domains") && i < (*def)->result->operands.count; i++) {
      const char *domain = (*def)->result->operands.items[i]->name;
      if (domain && gs_starts_with(op, domain) && op[strlen(domain)] == '.')
        return true;
    }
  return false;
}

// A target that declares no kernel supports every operator that has a rule, except those of private domains.
static void assume_every_kernel(gs_arena *arena, const gs_rulebook *rules, gs_unit *unit) {
  GS_EACH (rule, unit->rules)
    if ((*rule)->kind == GS_RULE_KERNEL)
      return;
  gs_rule *kernel = GS_NEW(arena, gs_rule);
  *kernel = (gs_rule){.kind = GS_RULE_KERNEL, .ops = gs_rulebook_ops(arena, rules, GS_RULE_SHAPES)};
  GS_KEEP(op, kernel->ops, !is_private(unit, *op));
  GS_PUSH(arena, &unit->rules, kernel);
}

static bool load_declarations(gs_arena *arena, const gs_location *location, const json_t *description,
                              const gs_rulebook *rules, gs_target *target, gs_diags *diags) {
  const char *given = gs_member_string(arena, description, "declarations"), *text = given ? given : "";
  gs_unit unit = {0};
  gs_source *source = GS_NEW(arena, gs_source);
  *source = (gs_source){gs_format(arena, "<declarations of %s>", target->name), text, strlen(text)};
  // Every target's tests must also pass ONNX's checker, so its corners hold for all.
  if (!gs_load_source(arena, source, &unit, diags) ||
      !gs_load_builtin(arena, GS_TARGET_FILES "triage.gs", &unit, diags) ||
      !gs_load_builtin(arena, GS_TARGET_FILES "domains.gs", &unit, diags) ||
      !gs_load_builtin(arena, GS_TARGET_FILES "onnx/declarations/", &unit, diags))
    return false;
  // A rewriter's models run on another target, and inherit its corners.
  const char *names[] = {gs_member_string(arena, description, "runtime"), location->name};
  for (size_t i = 0; i < GS_COUNT(names); i++)
    if (names[i] && !gs_same(names[i], "onnx") &&
        !gs_load_builtin(arena, gs_format(arena, GS_TARGET_FILES "%s/declarations/", names[i]), &unit, diags))
      return false;
  assume_every_kernel(arena, rules, &unit);
  gs_rulebook *book = gs_rulebook_new(arena, rules);
  target->support.declarations = book;
  return gs_rulebook_add(book, &unit, diags);
}

static gs_target *read_target(gs_arena *arena, const gs_location *location, const json_t *description,
                              const gs_rulebook *rules, gs_diags *diags) {
  gs_target *target = GS_NEW(arena, gs_target);
  target->name = gs_member_string(arena, description, "name");
  target->version = gs_member_string(arena, description, "version");
  if (!target->name || !target->version) {
    gs_error(diags, gs_file_span(arena, location->script), "the worker's description lacks a name or a version");
    return NULL;
  }
  target->python = location->python;
  target->passes = gs_member_strings(arena, description, "passes");
  target->pass_groups = gs_member_strings(arena, description, "pass_groups");
  target->absent_passes = gs_member_strings(arena, description, "absent_passes");
  target->opt_ins = gs_member_settings(arena, description, "opt_ins");
  read_excuses(arena, json_object_get(description, "excuses"), target);
  target->support = (gs_support){.target = target->name,
                                 .oldest_opset = member_integer(description, "oldest_opset", 7),
                                 .newest_opset = member_integer(description, "newest_opset", 21),
                                 .newest_ir_version = member_integer(description, "newest_ir_version", 10)};
  return load_declarations(arena, location, description, rules, target, diags) ? target : NULL;
}

const gs_target *gs_describe_target(gs_arena *arena, const gs_worker_options *options, const gs_rulebook *rules,
                                    gs_diags *diags) {
  gs_location location;
  if (!gs_locate_target(arena, options, &location, diags))
    return NULL;
  gs_arena *scratch = gs_arena_new(arena);
  const json_t *description = description_of(scratch, options, &location, diags);
  const gs_target *target = description ? read_target(arena, &location, description, rules, diags) : NULL;
  if (target && options->gpus && !gs_same(gs_member_string(scratch, description, "device"), "cuda")) {
    gs_error(diags, GS_NOWHERE, "--gpus: the worker of %s runs on the CPU alone", target->name);
    target = NULL;
  }
  gs_arena_free(scratch);
  return target;
}
