// Predicts seconds from a row of features, with XGBoost's boosted trees on the logarithm of the time. It runs on one
// thread, so the same samples give the same model.
#pragma once

#include "base/diag.h"

#define GS_COST_MODEL_VERSION 1

// Start with `gs_cost_samples samples = {.width = N}`. A feature that is NAN is missing.
typedef struct gs_cost_samples {
  size_t width;
  GS_VEC(float) features; // a row for each sample
  GS_VEC(double) seconds;
} gs_cost_samples;

void gs_add_cost_sample(gs_arena *arena, gs_cost_samples *samples, const float *features, double seconds);

// One thread uses a model at a time. It is freed with its arena.
typedef struct gs_cost_model gs_cost_model;

// `subject` says what the features are, such as "tvm schedules 1": a file with another subject or width is refused.
gs_cost_model *gs_cost_model_new(gs_arena *arena, const char *subject, size_t width);
bool gs_cost_model_is_trained(const gs_cost_model *model);

// Forgets everything, and learns from the samples. There must be at least one.
bool gs_cost_model_train(gs_cost_model *model, const gs_cost_samples *samples, gs_diags *diags);
// Corrects what was trained or loaded, if anything, with further trees. They replace those of the previous call, so
// pass all the new samples each time.
bool gs_cost_model_refine(gs_cost_model *model, const gs_cost_samples *samples, gs_diags *diags);
// `features` has `count` rows. False if the model is not trained.
bool gs_cost_model_predict(gs_cost_model *model, const float *features, size_t count, double *seconds, gs_diags *diags);

// As JSON, with its refinement. The file is replaced in one step.
bool gs_cost_model_save(const gs_cost_model *model, const char *path, gs_diags *diags);
// On failure the model is as it was.
bool gs_cost_model_load(gs_cost_model *model, const char *path, gs_diags *diags);

// Spearman's, with ties at their mean rank. NAN if either side is constant.
double gs_rank_correlation(gs_arena *arena, const double *a, const double *b, size_t count);
