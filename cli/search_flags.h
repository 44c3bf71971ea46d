// The options that guide a campaign: --search, --cost-model and --save-cost-model.
#pragma once

#include "cli/cli.h"
#include "jobs/campaign/campaign.h"

typedef struct cli_search_flags {
  const char *search, *cost_model, *save_cost_model;
} cli_search_flags;

void cli_search_options(cli *cli, cli_options *options, cli_search_flags *flags);
// Sets those fields of a campaign that has all its others. False after adding a diagnostic.
bool cli_apply_search(cli *cli, const cli_search_flags *flags, gs_campaign *campaign);
