// Graphs and models. Tensors are named by strings, as in ONNX; "" is an omitted input or output.
//
// Patterns and rules reuse these types. Fields marked "pattern" or "rule" are zero in a model.
#pragma once

#include "ir/expr.h"
#include "ir/tensor.h"

typedef enum gs_dim_kind {
  GS_DIM_UNKNOWN, // ?
  GS_DIM_FIXED,   // size
  GS_DIM_NAMED,   // name
  GS_DIM_EXPR,    // pattern, rule: expr, when it is neither a number nor a name
  GS_DIM_PACK,    // pattern, rule: expr... stands for any number of dimensions
} gs_dim_kind;

typedef struct gs_dim {
  gs_dim_kind kind;
  int64_t size;
  const char *name;
  const gs_expr *expr;
} gs_dim;

typedef enum gs_type_kind {
  GS_TYPE_NONE, // not declared, or not known
  GS_TYPE_TENSOR,
  GS_TYPE_SEQUENCE,
  GS_TYPE_OPTIONAL,
  GS_TYPE_MAP,
  GS_TYPE_SPARSE,
} gs_type_kind;

typedef struct gs_type gs_type;
struct gs_type {
  gs_type_kind kind;
  gs_dtype dtype;             // of a tensor's elements, or of a map's keys
  const char *dtype_variable; // pattern, rule: stands where the dtype would
  bool ranked;                // `float` is ranked with no dimensions; `float[]` is not ranked
  GS_VEC(gs_dim) dims;
  const gs_type *element; // of a sequence or an optional; a map's values
};

// A declared input, output or intermediate value.
typedef struct gs_value {
  const char *name;
  gs_type type;
  bool is_const;        // pattern, seed: becomes an initializer whose values are drawn, unless `fill` gives them
  const gs_expr *fill;  // pattern: `= expr`
  const gs_expr *range; // pattern, seed: `in [low, high]`
  bool optional;        // rule: `name?`
  bool variadic;        // rule: `name...`
  gs_span span;
} gs_value;

typedef GS_VEC(gs_value) gs_values;

// Numbered as in ONNX's AttributeProto.
typedef enum gs_attr_kind {
  GS_ATTR_NONE, // only `name = @reference` without a declared type
  GS_ATTR_FLOAT,
  GS_ATTR_INT,
  GS_ATTR_STRING,
  GS_ATTR_TENSOR,
  GS_ATTR_GRAPH,
  GS_ATTR_FLOATS,
  GS_ATTR_INTS,
  GS_ATTR_STRINGS,
  GS_ATTR_TENSORS,
  GS_ATTR_GRAPHS,
  GS_ATTR_SPARSE_TENSOR,
  GS_ATTR_SPARSE_TENSORS,
  GS_ATTR_TYPE,
  GS_ATTR_TYPES,
} gs_attr_kind;

typedef struct gs_graph gs_graph;

// A single value is a list of one: an `int` is ints.items[0]. A sparse tensor is three tensors: the dense type
// (data missing), the values and the indices.
typedef struct gs_attr {
  const char *name;
  gs_attr_kind kind;
  gs_ints ints;
  GS_VEC(float) floats;
  GS_VEC(gs_bytes) strings;
  gs_tensors tensors;
  GS_VEC(gs_graph *) graphs;
  GS_VEC(gs_type) types;
  // In place of a value. A NAME for `@name`, in a function or a pattern; any expression in a pattern.
  const gs_expr *expr;
  bool no_default; // a declaration without `= value`
  bool optional;   // rule: `name?`
  gs_span span;
} gs_attr;

typedef GS_VEC(gs_attr) gs_attrs;

typedef struct gs_setting {
  const char *key, *value;
} gs_setting;

typedef GS_VEC(gs_setting) gs_settings;

typedef struct gs_node {
  const char *name;   // may be NULL
  const char *domain; // "" for ai.onnx, never NULL
  const char *op;
  const char *overload; // may be NULL
  gs_strings inputs, outputs;
  gs_attrs attrs;
  gs_span span; // of the operator's name
} gs_node;

typedef GS_VEC(gs_node) gs_nodes;

struct gs_graph {
  const char *name;
  gs_values inputs, outputs, value_infos;
  gs_tensors initializers;
  gs_nodes nodes; // in topological order, once loaded
  gs_span span;
};

typedef struct gs_opset {
  const char *domain; // "" for ai.onnx
  int64_t version;
} gs_opset;

typedef GS_VEC(gs_opset) gs_opsets;

// A local function. Its name, inputs and outputs are those of `body`.
typedef struct gs_function {
  const char *domain, *overload, *doc;
  gs_opsets opsets;
  gs_attrs attrs;
  gs_graph body;
} gs_function;

typedef GS_VEC(gs_function) gs_functions;

typedef struct gs_model {
  int64_t ir_version, model_version;
  const char *producer_name, *producer_version, *domain, *doc; // may be NULL
  gs_opsets opsets;
  gs_settings metadata;
  gs_graph graph;
  gs_functions functions;
} gs_model;

gs_type gs_tensor_type(gs_arena *arena, gs_dtype dtype, const int64_t *dims, size_t rank);
// The name of a dimension or a pack that is a bare variable, else NULL.
const char *gs_dim_variable(const gs_dim *dim);
// As in source text: `float[N, 3]`, `seq(int64[])`.
void gs_print_type(gs_text *out, const gs_type *type);
const char *gs_attr_kind_name(gs_attr_kind kind); // "int", "floats", "type_proto"...

gs_attr gs_int_attr(gs_arena *arena, const char *name, int64_t value);
gs_attr gs_ints_attr(gs_arena *arena, const char *name, const int64_t *values, size_t count);
gs_attr gs_graph_attr(gs_arena *arena, const char *name, gs_graph *graph);
// An ai.onnx node with one output.
gs_node gs_node_new(gs_arena *arena, const char *op, const char *const *inputs, size_t count, const char *output);
// "Relu", or "com.microsoft.Gelu".
const char *gs_qualified_op(gs_arena *arena, const gs_node *node);
// For messages: "Conv 'conv1'", or "Conv that makes 'y'".
const char *gs_describe_node(gs_arena *arena, const gs_node *node);

// Each returns NULL, or 0, when there is none.
gs_attr *gs_find_attr(const gs_attrs *attrs, const char *name);
gs_value *gs_find_value(const gs_values *values, const char *name);
gs_tensor *gs_find_tensor(const gs_tensors *tensors, const char *name);
const gs_function *gs_find_function(const gs_functions *functions, const gs_node *call);
int64_t gs_opset_version(const gs_opsets *opsets, const char *domain);
void gs_set_opset(gs_arena *arena, gs_opsets *opsets, const char *domain, int64_t version);

// Copies whose arrays and subgraphs can be changed freely. Strings, expressions and tensor data stay shared with the
// original, which must outlive the copy.
gs_node gs_copy_node(gs_arena *arena, const gs_node *node);
gs_graph gs_copy_graph(gs_arena *arena, const gs_graph *graph);
gs_model *gs_copy_model(gs_arena *arena, const gs_model *model);

// Appends what the node reads, each once: its inputs, and the outer tensors that its subgraphs use.
void gs_node_reads(gs_arena *arena, const gs_node *node, gs_strings *names);
// Makes the node, and its subgraphs, read `to` wherever they read `from`.
void gs_redirect_reads(gs_node *node, const char *from, const char *to);
// Removes the nodes, initializers, inputs and value_infos that no output depends on.
void gs_prune_graph(gs_arena *arena, gs_graph *graph);
