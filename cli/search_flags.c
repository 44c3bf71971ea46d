#include "cli/search_flags.h"

#include "base/file.h"
#include "jobs/campaign/guide/costs.h"

static const gs_search_method DEFAULT_SEARCH = GS_SEARCH_RL;

void cli_search_options(cli *cli, cli_options *options, cli_search_flags *flags) {
  const char *help =
      gs_format(cli->arena, "random, greedy, beam, mcts, genetic or rl; %s by default", gs_search_name(DEFAULT_SEARCH));
  CLI_OPTIONS(
      cli, options, {"--search", CLI_TEXT, &flags->search, "NAME", help},
      {"--cost-model", CLI_TEXT, &flags->cost_model, "FILE", "predict the seconds of tests with this model"},
      {"--save-cost-model", CLI_TEXT, &flags->save_cost_model, "FILE", "train a cost model on this run's times"});
}

// Now, and not after hours of tests or once the store holds the wrong file's hash.
static bool check_files(cli *cli, const gs_campaign *campaign) {
  const char *model = campaign->cost_model, *output = campaign->save_cost_model;
  if (model && output && gs_is_same_file(model, output))
    return !cli_usage_error(cli, "--save-cost-model needs another file than --cost-model, which a resume reads again");
  if (output && gs_is_folder(output))
    return !cli_usage_error(cli, "--save-cost-model needs a file, and '%s' is a folder", output);
  const gs_menu *menu = model ? gs_menu_new(cli->arena, campaign->generator, campaign->target) : NULL;
  return (!model || gs_costs_new(cli->arena, campaign, menu, &cli->diags)) &&
         (!output || gs_make_folder(cli->arena, gs_parent_folder(cli->arena, output), &cli->diags));
}

bool cli_apply_search(cli *cli, const cli_search_flags *flags, gs_campaign *campaign) {
  const char *obstacle = !campaign->generator ? "tests that have no patterns" : NULL;
  if (obstacle && (flags->cost_model || flags->save_cost_model))
    return !cli_usage_error(cli, "a cost model does not go with %s", obstacle);
  campaign->search = obstacle ? GS_SEARCH_RANDOM : DEFAULT_SEARCH;
  if (flags->search && !gs_search_named(flags->search, &campaign->search, &cli->diags))
    return false;
  if (obstacle && campaign->search != GS_SEARCH_RANDOM)
    return !cli_usage_error(cli, "--search %s does not go with %s; use --search random", flags->search, obstacle);
  if (flags->cost_model && campaign->search == GS_SEARCH_RANDOM && !flags->save_cost_model)
    return !cli_usage_error(cli, "--cost-model has no effect on a campaign whose search is random");
  campaign->cost_model = flags->cost_model;
  campaign->save_cost_model = flags->save_cost_model;
  return check_files(cli, campaign);
}
