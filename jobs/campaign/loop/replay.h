// Runs a campaign's findings again, on the same compiler or on another version, to see which are fixed.
#pragma once

#include "jobs/campaign/campaign.h"

typedef struct gs_replay {
  gs_example finding; // as stored, but with the status and the aliases that the replay gave
  const char *folder; // of the finding, below the campaign's folder as that was given
  gs_result result;   // GS_OK: it is fixed. GS_INVALID: this compiler does not run the model, so nothing is known
  const char *detail;
  gs_strings passes; // to blame now
} gs_replay;

typedef GS_VEC(gs_replay) gs_replays;

// Appends a replay for each finding. The passes that were off in the campaign are off here too.
bool gs_replay_campaign(gs_arena *arena, const gs_bench *bench, const char *folder, gs_replays *replays,
                        gs_diags *diags);
// The same for each of `folders`, and for those of the store's own findings that await it since its settings changed.
// If its own folder is listed, all of them are replayed. The store keeps what becomes of its own.
bool gs_replay_before_run(gs_arena *arena, const gs_campaign *campaign, gs_store *store, const gs_strings *folders,
                          gs_replays *replays, gs_diags *diags);
bool gs_still_fails(const gs_replay *replay);
size_t gs_replays_failing(const gs_replays *replays);
size_t gs_replays_undecided(const gs_replays *replays);

void gs_print_replays(gs_text *out, const gs_replays *replays);
// {"failing": 1, "fixed": 2, "undecided": 0, "findings": [{"folder", "bucket", "status", "verdict", "passes"...}]}
json_t *gs_replays_json(const gs_replays *replays);
