#include "jobs/cluster/parcel.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "ir/json.h"
#include "jobs/cluster/cluster.h"

enum { PARCEL_VERSION = 2, ORDER_LIMIT = 64 << 20 };

static json_t *number_json(uint64_t number) { return json_integer((json_int_t)number); }

static uint64_t number_of(const json_t *object, const char *key) {
  return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_of(gs_arena *arena, const json_t *object, const char *key) {
  const char *text = gs_member_string(arena, object, key);
  return text ? text : "";
}

// The order

const char *gs_parcel_order(gs_arena *arena, const gs_ledger *ledger, const gs_settings *settings, uint64_t first,
                            uint64_t end) {
  json_t *repeats = json_object();
  GS_EACH (entry, ledger->repeats.entries)
    json_object_set_new(repeats, entry->key, number_json(*(const uint64_t *)entry->value));
  json_t *order = json_pack("{si so so so so so}", "version", PARCEL_VERSION, "settings", gs_json_settings(settings),
                            "first", number_json(first), "end", number_json(end), "repeats", repeats,
                            "invalid_examples", number_json(ledger->invalid_examples));
  return gs_json_text(arena, gs_json_keep(arena, order));
}

static bool check_order(gs_arena *arena, const json_t *order, const gs_settings *settings, gs_diags *diags) {
  if (number_of(order, "version") != PARCEL_VERSION)
    return gs_error(diags, GS_NOWHERE, "this is no parcel of version %d: install the same Graftsmith on every machine",
                    PARCEL_VERSION);
  gs_settings theirs = gs_member_settings(arena, order, "settings");
  bool same = true;
  GS_EACH (setting, *settings)
    if (!gs_same(setting->value, gs_setting_value(&theirs, setting->key)))
      same = gs_error(diags, GS_NOWHERE, "%s is '%s' on this machine, and '%s' in the campaign", setting->key,
                      setting->value, gs_setting_value(&theirs, setting->key));
  return same;
}

// The result

typedef struct parcel_result {
  gs_arena *arena;
  gs_message message;
  gs_map tallies;  // "kind\nname" to its object in the message
  uint64_t digest; // of the tests that are not listed as failures
} parcel_result;

static void count_mark(parcel_result *result, const gs_test_record *record, const gs_mark *mark) {
  const char *key = gs_format(record->arena, "%s\n%s", mark->kind, mark->name);
  json_t *tally = gs_map_get(&result->tallies, key);
  if (!tally) {
    tally = json_pack("{ss so so}", "kind", mark->kind, "name", gs_json_string(mark->name), "first_test",
                      number_json(record->index));
    json_array_append_new(json_object_get(result->message.header, "tallies"), tally);
    gs_map_set(&result->tallies, gs_strdup(result->arena, key), tally);
  }
  json_object_set_new(tally, "count", number_json(number_of(tally, "count") + 1));
}

// The record must outlive the message, whose blobs are its files.
static json_t *example_json(parcel_result *result, const gs_example *example) {
  json_t *files = json_array();
  GS_EACH (file, example->files) {
    json_array_append_new(files, json_pack("{so so}", "path", gs_json_string(file->path), "blob",
                                           number_json(result->message.blobs.count)));
    GS_PUSH(result->arena, &result->message.blobs, file->bytes);
  }
  return json_pack("{so so sb so so so so so so so}", "bucket", gs_json_string(example->bucket), "title",
                   gs_json_string(example->title), "by_proof", example->by_proof, "kind", gs_json_string(example->kind),
                   "detail", gs_json_string(example->detail), "wrong_side", gs_json_string(example->wrong_side),
                   "passes", gs_json_strings(&example->passes), "manifest", gs_json_string(example->manifest), "nodes",
                   number_json(example->nodes), "files", files);
}

static gs_example *read_example(const gs_test_record *record, const gs_message *result, const json_t *json) {
  gs_arena *arena = record->arena;
  gs_example *example = GS_NEW(arena, gs_example);
  *example = (gs_example){.category = record->category,
                          .bucket = text_of(arena, json, "bucket"),
                          .title = text_of(arena, json, "title"),
                          .by_proof = json_is_true(json_object_get(json, "by_proof")),
                          .kind = text_of(arena, json, "kind"),
                          .detail = text_of(arena, json, "detail"),
                          .wrong_side = gs_member_string(arena, json, "wrong_side"),
                          .passes = gs_member_strings(arena, json, "passes"),
                          .manifest = text_of(arena, json, "manifest"),
                          .test = record->index,
                          .nodes = number_of(json, "nodes")};
  const json_t *files = json_object_get(json, "files");
  for (size_t i = 0; i < json_array_size(files); i++) {
    const json_t *file = json_array_get(files, i);
    if (number_of(file, "blob") < result->blobs.count)
      GS_PUSH(arena, &example->files,
              (gs_kept_file){text_of(arena, file, "path"), result->blobs.items[number_of(file, "blob")]});
  }
  return example;
}

static void add_record(parcel_result *result, const gs_test_record *record) {
  GS_EACH (mark, record->marks)
    count_mark(result, record, mark);
  if (!record->category) {
    result->digest += record->digest;
    return;
  }
  json_array_append_new(json_object_get(result->message.header, "failures"),
                        json_pack("{so so ss so so*}", "index", number_json(record->index), "digest",
                                  number_json(record->digest), "category", record->category, "symptom",
                                  gs_json_string(record->symptom), "example",
                                  record->example ? example_json(result, record->example) : NULL));
}

static bool store_failure(gs_arena *arena, gs_ledger *ledger, const gs_message *result, const json_t *failure) {
  bool refused = gs_same(text_of(arena, failure, "category"), GS_TALLY_INVALID);
  gs_test_record record = {.arena = arena,
                           .index = number_of(failure, "index"),
                           .digest = number_of(failure, "digest"),
                           .category = refused ? GS_TALLY_INVALID : GS_TALLY_FINDING,
                           .symptom = text_of(arena, failure, "symptom")};
  const json_t *example = json_object_get(failure, "example");
  if (gs_ledger_choose(ledger, &record) && example)
    record.example = read_example(&record, result, example);
  return gs_ledger_add(ledger, &record);
}

bool gs_store_parcel(gs_arena *arena, gs_ledger *ledger, const gs_message *result, uint64_t end, gs_diags *diags) {
  const json_t *tallies = json_object_get(result->header, "tallies");
  const json_t *failures = json_object_get(result->header, "failures");
  if (number_of(result->header, "first") != ledger->progress.done || number_of(result->header, "end") != end)
    return gs_error(diags, GS_NOWHERE, "the cluster did not answer with the parcel that starts at %" PRIu64,
                    ledger->progress.done);
  gs_store_begin(ledger->store);
  for (size_t i = 0; i < json_array_size(tallies); i++) {
    const json_t *tally = json_array_get(tallies, i);
    gs_ledger_count(ledger, text_of(arena, tally, "kind"), text_of(arena, tally, "name"), number_of(tally, "count"),
                    number_of(tally, "first_test"));
  }
  for (size_t i = 0; i < json_array_size(failures); i++)
    store_failure(arena, ledger, result, json_array_get(failures, i));
  ledger->digest += number_of(result->header, "digest");
  return gs_ledger_commit(ledger, end);
}

// The cluster's side

static void free_record(void *record) { gs_record_free(record); }

static bool run_test(parcel_result *result, gs_ledger *ledger, gs_lane *lane, uint64_t position) {
  gs_test_record *record = gs_record_attempt(result->arena, lane, gs_test_index(ledger->campaign, position));
  if (record->category && !record->diags.errors && gs_ledger_choose(ledger, record))
    gs_record_examine(record, lane);
  bool sound = gs_record_is_sound(record, ledger->diags);
  if (sound)
    add_record(result, record);
  if (record->example)
    gs_arena_defer(result->arena, free_record, record);
  else
    gs_record_free(record);
  return sound;
}

bool gs_serve_parcel(gs_arena *arena, const gs_campaign *campaign, const gs_settings *settings, const char *folder,
                     gs_diags *diags) {
  const gs_source *file = gs_read_file(arena, gs_format(arena, "%s/order", folder), ORDER_LIMIT, diags);
  json_t *order = file ? gs_json_keep(arena, json_loadb(file->text, file->size, 0, NULL)) : NULL;
  if (!file || !check_order(arena, order, settings, diags))
    return false;
  gs_ledger ledger = gs_ledger_open(arena, campaign, NULL, diags);
  ledger.invalid_examples = number_of(order, "invalid_examples");
  const char *symptom;
  json_t *count;
  json_object_foreach(json_object_get(order, "repeats"), symptom, count) {
    *gs_ledger_repeats(&ledger, symptom) = (uint64_t)json_integer_value(count);
  }
  uint64_t first = number_of(order, "first"), end = number_of(order, "end");
  json_t *header =
      json_pack("{so so s[] s[]}", "first", number_json(first), "end", number_json(end), "tallies", "failures");
  parcel_result result = {arena, {.header = gs_json_keep(arena, header)}, {.arena = arena}};
  gs_lane *lane = GS_NEW(arena, gs_lane);
  *lane = (gs_lane){campaign, folder, arena};
  double began = gs_now();
  for (uint64_t position = first; position < end; position++)
    if (!run_test(&result, &ledger, lane, position))
      return false;
  json_object_set_new(header, "digest", number_json(result.digest));
  json_object_set_new(header, "seconds", json_real(gs_now() - began));
  gs_bytes bytes = gs_message_bytes(arena, &result.message);
  return gs_write_file(gs_format(arena, "%s/result", folder), bytes.data, bytes.size, diags);
}
