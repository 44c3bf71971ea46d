// A campaign as JUnit XML: a case for each finding, which fails unless it is known or fixed, and one that passes for
// each pass that fired and is blamed for nothing. What a sanitizer did not check is a skipped case.
#include <inttypes.h>

#include "jobs/campaign/report/markup.h"
#include "jobs/campaign/report/summary.h"

static bool is_blamed(const gs_summary *summary, const char *pass) {
  GS_EACH (finding, summary->findings)
    if (gs_contains(&finding->passes, pass))
      return true;
  return false;
}

static const char *account_of(gs_arena *arena, const gs_example *finding) {
  const char *guard = gs_guard_text(arena, finding);
  return gs_format(arena, "%s%s%s%s", finding->detail, finding->by_proof ? "\nFound by proof." : "",
                   guard ? "\nThe missing guard: when " : "", guard ? guard : "");
}

static void print_finding(gs_text *out, const gs_summary *summary, const char *target, const gs_example *finding) {
  gs_arena *arena = out->arena;
  gs_putf(out, "    <testcase classname=\"%s.%s\" name=\"%s\">\n", target,
          gs_escaped(arena, gs_blame_text(arena, &finding->passes)), gs_escaped(arena, finding->bucket));
  if (finding->status == GS_FIXED)
    gs_put(out, "      <system-out>This finding is fixed.</system-out>\n");
  else if (gs_is_known(summary, finding))
    gs_putf(out, "      <skipped message=\"known finding: %s\"/>\n", gs_escaped(arena, gs_title_text(finding)));
  else
    gs_putf(
        out,
        "      <failure type=\"%s\" message=\"%s\">%s\nSeen in %s. The smallest example, of %s, is in %s.</failure>\n",
        gs_escaped(arena, finding->kind), gs_escaped(arena, gs_title_text(finding)),
        gs_escaped(arena, account_of(arena, finding)), gs_counted(arena, finding->count, "test"),
        gs_counted(arena, finding->nodes, "node"), gs_example_folder(arena, finding));
  gs_put(out, "    </testcase>\n");
}

void gs_print_junit(gs_text *out, const gs_summary *summary) {
  gs_arena *arena = out->arena;
  const char *target = gs_escaped(arena, gs_setting_value(&summary->settings, "target"));
  gs_text cases = {.arena = arena};
  size_t count = summary->findings.count, failures = gs_new_findings(summary);
  GS_EACH (finding, summary->findings)
    print_finding(&cases, summary, target, finding);
  GS_EACH (pass, summary->passes) {
    if (is_blamed(summary, pass->name))
      continue;
    gs_putf(&cases, "    <testcase classname=\"%s.%s\" name=\"no finding\"/>\n", target, gs_escaped(arena, pass->name));
    count++;
  }
  GS_EACH (gap, summary->unchecked)
    gs_putf(&cases,
            "    <testcase classname=\"%s.sanitizer\" name=\"%s\">\n      <skipped message=\"%s not checked\"/>\n    "
            "</testcase>\n",
            target, gs_escaped(arena, gap->name), gs_counted(arena, gap->count, "test"));
  count += summary->unchecked.count;
  const char *totals = gs_format(arena, "tests=\"%zu\" failures=\"%zu\" errors=\"0\"", count, failures);
  gs_putf(out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"graftsmith\" %s>\n"
          "  <testsuite name=\"%s %s\" %s skipped=\"%zu\">\n%s  </testsuite>\n</testsuites>\n",
          totals, target, gs_escaped(arena, gs_setting_value(&summary->settings, "target_version")), totals,
          summary->findings.count - failures - gs_fixed_findings(summary) + summary->unchecked.count,
          gs_text_string(&cases));
}
