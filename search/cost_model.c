// The only file that calls XGBoost.
#include "search/cost_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xgboost/c_api.h>

#include "base/file.h"
#include "base/json.h"
#include "ir/tensor.h"

enum { TRAINING_TREES = 150, REFINING_TREES = 40, LARGEST_FILE = 256 << 20 };
static const double LEAST_SECONDS = 1e-9;
static const char FORMAT[] = "graftsmith cost model";

static const char *const PARAMETERS[][2] = {
    {"nthread", "1"}, {"verbosity", "0"}, {"objective", "reg:squarederror"}, {"tree_method", "exact"},
    {"eta", "0.12"},  {"max_depth", "5"}, {"min_child_weight", "2"},
};

struct gs_cost_model {
  gs_arena *arena;
  const char *subject;
  size_t width;
  BoosterHandle base;    // as trained or loaded; may be NULL
  BoosterHandle refined; // the base with further trees; may be NULL
};

void gs_add_cost_sample(gs_arena *arena, gs_cost_samples *samples, const float *features, double seconds) {
  for (size_t i = 0; i < samples->width; i++)
    GS_PUSH(arena, &samples->features, features[i]);
  GS_PUSH(arena, &samples->seconds, seconds);
}

// XGBoost's messages start with a time and a source line, and end with a stack trace.
static bool succeeded(int status, gs_span place, gs_diags *diags) {
  if (status == 0)
    return true;
  const char *message = XGBGetLastError(), *cause = strstr(message, ": ");
  cause = message[0] == '[' && cause ? cause + 2 : message;
  return gs_error(diags, place, "XGBoost: %.*s", (int)strcspn(cause, "\n"), cause);
}

#define CALL(call) succeeded(call, GS_NOWHERE, diags)

static void replace(BoosterHandle *booster, BoosterHandle next) {
  if (*booster)
    XGBoosterFree(*booster);
  *booster = next;
}

static void set_base(gs_cost_model *model, BoosterHandle base) {
  replace(&model->base, base);
  replace(&model->refined, NULL);
}

static void release(void *model) { set_base(model, NULL); }

gs_cost_model *gs_cost_model_new(gs_arena *arena, const char *subject, size_t width) {
  gs_cost_model *model = GS_NEW(arena, gs_cost_model);
  *model = (gs_cost_model){arena, gs_strdup(arena, subject), width};
  gs_arena_defer(arena, release, model);
  return model;
}

static BoosterHandle current(const gs_cost_model *model) { return model->refined ? model->refined : model->base; }
bool gs_cost_model_is_trained(const gs_cost_model *model) { return current(model) != NULL; }

// A booster with the trees of `text`, or with none.
static bool open_booster(gs_bytes text, DMatrixHandle matrix, gs_span place, BoosterHandle *booster, gs_diags *diags) {
  bool sound = CALL(XGBSetGlobalConfig("{\"verbosity\": 0}")) &&
               CALL(XGBoosterCreate(&matrix, matrix != NULL, booster)) &&
               (!text.size || succeeded(XGBoosterLoadModelFromBuffer(*booster, text.data, text.size), place, diags));
  for (size_t i = 0; sound && i < GS_COUNT(PARAMETERS); i++)
    sound = CALL(XGBoosterSetParam(*booster, PARAMETERS[i][0], PARAMETERS[i][1]));
  return sound;
}

// The text lasts until the next call on the booster.
static bool trees_as_json(BoosterHandle booster, gs_bytes *text, gs_diags *diags) {
  bst_ulong size = 0;
  const char *data = NULL;
  bool sound = CALL(XGBoosterSaveModelToBuffer(booster, "{\"format\": \"json\"}", &size, &data));
  *text = (gs_bytes){(const void *)data, size};
  return sound;
}

// XGBoost refuses an infinite feature, so it counts as missing.
static bool open_matrix(gs_arena *scratch, const float *features, size_t rows, size_t width, DMatrixHandle *matrix,
                        gs_diags *diags) {
  float *finite = GS_ARRAY(scratch, float, width *rows);
  for (size_t i = 0; i < rows * width; i++)
    finite[i] = isfinite(features[i]) ? features[i] : NAN;
  return CALL(XGDMatrixCreateFromMat_omp(finite, rows, width, NAN, matrix, 1));
}

// A new booster that goes on from `start`, or with NULL from the samples' mean. NULL on failure.
static BoosterHandle boost(const gs_cost_model *model, BoosterHandle start, const gs_cost_samples *samples, int trees,
                           gs_diags *diags) {
  size_t rows = samples->seconds.count;
  if (!rows || samples->width != model->width) {
    gs_error(diags, GS_NOWHERE, "the cost model needs at least one sample, of %zu features", model->width);
    return NULL;
  }
  gs_arena *scratch = gs_arena_new(model->arena);
  float *labels = GS_ARRAY(scratch, float, rows);
  double mean = 0;
  for (size_t i = 0; i < rows; i++)
    mean += labels[i] = (float)log(fmax(samples->seconds.items[i], LEAST_SECONDS));
  DMatrixHandle matrix = NULL;
  BoosterHandle booster = NULL;
  gs_bytes text = {0};
  bool sound =
      open_matrix(scratch, samples->features.items, rows, model->width, &matrix, diags) &&
      CALL(XGDMatrixSetFloatInfo(matrix, "label", labels, rows)) && (!start || trees_as_json(start, &text, diags)) &&
      open_booster(text, matrix, GS_NOWHERE, &booster, diags) &&
      (start || CALL(XGBoosterSetParam(booster, "base_score", gs_format(scratch, "%.6g", mean / (double)rows))));
  for (int i = 0; sound && i < trees; i++)
    sound = CALL(XGBoosterUpdateOneIter(booster, i, matrix));
  if (!sound)
    replace(&booster, NULL);
  if (matrix)
    XGDMatrixFree(matrix);
  gs_arena_free(scratch);
  return booster;
}

bool gs_cost_model_train(gs_cost_model *model, const gs_cost_samples *samples, gs_diags *diags) {
  BoosterHandle booster = boost(model, NULL, samples, TRAINING_TREES, diags);
  if (booster)
    set_base(model, booster);
  return booster != NULL;
}

bool gs_cost_model_refine(gs_cost_model *model, const gs_cost_samples *samples, gs_diags *diags) {
  BoosterHandle booster = boost(model, model->base, samples, REFINING_TREES, diags);
  if (booster)
    replace(&model->refined, booster);
  return booster != NULL;
}

bool gs_cost_model_predict(gs_cost_model *model, const float *features, size_t count, double *seconds,
                           gs_diags *diags) {
  if (!current(model))
    return gs_error(diags, GS_NOWHERE, "the cost model is not trained");
  if (!count)
    return true;
  gs_arena *scratch = gs_arena_new(model->arena);
  DMatrixHandle matrix = NULL;
  bst_ulong size = 0;
  const float *logarithms = NULL;
  bool sound = open_matrix(scratch, features, count, model->width, &matrix, diags) &&
               CALL(XGBoosterPredict(current(model), matrix, 0, 0, 0, &size, &logarithms));
  if (sound && size != count)
    sound = gs_error(diags, GS_NOWHERE, "the cost model does not give one number for each row");
  for (size_t i = 0; sound && i < count; i++)
    seconds[i] = fmin(fmax(exp((double)logarithms[i]), LEAST_SECONDS), 1 / LEAST_SECONDS);
  if (matrix)
    XGDMatrixFree(matrix);
  gs_arena_free(scratch);
  return sound;
}

// Files. XGBoost's own text is kept as a string with a hash: XGBoost does not check the trees that it loads.

static const char *hash_of(gs_arena *arena, gs_bytes text) {
  return gs_format(arena, "%016llx", (unsigned long long)gs_hash_bytes(text.data, text.size));
}

bool gs_cost_model_save(const gs_cost_model *model, const char *path, gs_diags *diags) {
  gs_bytes trees;
  if (!current(model))
    return gs_error(diags, GS_NOWHERE, "the cost model is not trained");
  if (!trees_as_json(current(model), &trees, diags))
    return false;
  gs_arena *scratch = gs_arena_new(model->arena);
  json_t *file = json_pack("{ss si so sI ss ss%}", "format", FORMAT, "version", GS_COST_MODEL_VERSION, "subject",
                           gs_json_string(model->subject), "features", (json_int_t)model->width, "hash",
                           hash_of(scratch, trees), "xgboost", trees.data, trees.size);
  const char *text = gs_format(scratch, "%s\n", gs_json_text(scratch, file));
  json_decref(file);
  bool saved = gs_replace_file(scratch, path, text, strlen(text), diags);
  gs_arena_free(scratch);
  return saved;
}

static bool check_file(gs_arena *scratch, const gs_cost_model *model, const json_t *file, gs_span place,
                       gs_bytes *trees, gs_diags *diags) {
  if (!gs_same(json_string_value(json_object_get(file, "format")), FORMAT))
    return gs_error(diags, place, "this is not a cost model");
  json_int_t version = json_integer_value(json_object_get(file, "version"));
  if (version > GS_COST_MODEL_VERSION)
    return gs_error(diags, place,
                    "the cost model has version %lld, and this graftsmith reads up to %d: use a newer graftsmith",
                    (long long)version, GS_COST_MODEL_VERSION);
  const char *subject = json_string_value(json_object_get(file, "subject"));
  json_int_t width = json_integer_value(json_object_get(file, "features"));
  if (!gs_same(subject, model->subject) || width != (json_int_t)model->width)
    return gs_error(diags, place, "the cost model is for '%s' with %lld features, not for '%s' with %zu",
                    subject ? subject : "", (long long)width, model->subject, model->width);
  const json_t *text = json_object_get(file, "xgboost");
  *trees = (gs_bytes){(const void *)json_string_value(text), json_string_length(text)};
  if (!trees->size || !gs_same(json_string_value(json_object_get(file, "hash")), hash_of(scratch, *trees)))
    return gs_error(diags, place, "the cost model is damaged");
  return true;
}

bool gs_cost_model_load(gs_cost_model *model, const char *path, gs_diags *diags) {
  gs_arena *scratch = gs_arena_new(model->arena);
  gs_span place = diags ? gs_file_span(diags->arena, gs_strdup(diags->arena, path)) : GS_NOWHERE;
  const gs_source *source = gs_read_file(scratch, path, LARGEST_FILE, diags);
  json_t *file = source ? json_loadb(source->text, source->size, 0, NULL) : NULL;
  gs_bytes trees = {0};
  BoosterHandle booster = NULL;
  bool sound = source && check_file(scratch, model, file, place, &trees, diags) &&
               open_booster(trees, NULL, place, &booster, diags);
  if (sound)
    set_base(model, booster);
  else
    replace(&booster, NULL);
  json_decref(file);
  gs_arena_free(scratch);
  return sound;
}
