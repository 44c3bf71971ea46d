#include "jobs/cluster/packing.h"

#include "base/json.h"

json_t *gs_json_number(uint64_t number) { return json_integer((json_int_t)number); }

uint64_t gs_member_number(const json_t *object, const char *key) {
  return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_of(gs_arena *arena, const json_t *object, const char *key) {
  const char *text = gs_member_string(arena, object, key);
  return text ? text : "";
}

static json_t *pack_example(gs_arena *arena, gs_message *message, const gs_example *example) {
  json_t *files = json_array();
  GS_EACH (file, example->files) {
    json_array_append_new(
        files, json_pack("{so so}", "path", gs_json_string(file->path), "blob", gs_json_number(message->blobs.count)));
    GS_PUSH(arena, &message->blobs,
            (gs_bytes){gs_duplicate(arena, file->bytes.data, file->bytes.size, 1), file->bytes.size});
  }
  return json_pack("{so so so sb so so so so so so so}", "bucket", gs_json_string(example->bucket), "aliases",
                   gs_json_strings(&example->aliases), "title", gs_json_string(example->title), "by_proof",
                   example->by_proof, "kind", gs_json_string(example->kind), "detail", gs_json_string(example->detail),
                   "wrong_side", gs_json_string(example->wrong_side), "passes", gs_json_strings(&example->passes),
                   "manifest", gs_json_string(example->manifest), "nodes", gs_json_number(example->nodes), "files",
                   files);
}

static gs_example *unpack_example(const gs_test_record *record, const gs_message *message, const json_t *json) {
  gs_arena *arena = record->arena;
  gs_example *example = GS_NEW(arena, gs_example);
  *example = (gs_example){.category = record->category,
                          .bucket = text_of(arena, json, "bucket"),
                          .aliases = gs_member_strings(arena, json, "aliases"),
                          .title = text_of(arena, json, "title"),
                          .by_proof = json_is_true(json_object_get(json, "by_proof")),
                          .kind = text_of(arena, json, "kind"),
                          .detail = text_of(arena, json, "detail"),
                          .wrong_side = gs_member_string(arena, json, "wrong_side"),
                          .passes = gs_member_strings(arena, json, "passes"),
                          .manifest = text_of(arena, json, "manifest"),
                          .test = record->index,
                          .nodes = gs_member_number(json, "nodes")};
  const json_t *files = json_object_get(json, "files");
  for (size_t i = 0; i < json_array_size(files); i++) {
    const json_t *file = json_array_get(files, i);
    uint64_t blob = gs_member_number(file, "blob");
    if (blob < message->blobs.count)
      GS_PUSH(arena, &example->files, (gs_kept_file){text_of(arena, file, "path"), message->blobs.items[blob]});
  }
  return example;
}

static json_t *pack_proof(const gs_recorded_proof *proof) {
  return json_pack("{sb si so so so}", "tried", proof->tried, "verdict", (int)proof->verdict, "passes",
                   gs_json_strings(&proof->passes), "reason", gs_json_string(proof->reason), "failure",
                   gs_json_string(proof->failure));
}

static gs_recorded_proof unpack_proof(gs_arena *arena, const json_t *json) {
  uint64_t verdict = gs_member_number(json, "verdict");
  return (gs_recorded_proof){json_is_true(json_object_get(json, "tried")),
                             verdict <= GS_REFUTED ? (gs_verdict)verdict : GS_UNDECIDED,
                             gs_member_strings(arena, json, "passes"), gs_member_string(arena, json, "reason"),
                             gs_member_string(arena, json, "failure")};
}

json_t *gs_pack_record(gs_arena *arena, gs_message *message, const gs_test_record *record) {
  json_t *marks = json_array(), *grafts = json_array(), *cpu = json_array();
  GS_EACH (mark, record->marks) {
    json_array_append_new(marks, json_string(mark->kind));
    json_array_append_new(marks, gs_json_string(mark->name));
  }
  GS_EACH (graft, record->grafts)
    json_array_append_new(grafts, json_pack("{so so si sb sb}", "pattern", gs_json_string(graft->pattern), "near_miss",
                                            gs_json_string(graft->near_miss), "enclosure", (int)graft->enclosure,
                                            "blamed", graft->blamed, "fired", graft->fired));
  for (size_t i = 0; i < GS_ACTIVITIES; i++)
    json_array_append_new(cpu, json_real(record->cpu[i]));
  return json_pack("{so ss so so so so so sf so sb so* ss* so so*}", "digest", gs_json_number(record->digest), "result",
                   record->result, "marks", marks, "cpu", cpu, "seed", gs_json_string(record->seed), "grafts", grafts,
                   "usages", gs_json_strings(&record->usages), "seconds", record->seconds, "change",
                   gs_json_string(record->change), "sampled", record->sampled, "proof",
                   record->proof.tried ? pack_proof(&record->proof) : NULL, "category", record->category, "symptom",
                   gs_json_string(record->symptom), "example",
                   record->example ? pack_example(arena, message, record->example) : NULL);
}

gs_test_record *gs_unpack_record(const gs_arena *parent, const gs_message *message, const json_t *json,
                                 uint64_t index) {
  gs_test_record *record = gs_record_new(parent, index);
  gs_arena *arena = record->arena;
  record->digest = gs_member_number(json, "digest");
  record->result = text_of(arena, json, "result");
  gs_strings marks = gs_member_strings(arena, json, "marks");
  for (size_t i = 0; i + 1 < marks.count; i += 2)
    GS_PUSH(arena, &record->marks, (gs_mark){marks.items[i], marks.items[i + 1]});
  for (size_t i = 0; i < GS_ACTIVITIES; i++)
    record->cpu[i] = json_number_value(json_array_get(json_object_get(json, "cpu"), i));
  record->seed = gs_member_string(arena, json, "seed");
  const json_t *grafts = json_object_get(json, "grafts");
  for (size_t i = 0; i < json_array_size(grafts); i++) {
    const json_t *graft = json_array_get(grafts, i);
    GS_PUSH(arena, &record->grafts,
            (gs_recorded_graft){text_of(arena, graft, "pattern"), text_of(arena, graft, "near_miss"),
                                (gs_enclosure)(gs_member_number(graft, "enclosure") % (GS_IN_FUNCTION + 1)),
                                json_is_true(json_object_get(graft, "blamed")),
                                json_is_true(json_object_get(graft, "fired"))});
  }
  record->usages = gs_member_strings(arena, json, "usages");
  record->seconds = json_number_value(json_object_get(json, "seconds"));
  record->change = gs_member_string(arena, json, "change");
  record->sampled = json_is_true(json_object_get(json, "sampled"));
  record->proof = unpack_proof(arena, json_object_get(json, "proof"));
  const char *category = gs_member_string(arena, json, "category");
  if (category) {
    record->category = gs_same(category, GS_TALLY_INVALID) ? GS_TALLY_INVALID : GS_TALLY_FINDING;
    record->symptom = text_of(arena, json, "symptom");
    const json_t *example = json_object_get(json, "example");
    record->example = example ? unpack_example(record, message, example) : NULL;
  }
  return record;
}
