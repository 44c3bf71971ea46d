#include "ir/versions.h"

enum { IR_WITH_DEFAULT_ATTRIBUTES = 9, IR_WITH_OVERLOADS = 10 };

// The first opset of a domain that came with each version, as in ONNX's docs/Versioning.md.
static const struct {
  const char *domain;
  int64_t opset, ir_version;
} arrivals[] = {
    {"", 9, 4},
    {"", 10, 5},
    {"", 11, 6},
    {"", 12, 7},
    {"", 15, 8},
    {"", 19, 9},
    {"", 21, 10},
    {"", 23, 11},
    {"", 24, 12},
    {"", 25, 13},
    {"", 28, 14},
    {"ai.onnx.ml", 2, 6},
    {"ai.onnx.ml", 3, 8},
    {"ai.onnx.ml", 4, 9},
    {"ai.onnx.ml", 5, 10},
    {"ai.onnx.training", 1, 7},
    {"ai.onnx.preview.training", 1, 7},
};

static int64_t later(int64_t a, int64_t b) { return a > b ? a : b; }

static int64_t version_for_opsets(const gs_opsets *opsets, int64_t version) {
  for (size_t i = 0; i < GS_COUNT(arrivals); i++)
    if (gs_opset_version(opsets, arrivals[i].domain) >= arrivals[i].opset)
      version = later(version, arrivals[i].ir_version);
  return version;
}

int64_t gs_ir_version_for(const gs_model *model, int64_t least) {
  int64_t version = version_for_opsets(&model->opsets, least);
  GS_EACH (function, model->functions) {
    version = later(version, function->overload ? IR_WITH_OVERLOADS : GS_IR_WITH_FUNCTIONS);
    version = version_for_opsets(&function->opsets, version);
    GS_EACH (attr, function->attrs)
      version = attr->no_default ? version : later(version, IR_WITH_DEFAULT_ATTRIBUTES);
  }
  return version;
}

bool gs_is_default(const gs_model *model, const char *name) {
  return model->ir_version >= GS_IR_WITH_DEFAULTS && gs_find_value(&model->graph.inputs, name) &&
         gs_find_tensor(&model->graph.initializers, name);
}
