// Finds conditions that part the wrong rows of a survey from as many others as they can. An atom compares a column with
// a number or with another column. A candidate is an atom, or two that are joined by && or ||.
#include <math.h>
#include <stdlib.h>

#include "verify/pattern/survey.h"

enum { MOST_LEVELS = 8, MOST_SINGLES = 4, MOST_PAIRS = 3, WORD = 64 };
static const double WORTH_OF_A_PAIR = 1.5; // how many times as many rows it must keep, to be preferred to one atom

typedef struct atom {
  const char *text;
  uint64_t *rows; // that meet it, a bit each
  size_t kept;
  bool safe;   // no wrong row does
  bool repeat; // an earlier atom has the same rows
} atom;

typedef struct separator {
  gs_arena *arena;
  const gs_survey *survey;
  size_t rows, words;
  uint64_t *wrong;
  GS_VEC(atom) atoms;
} separator;

typedef GS_VEC(double) numbers;

static uint64_t *no_rows(const separator *job) { return GS_ARRAY(job->arena, uint64_t, job->words); }

static void mark(uint64_t *rows, size_t row, bool holds) { rows[row / WORD] |= (uint64_t)holds << row % WORD; }

// An atom that every wrong row meets is of no use.
static void add_atom(separator *job, uint64_t *rows, const char *text) {
  atom made = {text, rows, .safe = true};
  bool helps = false;
  for (size_t i = 0; i < job->words; i++) {
    made.kept += (size_t)__builtin_popcountll(rows[i] & ~job->wrong[i]);
    made.safe &= !(rows[i] & job->wrong[i]);
    helps |= (job->wrong[i] & ~rows[i]) != 0;
  }
  if (!helps || !made.kept)
    return;
  GS_EACH (other, job->atoms)
    made.repeat |= other->kept == made.kept && !memcmp(other->rows, rows, job->words * sizeof *rows);
  GS_PUSH(job->arena, &job->atoms, made);
}

static bool holds(const char *relation, double a, double b) {
  return (a < b && (strchr(relation, '<') || *relation == '!')) ||
         (a > b && (strchr(relation, '>') || *relation == '!')) || (a == b && relation[1] == '=' && *relation != '!');
}

static const char *number_text(const separator *job, gs_sort sort, double number) {
  gs_text text = {.arena = job->arena};
  if (sort == GS_SORT_STRING) {
    const char *string = job->survey->strings.items[(size_t)number];
    gs_print_quoted(&text, string, strlen(string));
  } else if (number == trunc(number) && fabs(number) < 0x1p63) {
    gs_putf(&text, "%lld", (long long)number);
  } else {
    gs_print_real(&text, number, false);
  }
  return gs_text_string(&text);
}

static void compare_with(separator *job, const gs_column *column, const char *relation, double number) {
  uint64_t *rows = no_rows(job);
  for (size_t row = 0; row < job->rows; row++)
    mark(rows, row, holds(relation, column->values.items[row], number));
  add_atom(job, rows,
           column->sort == GS_SORT_TRUTH
               ? column->text
               : gs_format(job->arena, "%s %s %s", column->text, relation, number_text(job, column->sort, number)));
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The distinct values of the column in the wrong rows, or in the others.
static numbers levels(const separator *job, const gs_column *column, bool wrong) {
  numbers found = {0};
  for (size_t row = 0; row < job->rows; row++) {
    double value = column->values.items[row];
    bool fresh = !isnan(value) && job->survey->wrong.items[row] == wrong;
    GS_EACH (other, found)
      fresh &= *other != value;
    if (fresh)
      GS_PUSH(job->arena, &found, value);
  }
  if (found.count)
    qsort(found.items, found.count, sizeof *found.items, ascending);
  return found;
}

static void add_dtype_set(separator *job, const gs_column *column, gs_dtype_set set, const char *text) {
  uint64_t *rows = no_rows(job);
  for (size_t row = 0; row < job->rows; row++) {
    double dtype = column->values.items[row];
    mark(rows, row, dtype >= 0 && dtype < GS_DTYPE_COUNT && set & GS_DTYPE_BIT((int)dtype));
  }
  add_atom(job, rows, text);
}

static const char *listed(const separator *job, const gs_column *column, gs_dtype_set set, bool inside) {
  gs_strings names = {0};
  for (int dtype = 1; dtype < GS_DTYPE_COUNT; dtype++)
    if (set & GS_DTYPE_BIT(dtype))
      GS_PUSH(job->arena, &names, gs_dtype_name(dtype));
  if (names.count == 1)
    return gs_format(job->arena, "%s %s %s", column->text, inside ? "==" : "!=", names.items[0]);
  return gs_format(job->arena, inside ? "%s in [%s]" : "!(%s in [%s])", column->text,
                   gs_join(job->arena, &names, ", "));
}

static void add_dtype_atoms(separator *job, const gs_column *column) {
  gs_dtype_set floats = 0, integers = 0, seen[2] = {0};
  for (int dtype = 1; dtype < GS_DTYPE_COUNT; dtype++) {
    floats |= gs_dtype_is_float(dtype) ? GS_DTYPE_BIT(dtype) : 0;
    integers |= gs_dtype_is_integer(dtype) ? GS_DTYPE_BIT(dtype) : 0;
  }
  for (size_t row = 0; row < job->rows; row++)
    if (column->values.items[row] >= 0 && column->values.items[row] < GS_DTYPE_COUNT)
      seen[job->survey->wrong.items[row]] |= GS_DTYPE_BIT((int)column->values.items[row]);
  add_dtype_set(job, column, floats, gs_format(job->arena, "is_float(%s)", column->text));
  add_dtype_set(job, column, integers, gs_format(job->arena, "is_integer(%s)", column->text));
  gs_dtype_set right = seen[false] & ~seen[true];
  bool inside = __builtin_popcountll(right) <= __builtin_popcountll(seen[true]) + 1;
  add_dtype_set(job, column, right, listed(job, column, inside ? right : seen[true], inside));
}

// Bounds come before equalities that keep the same rows, since they keep more outside the table.
static void add_number_atoms(separator *job, const gs_column *column) {
  gs_sort sort = column->sort;
  numbers wrong = levels(job, column, true), right = levels(job, column, false);
  double least = sort == GS_SORT_SIZE ? 1 : sort == GS_SORT_RANK ? 0 : -INFINITY;
  for (size_t i = 0; sort != GS_SORT_STRING && sort != GS_SORT_REAL && i < wrong.count && i < MOST_LEVELS; i++) {
    double below = wrong.items[i] - 1;
    if (sort != GS_SORT_OPSET) // a row has the last opset of its class
      compare_with(job, column, below == least ? "==" : "<=", below);
    compare_with(job, column, ">=", wrong.items[wrong.count - 1 - i] + 1);
  }
  static const char *const signs[] = {">=", "<=", ">", "<"};
  for (size_t i = 0; sort == GS_SORT_REAL && i < GS_COUNT(signs); i++)
    compare_with(job, column, signs[i], 0);
  for (size_t i = 0; sort == GS_SORT_REAL && i < right.count && i < MOST_LEVELS; i++) {
    compare_with(job, column, "<=", right.items[i]);
    compare_with(job, column, ">=", right.items[i]);
  }
  for (size_t i = right.count; sort == GS_SORT_OPSET && i-- > 0;)
    compare_with(job, column, "<=", right.items[i]);
  for (size_t i = 0; sort != GS_SORT_OPSET && i < right.count && i < MOST_LEVELS; i++)
    compare_with(job, column, "==", right.items[i]);
  for (size_t i = 0; sort != GS_SORT_OPSET && sort != GS_SORT_SIZE && i < wrong.count && i < MOST_LEVELS; i++)
    if (sort != GS_SORT_REAL ||
        wrong.items[i] == 0) // the table has too few reals to tell any other from its neighbours
      compare_with(job, column, "!=", wrong.items[i]);
}

static void compare_columns(separator *job, const gs_column *a, const char *relation, const gs_column *b) {
  uint64_t *rows = no_rows(job);
  for (size_t row = 0; row < job->rows; row++)
    mark(rows, row, holds(relation, a->values.items[row], b->values.items[row]));
  add_atom(job, rows, gs_format(job->arena, "%s %s %s", a->text, relation, b->text));
}

static void relate(separator *job, const gs_column *a, const gs_column *b) {
  bool counts = (a->sort == GS_SORT_INTEGER || a->sort == GS_SORT_SIZE) &&
                (b->sort == GS_SORT_INTEGER || b->sort == GS_SORT_SIZE);
  if ((a->sort != b->sort && !counts) || a->sort == GS_SORT_TRUTH)
    return;
  if (a->sort != GS_SORT_DTYPE && a->sort != GS_SORT_STRING) {
    compare_columns(job, a, "<=", b);
    compare_columns(job, b, "<=", a);
    compare_columns(job, a, "<", b);
    compare_columns(job, b, "<", a);
  }
  compare_columns(job, a, "==", b);
}

static void add_atoms(separator *job) {
  const gs_column *columns = job->survey->columns.items, *end = columns + job->survey->columns.count;
  for (const gs_column *column = columns; column < end; column++)
    if (column->sort == GS_SORT_DTYPE)
      add_dtype_atoms(job, column);
    else if (column->sort != GS_SORT_TRUTH)
      add_number_atoms(job, column);
  for (const gs_column *column = columns; column < end; column++)
    if (column->sort == GS_SORT_TRUTH)
      compare_with(job, column, "==", 1);
  for (const gs_column *column = columns; column < end; column++)
    for (const gs_column *other = columns; other < column; other++)
      relate(job, column, other);
}

// Keeps the best few, by falling rows; of equals, the earlier.
static void offer(const separator *job, gs_candidates *best, size_t most, size_t kept, const atom *a, const char *join,
                  const atom *b) {
  if (best->count == most && kept <= best->items[most - 1].kept)
    return;
  if (best->count < most)
    GS_PUSH(job->arena, best, (gs_candidate){0});
  size_t at = best->count - 1;
  for (; at > 0 && best->items[at - 1].kept < kept; at--)
    best->items[at] = best->items[at - 1];
  best->items[at] = (gs_candidate){b ? gs_format(job->arena, "%s %s %s", a->text, join, b->text) : a->text, kept};
}

static void offer_pair(const separator *job, gs_candidates *best, const atom *a, const atom *b) {
  size_t kept = 0;
  for (size_t i = 0; i < job->words; i++) {
    uint64_t rows = a->safe ? a->rows[i] | b->rows[i] : a->rows[i] & b->rows[i];
    if (rows & job->wrong[i])
      return;
    kept += (size_t)__builtin_popcountll(rows);
  }
  if (a->safe ? kept > a->kept && kept > b->kept : kept > 0)
    offer(job, best, MOST_PAIRS, kept, a, a->safe ? "||" : "&&", b);
}

gs_candidates gs_separate_rows(gs_arena *arena, const gs_survey *survey) {
  separator job = {arena, survey, survey->wrong.count, (survey->wrong.count + WORD - 1) / WORD};
  job.wrong = no_rows(&job);
  for (size_t row = 0; row < job.rows; row++)
    mark(job.wrong, row, survey->wrong.items[row]);
  add_atoms(&job);
  gs_candidates singles = {0}, pairs = {0}, all = {0};
  GS_EACH (one, job.atoms) {
    if (one->safe)
      offer(&job, &singles, MOST_SINGLES, one->kept, one, NULL, NULL);
    for (const atom *other = job.atoms.items; !one->repeat && other < one; other++)
      if (!other->repeat && other->safe == one->safe)
        offer_pair(&job, &pairs, other, one);
  }
  double bar = singles.count ? WORTH_OF_A_PAIR * (double)singles.items[0].kept : 0;
  GS_EACH (pair, pairs)
    if ((double)pair->kept >= bar)
      GS_PUSH(arena, &all, *pair);
  GS_EACH (single, singles)
    GS_PUSH(arena, &all, *single);
  return all;
}
