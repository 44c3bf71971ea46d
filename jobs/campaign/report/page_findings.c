// A card shows what the finding's files hold. Those of an earlier release have only the model.
#include "jobs/campaign/report/page_findings.h"

#include <inttypes.h>

#include "frontend/frontend.h"
#include "jobs/campaign/report/drawing.h"
#include "jobs/campaign/report/markup.h"
#include "triage/compare.h"
#include "worker/service/protocol.h"

enum { LONGEST_MODEL_TEXT = 20000, SHOWN_ELEMENTS = 16 };

// The first element that differs, as text. All NULL unless values are wrong.
typedef struct element {
  const char *output, *place, *expected, *actual;
} element;

typedef struct card {
  gs_text *out;
  gs_arena *arena;
  const gs_example *finding;
  const json_t *account; // finding.json; may be NULL
  element wrong;
  bool of_kernel;     // it is wrong without any rewrite
  gs_strings grafted; // the names of nodes
} card;

static const char *tags(gs_arena *arena, const gs_summary *summary, const gs_example *finding) {
  gs_text text = {.arena = arena};
  gs_putf(&text, "<span class=\"tag kind\">%s</span>", gs_escaped(arena, finding->kind));
  if (gs_is_known(summary, finding))
    gs_put(&text, "<span class=\"tag\">known</span>");
  if (finding->status != GS_FAILING)
    gs_putf(&text, "<span class=\"tag\">%s</span>", gs_status_name(finding->status));
  return text.data;
}

static const char *heading(gs_arena *arena, const gs_example *finding) {
  return *finding->title ? finding->title
                         : gs_format(arena, "%s: %s", gs_blame_text(arena, &finding->passes), gs_cause_text(finding));
}

static void print_ranking(gs_text *out, const gs_summary *summary) {
  gs_arena *arena = out->arena;
  uint64_t most = 0;
  GS_EACH (finding, summary->findings)
    most = finding->count > most ? finding->count : most;
  gs_put(out, "<div class=\"card\"><table><tr><th class=\"number\">No.</th><th>Finding</th><th>Kind</th>"
              "<th class=\"number\">Nodes</th><th class=\"number\">Tests</th><th></th></tr>\n");
  GS_EACH (finding, summary->findings) {
    gs_putf(out,
            "<tr><td class=\"number\">%" PRIu64 "</td><td><a href=\"#finding-%" PRIu64
            "\">%s</a></td><td>%s</td><td class=\"number\">%" PRIu64 "</td>",
            finding->number, finding->number, gs_escaped(arena, heading(arena, finding)), tags(arena, summary, finding),
            finding->nodes);
    gs_print_count_cells(out, finding->count, most);
    gs_put(out, "</tr>\n");
  }
  gs_put(out, "</table></div>\n");
}

// What the files say

static const char *member(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static const char *number_text(gs_arena *arena, const json_t *number, int digits) {
  if (json_is_integer(number))
    return gs_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(number));
  return json_is_real(number) ? gs_format(arena, "%.*g", digits, json_real_value(number)) : json_string_value(number);
}

// With as many digits as it takes to tell the two values apart.
static element read_element(gs_arena *arena, const json_t *difference) {
  enum { FEWEST_DIGITS = 6, MOST_DIGITS = 17 };
  element wrong = {member(difference, "output")};
  for (int digits = FEWEST_DIGITS; digits <= MOST_DIGITS && gs_same(wrong.expected, wrong.actual); digits++) {
    wrong.expected = number_text(arena, json_object_get(difference, "expected"), digits);
    wrong.actual = number_text(arena, json_object_get(difference, "actual"), digits);
  }
  if (!wrong.output || !wrong.expected || !wrong.actual)
    return (element){0};
  const json_t *index = json_object_get(difference, "index");
  gs_strings axes = {0};
  for (size_t i = 0; i < json_array_size(index); i++)
    GS_PUSH(arena, &axes, gs_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(json_array_get(index, i))));
  wrong.place = axes.count ? gs_format(arena, "%s[%s]", wrong.output, gs_join(arena, &axes, ", ")) : wrong.output;
  return wrong;
}

static const gs_model *read_model(const card *card, const char *file) {
  gs_bytes bytes = gs_example_file(card->finding, file);
  return bytes.size ? gs_decode_model(card->arena, bytes, file, NULL) : NULL;
}

// Lists where the test came from, and gathers the names of its grafts' nodes.
static void print_origin(gs_text *out, card *card) {
  gs_arena *arena = card->arena;
  const json_t *manifest = gs_json_keep(arena, json_loads(card->finding->manifest, 0, NULL));
  const json_t *grafts = json_object_get(manifest, "grafts");
  gs_print_fact(out, "Seed graph", member(manifest, "seed"));
  for (size_t i = 0; i < json_array_size(grafts); i++) {
    const json_t *graft = json_array_get(grafts, i), *nodes = json_object_get(graft, "nodes");
    const char *pattern = member(graft, "pattern"), *near_miss = member(graft, "near_miss");
    gs_print_fact(out, "Graft",
                  pattern && near_miss ? gs_format(arena, "%s, near miss (%s)", pattern, near_miss) : pattern);
    for (size_t j = 0; j < json_array_size(nodes); j++)
      GS_PUSH(arena, &card->grafted, json_string_value(json_array_get(nodes, j)));
  }
}

static void print_links(gs_text *out, const gs_example *finding) {
  static const char *const files[] = {"report.md", "repro.py", "model.onnx", "optimised.onnx", "passing.onnx"};
  const char *folder = gs_example_folder(out->arena, finding);
  gs_strings links = {0};
  for (size_t i = 0; i < GS_COUNT(files); i++)
    if (gs_example_file(finding, files[i]).size)
      GS_PUSH(out->arena, &links, gs_format(out->arena, "<a href=\"%s/%s\">%s</a>", folder, files[i], files[i]));
  gs_putf(out, "<dt>In %s</dt><dd>%s</dd>\n", folder, gs_join(out->arena, &links, ", "));
}

static const char *facts(card *card, const gs_summary *summary) {
  const gs_example *finding = card->finding;
  gs_text out = {.arena = card->arena};
  gs_print_fact(&out, "Undecided because", finding->status == GS_NOT_DECIDED ? finding->remark : NULL);
  gs_print_fact(&out, "Wrong side", finding->wrong_side);
  gs_print_fact(&out, "Inputs from", finding->by_proof ? "a counterexample; the test's own inputs passed" : NULL);
  gs_print_fact(&out, "Seen in",
                gs_format(card->arena, "%s, first in test %" PRIu64, gs_counted(card->arena, finding->count, "test"),
                          finding->first_test));
  GS_EACH (proofs, summary->proofs)
    if (gs_contains(&finding->passes, proofs->pass))
      gs_print_fact(&out, "Proofs",
                    gs_format(card->arena, "%s: %" PRIu64 " proved, %" PRIu64 " refuted, %" PRIu64 " undecided",
                              proofs->pass, proofs->proved, proofs->refuted, proofs->undecided));
  print_origin(&out, card);
  gs_print_fact(&out, "Bucket", finding->bucket);
  print_links(&out, finding);
  return out.data;
}

// Before and after

// `caption` is HTML.
static void print_figure(const card *card, const char *name, const char *caption, const gs_model *model,
                         const gs_marks *marks) {
  gs_text *out = card->out, text = {.arena = card->arena};
  gs_putf(out, "<figure><figcaption><b>%s.</b> %s</figcaption>\n", name, caption);
  if (!gs_draw_graph(out, &model->graph, name, marks))
    gs_putf(out, "<p class=\"dim\">With %s, it is too large to draw.</p>\n",
            gs_counted(card->arena, model->graph.nodes.count, "node"));
  gs_print_model(&text, model);
  if (text.size <= LONGEST_MODEL_TEXT)
    gs_putf(out, "<details><summary>As text</summary><pre>%s</pre></details>\n", gs_escaped(card->arena, text.data));
  gs_put(out, "</figure>\n");
}

static const char *element_line(const card *card, const char *value) {
  return value ? gs_format(card->arena, "%s = %s", card->wrong.place, value) : NULL;
}

static const char *passing_caption(const card *card) {
  const char *lacks = member(card->account, "passing_lacks");
  return lacks ? gs_format(card->arena, "It is no longer so that %s.", gs_escaped(card->arena, lacks)) : "";
}

static void print_figures(const card *card) {
  const gs_model *before = read_model(card, "model.onnx"), *after = read_model(card, "optimised.onnx");
  const gs_model *passing = read_model(card, "passing.onnx");
  const element *wrong = &card->wrong;
  if (!before) {
    gs_put(card->out, "<p class=\"dim\">The model cannot be read.</p>\n");
    return;
  }
  gs_put(card->out, "<div class=\"figures\">\n");
  const char *shown = card->of_kernel ? wrong->actual : wrong->expected;
  print_figure(card, card->of_kernel ? "The reduced model" : "Before",
               card->of_kernel ? "A kernel is at fault, and no pass."
               : after         ? "The reduced model."
                               : "The reduced model. There is no optimised graph to draw.",
               before, &(gs_marks){card->grafted, .output = wrong->output, .element = element_line(card, shown)});
  if (after)
    print_figure(card, "After", "What the optimiser made of it.", after,
                 &(gs_marks){.original = &before->graph, true, wrong->output, element_line(card, wrong->actual)});
  if (passing)
    print_figure(card, "The nearest model that passes", passing_caption(card), passing,
                 &(gs_marks){.original = &before->graph});
  gs_put(card->out, "</div>\n");
}

// The summary has only the small ones.
static void print_inputs(const card *card) {
  gs_text text = {.arena = card->arena};
  GS_EACH (file, card->finding->files) {
    gs_tensor tensor;
    if (!gs_starts_with(file->path, "test_data_set_0/input_") ||
        !gs_decode_tensor(card->arena, file->bytes, file->path, &tensor, NULL))
      continue;
    gs_putf(&text, "%s%s = ", text.size ? ", " : "", tensor.name);
    gs_print_elements(&text, &tensor, 0, SHOWN_ELEMENTS);
  }
  if (text.size)
    gs_putf(card->out, "<p class=\"inputs\">Given <code>%s</code></p>\n", gs_escaped(card->arena, text.data));
}

static void print_difference(const card *card) {
  gs_putf(card->out, "<p class=\"difference\"><code>%s</code> %s <code>%s</code>%s <code>%s</code>%s.</p>\n",
          gs_escaped(card->arena, card->wrong.place), card->of_kernel ? "should be" : "is",
          gs_escaped(card->arena, card->wrong.expected), card->of_kernel ? ", and is" : " before and",
          gs_escaped(card->arena, card->wrong.actual), card->of_kernel ? "" : " after");
  print_inputs(card);
}

static void print_card(gs_text *out, const gs_summary *summary, const gs_example *finding) {
  gs_arena *arena = out->arena;
  gs_bytes account = gs_example_file(finding, "finding.json");
  card card = {out, arena, finding, gs_json_keep(arena, json_loadb(account.data, account.size, 0, NULL))};
  card.wrong = read_element(arena, json_object_get(card.account, "difference"));
  card.of_kernel = member(card.account, "operator") != NULL;
  const char *list = facts(&card, summary), *guard = member(card.account, "guard");
  gs_putf(out, "<section class=\"card finding\" id=\"finding-%" PRIu64 "\">\n<h3>%" PRIu64 ". %s %s</h3>\n",
          finding->number, finding->number, gs_escaped(arena, heading(arena, finding)), tags(arena, summary, finding));
  if (card.wrong.output)
    print_difference(&card);
  if (guard)
    gs_putf(out, "<p class=\"guard\">The rewrite is proved if it applies only <code>when %s</code>.</p>\n",
            gs_escaped(arena, guard));
  gs_putf(out, "<pre>%s</pre>\n", gs_escaped(arena, finding->detail));
  print_figures(&card);
  gs_putf(out, "<dl>\n%s</dl></section>\n", list);
}

void gs_print_page_findings(gs_text *out, const gs_summary *summary) {
  print_ranking(out, summary);
  gs_put(out, "<p class=\"dim\">The drawings mark <span class=\"tag key\">what is left of the graft</span>"
              "<span class=\"tag new\">what differs from the reduced model</span>"
              "<span class=\"tag kind\">the output with a wrong element</span></p>\n");
  GS_EACH (finding, summary->findings)
    print_card(out, summary, finding);
}
