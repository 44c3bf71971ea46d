// Runs a campaign on a Dask cluster (docs/reference/clusters.md). The store ends as that of a run on one
// machine.
#pragma once

#include "jobs/campaign/campaign.h"

typedef struct gs_cluster {
  const char *scheduler; // its address
  const char *python;    // has dask.distributed; NULL for the project's
  gs_strings arguments;  // of `graftsmith run`, which give the same campaign there
} gs_cluster;

// As gs_run_campaign. The cluster runs this program if it has one at the same path, else `graftsmith`.
bool gs_run_on_cluster(gs_arena *arena, const gs_campaign *campaign, const gs_cluster *cluster, gs_store *store,
                       gs_diags *diags);
// The cluster's side. For each byte of standard input it runs the parcel that `folder`/order names, writes
// `folder`/result, and echoes the byte. It refuses an order from a campaign whose settings are not `settings`.
bool gs_serve_parcels(gs_arena *arena, const gs_campaign *campaign, const gs_settings *settings, const char *folder,
                      gs_diags *diags);
