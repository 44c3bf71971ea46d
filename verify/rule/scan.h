// What the text of a rule reads, and the opsets over which it says the same.
#pragma once

#include "symexec/rulebook.h"

typedef GS_VEC(const gs_def *) gs_def_list;

typedef struct gs_rule_scan {
  gs_strings names;    // that its types and clauses mention
  gs_strings contents; // those of which more is read than `given`, `len` and how they compare with `reals`
  GS_VEC(double) reals;
  gs_strings strings; // its literals, and those of `defs`
  gs_def_list defs;   // that it calls, directly or not
  gs_ints opsets;     // at which a comparison of `opset` with a number may change
  bool any_opset;     // `opset` is used in some other way
} gs_rule_scan;

// Adds to `scan`, which starts as all zeros. `value` and `ensure` clauses count only with `extras`.
void gs_scan_rule(gs_arena *arena, const gs_rulebook *book, const gs_rule *rule, bool extras, gs_rule_scan *scan);
// Whether the rule reads the elements of the named tensor; with `extras`, even if only for those of an output.
bool gs_rule_reads_values(const gs_rulebook *book, const gs_rule *rule, const char *name, bool extras);

// A rule as it applies to one operator, over versions between which neither it nor the signature changes.
typedef struct gs_subject {
  const gs_rulebook *book;
  const gs_rule *rule;
  const char *op; // qualified
  int64_t first, last;
} gs_subject;

typedef GS_VEC(gs_subject) gs_subjects;

// Appends a subject for each run of versions in which `book` has a rule for the operator. Runs also end wherever the
// rule of `other`, which may be NULL, changes.
void gs_list_subjects(gs_arena *arena, const gs_rulebook *book, const gs_rulebook *other, const char *op,
                      gs_subjects *subjects);
// Joins neighbours that differ in dtypes alone. That suits cases, which each pick a version, and not proofs.
void gs_widen_subjects(gs_arena *arena, gs_subjects *subjects);
// The same operator and versions under another book. Its `rule` is NULL if that book has none.
gs_subject gs_subject_in(const gs_subject *subject, const gs_rulebook *book);
// The subject with a copy of its rule that has no `value` clause.
gs_subject gs_without_values(gs_arena *arena, const gs_subject *subject);
// Whether its rule, or a definition that the rule uses, is not that of `base`.
bool gs_subject_departs(gs_arena *arena, const gs_subject *subject, const gs_rulebook *base);
// "Flatten 13-20"
const char *gs_subject_name(gs_arena *arena, const gs_subject *subject);
// "com.microsoft" of "com.microsoft.Gelu"; "" of "Relu".
const char *gs_op_domain(gs_arena *arena, const char *op);
