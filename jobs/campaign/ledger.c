#include "jobs/campaign/ledger.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

enum { MOST_INVALID_EXAMPLES = 100 };
static const char FAMILY[] = "family of ";
static const double TESTS_A_FAMILY = 200; // with fewer, new families are plentiful

gs_ledger gs_ledger_open(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_diags *diags) {
  gs_ledger ledger = {campaign, store, arena, diags, .repeats = {.arena = gs_arena_child(arena)}};
  ledger.smallest.arena = ledger.repeats.arena;
  ledger.progress.planned = campaign->tests == UINT64_MAX ? UINT64_MAX
                                                          : campaign->tests / campaign->shards +
                                                                (campaign->shard <= campaign->tests % campaign->shards);
  return ledger;
}

uint64_t *gs_ledger_number(gs_ledger *ledger, gs_map *map, const char *key) {
  uint64_t *number = gs_map_get(map, key);
  if (!number) {
    number = GS_NEW(map->arena, uint64_t);
    gs_map_set(map, gs_strdup(map->arena, key), number);
    ledger->families += map == &ledger->repeats && gs_starts_with(key, FAMILY);
  }
  return number;
}

static uint64_t meet(gs_ledger *ledger, const char *key) { return ++*gs_ledger_number(ledger, &ledger->repeats, key); }

// A guided campaign also counts failures by family: their symptom without its last part, which is the near miss.
// NULL in any other campaign.
static const char *family_of(const gs_ledger *ledger, const gs_test_record *record) {
  if (ledger->campaign->search == GS_SEARCH_RANDOM || !gs_same(record->category, GS_TALLY_FINDING))
    return NULL;
  const char *end = strrchr(record->symptom, ';');
  size_t size = end ? (size_t)(end - record->symptom) : strlen(record->symptom);
  return gs_format(record->arena, "%s%.*s", FAMILY, (int)size, record->symptom);
}

// The n-th failure with a symptom is reduced with a chance of 1/n, so a known bug costs about log n reductions, and a
// second bug behind the same symptom still comes out. The draw depends on the test alone and n is never larger in a
// shard, so shards together reduce every test that the unsharded campaign would.
//
// A known family's chance is lower still while new families are plentiful, since the time is better spent on those.
static bool is_worth_reducing(gs_ledger *ledger, const gs_test_record *record, uint64_t count) {
  const char *family = family_of(ledger, record);
  double patience = 1;
  if (family && meet(ledger, family) == 1)
    return true;
  if (family)
    patience = fmin(1, (double)record->index / (TESTS_A_FAMILY * (double)ledger->families));
  gs_random random = gs_random_start(record->digest, record->index);
  return gs_random_unit(&random) * (double)count < patience;
}

static bool choose_to_reduce(gs_ledger *ledger, const gs_test_record *record) {
  uint64_t count = meet(ledger, record->symptom);
  return gs_same(record->category, GS_TALLY_INVALID) ? count == 1 && ledger->invalid_examples++ < MOST_INVALID_EXAMPLES
                                                     : is_worth_reducing(ledger, record, count);
}

static bool choose_to_prove(gs_ledger *ledger, const gs_test_record *record) {
  bool is_new = !gs_map_get(&ledger->repeats, record->change);
  if (is_new)
    meet(ledger, record->change);
  return is_new || record->sampled;
}

// Only an example that the store will keep needs a guard and files.
static bool choose_to_describe(gs_ledger *ledger, const gs_example *example) {
  if (!gs_same(example->category, GS_TALLY_FINDING))
    return true;
  uint64_t *smallest = gs_ledger_number(ledger, &ledger->smallest, example->bucket);
  if (*smallest && *smallest <= example->nodes + 1)
    return false;
  *smallest = example->nodes + 1;
  return true;
}

bool gs_ledger_choose(gs_ledger *ledger, gs_test_record *record, gs_stage stage) {
  if (record->diags.errors)
    return false;
  if (stage == GS_PROVING)
    return record->change && choose_to_prove(ledger, record);
  bool chosen = stage == GS_REDUCING ? record->category && choose_to_reduce(ledger, record)
                                     : record->example && choose_to_describe(ledger, record->example);
  if (!chosen)
    gs_record_drop_evidence(record);
  return chosen;
}

static void tally(const gs_ledger *ledger, const char *kind, const char *name, const gs_test_record *record) {
  GS_EXECUTE(ledger->store->database,
             "INSERT INTO tallies VALUES (?, ?, ?, 1, ?) ON CONFLICT DO UPDATE SET count = count + 1", "ttii", kind,
             name, ledger->campaign->shard, record->index);
}

// Returns the bucket of the latest failure with that symptom that was reduced, by this shard or else by another.
static const char *count_repeat(const gs_ledger *ledger, const gs_test_record *record, const char *symptom) {
  gs_database *database = ledger->store->database;
  sqlite3_stmt *row = gs_query(
      database,
      "INSERT INTO repeats VALUES (?1, ?2, 1, coalesce(?3, (SELECT max(bucket) FROM repeats WHERE signature = ?2"
      " AND shard IN (SELECT shard FROM shards))))"
      " ON CONFLICT DO UPDATE SET count = count + 1, bucket = coalesce(?3, bucket, excluded.bucket) RETURNING bucket",
      "itt", ledger->campaign->shard, symptom, record->example ? record->example->bucket : NULL);
  const char *bucket = "";
  while (gs_next_row(database, row))
    bucket = gs_column_text(record->arena, row, 0);
  return *bucket ? bucket : NULL;
}

// A failure that was not reduced counts for the bucket of its symptom, or else of its family.
static void store_failure(const gs_ledger *ledger, gs_test_record *record) {
  if (record->example) {
    record->example->bucket = gs_store_bucket(record->arena, ledger->store, record->example->bucket);
    gs_store_offer(record->arena, ledger->store, record->example);
  }
  const char *bucket = count_repeat(ledger, record, record->symptom), *family = family_of(ledger, record);
  const char *of_family = family ? count_repeat(ledger, record, family) : NULL;
  record->bucket = bucket ? bucket : of_family;
  if (record->bucket)
    tally(ledger, record->category, record->bucket, record);
}

static void store_proof(const gs_ledger *ledger, const gs_test_record *record) {
  const gs_recorded_proof *proof = &record->proof;
  GS_EXECUTE(ledger->store->database, "INSERT OR IGNORE INTO repeats VALUES (?, ?, 1, NULL)", "it",
             ledger->campaign->shard, record->change);
  GS_EACH (pass, proof->passes)
    tally(ledger, gs_verdict_name(proof->verdict), *pass, record);
  if (proof->reason)
    tally(ledger, GS_TALLY_OBSTACLE, proof->reason, record);
}

bool gs_ledger_add(gs_ledger *ledger, gs_test_record *record) {
  if (!gs_record_is_sound(record, ledger->diags))
    return false;
  GS_EACH (mark, record->marks)
    tally(ledger, mark->kind, mark->name, record);
  tally(ledger, GS_TALLY_RESULT, record->proof.failure ? record->proof.failure : record->result, record);
  if (record->proof.tried)
    store_proof(ledger, record);
  if (record->category)
    store_failure(ledger, record);
  ledger->digest += record->digest; // a sum, so that the shards' digests add up to that of the whole
  for (size_t i = 0; i < GS_ACTIVITIES; i++)
    ledger->progress.cpu[i] += record->cpu[i];
  return true;
}

static void count_discoveries(gs_ledger *ledger) {
  gs_database *database = ledger->store->database;
  const char *sql = "SELECT count(DISTINCT name) FROM tallies WHERE kind = ?";
  ledger->progress.passes = gs_only_number(database, gs_query(database, sql, "t", GS_TALLY_PASS));
  ledger->progress.findings = gs_only_number(database, gs_query(database, sql, "t", GS_TALLY_FINDING));
}

// Only the paths with the smallest hashes are kept. They tell how many there are, also when shards are merged.
static void thin_paths(const gs_ledger *ledger) {
  GS_EXECUTE(ledger->store->database,
             "DELETE FROM tallies WHERE kind = ?1 AND shard = ?2 AND name >= (SELECT name FROM tallies"
             " WHERE kind = ?1 AND shard = ?2 ORDER BY name LIMIT 1 OFFSET ?3)",
             "tii", GS_TALLY_PATH, ledger->campaign->shard, (uint64_t)GS_KEPT_PATHS);
}

bool gs_ledger_commit(gs_ledger *ledger, uint64_t done) {
  GS_EXECUTE(ledger->store->database, "REPLACE INTO shards VALUES (?, ?, ?)", "iii", ledger->campaign->shard, done,
             ledger->digest);
  thin_paths(ledger);
  count_discoveries(ledger);
  if (!gs_store_commit(ledger->store))
    return false;
  ledger->progress.done = done;
  return true;
}

static void store_target_passes(const gs_ledger *ledger) {
  const gs_target *target = ledger->campaign->target;
  GS_EACH (pass, target->passes) {
    const char *trigger = gs_format(ledger->arena, "%s.%s", target->name, *pass);
    uint64_t patterns = 0;
    GS_EACH (pattern, ledger->campaign->generator_options->patterns)
      patterns += gs_contains(&(*pattern)->triggers, trigger);
    if (!gs_contains(&ledger->campaign->disabled, *pass))
      GS_EXECUTE(ledger->store->database, "INSERT OR IGNORE INTO passes VALUES (?, ?)", "ti", *pass, patterns);
  }
}

// What other shards have met counts too, if they were merged into this store.
static void read_known_causes(gs_ledger *ledger) {
  gs_database *database = ledger->store->database;
  sqlite3_stmt *row = gs_query(database, "SELECT signature, count FROM repeats", "");
  while (gs_next_row(database, row))
    *gs_ledger_number(ledger, &ledger->repeats, gs_column_text(ledger->arena, row, 0)) += gs_column_number(row, 1);
  gs_examples findings = gs_store_examples(ledger->arena, ledger->store, GS_TALLY_FINDING);
  GS_EACH (finding, findings) {
    uint64_t *smallest = gs_ledger_number(ledger, &ledger->smallest, finding->bucket);
    *smallest = finding->status == GS_FAILING ? finding->nodes + 1 : 0;
    GS_EACH (alias, finding->aliases)
      gs_map_set(&ledger->smallest, *alias, smallest);
  }
}

bool gs_ledger_resume(gs_ledger *ledger) {
  gs_database *database = ledger->store->database;
  uint64_t shard = ledger->campaign->shard;
  gs_store_begin(ledger->store);
  store_target_passes(ledger);
  sqlite3_stmt *row = gs_query(database, "SELECT done, digest FROM shards WHERE shard = ?", "i", shard);
  while (gs_next_row(database, row)) {
    ledger->progress.done = ledger->progress.resumed_at = gs_column_number(row, 0);
    ledger->digest = gs_column_number(row, 1);
  }
  read_known_causes(ledger);
  row = gs_query(database, "SELECT count(*) FROM tallies WHERE kind = ? AND shard = ?", "ti", GS_TALLY_INVALID, shard);
  ledger->invalid_examples = gs_only_number(database, row);
  count_discoveries(ledger);
  return gs_store_commit(ledger->store);
}
