#include "jobs/campaign/ledger.h"

#include <math.h>
#include <string.h>

#include "base/random.h"

enum { MOST_INVALID_EXAMPLES = 100 };
static const char FAMILY[] = "family of ";
static const double TESTS_A_FAMILY = 200; // with fewer, new families are plentiful

gs_ledger gs_ledger_open(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_diags *diags) {
  gs_ledger ledger = {campaign, store, arena, diags, .repeats = {.arena = gs_arena_child(arena)}};
  ledger.progress.planned = campaign->tests == UINT64_MAX ? UINT64_MAX
                                                          : campaign->tests / campaign->shards +
                                                                (campaign->shard <= campaign->tests % campaign->shards);
  return ledger;
}

uint64_t *gs_ledger_repeats(gs_ledger *ledger, const char *symptom) {
  uint64_t *count = gs_map_get(&ledger->repeats, symptom);
  if (!count) {
    count = GS_NEW(ledger->repeats.arena, uint64_t);
    gs_map_set(&ledger->repeats, gs_strdup(ledger->repeats.arena, symptom), count);
    ledger->families += gs_starts_with(symptom, FAMILY);
  }
  return count;
}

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
  if (family && ++*gs_ledger_repeats(ledger, family) == 1)
    return true;
  if (family)
    patience = fmin(1, (double)record->index / (TESTS_A_FAMILY * (double)ledger->families));
  gs_random random = gs_random_start(record->digest, record->index);
  return gs_random_unit(&random) * (double)count < patience;
}

bool gs_ledger_choose(gs_ledger *ledger, gs_test_record *record) {
  uint64_t count = ++*gs_ledger_repeats(ledger, record->symptom);
  bool chosen = gs_same(record->category, GS_TALLY_INVALID)
                    ? count == 1 && ledger->invalid_examples++ < MOST_INVALID_EXAMPLES
                    : is_worth_reducing(ledger, record, count);
  if (!chosen)
    gs_record_drop_evidence(record);
  return chosen;
}

void gs_ledger_count(const gs_ledger *ledger, const char *kind, const char *name, uint64_t count, uint64_t first_test) {
  GS_EXECUTE(ledger->store->database,
             "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE"
             " SET count = count + ?4, first_test = min(first_test, ?5)",
             "ttiii", kind, name, ledger->campaign->shard, count, first_test);
}

// Returns the bucket of the latest failure with that symptom that was reduced, or "".
static const char *count_repeat(const gs_ledger *ledger, const gs_test_record *record, const char *symptom) {
  gs_database *database = ledger->store->database;
  sqlite3_stmt *row =
      gs_query(database,
               "INSERT INTO repeats VALUES (?1, ?2, 1, ?3) ON CONFLICT DO UPDATE"
               " SET count = count + 1, bucket = coalesce(?3, bucket) RETURNING bucket",
               "itt", ledger->campaign->shard, symptom, record->example ? record->example->bucket : NULL);
  const char *bucket = "";
  while (gs_next_row(database, row))
    bucket = gs_column_text(record->arena, row, 0);
  return bucket;
}

// A failure that was not reduced counts for the bucket of its symptom, or else of its family.
static void store_failure(const gs_ledger *ledger, const gs_test_record *record) {
  if (record->example) {
    record->example->bucket = gs_store_bucket(record->arena, ledger->store, record->example->bucket);
    gs_store_offer(record->arena, ledger->store, record->example);
  }
  const char *bucket = count_repeat(ledger, record, record->symptom), *family = family_of(ledger, record);
  const char *of_family = family ? count_repeat(ledger, record, family) : "";
  if (*bucket || *of_family)
    gs_ledger_count(ledger, record->category, *bucket ? bucket : of_family, 1, record->index);
}

bool gs_ledger_add(gs_ledger *ledger, const gs_test_record *record) {
  if (!gs_record_is_sound(record, ledger->diags))
    return false;
  GS_EACH (mark, record->marks)
    gs_ledger_count(ledger, mark->kind, mark->name, 1, record->index);
  if (record->category)
    store_failure(ledger, record);
  ledger->digest += record->digest; // a sum, so that the shards' digests add up to that of the whole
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
  row = gs_query(database, "SELECT * FROM repeats WHERE shard = ?", "i", shard);
  while (gs_next_row(database, row))
    *gs_ledger_repeats(ledger, gs_column_text(ledger->arena, row, 1)) = gs_column_number(row, 2);
  row = gs_query(database, "SELECT count(*) FROM tallies WHERE kind = ? AND shard = ?", "ti", GS_TALLY_INVALID, shard);
  ledger->invalid_examples = gs_only_number(database, row);
  count_discoveries(ledger);
  return gs_store_commit(ledger->store);
}
