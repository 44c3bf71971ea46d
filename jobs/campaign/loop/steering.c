#include "jobs/campaign/loop/steering.h"

bool gs_steering_open(gs_arena *arena, const gs_campaign *campaign, gs_store *store, gs_steering *steering,
                      gs_diags *diags) {
  *steering = (gs_steering){gs_ledger_open(arena, campaign, store, diags)};
  if (!gs_ledger_resume(&steering->ledger))
    return false;
  bool guided = campaign->search != GS_SEARCH_RANDOM;
  if (!guided && !campaign->save_cost_model)
    return true;
  if (!campaign->generator)
    return gs_error(diags, GS_NOWHERE, "guidance needs a generator");
  const gs_menu *menu = gs_menu_new(arena, campaign->generator, campaign->target);
  steering->costs = gs_costs_new(arena, campaign, menu, diags);
  if (!steering->costs || !guided)
    return steering->costs != NULL;
  steering->guide = gs_guide_open(arena, campaign, menu, steering->costs, store, steering->ledger.progress.done);
  return steering->guide != NULL;
}

uint64_t gs_steering_horizon(const gs_steering *steering) {
  return steering->guide ? gs_guide_horizon(steering->guide) : UINT64_MAX;
}

gs_request gs_steering_request(gs_arena *arena, const gs_steering *steering, uint64_t position) {
  return steering->guide ? gs_guide_request(arena, steering->guide, position) : (gs_request){0};
}

bool gs_steering_store(gs_steering *steering, gs_test_record *record) {
  const gs_campaign *campaign = steering->ledger.campaign;
  if (!gs_ledger_add(&steering->ledger, record))
    return false;
  if (campaign->save_cost_model)
    gs_note_cost(steering->costs, record);
  if (steering->guide) {
    gs_test_record placed = *record;
    placed.index /= campaign->shards; // The guide counts the shard's positions.
    gs_guide_note(steering->guide, &placed);
  }
  return !steering->ledger.store->database->failed;
}

bool gs_steering_close(gs_steering *steering) {
  const char *path = steering->ledger.campaign->save_cost_model;
  return !path || gs_save_costs(steering->costs, path, steering->ledger.diags);
}
