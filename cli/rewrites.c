#include "cli/rewrites.h"

#include <ctype.h>
#include <math.h>

#include "base/json.h"
#include "frontend/frontend.h"
#include "verify/pattern/rewrite.h"

static json_t *model_json(gs_arena *arena, const gs_model *model) {
  gs_text text = {.arena = arena};
  gs_print_model(&text, model);
  return gs_json_string(gs_text_string(&text));
}

static json_t *counterexample_json(gs_arena *arena, const gs_counterexample *example) {
  if (!example)
    return json_null();
  const gs_parting *found = &example->difference;
  json_t *inputs = json_array(), *index = json_array();
  GS_EACH (tensor, found->inputs)
    json_array_append_new(inputs, json_pack("{s:o, s:o}", "name", gs_json_string(tensor->name), "text",
                                            gs_json_string(gs_input_text(arena, tensor))));
  GS_EACH (position, found->index)
    json_array_append_new(index, json_integer(*position));
  return json_pack("{s:o, s:o, s:I, s:o, s:o, s:o, s:o, s:[o, o]}", "text", gs_json_string(found->text), "variables",
                   gs_json_string(example->pair.variables), "output", (json_int_t)found->output, "index", index,
                   "before", gs_json_string(found->before), "after", gs_json_string(found->after), "inputs", inputs,
                   "models", model_json(arena, &example->pair.before), model_json(arena, &example->pair.after));
}

void cli_add_rewrite(cli *cli, json_t *entry, const gs_pattern_proof *proof) {
  static const char *const names[] = {[GS_VALUES_PROVED] = "proved",
                                      [GS_VALUES_REFUTED] = "refuted",
                                      [GS_VALUES_UNDECIDED] = "undecided",
                                      [GS_VALUES_APPROXIMATE] = "approximate"};
  const gs_rewrite_proof *rewrite = proof->rewrite ? proof->rewrite : &(gs_rewrite_proof){0};
  json_object_set_new(entry, "types", json_string(gs_verdict_name(proof->types)));
  json_object_set_new(entry, "values", gs_json_string(names[proof->values]));
  json_object_set_new(entry, "reason", gs_json_string(rewrite->verdict == GS_UNDECIDED ? rewrite->reason : NULL));
  json_object_set_new(entry, "over_reals", json_boolean(rewrite->over_reals));
  json_object_set_new(entry, "counterexample", counterexample_json(cli->arena, rewrite->counterexample));
  json_object_set_new(entry, "special", counterexample_json(cli->arena, rewrite->special));
  json_object_set_new(entry, "guards", gs_json_strings(&proof->guards));
}

typedef struct export {
  gs_arena *arena;
  const gs_verifier *verifier;
  const gs_patterns *patterns;
  const gs_pattern_proof *proofs;
  size_t examples;
}
export;

static json_t *bound_json(double end) { return isfinite(end) ? json_real(end) : json_null(); }

static bool write_pair(gs_arena *arena, const char *folder, const gs_rewrite_pair *pair, gs_diags *diags) {
  json_t *ranges = json_object();
  GS_EACH (range, pair->assumptions)
    json_object_set_new(ranges, range->input, json_pack("[o, o]", bound_json(range->low), bound_json(range->high)));
  json_t *about = json_pack("{s:o, s:o}", "variables", gs_json_string(pair->variables), "ranges", ranges);
  const char *text = gs_format(arena, "%s\n", gs_json_text(arena, about));
  json_decref(about);
  return gs_make_folder(arena, folder, diags) &&
         gs_save_model(arena, &pair->before, gs_format(arena, "%s/before.onnx", folder), diags) &&
         gs_save_model(arena, &pair->after, gs_format(arena, "%s/after.onnx", folder), diags) &&
         gs_replace_file(arena, gs_format(arena, "%s/instance.json", folder), text, strlen(text), diags);
}

static bool write_counterexample(gs_arena *arena, const char *folder, const gs_counterexample *example,
                                 gs_diags *diags) {
  const char *data = gs_format(arena, "%s/test_data_set_0", folder);
  bool written = write_pair(arena, folder, &example->pair, diags) && gs_make_folder(arena, data, diags);
  for (size_t i = 0; written && i < example->difference.inputs.count; i++) {
    gs_bytes bytes = gs_encode_tensor(arena, &example->difference.inputs.items[i]);
    written = gs_replace_file(arena, gs_format(arena, "%s/input_%zu.pb", data, i), bytes.data, bytes.size, diags);
  }
  return written;
}

// The pattern's name, made safe for a path. Patterns of one name get a number.
static const char *folder_name(gs_map *taken, const char *name) {
  char *safe = gs_format(taken->arena, "%.100s", *name ? name : "_");
  for (char *letter = safe; *letter; letter++)
    *letter = isalnum((unsigned char)*letter) ? *letter : '_';
  const char *unique = safe;
  for (unsigned number = 2; gs_map_get(taken, unique); number++)
    unique = gs_format(taken->arena, "%s-%u", safe, number);
  gs_map_set(taken, unique, unique);
  return unique;
}

static bool write_rewrite(gs_arena *arena, const export *job, size_t index, const char *folder, gs_diags *diags) {
  const gs_pattern_proof *proof = &job->proofs[index];
  const gs_rewrite_proof *rewrite = proof->rewrite ? proof->rewrite : &(gs_rewrite_proof){0};
  bool written = (!rewrite->counterexample || write_counterexample(arena, gs_format(arena, "%s/counterexample", folder),
                                                                   rewrite->counterexample, diags)) &&
                 (!rewrite->special ||
                  write_counterexample(arena, gs_format(arena, "%s/special", folder), rewrite->special, diags));
  gs_rewrite_pairs pairs =
      gs_draw_rewrite_pairs(arena, job->verifier, job->patterns->items[index], &proof->opsets, job->examples);
  for (size_t i = 0; written && i < pairs.count; i++)
    written = write_pair(arena, gs_format(arena, "%s/%zu", folder, i + 1), &pairs.items[i], diags);
  return written;
}

static bool write_all(void *data, const char *draft, gs_diags *diags) {
  const export *job = data;
  gs_map taken = {.arena = job->arena};
  gs_arena *scratch = gs_arena_child(job->arena);
  bool written = true;
  for (size_t i = 0; written && i < job->patterns->count; i++) {
    gs_arena_reset(scratch);
    const char *folder = gs_format(scratch, "%s/%s", draft, folder_name(&taken, job->patterns->items[i]->name));
    written = write_rewrite(scratch, job, i, folder, diags);
  }
  return written;
}

bool cli_write_rewrites(cli *cli, const gs_file_set *set, const gs_verifier *verifier, const gs_patterns *patterns,
                        const gs_pattern_proof *proofs, size_t examples) {
  return gs_write_set(cli->arena, set, write_all, &(export){cli->arena, verifier, patterns, proofs, examples},
                      &cli->diags);
}
