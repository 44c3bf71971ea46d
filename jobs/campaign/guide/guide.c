// The table `plan` has a row for each test that is planned and not yet learnt from, with its lesson once it is stored.
// The table `guide` has all that was learnt from the tests before those.
#include "jobs/campaign/guide/guide.h"

#include <math.h>

#include "jobs/campaign/guide/moves.h"
#include "jobs/campaign/guide/novelty.h"

enum {
  // The plan's lead over the store is this share of the tests so far, within bounds, and it is renewed in steps.
  TESTS_A_LEAD = 4,
  LEAST_LEAD = 16,
  MOST_LEAD = 4096,
  STEPS_A_LEAD = 4,
  HALF_LIFE = 4000, // tests
  REHEARSALS = 16,
  PROBES = 16,
};
static const uint64_t SHARD_STRIDE = 0x9e3779b97f4a7c15; // between the seeds of the shards' searches
// Tests that take this long are worth choosing among many by their predicted cost.
static const double COSTLY_SECONDS = 0.1;
static const double CHANCE_OF_NEW_PATH_AGAIN = 0.4; // for the same passes as an earlier test

struct gs_guide {
  gs_arena *scratch;
  const gs_menu *menu;
  gs_costs *costs;
  gs_database *database;
  gs_novelty *novelty;
  gs_recipe *plan; // a ring of MOST_LEAD
  // Its own count of tests, less the shard's. They differ when it began after an upgrade, or comes from another shard.
  uint64_t offset;
  // These are saved.
  gs_search *search;
  gs_effort *effort;
  uint64_t learnt, horizon; // counts of tests
  gs_recent paths, aims;
};

static uint64_t lead_of(const gs_guide *guide) {
  uint64_t lead = guide->learnt / TESTS_A_LEAD;
  return lead < LEAST_LEAD ? LEAST_LEAD : lead > MOST_LEAD ? MOST_LEAD : lead;
}

static uint64_t next_step(const gs_guide *guide) { return guide->learnt + lead_of(guide) / STEPS_A_LEAD; }
static gs_recipe *planned(const gs_guide *guide, uint64_t index) { return &guide->plan[index % MOST_LEAD]; }
uint64_t gs_guide_horizon(const gs_guide *guide) { return guide->horizon - guide->offset; }

gs_request gs_guide_request(gs_arena *arena, const gs_guide *guide, uint64_t index) {
  return gs_recipe_request(arena, guide->menu, planned(guide, index + guide->offset));
}

gs_bytes gs_guide_order(gs_arena *arena, const gs_guide *guide, uint64_t index) {
  gs_text order = {.arena = arena};
  gs_pack_recipe(&order, guide->menu, planned(guide, index + guide->offset));
  return gs_packed_bytes(&order);
}

bool gs_request_of_order(gs_arena *arena, const gs_menu *menu, gs_bytes order, gs_request *request) {
  gs_packed in = {order};
  gs_recipe recipe = gs_unpack_recipe(arena, menu, &in);
  if (in.damaged)
    return false;
  *request = gs_recipe_request(arena, menu, &recipe);
  return true;
}

static bool check_whole(const gs_guide *guide, bool whole) {
  gs_database *database = guide->database;
  if (!whole && !database->failed)
    database->failed = !gs_error(database->diags, database->file, "the campaign's plan is damaged");
  return !database->failed;
}

static bool predict(const gs_guide *guide, const gs_recipe *recipes, size_t count, double *seconds) {
  gs_database *database = guide->database;
  database->failed = database->failed || !gs_predict_costs(guide->costs, recipes, count, seconds, database->diags);
  return !database->failed;
}

// The space

// Of the passes that the recipe aims at, in any order.
static uint64_t aim_of(const gs_guide *guide, const gs_recipe *recipe) {
  uint64_t aim = 0;
  for (size_t i = 0; i < recipe->count; i++)
    aim += gs_hash_mix(1, guide->menu->pass_of[recipe->grafts[i].pattern]);
  return aim;
}

static bool list_moves(void *data, gs_arena *arena, const gs_state *state, gs_fork *fork) {
  const gs_guide *guide = data;
  return gs_list_moves(guide->menu, guide->effort, arena, state, fork);
}

// Not every pass that is aimed at fires, so what a recipe promises counts for less than what a test shows.
static bool estimate(void *data, gs_arena *arena, const gs_states *states, double *rewards) {
  const gs_guide *guide = data;
  gs_recipe *recipes = GS_ARRAY(arena, gs_recipe, states->count);
  for (size_t i = 0; i < states->count; i++)
    gs_recipe_from_state(guide->menu, &states->items[i], &recipes[i]);
  if (!predict(guide, recipes, states->count, rewards))
    return false;
  for (size_t i = 0; i < states->count; i++) {
    double path = gs_is_recent(&guide->aims, aim_of(guide, &recipes[i])) ? CHANCE_OF_NEW_PATH_AGAIN : 1;
    rewards[i] = (path + log2(1 + (double)gs_count_unmet(guide->effort, &recipes[i])) / 4) / rewards[i];
  }
  return true;
}

static size_t rehearsals_for(const gs_guide *guide) {
  gs_recipe probes[PROBES];
  double seconds[PROBES], mean = 0;
  for (size_t i = 0; i < PROBES; i++) {
    size_t pattern = i * guide->menu->generator->options.patterns.count / PROBES;
    probes[i] = (gs_recipe){(uint32_t)(i * guide->menu->seeds.count / PROBES), 1, .grafts = {{(uint32_t)pattern}}};
  }
  if (!predict(guide, probes, PROBES, seconds))
    return 0;
  for (size_t i = 0; i < PROBES; i++)
    mean += seconds[i] / PROBES;
  return mean < COSTLY_SECONDS ? 0 : REHEARSALS;
}

// Learning and planning

static void learn_from(gs_guide *guide, const gs_recipe *asked, const gs_lesson *lesson) {
  double seconds, gain = lesson->gain;
  gs_recipe made = lesson->made.count ? lesson->made : *asked;
  made.usages = asked->usages;
  if (!predict(guide, &made, 1, &seconds))
    return;
  if (lesson->harvest != GS_NO_FAILURE)
    seconds *= 1 + gs_blame_factor(guide->costs);
  if (lesson->path) {
    gain += !gs_is_recent(&guide->paths, lesson->path);
    gs_add_recent(&guide->paths, lesson->path);
  }
  gs_note_strays(guide->effort, &lesson->made, lesson->strays);
  gain += gs_note_effort(guide->effort, asked, lesson);
  gs_state state = gs_recipe_state(guide->scratch, guide->menu, asked);
  gs_search_tell(guide->search, &state, gain / seconds);
}

static void learn(gs_guide *guide, uint64_t done) {
  gs_share_effort(guide->effort);
  sqlite3_stmt *row = gs_query(guide->database, "SELECT lesson FROM plan WHERE test < ? ORDER BY test", "i", done);
  for (; gs_next_row(guide->database, row); guide->learnt++) {
    gs_packed in = {gs_column_bytes(guide->scratch, row, 0)};
    gs_lesson lesson = gs_unpack_lesson(guide->scratch, guide->menu, &in);
    if (check_whole(guide, !in.damaged))
      learn_from(guide, planned(guide, guide->learnt), &lesson);
  }
  GS_EXECUTE(guide->database, "DELETE FROM plan WHERE test < ?", "i", done);
}

static void plan_ahead(gs_guide *guide) {
  gs_share_effort(guide->effort);
  gs_states states = gs_search_ask(guide->scratch, guide->search, guide->learnt + lead_of(guide) - guide->horizon);
  GS_EACH (state, states) {
    gs_recipe *recipe = planned(guide, guide->horizon);
    gs_recipe_from_state(guide->menu, state, recipe);
    gs_random random = gs_random_start(gs_state_hash(state), guide->horizon);
    gs_choose_changes(guide->effort, &random, recipe);
    gs_add_recent(&guide->aims, aim_of(guide, recipe));
    gs_text moves = {.arena = guide->scratch};
    gs_pack_recipe(&moves, guide->menu, recipe);
    GS_EXECUTE(guide->database, "INSERT INTO plan VALUES (?, ?, NULL)", "ib", guide->horizon++,
               gs_packed_bytes(&moves));
  }
  gs_text counts = {.arena = guide->scratch};
  gs_pack_effort(&counts, guide->effort);
  gs_pack_recent(&counts, &guide->paths);
  gs_pack_recent(&counts, &guide->aims);
  GS_EXECUTE(guide->database, "DELETE FROM guide", "");
  GS_EXECUTE(guide->database, "INSERT INTO guide VALUES (?, ?, ?)", "ibb", guide->learnt,
             gs_search_save(guide->scratch, guide->search), gs_packed_bytes(&counts));
}

void gs_guide_note(gs_guide *guide, const gs_test_record *record) {
  uint64_t test = record->index + guide->offset;
  gs_lesson lesson = gs_judge_novelty(guide->novelty, record);
  gs_text out = {.arena = guide->scratch};
  gs_pack_lesson(&out, guide->menu, &lesson);
  GS_EXECUTE(guide->database, "UPDATE plan SET lesson = ? WHERE test = ?", "bi", gs_packed_bytes(&out), test);
  if (test + 1 == next_step(guide)) {
    learn(guide, test + 1);
    if (check_whole(guide, guide->learnt == test + 1))
      plan_ahead(guide);
  }
  gs_arena_reset(guide->scratch);
}

// Opening

// False if the store has no plan yet.
static bool read_learnt(gs_guide *guide) {
  gs_database *database = guide->database;
  sqlite3_stmt *row = gs_query(database, "SELECT learnt, search, counts FROM guide", "");
  if (!gs_next_row(database, row))
    return false;
  guide->horizon = guide->learnt = gs_column_number(row, 0);
  gs_packed in = {gs_column_bytes(guide->scratch, row, 2)};
  gs_unpack_effort(&in, guide->effort);
  gs_unpack_recent(&in, &guide->paths);
  gs_unpack_recent(&in, &guide->aims);
  check_whole(guide, !in.damaged && gs_search_restore(guide->search, gs_column_bytes(guide->scratch, row, 1), NULL));
  return true;
}

static void read_plan(gs_guide *guide, uint64_t done) {
  sqlite3_stmt *row = gs_query(guide->database, "SELECT test, moves FROM plan ORDER BY test", "");
  for (; gs_next_row(guide->database, row); guide->horizon++) {
    gs_packed in = {gs_column_bytes(guide->scratch, row, 1)};
    *planned(guide, guide->horizon) = gs_unpack_recipe(guide->scratch, guide->menu, &in);
    check_whole(guide, gs_column_number(row, 0) == guide->horizon && !in.damaged);
  }
  check_whole(guide,
              guide->learnt <= done && done < next_step(guide) && guide->horizon == guide->learnt + lead_of(guide));
}

gs_guide *gs_guide_open(gs_arena *arena, const gs_campaign *campaign, const gs_menu *menu, gs_costs *costs,
                        gs_store *store, uint64_t done) {
  gs_guide *guide = GS_NEW(arena, gs_guide);
  *guide = (gs_guide){gs_arena_child(arena),
                      menu,
                      costs,
                      store->database,
                      .plan = GS_ARRAY(arena, gs_recipe, MOST_LEAD),
                      .effort = gs_effort_new(arena, menu, costs)};
  gs_store_begin(store);
  const char *sql = "SELECT (SELECT total(learnt) FROM guide) + count(lesson) FROM plan";
  uint64_t noted = gs_only_number(store->database, gs_query(store->database, sql, ""));
  guide->offset = noted - done;
  gs_search_options options = {campaign->search,
                               campaign->generator_options->seed + (campaign->shard - 1) * SHARD_STRIDE, HALF_LIFE,
                               rehearsals_for(guide), .good_priors = true};
  guide->search = gs_search_new(arena, &(gs_search_space){guide, list_moves, estimate}, &options);
  guide->novelty = gs_novelty_new(arena, store, menu, guide->effort);
  if (read_learnt(guide))
    read_plan(guide, noted);
  else if (check_whole(guide, !noted))
    plan_ahead(guide);
  return gs_store_commit(store) ? guide : NULL;
}
