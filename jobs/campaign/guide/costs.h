// What a test costs. A campaign predicts that with a model that stays as it was given, so measured times never reach
// its plan. They train a model for later campaigns.
#pragma once

#include "jobs/campaign/guide/recipe.h"

// One thread uses it at a time.
typedef struct gs_costs gs_costs;

// Loads the campaign's cost model, if it has one. NULL on failure.
gs_costs *gs_costs_new(gs_arena *arena, const gs_campaign *campaign, const gs_menu *menu, gs_diags *diags);
// The seconds that each test takes with optimisation off and on. Without a model, a guess from its size.
bool gs_predict_costs(gs_costs *costs, const gs_recipe *recipes, size_t count, double *seconds, gs_diags *diags);
// That of a test with this pattern alone, over the mean of all patterns. 1 without a model.
double gs_relative_cost(const gs_costs *costs, size_t pattern);
// How many tests it takes to confirm and blame a failure.
double gs_blame_factor(const gs_costs *costs);

// Keeps an even sample of the measured times.
void gs_note_cost(gs_costs *costs, const gs_test_record *record);
// Trains a model on them, or refines the campaign's. Warns, and writes nothing, if there are none.
bool gs_save_costs(gs_costs *costs, const char *path, gs_diags *diags);
