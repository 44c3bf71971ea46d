#include "jobs/campaign/guide/recipe.h"

#include "synth/usage.h"

enum { OPENING_MOVES = 4, USAGE_DRAWS = 256, MOVES_A_GRAFT = 4 };

static const gs_menu_site SITES[] = {
    {GS_ANY_REGION, GS_IN_GRAPH, 0.36},      {GS_FIRST_HALF, GS_IN_GRAPH, 0.17},
    {GS_SECOND_HALF, GS_IN_GRAPH, 0.17},     {GS_AFTER_GRAFT, GS_IN_GRAPH, 0.17, 0.25},
    {GS_APART, GS_IN_GRAPH, 0, 0.75},        {GS_ANY_REGION, GS_IN_IF, 0.02, 0.02},
    {GS_ANY_REGION, GS_IN_LOOP, 0.07, 0.05}, {GS_ANY_REGION, GS_IN_FUNCTION, 0.04, 0.02},
};

// Of two with one name, the first keeps it.
static void add_name(gs_map *by_name, const char *name, size_t number) {
  if (name && !gs_map_get(by_name, name))
    gs_map_set(by_name, name, gs_duplicate(by_name->arena, &number, 1, sizeof number));
}

size_t gs_menu_find(const gs_map *by_name, const char *name) {
  const size_t *number = name ? gs_map_get(by_name, name) : NULL;
  return number ? *number : SIZE_MAX;
}

static void add_kinds(gs_arena *arena, gs_menu *menu) {
  const gs_generator_options *options = &menu->generator->options;
  GS_PUSH(arena, &menu->kinds, (gs_menu_kind){NULL, 1 - options->near_misses});
  double total = 0;
  for (gs_menu_kind kind;
       (kind.name = gs_near_miss_kind(gs_near_miss_rules(options), menu->kinds.count - 1, &kind.share));) {
    total += kind.share;
    GS_PUSH(arena, &menu->kinds, kind);
  }
  for (size_t i = 1; i < menu->kinds.count; i++)
    menu->kinds.items[i].share *= options->near_misses / total;
}

static void add_passes(gs_arena *arena, gs_menu *menu, const gs_target *target) {
  const gs_generator *generator = menu->generator;
  menu->pass_of = GS_ARRAY(arena, size_t, generator->options.patterns.count);
  for (size_t pass = 0; pass < generator->passes.count; pass++)
    GS_EACH (entry, generator->passes.items[pass]) {
      size_t pattern = (size_t)(*entry - generator->entries);
      menu->pass_of[pattern] = pass;
      add_name(&menu->patterns_by_name, (*entry)->pattern->name, pattern);
      gs_strings aimed = gs_aimed_passes(arena, target, &(gs_graft){.triggers = (*entry)->pattern->triggers});
      add_name(&menu->passes_by_name, aimed.count ? aimed.items[0] : NULL, pass);
    }
}

static void add_usages(gs_arena *arena, gs_menu *menu) {
  const gs_generator_options *options = &menu->generator->options;
  gs_random random = gs_random_start(options->seed, USAGE_DRAWS);
  GS_PUSH(arena, &menu->usages, (gs_settings){0});
  while (menu->generator->default_share > 0 && menu->usages.count < USAGE_DRAWS)
    GS_PUSH(arena, &menu->usages, gs_draw_usages(arena, &random, options->support));
}

gs_menu *gs_menu_new(gs_arena *arena, const gs_generator *generator, const gs_target *target) {
  gs_menu *menu = GS_NEW(arena, gs_menu);
  menu->generator = generator;
  menu->seeds_by_name.arena = menu->patterns_by_name.arena = menu->passes_by_name.arena = arena;
  GS_EACH (home, generator->homes)
    if (!menu->seeds.count || menu->seeds.items[menu->seeds.count - 1] != home->seed) {
      add_name(&menu->seeds_by_name, home->seed->name, menu->seeds.count);
      GS_PUSH(arena, &menu->seeds, home->seed);
    }
  if (generator->empty) {
    add_name(&menu->seeds_by_name, generator->empty->name, menu->seeds.count);
    GS_PUSH(arena, &menu->seeds, generator->empty);
  }
  for (size_t i = 0; i < GS_COUNT(SITES); i++)
    GS_PUSH(arena, &menu->sites, SITES[i]);
  add_kinds(arena, menu);
  add_usages(arena, menu);
  add_passes(arena, menu, target);
  return menu;
}

static bool is_below(gs_move move, size_t limit) { return move.value >= 0 && (size_t)move.value < limit; }

bool gs_recipe_from_state(const gs_menu *menu, const gs_state *state, gs_recipe *recipe) {
  const gs_move *move = state->items;
  if (state->count < OPENING_MOVES || !is_below(move[0], menu->seeds.count) || !is_below(move[1], GS_LAST_OPSET + 1) ||
      !is_below(move[2], menu->usages.count) || !is_below(move[3], GS_MOST_GRAFTS + 1) ||
      state->count != OPENING_MOVES + MOVES_A_GRAFT * (size_t)move[3].value)
    return false;
  *recipe = (gs_recipe){.seed = (uint32_t)move[0].value,
                        .opset = (uint32_t)move[1].value,
                        .usages = (uint32_t)move[2].value,
                        .count = (uint32_t)move[3].value};
  move += OPENING_MOVES;
  for (size_t i = 0; i < recipe->count; i++, move += MOVES_A_GRAFT) {
    if (!is_below(move[1], menu->generator->options.patterns.count) || !is_below(move[2], menu->kinds.count) ||
        !is_below(move[3], menu->sites.count))
      return false;
    recipe->grafts[i] = (gs_ingredient){(uint32_t)move[1].value, (uint8_t)move[2].value, (uint8_t)move[3].value};
  }
  return true;
}

gs_state gs_recipe_state(gs_arena *arena, const gs_menu *menu, const gs_recipe *recipe) {
  gs_state state = {0};
  GS_PUSH(arena, &state, (gs_move){GS_DECIDE_SEED, recipe->seed});
  GS_PUSH(arena, &state, (gs_move){GS_DECIDE_OPSET, recipe->opset});
  GS_PUSH(arena, &state, (gs_move){GS_DECIDE_USAGES, recipe->usages});
  GS_PUSH(arena, &state, (gs_move){GS_DECIDE_GRAFTS, recipe->count});
  for (const gs_ingredient *graft = recipe->grafts; graft < recipe->grafts + recipe->count; graft++) {
    GS_PUSH(arena, &state, (gs_move){GS_DECIDE_PASS, (int64_t)menu->pass_of[graft->pattern]});
    GS_PUSH(arena, &state, (gs_move){GS_DECIDE_PATTERN, graft->pattern});
    GS_PUSH(arena, &state, (gs_move){GS_DECIDE_NEAR_MISS, graft->kind});
    GS_PUSH(arena, &state, (gs_move){GS_DECIDE_SITE, graft->site});
  }
  return state;
}

void gs_pack_recipe(gs_text *out, const gs_menu *menu, const gs_recipe *recipe) {
  gs_state state = gs_recipe_state(out->arena, menu, recipe);
  gs_pack_state(out, &state);
  for (size_t i = 0; i < recipe->count; i++)
    gs_pack_word(out, recipe->grafts[i].draw);
}

gs_recipe gs_unpack_recipe(gs_arena *arena, const gs_menu *menu, gs_packed *in) {
  gs_state state = gs_unpack_state(arena, in);
  gs_recipe recipe = {0};
  in->damaged |= !gs_recipe_from_state(menu, &state, &recipe);
  for (size_t i = 0; i < recipe.count; i++)
    recipe.grafts[i].draw = (uint16_t)gs_unpack_word(in);
  return recipe;
}

gs_wish gs_ingredient_wish(const gs_menu *menu, const gs_ingredient *graft) {
  gs_menu_site site = menu->sites.items[graft->site];
  return (gs_wish){menu->generator->entries[graft->pattern].pattern, menu->kinds.items[graft->kind].name, site.region,
                   site.enclosure, graft->draw};
}

gs_request gs_recipe_request(gs_arena *arena, const gs_menu *menu, const gs_recipe *recipe) {
  gs_request request = {
      .seed = menu->seeds.items[recipe->seed], .opset = recipe->opset, .usages = &menu->usages.items[recipe->usages]};
  for (size_t i = 0; i < recipe->count; i++)
    GS_PUSH(arena, &request.wishes, gs_ingredient_wish(menu, &recipe->grafts[i]));
  return request;
}

static size_t found_or_first(const gs_map *by_name, const char *name) {
  size_t number = gs_menu_find(by_name, name);
  return number == SIZE_MAX ? 0 : number;
}

// A change of opset is on nobody's list of kinds, and counts as the pattern as written.
gs_recipe gs_recipe_of_record(const gs_menu *menu, const gs_test_record *record) {
  gs_recipe recipe = {(uint32_t)found_or_first(&menu->seeds_by_name, record->seed)};
  for (; recipe.count < record->grafts.count && recipe.count < GS_MOST_GRAFTS; recipe.count++) {
    const gs_recorded_graft *made = &record->grafts.items[recipe.count];
    gs_ingredient *graft = &recipe.grafts[recipe.count];
    graft->pattern = (uint32_t)found_or_first(&menu->patterns_by_name, made->pattern);
    for (size_t kind = 1; kind < menu->kinds.count; kind++)
      graft->kind = gs_same(menu->kinds.items[kind].name, made->near_miss) ? (uint8_t)kind : graft->kind;
    while (menu->sites.items[graft->site].enclosure != made->enclosure)
      graft->site++;
  }
  return recipe;
}
