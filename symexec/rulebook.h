// Rules, signatures, ranges and definitions, indexed by operator; and what a target supports.
//
// A rulebook does not change once it is filled, so threads can share it.
#pragma once

#include "ir/unit.h"

// The rules describe ai.onnx from this opset on.
#define GS_OLDEST_OPSET 7

typedef struct gs_rulebook gs_rulebook;

// An empty book. What is added to it takes precedence over `base`, which may be NULL.
gs_rulebook *gs_rulebook_new(gs_arena *arena, const gs_rulebook *base);
// Adds the unit's rules and definitions. Reports undefined names, wrong argument counts and duplicates.
bool gs_rulebook_add(gs_rulebook *book, const gs_unit *unit, gs_diags *diags);
// The book of symexec/rules.
gs_rulebook *gs_builtin_rulebook(gs_arena *arena, gs_diags *diags);
// Reports the names that the pattern's expressions use and nothing defines, and calls with the wrong argument count.
bool gs_check_pattern_names(gs_arena *arena, const gs_rulebook *book, const gs_pattern *pattern, gs_diags *diags);

// The declaration of that kind that holds for the qualified operator at `version` of its domain, or NULL.
const gs_rule *gs_find_rule(const gs_rulebook *book, gs_rule_kind kind, const char *op, int64_t version);
const gs_def *gs_find_def(const gs_rulebook *book, const char *name);
// What a definition says that is a plain number, or a plain list of names. The book may be NULL.
double gs_defined_number(const gs_rulebook *book, const char *name, double otherwise);
gs_strings gs_defined_names(gs_arena *arena, const gs_rulebook *book, const char *name);
// The qualified operators that have a declaration of that kind, sorted.
gs_strings gs_rulebook_ops(gs_arena *arena, const gs_rulebook *book, gs_rule_kind kind);
// The newest version of the domain that any signature mentions, or 0.
int64_t gs_newest_opset(const gs_rulebook *book, const char *domain);
// The dtypes that the operator's signature allows in one position; all of them if it has none.
gs_dtype_set gs_allowed_dtypes(const gs_rulebook *book, const char *op, int64_t version, bool output, size_t position);

typedef struct gs_support {
  const char *target; // the prefix of its passes in `triggers`
  int64_t oldest_opset, newest_opset, newest_ir_version;
  const gs_rulebook *declarations; // its `kernel` and `corner` declarations, on top of the built-in book
} gs_support;
