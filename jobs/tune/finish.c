// The end of a search: the last measurement, and the files.
#include <string.h>

#include "base/file.h"
#include "jobs/tune/tune.h"
#include "worker/service/protocol.h"

// A smaller gain is within the noise of timing.
#define LEAST_SPEED_UP 1.02

static const char *trial_lines(gs_arena *arena, const gs_tuning_trials *trials) {
  static const char *const fates[] = {[GS_MEASURED] = "ok", [GS_INCORRECT] = "incorrect", [GS_TOO_SLOW] = "too slow"};
  gs_text lines = {.arena = arena};
  GS_EACH (trial, *trials) {
    const gs_measurement *measured = &trial->measured;
    const json_t *line =
        gs_json_keep(arena, json_pack("{si sI so ss so sf so so}", "version", GS_TRIALS_VERSION, "trial",
                                      (json_int_t)(trial - trials->items) + 1, "part",
                                      gs_json_string(trial->part->name), "verdict", fates[measured->fate], "seconds",
                                      measured->fate == GS_MEASURED ? json_real(measured->seconds) : json_null(),
                                      "predicted", trial->predicted, "schedule", gs_json_string(trial->summary),
                                      "detail", gs_json_string(measured->detail)));
    gs_putf(&lines, "%s\n", gs_json_text(arena, line));
  }
  return gs_text_string(&lines);
}

static bool write_history(gs_lab *lab, const gs_tuning *tuning, const char *folder) {
  gs_arena *arena = lab->arena;
  const gs_target *target = lab->bench.target;
  double unscheduled = 0;
  GS_EACH (part, lab->parts)
    unscheduled += (*part)->seconds;
  const char *title = gs_format(arena, "%s on %s %s", lab->test.seed, target->name, target->version);
  const char *plot = gs_plot_tuning(arena, title, &tuning->trials, unscheduled);
  const char *lines = trial_lines(arena, &tuning->trials);
  return gs_write_file(gs_format(arena, "%s/trials.jsonl", folder), lines, strlen(lines), lab->diags) &&
         gs_write_file(gs_format(arena, "%s/search.svg", folder), plot, strlen(plot), lab->diags) &&
         (!gs_cost_model_is_trained(tuning->model) ||
          gs_cost_model_save(tuning->model, gs_format(arena, "%s/cost-model.json", folder), lab->diags));
}

bool gs_finish_tuning(gs_lab *lab, gs_tuning *tuning, const char *folder) {
  if (!write_history(lab, tuning, folder))
    return false;
  gs_measurement whole = gs_measure_whole(lab, tuning->best, &tuning->default_seconds);
  if (whole.fate != GS_MEASURED && json_object_size(tuning->best)) {
    gs_warning(lab->diags, GS_NOWHERE, "the best schedule is dropped: in the whole model, %s", whole.detail);
    json_object_clear(tuning->best);
    whole = gs_measure_whole(lab, tuning->best, &tuning->default_seconds);
  }
  if (!gs_lab_holds(lab))
    return false;
  if (whole.fate != GS_MEASURED)
    return gs_error(lab->diags, GS_NOWHERE, "the model no longer runs without a schedule: %s", whole.detail);
  if (whole.seconds * LEAST_SPEED_UP > tuning->default_seconds)
    json_object_clear(tuning->best);
  tuning->best_seconds = json_object_size(tuning->best) ? whole.seconds : tuning->default_seconds;
  return gs_export_schedule(lab, tuning->best, folder);
}
