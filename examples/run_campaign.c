// Runs twenty tests on a compiler with libgraftsmith, and lists the findings.
//
//   cc run_campaign.c $(pkg-config --cflags --libs graftsmith) -o run_campaign
#include <inttypes.h>
#include <stdio.h>

#include <graftsmith.h>

int main(int argc, char **argv) {
  if (argc < 3) {
    fputs("usage: run_campaign FOLDER TARGET [PATTERNS...]\n", stderr);
    return 2;
  }
  gs_arena *arena = gs_arena_root(NULL, NULL);
  gs_diags diags = {.arena = arena};
  gs_campaign_options options = gs_campaign_defaults();
  options.target = argv[2];
  options.patterns = (gs_string_list){(const gs_string *)argv + 3, (size_t)argc - 3};
  gs_campaign *campaign = gs_campaign_open(arena, argv[1], &options, &diags);
  const gs_report *report =
      campaign && gs_campaign_run(campaign, 20, 0) ? gs_read_report(arena, argv[1], &diags) : NULL;
  if (report) {
    printf("%" PRIu64 " tests\n", report->tests);
    GS_EACH (finding, report->findings)
      printf("%s: %s\n", finding->folder, finding->title);
  }
  int status = !report ? 2 : report->findings.count > 0;
  fputs(gs_render_diags(arena, &diags), stderr);
  gs_arena_free(arena);
  return status;
}
