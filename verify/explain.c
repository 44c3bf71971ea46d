#include "verify/explain.h"

enum { MOST_NOTES = 8 };

// Whether the diagnostic will show the source line, which then says where.
static bool is_shown(gs_span span) { return span.source && span.source->text; }

static void note_conflicting(const gs_path *path, const gs_constraint *constraint, bool first, gs_span fallback,
                             gs_diags *diags) {
  gs_span span = gs_span_or(constraint->span, fallback);
  const char *words = first ? "which contradicts this" : "and this";
  if (constraint->node && !is_shown(span))
    words = gs_format(path->arena, "%s %s", first ? "which contradicts" : "and",
                      gs_describe_node(path->arena, constraint->node));
  gs_note(diags, span, "%s", words);
  if (constraint->kind != GS_NEED_REQUIRE || !is_shown(span))
    gs_label(diags, "%s", gs_explain(path, constraint));
}

// An operator's precondition is blamed before a `require` or a choice.
static const gs_constraint *find_culprit(const gs_core *core) {
  for (size_t i = core->count; i-- > 0;)
    if (core->items[i]->node && core->items[i]->kind != GS_NEED_CHOICE && core->items[i]->kind != GS_NEED_DATA)
      return core->items[i];
  return core->count ? core->items[core->count - 1] : NULL;
}

void gs_report_conflict(gs_solver *solver, gs_path *path, const char *headline, bool name_node, gs_span fallback,
                        gs_diags *diags) {
  if (!diags)
    return;
  gs_core core = gs_unsat_core(solver, path, NULL);
  const gs_constraint *culprit = find_culprit(&core);
  if (!culprit) {
    gs_error(diags, fallback, "%s", headline);
    return;
  }
  if (name_node && culprit->node)
    headline = gs_format(path->arena, "%s at %s", headline, gs_describe_node(path->arena, culprit->node));
  gs_error(diags, gs_span_or(culprit->span, fallback), "%s", headline);
  gs_label(diags, "%s", gs_explain(path, culprit));
  size_t notes = 0;
  GS_EACH (other, core)
    if (*other != culprit && notes++ < MOST_NOTES)
      note_conflicting(path, *other, notes == 1, fallback, diags);
  if (notes > MOST_NOTES)
    gs_note(diags, (gs_span){0}, "and %zu more conditions", notes - MOST_NOTES);
}

void gs_report_doubts(const gs_path *path, const char *headline, gs_span fallback, gs_diags *diags) {
  gs_strings reported = {0};
  GS_EACH (doubt, path->doubts) {
    if (reported.count == MOST_NOTES || gs_contains(&reported, doubt->reason))
      continue;
    GS_PUSH(path->arena, &reported, doubt->reason);
    gs_span span = gs_span_or(doubt->span, fallback);
    const char *place = doubt->node ? gs_format(path->arena, " at %s", gs_describe_node(path->arena, doubt->node)) : "";
    if (doubt->is_error)
      gs_error(diags, span, "%s%s: %s", headline, place, doubt->reason);
    else
      gs_warning(diags, span, "%s%s: %s", headline, place, doubt->reason);
  }
}

void gs_copy_diags(gs_diags *to, const gs_diags *from) {
  if (!to)
    return;
  GS_EACH (diag, from->list) {
    GS_PUSH(
        to->arena, &to->list,
        (gs_diag){diag->severity, diag->span, gs_strdup(to->arena, diag->message), gs_strdup(to->arena, diag->label)});
    to->errors += diag->severity == GS_ERROR;
  }
}

const char *gs_fact_text(const gs_path *path, const gs_fact *fact, const int64_t *witness) {
  gs_text text = {.arena = path->arena};
  gs_type type = gs_fact_type(path->arena, path, fact, witness);
  gs_print_type(&text, &type);
  return gs_text_string(&text);
}
