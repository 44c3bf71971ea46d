// The habits of exporters. Each edits a copy of a test, which is then proved again.
//
// A habit keeps the values that the seed's nodes compute, unless it says otherwise. It leaves the grafts' nodes where
// they are, and keeps away from the neighbours of a graft whose pass should fire.
#pragma once

#include "synth/habits.h"

typedef struct gs_exporter {
  const gs_workshop *shop;
  gs_arena *arena;
  gs_random *random;
  const gs_draft *draft;
  bool may_miss;
  gs_test test;
  gs_graph *graph;     // the test's
  gs_test_proof proof; // of the test before this habit, with the inputs that it has added
  int64_t opset;
  unsigned names_made;
  gs_nodes pending; // emitted, and not yet placed
} gs_exporter;

// Each returns false if it does not apply; the exporter is then of no more use.
// shapes.c
bool gs_trace_shapes(gs_exporter *exporter);
// nesting.c
bool gs_nest_in_function(gs_exporter *exporter);
bool gs_nest_in_if(gs_exporter *exporter);
bool gs_nest_in_loop(gs_exporter *exporter);
// weights.c
bool gs_use_constant_nodes(gs_exporter *exporter);
bool gs_make_defaults(gs_exporter *exporter);
bool gs_share_weights(gs_exporter *exporter);
// habits.c
bool gs_pass_inputs_through(gs_exporter *exporter);
bool gs_leave_dead_code(gs_exporter *exporter);

// What they share (edit.c).
#define GS_NO_PLACE SIZE_MAX

const char *gs_export_name(gs_exporter *exporter, const char *stem);
// NULL unless it is a tensor that a test could exchange, and is not empty.
const gs_fact *gs_plain_fact(const gs_exporter *exporter, const char *name);
// The graft that the node belongs to, or NULL.
gs_graft *gs_graft_of(const gs_exporter *exporter, const gs_node *node);
// Whether it is no graft's, and no neighbour of a graft whose pass should fire.
bool gs_is_free_node(const gs_exporter *exporter, const gs_node *node);
// Whether a habit may change the node's constants. Call gs_note_miss once it has.
bool gs_may_change_constants(const gs_exporter *exporter, const gs_node *node);
void gs_note_miss(gs_exporter *exporter, const gs_node *node, const char *description);
// A node of the main graph that suits, drawn at random, or GS_NO_PLACE.
size_t gs_pick_node(gs_exporter *exporter, bool (*suits)(const gs_exporter *exporter, const gs_node *node));
// Whether the node is free, and its first input is a plain tensor of rank 1 or more that is no constant.
bool gs_reads_data(const gs_exporter *exporter, const gs_node *node);

// Appends a node with one output to `pending`. The pointer lasts until the next one.
gs_node *gs_emit_node(gs_exporter *exporter, const char *op, const char *const *inputs, size_t count);
#define GS_EMIT(exporter, op, ...) \
  gs_emit_node(exporter, op, (const char *[]){__VA_ARGS__}, GS_COUNT(((const char *[]){__VA_ARGS__})))
static inline const char *gs_made_by(const gs_node *node) { return node->outputs.items[0]; }
// Puts the pending nodes in place of `count` nodes of the main graph, from `at` on.
void gs_place_pending(gs_exporter *exporter, size_t at, size_t count);
// These add an initializer, and return its name.
const char *gs_store_scalar(gs_exporter *exporter, gs_dtype dtype, int64_t value);
const char *gs_store_ints(gs_exporter *exporter, const int64_t *values, size_t count);
// Adds a graph input that is fed `value`. The test is proved for every value from `low` to `high`.
void gs_feed_input(gs_exporter *exporter, gs_tensor value, double low, double high);
void gs_export_tensor(gs_exporter *exporter, const char *name);
// Emits the size of one dimension of the tensor, as a vector of one element, in one of the ways that exporters have.
const char *gs_emit_dim(gs_exporter *exporter, const char *tensor, int64_t axis);
