#include "jobs/cluster/parcel.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "ir/json.h"
#include "jobs/cluster/cluster.h"
#include "jobs/cluster/packing.h"

enum { PARCEL_VERSION = 3, ORDER_LIMIT = 256 << 20 };

// The order

static json_t *numbers_json(const gs_map *numbers) {
  json_t *object = json_object();
  GS_EACH (entry, numbers->entries)
    json_object_set_new(object, entry->key, gs_json_number(*(const uint64_t *)entry->value));
  return object;
}

static void read_numbers(gs_ledger *ledger, gs_map *numbers, json_t *object) {
  const char *key;
  json_t *number;
  json_object_foreach(object, key, number) {
    *gs_ledger_number(ledger, numbers, key) = (uint64_t)json_integer_value(number);
  }
}

static json_t *bytes_json(gs_bytes bytes) {
  json_t *list = json_array();
  for (size_t i = 0; i < bytes.size; i++)
    json_array_append_new(list, json_integer(((const unsigned char *)bytes.data)[i]));
  return list;
}

static gs_bytes read_bytes(gs_arena *arena, const json_t *list) {
  unsigned char *data = GS_ARRAY(arena, unsigned char, json_array_size(list));
  for (size_t i = 0; i < json_array_size(list); i++)
    data[i] = (unsigned char)json_integer_value(json_array_get(list, i));
  return (gs_bytes){(const void *)data, json_array_size(list)};
}

const char *gs_parcel_order(gs_arena *arena, const gs_steering *steering, const gs_settings *settings, uint64_t first,
                            uint64_t end) {
  const gs_ledger *ledger = &steering->ledger;
  json_t *plan = json_array();
  for (uint64_t position = first; steering->guide && position < end; position++)
    json_array_append_new(plan, bytes_json(gs_guide_order(arena, steering->guide, position)));
  json_t *order = json_pack(
      "{si so so so so so so so}", "version", PARCEL_VERSION, "settings", gs_json_settings(settings), "first",
      gs_json_number(first), "end", gs_json_number(end), "plan", plan, "repeats", numbers_json(&ledger->repeats),
      "smallest", numbers_json(&ledger->smallest), "invalid_examples", gs_json_number(ledger->invalid_examples));
  return gs_json_text(arena, gs_json_keep(arena, order));
}

static bool check_order(gs_arena *arena, const json_t *order, const gs_settings *settings, gs_diags *diags) {
  if (gs_member_number(order, "version") != PARCEL_VERSION)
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

static bool has_been_through(const gs_test_record *record, gs_stage stage) {
  return stage == GS_PROVING ? record->proof.tried
                             : record->example && (stage == GS_REDUCING || record->example->files.count);
}

static void undo(gs_test_record *record, gs_stage stage) {
  if (stage == GS_PROVING) {
    if (record->proof.failure)
      record->category = record->symptom = NULL;
    record->proof.tried = false;
    record->proof.failure = NULL;
  } else if (stage == GS_REDUCING) {
    record->example = NULL;
  } else if (record->example) {
    record->example->files.count = 0;
  }
}

// The test is made on this machine, and taken through the same stages before `end`.
static gs_test_record *made_again(const gs_steering *steering, gs_lane *lane, gs_test_record *sent, uint64_t position,
                                  gs_stage end) {
  gs_test_record *record = gs_record_new(lane->arena, sent->index);
  record->request = gs_steering_request(record->arena, steering, position);
  gs_record_attempt(record, lane);
  for (gs_stage stage = 0; stage < end; stage++)
    if (has_been_through(sent, stage))
      gs_record_advance(record, lane, stage);
  gs_record_free(sent);
  return record;
}

static bool store_test(gs_steering *steering, gs_lane *lane, gs_test_record *record, uint64_t position) {
  bool is_local = false;
  for (gs_stage stage = 0; stage < GS_STAGES; stage++) {
    if (!gs_ledger_choose(&steering->ledger, record, stage)) {
      undo(record, stage);
    } else if (!has_been_through(record, stage)) {
      record = is_local ? record : made_again(steering, lane, record, position, stage);
      is_local = true;
      gs_record_advance(record, lane, stage);
    }
  }
  bool stored = gs_steering_store(steering, record);
  gs_record_free(record);
  return stored;
}

bool gs_store_parcel(gs_steering *steering, gs_lane *lane, const gs_message *result, uint64_t end) {
  gs_ledger *ledger = &steering->ledger;
  const json_t *records = json_object_get(result->header, "records");
  uint64_t first = ledger->progress.done, done = first;
  if (gs_member_number(result->header, "first") != first || json_array_size(records) != end - first)
    return gs_error(ledger->diags, GS_NOWHERE, "the cluster did not answer with the parcel that starts at %" PRIu64,
                    first);
  gs_store_begin(ledger->store);
  for (; done < end; done++) {
    const json_t *sent = json_array_get(records, done - first);
    if (!store_test(steering, lane, gs_unpack_record(lane->arena, result, sent, gs_test_index(ledger->campaign, done)),
                    done))
      break;
  }
  return gs_ledger_commit(ledger, done) && done == end;
}

// The cluster's side

typedef struct server {
  gs_lane lane;
  const gs_menu *menu; // NULL when the search is random
  const gs_settings *settings;
  gs_diags *diags;
} server;

static bool run_test(gs_arena *arena, server *server, gs_ledger *ledger, uint64_t position, const json_t *plan,
                     gs_message *result) {
  gs_test_record *record = gs_record_new(arena, gs_test_index(ledger->campaign, position));
  if (!server->menu ||
      gs_request_of_order(record->arena, server->menu, read_bytes(record->arena, plan), &record->request))
    gs_record_attempt(record, &server->lane);
  else
    gs_error(&record->diags, GS_NOWHERE, "the parcel's plan is damaged");
  for (gs_stage stage = 0; stage < GS_STAGES; stage++)
    if (gs_ledger_choose(ledger, record, stage))
      gs_record_advance(record, &server->lane, stage);
  bool sound = gs_record_is_sound(record, server->diags);
  if (sound)
    json_array_append_new(json_object_get(result->header, "records"), gs_pack_record(arena, result, record));
  gs_record_free(record);
  return sound;
}

static bool serve_parcel(gs_arena *arena, server *server) {
  const char *folder = server->lane.scratch;
  const gs_source *file = gs_read_file(arena, gs_format(arena, "%s/order", folder), ORDER_LIMIT, server->diags);
  json_t *order = file ? gs_json_keep(arena, json_loadb(file->text, file->size, 0, NULL)) : NULL;
  if (!file || !check_order(arena, order, server->settings, server->diags))
    return false;
  gs_ledger ledger = gs_ledger_open(arena, server->lane.campaign, NULL, server->diags);
  ledger.invalid_examples = gs_member_number(order, "invalid_examples");
  read_numbers(&ledger, &ledger.repeats, json_object_get(order, "repeats"));
  read_numbers(&ledger, &ledger.smallest, json_object_get(order, "smallest"));
  uint64_t first = gs_member_number(order, "first"), end = gs_member_number(order, "end");
  gs_message result = {gs_json_keep(arena, json_pack("{so s[]}", "first", gs_json_number(first), "records"))};
  double began = gs_now();
  for (uint64_t position = first; position < end; position++)
    if (!run_test(arena, server, &ledger, position, json_array_get(json_object_get(order, "plan"), position - first),
                  &result))
      return false;
  json_object_set_new(result.header, "seconds", json_real(gs_now() - began));
  gs_bytes bytes = gs_message_bytes(arena, &result);
  return gs_write_file(gs_format(arena, "%s/result", folder), bytes.data, bytes.size, server->diags);
}

bool gs_serve_parcels(gs_arena *arena, const gs_campaign *campaign, const gs_settings *settings, const char *folder,
                      gs_diags *diags) {
  server server = {{campaign, folder, gs_arena_child(arena)}, NULL, settings, diags};
  if (campaign->search != GS_SEARCH_RANDOM)
    server.menu = gs_menu_new(arena, campaign->generator, campaign->target);
  gs_arena *scratch = gs_arena_child(arena);
  for (char bell; read(STDIN_FILENO, &bell, 1) == 1; gs_arena_reset(scratch))
    if (!serve_parcel(scratch, &server) || write(STDOUT_FILENO, &bell, 1) != 1)
      return false;
  return true;
}
