// A campaign's report as one HTML page. Every string that comes from the store goes through gs_escaped.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "jobs/campaign/report/markup.h"
#include "jobs/campaign/report/page_findings.h"

enum { LISTED_FILES = 12 };

static const char STYLE[] =
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1c2128;--dim:#59636e;--rule:#d8dee4;"
    "--accent:#0b62c4;--bad:#b42318;--bad-back:#fdecea;--graft:#b45309;--graft-back:#fff3dc;"
    "--new-back:#e4f0ff}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#0f1216;--card:#181d23;--ink:#e6eaef;--dim:#9aa5b1;--rule:#333c46;"
    "--accent:#6cb2ff;--bad:#ff9d94;--bad-back:#3d1d1b;--graft:#f0b050;--graft-back:#38290f;"
    "--new-back:#14283f}}\n"
    "*{box-sizing:border-box}\n"
    "body{margin:0 auto;max-width:1180px;padding:28px 20px 60px;background:var(--page);color:var(--ink);"
    "font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{margin:0;font-size:26px}h2{margin:36px 0 10px;font-size:19px}h3{margin:0 0 8px;font-size:16px}\n"
    "a{color:var(--accent);text-decoration:none}a:hover{text-decoration:underline}\n"
    "p{margin:6px 0}.dim,dt,th{color:var(--dim)}nav a{margin-right:16px}\n"
    "code,pre,.graph{font:12px/1.45 ui-monospace,'DejaVu Sans Mono',Menlo,Consolas,monospace}\n"
    "pre{margin:8px 0;padding:10px;background:var(--page);border-radius:6px;white-space:pre-wrap;max-height:26em;"
    "overflow:auto}\n"
    ".card{background:var(--card);border:1px solid var(--rule);border-radius:8px;padding:16px;margin-bottom:12px;"
    "overflow-x:auto}\n"
    ".tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:0 12px;margin-top:18px}\n"
    ".tiles b{display:block;font-size:26px;line-height:1.2}.tiles span{color:var(--dim)}\n"
    ".halves{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(420px,100%),1fr));gap:0 12px;"
    "align-items:start}\n"
    ".finding:target{border-color:var(--accent)}\n"
    ".figures{display:flex;flex-wrap:wrap;gap:12px;margin:12px 0}\n"
    "figure{flex:1 1 auto;max-width:100%;margin:0;padding:10px;border:1px solid var(--rule);border-radius:6px}\n"
    "figcaption{margin-bottom:10px;font-size:14px;color:var(--dim)}figcaption b{color:var(--ink)}\n"
    "figcaption,figure p,figure details{contain:inline-size}figure{min-width:min(260px,100%)}\n"
    ".difference{font-size:16px}.finding p code{font-size:14px}.difference code{font-weight:700}\n"
    "table{border-collapse:collapse;width:100%;font-size:14px}th{text-align:left;font-weight:500}\n"
    "td,th{padding:4px 8px;vertical-align:baseline}td{border-top:1px solid var(--rule)}\n"
    ".number{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}\n"
    ".bar{width:12%;min-width:50px}.bar i{display:block;height:8px;min-width:2px;border-radius:2px;"
    "background:var(--accent)}\n"
    ".shares{display:flex;gap:1px}.shares .refuted{background:var(--bad)}.shares .undecided{background:var(--rule)}\n"
    ".proofs .bar{width:30%}@media(max-width:600px){.bar{display:none}td,th{padding:4px}}\n"
    ".tag{display:inline-block;margin:2px 4px 2px 0;padding:0 8px;border-radius:10px;border:1px solid var(--rule);"
    "font-size:13px;font-weight:400}td .tag,th{white-space:nowrap}td a{overflow-wrap:normal}\n"
    ".kind{color:var(--bad);background:var(--bad-back);border-color:transparent}\n"
    ".key{color:var(--graft);background:var(--graft-back);border-color:var(--graft)}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:2px 14px;margin:8px 0;font-size:14px}dd{margin:0}\n"
    "summary{cursor:pointer;color:var(--accent);font-size:14px}\n"
    ".graph{display:block;margin:auto;max-width:100%}.graph text{text-anchor:middle;fill:var(--dim)}\n"
    ".graph .title,.port text{fill:var(--ink)}.graph .title{font-weight:700}\n"
    ".graph rect{fill:var(--card);stroke:var(--dim)}.port rect{fill:var(--page);stroke:var(--rule)}\n"
    ".graft rect{fill:var(--graft-back);stroke:var(--graft);stroke-width:2}\n"
    ".new rect,.tag.new{fill:var(--new-back);background:var(--new-back);stroke:var(--accent);stroke-width:2}\n"
    ".differs rect{fill:var(--bad-back);stroke:var(--bad);stroke-width:2}.differs text{fill:var(--ink)}\n"
    ".edge{fill:none;stroke:var(--dim);stroke-width:1.2}.head{fill:var(--dim)}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(300px,100%),1fr));gap:0 12px}\n"
    ".chart{display:block;width:100%;font-size:11px}.chart text{fill:var(--dim)}.grid{stroke:var(--rule)}\n"
    ".curve{fill:none;stroke:var(--accent);stroke-width:2;stroke-linejoin:round}\n";

static void print_tile(gs_text *out, const char *figure, const char *caption) {
  gs_putf(out, "<div class=\"card\"><b>%s</b><span>%s</span></div>\n", figure, caption);
}

static void print_head(gs_text *out, const gs_summary *summary) {
  gs_arena *arena = out->arena;
  const char *target = gs_escaped(arena, gs_format(arena, "%s %s", gs_setting_value(&summary->settings, "target"),
                                                   gs_setting_value(&summary->settings, "target_version")));
  gs_putf(out,
          "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
          "<title>%s: Graftsmith campaign</title>\n<style>\n%s</style></head><body>\n"
          "<p class=\"dim\">Graftsmith campaign, search %s</p><h1>%s</h1>\n"
          "<nav><a href=\"#findings\">Findings</a>%s<a href=\"#progress\">Progress</a>%s<a href=\"#passes\">Passes</a>"
          "<a href=\"#settings\">Settings</a></nav>\n<div class=\"tiles\">\n",
          target, STYLE, gs_escaped(arena, gs_search_text(summary)), target,
          summary->proofs.count ? "<a href=\"#proofs\">Proofs</a>" : "",
          summary->coverage.files.count ? "<a href=\"#coverage\">Coverage</a>" : "");
  print_tile(out, gs_grouped(arena, summary->findings.count),
             gs_new_findings(summary) < summary->findings.count || summary->known.count
                 ? gs_format(arena, "findings, %zu new", gs_new_findings(summary))
             : summary->findings.count == 1 ? "finding"
                                            : "findings");
  print_tile(out, gs_grouped(arena, summary->failing), "failing tests");
  print_tile(out, gs_grouped(arena, summary->tests),
             gs_format(arena, "tests, %s valid", gs_grouped(arena, summary->valid)));
  print_tile(out,
             gs_format(arena, "%zu of %zu", summary->passes.count, summary->passes.count + summary->unreached.count),
             "passes fired");
  print_tile(out, gs_grouped(arena, summary->pairs.count),
             gs_format(arena, "ordered pass pairs, %s", gs_paths_text(arena, summary)));
  const gs_coverage *coverage = &summary->coverage;
  if (coverage->files.count)
    print_tile(out, gs_format(arena, "%.1f%%", gs_percent_taken(coverage->taken, coverage->branches)),
               "of branches taken");
  gs_put(out, "</div>\n");
}

// Findings

static void print_sanitizer_rows(gs_text *out, const char *label, const gs_tallies *tallies) {
  GS_EACH (tally, *tallies)
    gs_putf(out, "<tr><th>%s</th><td>%s</td><td class=\"number\">%s</td></tr>\n", label,
            gs_escaped(out->arena, tally->name), gs_grouped(out->arena, tally->count));
}

static void print_sanitizer(gs_text *out, const gs_summary *summary) {
  if (!summary->checked.count && !summary->unchecked.count)
    return;
  gs_putf(out, "<div class=\"card\"><table><tr><th>%s</th><th></th><th class=\"number\">Tests</th></tr>\n",
          gs_escaped(out->arena, gs_setting_value(&summary->settings, "sanitizer")));
  print_sanitizer_rows(out, "Nothing reported in", &summary->checked);
  print_sanitizer_rows(out, "<span class=\"tag kind\">Not checked</span>", &summary->unchecked);
  print_sanitizer_rows(out, "Ignored, as on a trivial model", &summary->ignored);
  gs_put(out, "</table></div>\n");
}

static void print_findings(gs_text *out, const gs_summary *summary) {
  gs_put(out, "<h2 id=\"findings\">Findings</h2>\n");
  print_sanitizer(out, summary);
  if (summary->findings.count)
    gs_print_page_findings(out, summary);
  else
    gs_put(out, "<p class=\"card\">No test failed.</p>\n");
}

static void print_invalid(gs_text *out, const gs_summary *summary) {
  if (!summary->invalid.count)
    return;
  gs_put(out, "<h2>Proved, but refused by the unoptimised compiler</h2>\n<p class=\"dim\">A shape rule is wrong, or "
              "the compiler departs from the specification. The optimiser is not at fault.</p>\n"
              "<div class=\"card\"><table><tr><th>Example</th><th>Message</th><th class=\"number\">Tests</th></tr>\n");
  GS_EACH (example, summary->invalid) {
    const char *folder = gs_example_folder(out->arena, example);
    gs_putf(out,
            "<tr><td class=\"number\"><a href=\"%s/model.onnx\">%s</a></td><td><code>%s</code></td>"
            "<td class=\"number\">%s</td></tr>\n",
            folder, folder, gs_escaped(out->arena, example->detail), gs_grouped(out->arena, example->count));
  }
  gs_put(out, "</table></div>\n");
}

// Progress

static const double PLOT_LEFT = 38, PLOT_WIDTH = 280, PLOT_TOP = 8, PLOT_HEIGHT = 140;

// The least of 1, 2, 5, 10, 20... that covers `most` in at most `steps` steps.
static uint64_t tick_step(uint64_t most, uint64_t steps) {
  uint64_t step = 1;
  for (int i = 0; step < UINT64_MAX / 64 && step * steps < most; i++)
    step = i % 3 == 1 ? step / 2 * 5 : step * 2;
  return step;
}

static void print_axes(gs_text *out, uint64_t extent, uint64_t top, uint64_t step) {
  for (uint64_t tick = 0; tick <= top; tick += step) {
    double y = PLOT_TOP + PLOT_HEIGHT * (1 - (double)tick / (double)top);
    gs_putf(out,
            "<path class=\"grid\" d=\"M%.0f %.1fh%.0f\"/><text x=\"%.0f\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
            PLOT_LEFT, y, PLOT_WIDTH, PLOT_LEFT - 6, y + 4, gs_grouped(out->arena, tick));
  }
  step = tick_step(extent, 4);
  for (uint64_t i = 0; i <= extent / step; i++)
    gs_putf(out, "<text x=\"%.1f\" y=\"%.0f\" text-anchor=\"middle\">%s</text>",
            PLOT_LEFT + PLOT_WIDTH * (double)(i * step) / (double)extent, PLOT_TOP + PLOT_HEIGHT + 16,
            gs_grouped(out->arena, i * step));
  gs_putf(out, "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\">tests</text>", PLOT_LEFT + PLOT_WIDTH / 2,
          PLOT_TOP + PLOT_HEIGHT + 32);
}

// How many of the tallies had been met, against the number of tests.
static void print_curve(gs_text *out, const char *title, const gs_tallies *tallies, uint64_t extent) {
  extent = extent ? extent : 1;
  uint64_t step = tick_step(tallies->count, 5), top = tallies->count ? (tallies->count + step - 1) / step * step : 1;
  gs_putf(out,
          "<div class=\"card\"><h3>%s</h3><svg class=\"chart\" role=\"img\" aria-label=\"%s over time\" "
          "viewBox=\"0 0 340 186\">",
          title, title);
  print_axes(out, extent, top, step);
  size_t *met_at = GS_ARRAY(out->arena, size_t, (size_t)PLOT_WIDTH + 1), met = 0;
  GS_EACH (tally, *tallies)
    met_at[(size_t)(PLOT_WIDTH * fmin((double)tally->first_test / (double)extent, 1))]++;
  gs_putf(out, "<path class=\"curve\" d=\"M%.0f %.0f", PLOT_LEFT, PLOT_TOP + PLOT_HEIGHT);
  for (size_t x = 0; x <= (size_t)PLOT_WIDTH; x++) {
    met += met_at[x];
    if (met_at[x])
      gs_putf(out, "H%.0fV%.1f", PLOT_LEFT + (double)x, PLOT_TOP + PLOT_HEIGHT * (1 - (double)met / (double)top));
  }
  gs_putf(out, "H%.0f\"/></svg></div>\n", PLOT_LEFT + PLOT_WIDTH);
}

static void print_progress(gs_text *out, const gs_summary *summary) {
  gs_tallies findings = {0};
  GS_EACH (finding, summary->findings)
    GS_PUSH(out->arena, &findings, (gs_tally){.first_test = finding->first_test});
  gs_put(out, "<h2 id=\"progress\">Progress</h2>\n<div class=\"charts\">\n");
  print_curve(out, "Passes fired", &summary->passes, summary->extent);
  print_curve(out, "Ordered pass pairs", &summary->pairs, summary->extent);
  print_curve(out, "Findings", &findings, summary->extent);
  gs_put(out, "</div>\n");
}

// Coverage

static void print_files(gs_text *out, const gs_coverage *coverage, size_t first, size_t end) {
  gs_arena *arena = out->arena;
  gs_put(out, "<table><tr><th>File</th><th class=\"number\">Branches</th><th class=\"number\">Taken</th><th></th>"
              "<th></th></tr>\n");
  for (size_t i = first; i < end && i < coverage->files.count; i++) {
    const gs_file_coverage *file = &coverage->files.items[i];
    gs_putf(out, "<tr><td>%s</td><td class=\"number\">%s</td>",
            gs_escaped(arena, file->path + strlen(coverage->folder)), gs_grouped(arena, file->branches));
    gs_print_count_cells(out, file->taken, file->branches);
    gs_putf(out, "<td class=\"number\">%d%%</td></tr>\n", (int)gs_percent_taken(file->taken, file->branches));
  }
  gs_put(out, "</table>\n");
}

static void print_coverage(gs_text *out, const gs_summary *summary) {
  gs_arena *arena = out->arena;
  const gs_coverage *coverage = &summary->coverage;
  if (!coverage->files.count)
    return;
  gs_putf(out,
          "<h2 id=\"coverage\">Coverage</h2>\n<p class=\"dim\">%s of %s branches taken%s<code>%s</code>.</p>\n"
          "<div class=\"halves\">\n",
          gs_grouped(arena, coverage->taken), gs_grouped(arena, coverage->branches), *coverage->folder ? " in " : "",
          gs_escaped(arena, coverage->folder));
  print_curve(out, "Branches taken", &summary->branches, summary->extent);
  gs_put(out, "<div class=\"card\"><h3>Least covered files</h3>\n");
  print_files(out, coverage, 0, LISTED_FILES);
  if (coverage->files.count > LISTED_FILES) {
    gs_putf(out, "<details><summary>%s</summary>\n",
            gs_counted(arena, coverage->files.count - LISTED_FILES, "more file"));
    print_files(out, coverage, LISTED_FILES, SIZE_MAX);
    gs_put(out, "</details>\n");
  }
  gs_put(out, "</div></div>\n");
}

// Passes and settings

static void print_tallies(gs_text *out, const char *title, const char *unit, const gs_tallies *tallies) {
  gs_putf(out, "<div class=\"card\"><table><tr><th>%s</th><th class=\"number\">%s</th><th></th></tr>\n", title, unit);
  GS_EACH (tally, *tallies) {
    gs_putf(out, "<tr><td>%s</td>", gs_escaped(out->arena, tally->name));
    gs_print_count_cells(out, tally->count, tallies->items[0].count);
    gs_put(out, "</tr>\n");
  }
  gs_put(out, "</table></div>\n");
}

static int by_doubt(const void *left, const void *right) {
  const gs_pass_proofs *a = left, *b = right;
  if (a->refuted != b->refuted)
    return a->refuted > b->refuted ? -1 : 1;
  return a->undecided != b->undecided ? (a->undecided > b->undecided ? -1 : 1) : strcmp(a->pass, b->pass);
}

static void print_proofs_row(gs_text *out, const gs_pass_proofs *row) {
  const uint64_t counts[] = {row->proved, row->refuted, row->undecided};
  static const char *const styles[] = {"proved", "refuted", "undecided"};
  gs_putf(out, "<tr><td>%s</td>", gs_escaped(out->arena, row->pass));
  for (size_t i = 0; i < GS_COUNT(counts); i++)
    gs_putf(out, "<td class=\"number%s\">%s</td>", counts[i] ? "" : " dim", gs_grouped(out->arena, counts[i]));
  gs_put(out, "<td class=\"bar\"><div class=\"shares\">");
  for (size_t i = 0; i < GS_COUNT(counts); i++)
    if (counts[i])
      gs_putf(out, "<i class=\"%s\" title=\"%s\" style=\"flex:%" PRIu64 "\"></i>", styles[i], styles[i], counts[i]);
  gs_put(out, "</div></td></tr>\n");
}

static void print_proofs(gs_text *out, const gs_summary *summary) {
  if (!summary->proofs.count)
    return;
  GS_VEC(gs_pass_proofs) rows = {summary->proofs.items, summary->proofs.count};
  GS_UNSHARE(out->arena, &rows);
  qsort(rows.items, rows.count, sizeof *rows.items, by_doubt);
  gs_put(out, "<h2 id=\"proofs\">Proofs</h2>\n<p class=\"dim\">Whether the optimised graph equals the test, for the "
              "changes that each pass had a part in. Floats are taken as real numbers.</p>\n"
              "<div class=\"card proofs\"><table><tr><th>Pass</th><th class=\"number\">Proved</th>"
              "<th class=\"number\">Refuted</th><th class=\"number\">Undecided</th><th></th></tr>\n");
  GS_EACH (row, rows)
    print_proofs_row(out, row);
  gs_put(out, "</table></div>\n");
  if (summary->undecided_reasons.count)
    print_tallies(out, "Undecided because", "Proofs", &summary->undecided_reasons);
}

static void print_unreached(gs_text *out, const gs_summary *summary, bool has_pattern) {
  gs_text list = {.arena = out->arena};
  GS_EACH (pass, summary->unreached)
    if ((pass->count > 0) == has_pattern)
      gs_putf(&list, "<span class=\"tag\">%s</span>", gs_escaped(out->arena, pass->name));
  if (list.size)
    gs_putf(out, "<p class=\"dim\">%s</p>%s\n",
            has_pattern ? "With a pattern that has not fired it" : "Without a pattern", list.data);
}

static void print_passes(gs_text *out, const gs_summary *summary) {
  gs_put(out, "<h2 id=\"passes\">Passes</h2>\n<div class=\"halves\">\n");
  print_tallies(out, "Pass fired", "Tests", &summary->passes);
  gs_put(out, "<div><div class=\"card\"><h3>Not yet reached</h3>\n");
  if (!summary->unreached.count)
    gs_put(out, "<p class=\"dim\">Every pass has fired.</p>\n");
  print_unreached(out, summary, true);
  print_unreached(out, summary, false);
  gs_put(out, "</div>\n");
  print_tallies(out, "Result", "Tests", &summary->results);
  print_tallies(out, "Near miss", "Tests", &summary->near_misses);
  gs_put(out, "</div></div>\n");
}

static void print_settings(gs_text *out, const gs_summary *summary) {
  gs_put(out, "<h2 id=\"settings\">Settings</h2>\n<div class=\"card\"><dl>\n");
  GS_EACH (setting, summary->settings)
    gs_print_fact(out, setting->key, setting->value);
  gs_print_fact(out, "shards present", gs_grouped(out->arena, summary->shards_present));
  gs_put(out, "</dl></div>\n");
}

void gs_print_page(gs_text *out, const gs_summary *summary) {
  print_head(out, summary);
  print_findings(out, summary);
  print_proofs(out, summary);
  print_progress(out, summary);
  print_coverage(out, summary);
  print_passes(out, summary);
  print_invalid(out, summary);
  print_settings(out, summary);
  gs_put(out, "</body></html>\n");
}
