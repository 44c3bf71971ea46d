// From a model to drafts of it: proved, at concrete sizes, with ranges for its inputs.
#pragma once

#include "synth/draft.h"

// Bit `v` stands for version `v` of ai.onnx.
typedef uint64_t gs_opset_set;
#define GS_OPSET_BIT(version) ((gs_opset_set)1 << (version))
#define GS_LAST_OPSET 63

// A copy in which no initializer is also listed as an input.
gs_model *gs_without_overrides(gs_arena *arena, const gs_model *model);

// A model after one run with its symbolic dimensions left symbolic.
typedef struct gs_survey {
  const gs_model *model;
  gs_exec exec;
  gs_scope *scope;
} gs_survey;

// False, with the reason in `why`, if the model is refuted outright. What is undecided here may yet be proved at
// concrete sizes. The model must have no overrides.
bool gs_survey_model(const gs_workshop *shop, const gs_model *model, gs_survey *survey, gs_diags *why);
// A draft whose facts are the survey's own. It shows the sites, and cannot be proved.
gs_draft gs_outline(gs_arena *arena, const gs_survey *survey);
// A proved draft, at sizes drawn among those that the model allows.
bool gs_draft_of(const gs_workshop *shop, const gs_survey *survey, gs_draft *draft, gs_diags *why);

typedef struct gs_seed {
  const char *name;
  const gs_model *model;
  GS_VEC(gs_draft) drafts; // at different sizes
  gs_opset_set opsets;     // at which it is proved
  bool symbolic;           // some input has a named dimension
  bool demanding;          // it requires something of those
  unsigned first_prefix;   // no name of the seed starts with gN_ from this N on
} gs_seed;

// False, with the reason in `why`, if no test can be made of the model at any of the opsets.
bool gs_prepare_seed(const gs_workshop *shop, const gs_model *model, gs_opset_set opsets, gs_seed *seed, gs_diags *why);
