// Adds up a store's shards, ranks the findings, and writes the result as text and as JSON.
#include "jobs/campaign/report/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ir/json.h"
#include "jobs/campaign/observe.h"
#include "worker/service/protocol.h"

enum { LINE_WIDTH = 116, LISTED_FILES = 8, LISTED_PASSES = 12 };

uint64_t gs_tally_count(const gs_tallies *tallies, const char *name) {
  GS_EACH (tally, *tallies)
    if (gs_same(tally->name, name))
      return tally->count;
  return 0;
}

bool gs_is_known(const gs_summary *summary, const gs_example *finding) {
  GS_EACH (alias, finding->aliases)
    if (gs_contains(&summary->known, *alias))
      return true;
  return gs_contains(&summary->known, finding->bucket);
}

size_t gs_fixed_findings(const gs_summary *summary) {
  size_t count = 0;
  GS_EACH (finding, summary->findings)
    count += finding->status == GS_FIXED;
  return count;
}

const gs_settings *gs_made_with(const gs_summary *summary, const gs_example *example) {
  return gs_settings_of_test(&summary->editions, &summary->settings, example->test);
}

size_t gs_new_findings(const gs_summary *summary) {
  size_t count = 0;
  GS_EACH (finding, summary->findings)
    count += finding->status != GS_FIXED && !gs_is_known(summary, finding);
  return count;
}

const char *gs_blame_text(gs_arena *arena, const gs_strings *passes) {
  return passes->count ? gs_join(arena, passes, " + ") : "no pass";
}

const char *gs_title_text(const gs_example *finding) { return *finding->title ? finding->title : finding->bucket; }

const char *gs_cause_text(const gs_example *finding) {
  if (*finding->title)
    return finding->title;
  const char *colon = strstr(finding->bucket, ": ");
  return colon ? colon + 2 : finding->bucket;
}

const char *gs_guard_text(gs_arena *arena, const gs_example *finding) {
  gs_bytes file = gs_example_file(finding, "finding.json");
  return gs_member_string(arena, gs_json_keep(arena, json_loadb(file.data, file.size, 0, NULL)), "guard");
}

const char *gs_counted(gs_arena *arena, uint64_t count, const char *noun) {
  const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
  return gs_format(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : plural);
}

const char *gs_search_text(const gs_summary *summary) {
  const char *name = gs_setting_value(&summary->settings, "search");
  return *name ? name : "random";
}

const char *gs_paths_text(gs_arena *arena, const gs_summary *summary) {
  return gs_format(arena, "%s%s", summary->paths >= GS_KEPT_PATHS ? "about " : "",
                   gs_counted(arena, summary->paths, "sequence"));
}

// Reading

static gs_tallies read_tallies(gs_arena *arena, gs_database *database, sqlite3_stmt *row) {
  gs_tallies tallies = {0};
  while (gs_next_row(database, row))
    GS_PUSH(arena, &tallies,
            (gs_tally){gs_column_text(arena, row, 0), gs_column_number(row, 1), gs_column_number(row, 2)});
  return tallies;
}

static gs_tallies tallies_of(gs_arena *arena, gs_database *database, const char *kind) {
  const char *sql =
      "SELECT name, sum(count), min(first_test) FROM tallies WHERE kind = ? GROUP BY 1 ORDER BY 2 DESC, 1";
  return read_tallies(arena, database, gs_query(database, sql, "t", kind));
}

static gs_tallies unreached_passes(gs_arena *arena, gs_database *database) {
  const char *sql = "SELECT name, patterns, 0 FROM passes EXCEPT SELECT name, patterns, 0 FROM passes"
                    " JOIN tallies USING (name) WHERE kind = ? ORDER BY 1";
  return read_tallies(arena, database, gs_query(database, sql, "t", GS_TALLY_PASS));
}

static void read_shards(gs_database *database, gs_summary *summary) {
  summary->shards = strtoull(gs_setting_value(&summary->settings, "shards"), NULL, 10);
  sqlite3_stmt *row = gs_query(database, "SELECT shard, done, digest FROM shards WHERE done > 0", "");
  while (gs_next_row(database, row)) {
    uint64_t extent = (gs_column_number(row, 1) - 1) * summary->shards + gs_column_number(row, 0);
    summary->extent = extent > summary->extent ? extent : summary->extent;
    summary->digest += gs_column_number(row, 2);
    summary->shards_present++;
  }
}

static void read_coverage(gs_arena *arena, gs_database *database, gs_summary *summary) {
  summary->coverage.index.arena = arena;
  summary->branches = tallies_of(arena, database, GS_TALLY_BRANCH);
  gs_tallies sources = tallies_of(arena, database, GS_TALLY_SOURCE);
  GS_EACH (source, sources) {
    char *path;
    uint64_t branches = strtoull(source->name, &path, 10);
    gs_file_coverage *file = gs_coverage_of(&summary->coverage, path + (*path == ' '));
    file->branches = branches > file->branches ? branches : file->branches;
  }
  GS_EACH (branch, summary->branches) {
    const char *colon = strrchr(branch->name, ':');
    gs_coverage_of(&summary->coverage, colon ? gs_strndup(arena, branch->name, (size_t)(colon - branch->name)) : "")
        ->taken++;
  }
  gs_rank_coverage(&summary->coverage);
}

static void read_proofs(gs_arena *arena, gs_database *database, gs_summary *summary) {
  sqlite3_stmt *row =
      gs_query(database,
               "SELECT name, sum(count * (kind = ?1)), sum(count * (kind = ?2)), sum(count * (kind = ?3))"
               " FROM tallies WHERE kind IN (?1, ?2, ?3) GROUP BY 1 ORDER BY 1",
               "ttt", gs_verdict_name(GS_PROVED), gs_verdict_name(GS_REFUTED), gs_verdict_name(GS_UNDECIDED));
  while (gs_next_row(database, row))
    GS_PUSH(arena, &summary->proofs,
            (gs_pass_proofs){gs_column_text(arena, row, 0), gs_column_number(row, 1), gs_column_number(row, 2),
                             gs_column_number(row, 3)});
  summary->undecided_reasons = tallies_of(arena, database, GS_TALLY_OBSTACLE);
}

typedef struct ranked {
  gs_example finding;
  const char *blame;
  uint64_t blame_count;
} ranked;

static int by_rank(const void *left, const void *right) {
  const ranked *a = left, *b = right;
  if (a->blame_count != b->blame_count)
    return a->blame_count > b->blame_count ? -1 : 1;
  if (!gs_same(a->blame, b->blame))
    return strcmp(a->blame, b->blame);
  if (a->finding.count != b->finding.count)
    return a->finding.count > b->finding.count ? -1 : 1;
  return strcmp(a->finding.bucket, b->finding.bucket);
}

static void rank(gs_arena *arena, gs_examples *findings) {
  ranked *list = GS_ARRAY(arena, ranked, findings->count);
  for (size_t i = 0; i < findings->count; i++)
    list[i] = (ranked){findings->items[i], gs_blame_text(arena, &findings->items[i].passes)};
  for (size_t i = 0; i < findings->count; i++)
    for (size_t j = 0; j < findings->count; j++)
      if (gs_same(list[i].blame, list[j].blame))
        list[i].blame_count += list[j].finding.count;
  qsort(list, findings->count, sizeof *list, by_rank);
  for (size_t i = 0; i < findings->count; i++)
    findings->items[i] = list[i].finding;
}

static void count_tests(gs_summary *summary) {
  GS_EACH (result, summary->results)
    summary->tests += gs_same(result->name, GS_RESULT_SKIPPED) ? 0 : result->count;
  summary->valid = summary->tests - gs_tally_count(&summary->results, gs_result_name(GS_INVALID)) -
                   gs_tally_count(&summary->results, GS_RESULT_UNSUPPORTED);
  GS_EACH (finding, summary->findings)
    summary->failing += finding->count;
}

bool gs_summarise(gs_arena *arena, gs_store *store, gs_summary *summary) {
  gs_database *database = store->database;
  gs_store_begin(store);
  *summary = (gs_summary){
      .folder = store->folder,
      .settings = gs_store_settings(arena, store),
      .editions = gs_store_editions(arena, store),
      .results = tallies_of(arena, database, GS_TALLY_RESULT),
      .passes = tallies_of(arena, database, GS_TALLY_PASS),
      .pairs = tallies_of(arena, database, GS_TALLY_PAIR),
      .patterns = tallies_of(arena, database, GS_TALLY_PATTERN),
      .near_misses = tallies_of(arena, database, GS_TALLY_NEAR_MISS),
      .paths = gs_store_count_paths(arena, store),
      .checked = tallies_of(arena, database, GS_TALLY_CHECKED),
      .unchecked = tallies_of(arena, database, GS_TALLY_UNCHECKED),
      .ignored = tallies_of(arena, database, GS_TALLY_IGNORED),
      .unreached = unreached_passes(arena, database),
      .findings = gs_store_examples(arena, store, GS_TALLY_FINDING),
      .invalid = gs_store_examples(arena, store, GS_TALLY_INVALID),
  };
  read_shards(database, summary);
  read_coverage(arena, database, summary);
  read_proofs(arena, database, summary);
  GS_EACH (finding, summary->findings)
    gs_store_load_files(arena, store, finding, false);
  if (!gs_store_commit(store))
    return false;
  rank(arena, &summary->findings);
  rank(arena, &summary->invalid);
  count_tests(summary);
  return true;
}

// Text

static void print_passes(gs_text *out, const gs_tallies *passes) {
  size_t line_start = out->size;
  gs_put(out, " ");
  for (size_t i = 0; i < passes->count && i <= LISTED_PASSES; i++) {
    const gs_tally *pass = &passes->items[i];
    const char *item = i == LISTED_PASSES ? gs_format(out->arena, " and %zu more", passes->count - i)
                                          : gs_format(out->arena, " %s %" PRIu64 "%s", pass->name, pass->count,
                                                      i + 1 < passes->count ? "," : "");
    if (out->size - line_start + strlen(item) > LINE_WIDTH) {
      gs_put(out, "\n ");
      line_start = out->size - 1;
    }
    gs_put(out, item);
  }
  gs_put(out, "\n");
}

void gs_print_excerpt(gs_text *out, const char *text) {
  gs_put(out, "      ");
  size_t size = 0;
  for (; text[size] && (size < LINE_WIDTH - 9 || (text[size] & 0xC0) == 0x80); size++)
    gs_put_bytes(out, (unsigned char)text[size] < ' ' ? " " : text + size, 1);
  gs_put(out, text[size] ? "...\n" : "\n");
}

static void print_example(gs_text *out, const gs_summary *summary, const gs_example *example) {
  gs_arena *arena = out->arena;
  gs_putf(out, "  %-13s ", gs_example_folder(arena, example));
  if (gs_same(example->category, GS_TALLY_FINDING))
    gs_putf(out, "%s%s%s: ", example->kind, example->passes.count ? " in " : "",
            gs_join(arena, &example->passes, " + "));
  gs_putf(out, "%s, %s%s", gs_counted(arena, example->count, "test"), gs_counted(arena, example->nodes, "node"),
          example->by_proof ? ", found by proof" : "");
  if (example->status != GS_FAILING)
    gs_putf(out, " (%s)", gs_status_name(example->status));
  gs_put(out, gs_is_known(summary, example) ? " (known)\n" : "\n");
  gs_print_excerpt(out, gs_cause_text(example));
  const char *guard = gs_guard_text(arena, example);
  if (guard && *guard)
    gs_print_excerpt(out, gs_format(arena, "missing guard: when %s", guard));
}

static void print_totals(gs_text *out, const gs_summary *summary) {
  static const char *const remarks[][2] = {
      {"invalid", "refused by the unoptimised compiler"},
      {GS_RESULT_UNSUPPORTED, "unsupported"},
      {GS_RESULT_UNCHECKED, "not checked by the sanitizer"},
      {GS_RESULT_DISMISSED, "failed once but not again"},
      {GS_RESULT_SKIPPED, "more skipped because no pattern fitted"},
  };
  gs_putf(out, "%s %s: %s, %" PRIu64 " valid, %" PRIu64 " failing", gs_setting_value(&summary->settings, "target"),
          gs_setting_value(&summary->settings, "target_version"), gs_counted(out->arena, summary->tests, "test"),
          summary->valid, summary->failing);
  for (size_t i = 0; i < GS_COUNT(remarks); i++)
    if (gs_tally_count(&summary->results, remarks[i][0]))
      gs_putf(out, "; %" PRIu64 " %s", gs_tally_count(&summary->results, remarks[i][0]), remarks[i][1]);
  if (*gs_setting_value(&summary->settings, "search"))
    gs_putf(out, "; search %s", gs_search_text(summary));
  if (summary->shards > 1)
    gs_putf(out, " (%" PRIu64 " of %" PRIu64 " shards)", summary->shards_present, summary->shards);
  gs_put(out, "\n");
}

static void print_editions(gs_text *out, const gs_summary *summary) {
  enum { LISTED_EDITIONS = 3 };
  const gs_editions *editions = &summary->editions;
  for (size_t i = editions->count > LISTED_EDITIONS ? editions->count - LISTED_EDITIONS : 0; i < editions->count; i++) {
    const gs_edition *edition = &editions->items[i];
    const gs_settings *next = gs_settings_of_test(editions, &summary->settings, edition->until + edition->shard - 1);
    gs_strings changed = gs_differing_settings(out->arena, &edition->settings, next);
    gs_putf(out, "  tests before %" PRIu64 " ran on version %s", edition->until,
            gs_setting_value(&edition->settings, "target_version"));
    if (summary->shards > 1)
      gs_putf(out, " in shard %" PRIu64, edition->shard);
    gs_putf(out, "%s%s\n", changed.count ? "; changed since: " : "", gs_join(out->arena, &changed, ", "));
  }
}

static void print_sanitizer(gs_text *out, const gs_summary *summary) {
  gs_arena *arena = out->arena;
  const char *name = gs_setting_value(&summary->settings, "sanitizer");
  if (summary->checked.count || summary->unchecked.count)
    gs_put(out, "\n");
  GS_EACH (tally, summary->checked)
    gs_putf(out, "%s reported nothing in %s, having checked %s\n", name, gs_counted(arena, tally->count, "test"),
            tally->name);
  GS_EACH (tally, summary->unchecked)
    gs_putf(out, "%s did not check %s: %s\n", name, gs_counted(arena, tally->count, "test"), tally->name);
  GS_EACH (tally, summary->ignored)
    gs_putf(out, "  ignored, since a trivial model has it too: %s\n", tally->name);
}

static const char *verdicts_text(gs_arena *arena, const gs_pass_proofs *counts) {
  return gs_format(arena, "%" PRIu64 " proved, %" PRIu64 " refuted, %" PRIu64 " undecided", counts->proved,
                   counts->refuted, counts->undecided);
}

// The page has the whole table.
static void print_proofs(gs_text *out, const gs_summary *summary) {
  gs_pass_proofs sum = {0};
  GS_EACH (pass, summary->proofs)
    sum =
        (gs_pass_proofs){NULL, sum.proved + pass->proved, sum.refuted + pass->refuted, sum.undecided + pass->undecided};
  if (summary->proofs.count)
    gs_putf(out, "\nThe passes' changes: %s\n", verdicts_text(out->arena, &sum));
  GS_EACH (pass, summary->proofs)
    if (pass->refuted)
      gs_putf(out, "  %s: %s\n", pass->pass, verdicts_text(out->arena, pass));
}

void gs_print_summary(gs_text *out, const gs_summary *summary) {
  gs_arena *arena = out->arena;
  print_totals(out, summary);
  print_editions(out, summary);
  gs_putf(out, "\n%s fired, in %s and %s; %zu not reached\n", gs_counted(arena, summary->passes.count, "pass"),
          gs_counted(arena, summary->pairs.count, "ordered pair"), gs_paths_text(arena, summary),
          summary->unreached.count);
  if (summary->passes.count)
    print_passes(out, &summary->passes);
  if (summary->coverage.files.count) {
    gs_put(out, "\n");
    gs_print_coverage(out, &summary->coverage, LISTED_FILES);
  }
  print_proofs(out, summary);
  print_sanitizer(out, summary);
  if (summary->invalid.count)
    gs_put(out, "\nProved, but refused by the unoptimised compiler\n");
  GS_EACH (example, summary->invalid)
    print_example(out, summary, example);
  gs_putf(out, "\n%s", gs_counted(arena, summary->findings.count, "finding"));
  if (gs_fixed_findings(summary))
    gs_putf(out, ", %zu fixed", gs_fixed_findings(summary));
  if (summary->known.count)
    gs_putf(out, ", %zu new", gs_new_findings(summary));
  gs_put(out, "\n");
  GS_EACH (finding, summary->findings)
    print_example(out, summary, finding);
}

// JSON

static json_t *tallies_json(const gs_tallies *tallies) {
  json_t *object = json_object();
  GS_EACH (tally, *tallies)
    json_object_set_new(object, tally->name, json_integer((json_int_t)tally->count));
  return object;
}

static json_t *example_json(gs_arena *arena, const gs_summary *summary, const gs_example *example) {
  json_t *manifest = json_loads(example->manifest, 0, NULL);
  json_t *object = json_pack(
      "{s:I, s:o, s:o, s:I, s:I, s:o, s:o, s:o, s:o, s:b, s:I, s:I, s:O?, s:O?}", "id", (json_int_t)example->number,
      "kind", gs_json_string(example->kind), "passes", gs_json_strings(&example->passes), "count",
      (json_int_t)example->count, "nodes", (json_int_t)example->nodes, "model",
      gs_json_string(gs_format(arena, "%s/model.onnx", gs_example_folder(arena, example))), "bucket",
      gs_json_string(example->bucket), "detail", gs_json_string(example->detail), "wrong_side",
      gs_json_string(*example->wrong_side ? example->wrong_side : NULL), "known", gs_is_known(summary, example),
      "first_test", (json_int_t)example->first_test, "test", (json_int_t)example->test, "seed",
      json_object_get(manifest, "seed"), "grafts", json_object_get(manifest, "grafts"));
  json_decref(manifest);
  gs_settings made_with = *gs_made_with(summary, example);
  GS_UNSHARE(arena, &made_with);
  GS_KEEP(setting, made_with, gs_setting_may_change(setting->key) && *setting->value);
  json_object_set_new(object, "made_with", gs_json_settings(&made_with));
  if (gs_same(example->category, GS_TALLY_FINDING))
    json_object_update_new(object, json_pack("{so so ss so sb so}", "title", gs_json_string(gs_title_text(example)),
                                             "guard", gs_json_string(gs_guard_text(arena, example)), "status",
                                             gs_status_name(example->status), "remark",
                                             gs_json_string(*example->remark ? example->remark : NULL), "by_proof",
                                             example->by_proof, "aliases", gs_json_strings(&example->aliases)));
  return object;
}

static json_t *editions_json(const gs_editions *editions) {
  json_t *list = json_array();
  GS_EACH (edition, *editions)
    json_array_append_new(list,
                          json_pack("{sI sI so}", "shard", (json_int_t)edition->shard, "until",
                                    (json_int_t)edition->until, "settings", gs_json_settings(&edition->settings)));
  return list;
}

static json_t *proofs_json(const gs_summary *summary) {
  json_t *object = json_object();
  GS_EACH (pass, summary->proofs)
    json_object_set_new(object, pass->pass,
                        json_pack("{sI sI sI}", "proved", (json_int_t)pass->proved, "refuted",
                                  (json_int_t)pass->refuted, "undecided", (json_int_t)pass->undecided));
  return object;
}

static json_t *examples_json(gs_arena *arena, const gs_summary *summary, const gs_examples *examples) {
  json_t *list = json_array();
  GS_EACH (example, *examples)
    json_array_append_new(list, example_json(arena, summary, example));
  return list;
}

json_t *gs_summary_json(gs_arena *arena, const gs_summary *summary) {
  gs_strings unreached = {0};
  GS_EACH (pass, summary->unreached)
    GS_PUSH(arena, &unreached, pass->name);
  json_t *object = json_object();
  json_object_set_new(object, "tests", json_integer((json_int_t)summary->tests));
  json_object_set_new(object, "valid", json_integer((json_int_t)summary->valid));
  json_object_set_new(object, "results", tallies_json(&summary->results));
  json_object_set_new(object, "passes", tallies_json(&summary->passes));
  json_object_set_new(object, "pass_pairs", json_integer((json_int_t)summary->pairs.count));
  json_object_set_new(object, "pass_paths", json_integer((json_int_t)summary->paths));
  json_object_set_new(object, "search", gs_json_string(gs_search_text(summary)));
  json_object_set_new(object, "unreached", gs_json_strings(&unreached));
  json_object_set_new(object, "proofs", proofs_json(summary));
  json_object_set_new(object, "undecided_proofs", tallies_json(&summary->undecided_reasons));
  json_object_set_new(object, "findings", examples_json(arena, summary, &summary->findings));
  json_object_set_new(object, "new_findings", json_integer((json_int_t)gs_new_findings(summary)));
  json_object_set_new(object, "fixed_findings", json_integer((json_int_t)gs_fixed_findings(summary)));
  json_object_set_new(object, "invalid", examples_json(arena, summary, &summary->invalid));
  json_object_set_new(object, "patterns", tallies_json(&summary->patterns));
  json_object_set_new(object, "near_misses", tallies_json(&summary->near_misses));
  json_object_set_new(object, "settings", gs_json_settings(&summary->settings));
  json_object_set_new(object, "editions", editions_json(&summary->editions));
  json_object_set_new(object, "shards", json_integer((json_int_t)summary->shards_present));
  json_object_set_new(object, "digest", json_string(gs_format(arena, "%016" PRIx64, summary->digest)));
  if (summary->coverage.files.count)
    json_object_set_new(object, "coverage", gs_coverage_json(&summary->coverage));
  const char *sanitizer = gs_setting_value(&summary->settings, "sanitizer");
  if (*sanitizer)
    json_object_set_new(object, "sanitizer",
                        json_pack("{so so so so}", "name", gs_json_string(sanitizer), "checked",
                                  tallies_json(&summary->checked), "unchecked", tallies_json(&summary->unchecked),
                                  "ignored", tallies_json(&summary->ignored)));
  return object;
}
