// What a source file declares: models, patterns, rules and definitions (docs/reference/language.md).
#pragma once

#include "ir/graph.h"

// The newest version of the language that this build reads. A file may start with `version N`.
#define GS_LANGUAGE_VERSION 1

typedef enum gs_clause_kind {
  GS_CLAUSE_REQUIRE, // require expr [else "message"]
  GS_CLAUSE_WHEN,    // when expr
  GS_CLAUSE_ENSURE,  // ensure expr [else "message"]
  GS_CLAUSE_PREFER,  // prefer expr [else "message"]
  GS_CLAUSE_LET,     // let name = expr
  GS_CLAUSE_VALUE,   // value name = expr
  GS_CLAUSE_RANGE,   // range name = expr
  GS_CLAUSE_ELEMENT, // element name[indices] = expr [if guard]
  GS_CLAUSE_WHERE,   // where name = expr
} gs_clause_kind;

typedef struct gs_clause {
  gs_clause_kind kind;
  const char *name;
  const gs_expr *expr;
  const char *message; // may be NULL
  gs_span span;
  const gs_expr *indices; // a list of names, of which one may be spliced
  const gs_expr *guard;   // may be NULL
  gs_strings parameters;  // of a `where`
} gs_clause;

typedef GS_VEC(gs_clause) gs_clauses;

typedef struct gs_pattern {
  const char *name;
  gs_attrs variables;  // <int axis = 1>
  gs_graph body;       // with the pattern's inputs and outputs
  gs_graph *becomes;   // NULL if there is none. Its inputs are the constants that it adds; it has no outputs.
  gs_clauses clauses;  // require, when and let, in source order
  gs_strings triggers; // "onnxruntime.FuseReluClip"
  gs_settings config;
  gs_opsets imports;      // import "ai.onnx.ml" = 4
  gs_functions functions; // the local functions that follow it
  gs_span span;           // of its name
  bool approximates;      // becomes approximately { ... }
} gs_pattern;

// The declarations that say something of an operator share one form, and differ in their first word.
typedef enum gs_rule_kind {
  GS_RULE_SHAPES,    // rule
  GS_RULE_SIGNATURE, // signature
  GS_RULE_RANGES,    // ranges
  GS_RULE_KERNEL,    // kernel
  GS_RULE_CORNER,    // corner
  GS_RULE_KIND_COUNT,
} gs_rule_kind;

typedef struct gs_rule {
  gs_rule_kind kind;
  gs_strings ops;       // qualified: "Relu", "com.microsoft.Gelu"
  int64_t since, until; // both included; 0 when not given
  gs_attrs attrs;
  gs_values inputs, outputs;
  gs_clauses clauses;
  gs_span span;        // of its first operator
  gs_clauses formulas; // `element` and `where`, which are not among `clauses`
} gs_rule;

// def name(parameters) = result, then clauses that are evaluated before the result.
typedef struct gs_def {
  const char *name;
  gs_strings parameters;
  const gs_expr *result;
  gs_clauses clauses;
  gs_span span;
} gs_def;

typedef GS_VEC(gs_model *) gs_models;
typedef GS_VEC(gs_pattern *) gs_patterns;

// The declarations of one file or of many. All zeros is empty.
typedef struct gs_unit {
  gs_models models;
  gs_patterns patterns;
  GS_VEC(gs_rule *) rules;
  GS_VEC(gs_def *) defs;
} gs_unit;

// A copy that can be changed freely, on the terms of gs_copy_graph.
gs_pattern *gs_copy_pattern(gs_arena *arena, const gs_pattern *pattern);
// Whether a `when` or `require` of the pattern has the conjunct `predicate(tensor)`, such as `single_use(t)`.
bool gs_pattern_asks(const gs_pattern *pattern, const char *predicate, const char *tensor);
