// The choices that make a test, as numbers: what a guided campaign searches over, and predicts costs from.
#pragma once

#include "jobs/campaign/record.h"
#include "search/packing.h"
#include "synth/catalog.h"

typedef struct gs_ingredient {
  uint32_t pattern; // among the generator's options
  uint8_t kind, site;
  uint16_t draw; // of the near miss, as in a wish. The search does not decide it.
} gs_ingredient;

typedef struct gs_recipe {
  uint32_t seed, count, opset, usages;
  gs_ingredient grafts[GS_MOST_GRAFTS];
} gs_recipe;

// A state of the search makes the first four of these decisions, and then the other four for each graft.
typedef enum gs_decision {
  GS_DECIDE_SEED,
  GS_DECIDE_OPSET,
  GS_DECIDE_USAGES,
  GS_DECIDE_GRAFTS,
  GS_DECIDE_PASS,
  GS_DECIDE_PATTERN,
  GS_DECIDE_NEAR_MISS,
  GS_DECIDE_SITE,
} gs_decision;

typedef struct gs_menu_kind {
  const char *name; // NULL for the first, which is the pattern as written
  double share;     // of the grafts of an unguided campaign
} gs_menu_kind;

typedef struct gs_menu_site {
  gs_region region;
  gs_enclosure enclosure;
  double share, share_without_seed;
} gs_menu_site;

// What the numbers stand for. A pass is an index into the generator's `passes`.
typedef struct gs_menu {
  const gs_generator *generator;
  GS_VEC(const gs_seed *) seeds; // with the empty one last, if there is one
  GS_VEC(gs_menu_kind) kinds;
  GS_VEC(gs_menu_site) sites;
  GS_VEC(gs_settings) usages; // a sample of what an unguided campaign draws; the first is none
  size_t *pass_of;            // each pattern
  gs_map seeds_by_name, patterns_by_name, passes_by_name;
} gs_menu;

gs_menu *gs_menu_new(gs_arena *arena, const gs_generator *generator, const gs_target *target);
size_t gs_menu_find(const gs_map *by_name, const char *name); // SIZE_MAX when absent

// False unless the state is complete, and on the menu.
bool gs_recipe_from_state(const gs_menu *menu, const gs_state *state, gs_recipe *recipe);
gs_state gs_recipe_state(gs_arena *arena, const gs_menu *menu, const gs_recipe *recipe);
void gs_pack_recipe(gs_text *out, const gs_menu *menu, const gs_recipe *recipe);
gs_recipe gs_unpack_recipe(gs_arena *arena, const gs_menu *menu, gs_packed *in); // damaged unless it is on the menu
gs_wish gs_ingredient_wish(const gs_menu *menu, const gs_ingredient *graft);
gs_request gs_recipe_request(gs_arena *arena, const gs_menu *menu, const gs_recipe *recipe);
// What the test was made of in the end. It has no usages, and no grafts if there was no test.
gs_recipe gs_recipe_of_record(const gs_menu *menu, const gs_test_record *record);
