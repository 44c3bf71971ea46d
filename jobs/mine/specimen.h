// A model made ready for cutting: the type, the maker and the readers of every tensor of its main graph.
#pragma once

#include "jobs/mine/probe.h"

#define GS_NO_NODE SIZE_MAX

typedef GS_VEC(size_t) gs_node_ids;

typedef struct gs_strand {
  const char *name;
  gs_type type;  // with the model's symbolic dimensions
  gs_type sized; // at small sizes for those; a tensor's dimensions are all fixed
  size_t maker;  // GS_NO_NODE for an input or an initializer
  gs_node_ids readers;
  bool exported, constant;
  gs_val values;         // the elements of a small tensor that follow from constants and shapes, or unknown
  const gs_tensor *data; // of an initializer; a stand-in, once gs_strand_data has made one
} gs_strand;

typedef struct gs_specimen {
  gs_arena *arena;
  const gs_model *model; // Constant nodes have become initializers
  gs_map strands;
  uint64_t *labels;  // of each node: a hash of its operator, and of the operators that it wraps
  const char *doubt; // NULL, or why some types are not known
} gs_specimen;

// NULL, with the reason in `*why`, if the model is not valid.
gs_specimen *gs_specimen_new(gs_arena *arena, const gs_probe *probe, const gs_model *model, const char **why);
gs_strand *gs_strand_named(const gs_specimen *specimen, const char *name); // NULL for ""
// The number of elements at the small sizes.
size_t gs_strand_size(const gs_strand *strand);
// The values of a constant: its own if they are known, else stand-ins.
gs_tensor gs_strand_data(const gs_specimen *specimen, gs_strand *strand);
// The nodes that the node stands for, with those of its subgraphs and of the function that it calls.
size_t gs_nested_size(const gs_model *model, const gs_node *node);
// The model with its calls inlined, each Loop as one round and each If as the arm that `condition` picks. NULL if it
// has none of these.
gs_model *gs_unwrapped_model(gs_arena *arena, const gs_model *model, bool condition);
