// A table of a rewrite's small instances: what a `when` could ask of each, and whether the rewrite is right there.
#pragma once

#include "verify/opsets.h"

typedef enum gs_sort {
  GS_SORT_DTYPE,
  GS_SORT_TRUTH,
  GS_SORT_RANK,
  GS_SORT_INTEGER,
  GS_SORT_REAL,
  GS_SORT_STRING,
  GS_SORT_SIZE,
  GS_SORT_OPSET,
} gs_sort;

typedef struct gs_column {
  const char *text; // "rank(x)"
  const gs_expr *expr;
  gs_sort sort;
  GS_VEC(double) values; // one for each row; NaN where it has none. A string is its position in `strings`.
} gs_column;

typedef struct gs_survey {
  GS_VEC(gs_column) columns;
  GS_VEC(bool) wrong; // one for each row; also where the rewrite is undecided
  gs_strings strings;
  size_t wrong_count;
  bool wrong_types;
} gs_survey;

// Unless `proving`, both sides are only run, which is faster and may miss a wrong instance.
gs_survey gs_survey_rewrite(gs_arena *arena, const gs_verifier *verifier, const gs_pattern *pattern,
                            const gs_opset_classes *valid, bool proving);

typedef struct gs_candidate {
  const char *condition;
  size_t kept; // rows that meet it
} gs_candidate;

typedef GS_VEC(gs_candidate) gs_candidates;

// A few conditions on the columns that no wrong row meets, the most promising first.
gs_candidates gs_separate_rows(gs_arena *arena, const gs_survey *survey);
