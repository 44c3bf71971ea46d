// The conditions on a graph's symbolic inputs, in the form that a person would write.
//
// A short form is guessed from a table of sizes, and is printed only once the solver has proved it equivalent.
#include "verify/graph/symbols.h"

enum {
  TABLE_SIZE = 2048, // sizes tried for a guess
  LONGEST_PERIOD = 512,
  LONGEST_LIST = 16,
  FEW_SYMBOLS = 8,
  MOST_PRUNED = 200, // conditions that are checked for following from the others, and get an example
};

typedef struct phrase {
  gs_term term;
  const char *text;
} phrase;

typedef GS_VEC(phrase) phrases;

// The sizes that leave one of the remainders, those up to a limit, and a few others.
typedef struct size_set {
  int64_t period;
  gs_ints remainders;
  int64_t up_to; // -1 for none
  gs_ints others;
} size_set;

typedef struct finder {
  gs_arena *arena;
  const gs_analysis *analysis;
  gs_terms *terms;
  gs_inference *inference;
  int64_t *example; // a witness, or NULL
  phrases kept;     // beyond the symbols' bounds and equalities
  size_set *sets;   // for each symbol, the one that a kept phrase describes, or zeros
} finder;

// `term` is one of the values, which ascend.
static phrase one_of(const finder *f, gs_term term, const char *name, const gs_ints *values) {
  gs_term any = GS_FALSE;
  gs_text list = {.arena = f->arena};
  GS_EACH (value, *values) {
    any = gs_or(f->terms, any, gs_eq(f->terms, term, gs_const(*value)));
    gs_putf(&list, "%s%lld", list.size ? ", " : "", (long long)*value);
  }
  return (phrase){any,
                  gs_format(f->arena, values->count == 1 ? "%s == %s" : "%s in [%s]", name, gs_text_string(&list))};
}

// For each size from the symbol's least on, whether it meets the conditions while the other symbols are as in the
// example.
static bool *tabulate(const finder *f, const gs_symbol *symbol, const gs_conditions *conditions) {
  bool *works = GS_ARRAY(f->terms->arena, bool, TABLE_SIZE);
  int64_t *witness = gs_duplicate(f->terms->arena, f->example, f->terms->vars.count, sizeof(int64_t)), value;
  for (int64_t i = 0; i < TABLE_SIZE && i <= symbol->needed.high - symbol->needed.low; i++) {
    witness[symbol->term.node->var->index] = symbol->needed.low + i;
    works[i] = true;
    GS_EACH (condition, *conditions)
      works[i] = works[i] && gs_evaluate(*condition, witness, &value) && value;
  }
  return works;
}

// The period with which the second half of the table's `size` entries repeats, or 0.
static int64_t find_period(const bool *works, int64_t size) {
  for (int64_t period = 2; period <= LONGEST_PERIOD && 4 * period <= size; period++) {
    int64_t at = size / 2;
    while (at + period < size && works[at] == works[at + period])
      at++;
    if (at + period >= size)
      return period;
  }
  return 0;
}

static size_set guess_set(const finder *f, const gs_symbol *symbol, const gs_conditions *conditions) {
  gs_arena *arena = f->terms->arena;
  const bool *works = tabulate(f, symbol, conditions);
  int64_t low = symbol->needed.low, span = symbol->needed.high - low + 1, size = span < TABLE_SIZE ? span : TABLE_SIZE;
  size_set set = {.period = find_period(works, size), .up_to = -1};
  bool *repeats = GS_ARRAY(arena, bool, LONGEST_PERIOD);
  for (int64_t i = size - set.period; i < size; i++)
    repeats[(low + i) % set.period] = works[i];
  for (int64_t remainder = 0; remainder < set.period; remainder++)
    if (repeats[remainder])
      GS_PUSH(arena, &set.remainders, remainder);
  bool unbroken = set.remainders.count > 0;
  for (int64_t i = 0; i < size; i++) {
    unbroken = unbroken && works[i];
    if (!works[i] || (set.period && repeats[(low + i) % set.period]))
      continue;
    if (unbroken)
      set.up_to = low + i;
    else
      GS_PUSH(arena, &set.others, low + i);
  }
  return set;
}

static phrase either(const finder *f, phrase a, phrase b) {
  return a.text ? (phrase){gs_or(f->terms, a.term, b.term), gs_format(f->arena, "%s || %s", a.text, b.text)} : b;
}

// Such as `H % 32 == 0`, `N in [1, 3]` or `H % 8 == 0 || H <= 4`. The text is NULL if it would be long.
static phrase describe_set(const finder *f, const gs_symbol *symbol, const size_set *set) {
  phrase all = {0};
  if (set->remainders.count > LONGEST_LIST || set->others.count > LONGEST_LIST)
    return all;
  if (set->remainders.count)
    all = one_of(f, gs_mod(f->terms, symbol->term, gs_const(set->period)),
                 gs_format(f->arena, "%s %% %lld", symbol->name, (long long)set->period), &set->remainders);
  if (set->up_to >= 0)
    all = either(f, all,
                 (phrase){gs_le(f->terms, symbol->term, gs_const(set->up_to)),
                          gs_format(f->arena, "%s <= %lld", symbol->name, (long long)set->up_to)});
  return set->others.count ? either(f, all, one_of(f, symbol->term, symbol->name, &set->others)) : all;
}

static gs_conditions kept_except(const finder *f, const phrase *left_out) {
  gs_conditions conditions = {0};
  GS_EACH (other, f->kept)
    if (other != left_out)
      GS_PUSH(f->terms->arena, &conditions, other->term);
  return conditions;
}

static bool keep_short_form(finder *f, size_t index, const gs_conditions *conditions) {
  const gs_analysis *analysis = f->analysis;
  if (!conditions->count)
    return false;
  size_set set = guess_set(f, &analysis->symbols.items[index], conditions);
  phrase guess = describe_set(f, &analysis->symbols.items[index], &set);
  if (!guess.text || gs_follows(analysis, &(gs_conditions){0}, guess.term) ||
      !gs_follows(analysis, conditions, guess.term))
    return false;
  GS_PUSH(f->terms->arena, &f->kept, guess);
  f->sets[index] = set;
  return true;
}

// A condition such as (B*S) % (2*B) == 0 mentions two symbols and limits one.
static void keep_short_forms(finder *f) {
  const gs_analysis *analysis = f->analysis;
  for (size_t i = 0; i < analysis->symbols.count; i++) {
    if (!gs_own_var(analysis, i))
      continue;
    gs_conditions own = gs_conditions_on(analysis, i);
    if (!keep_short_form(f, i, &own) && own.count < analysis->conditions.count &&
        analysis->symbols.count <= FEW_SYMBOLS)
      keep_short_form(f, i, &analysis->conditions);
  }
}

static void keep_phrases(finder *f) {
  const gs_analysis *analysis = f->analysis;
  if (f->example && gs_is_tractable(analysis))
    keep_short_forms(f);
  // The other direction of the equivalence: a condition stays unless it follows from what is kept.
  gs_conditions kept = kept_except(f, NULL);
  size_t checked = 0;
  GS_EACH (condition, analysis->conditions)
    if (checked++ >= MOST_PRUNED || !gs_follows(analysis, &kept, *condition)) {
      GS_PUSH(f->terms->arena, &kept, *condition);
      GS_PUSH(f->terms->arena, &f->kept, (phrase){*condition, gs_strdup(f->arena, gs_term_text(f->terms, *condition))});
    }
}

static gs_sizes sizes_at(const finder *f, const int64_t *witness) {
  gs_sizes sizes = {0};
  GS_EACH (symbol, f->analysis->symbols) {
    gs_size size = {symbol->name};
    gs_evaluate(symbol->term, witness, &size.value);
    GS_PUSH(f->arena, &sizes, size);
  }
  return sizes;
}

// A requirement that the example breaks once `symbol`, and those that equal it, have `value`.
static void require_of(finder *f, size_t symbol, const char *condition, int64_t value) {
  gs_sizes broken = f->inference->example;
  GS_UNSHARE(f->arena, &broken);
  for (size_t i = 0; i < broken.count; i++)
    if (i == symbol || f->analysis->symbols.items[i].equals == symbol)
      broken.items[i].value = value;
  GS_PUSH(f->arena, &f->inference->requires, (gs_requirement){condition, broken});
}

// Whether the symbol's short form already rules out the sizes from `low` to `high`.
static bool is_ruled_out(const finder *f, size_t symbol, int64_t low, int64_t high) {
  const size_set *set = &f->sets[symbol];
  if (!set->remainders.count && !set->others.count)
    return false;
  // Listed sizes are within the bounds, and nothing else changes after one period.
  for (int64_t size = low; size <= high && size <= low + set->period; size++)
    GS_EACH (remainder, set->remainders)
      if (size % set->period == *remainder || size <= set->up_to)
        return false;
  return true;
}

static void require_bounds(finder *f, size_t index) {
  const gs_symbol *symbol = &f->analysis->symbols.items[index];
  long long low = symbol->needed.low, high = symbol->needed.high;
  if (symbol->equals != index) {
    const char *other = f->analysis->symbols.items[symbol->equals].name;
    require_of(f, index, gs_format(f->arena, "%s == %s", symbol->name, other),
               f->inference->example.count ? f->inference->example.items[index].value + 1 : 0);
  } else if (low == high) {
    require_of(f, index, gs_format(f->arena, "%s == %lld", symbol->name, low), low + 1);
  } else {
    if (low > symbol->offered.low && !is_ruled_out(f, index, symbol->offered.low, low - 1))
      require_of(f, index, gs_format(f->arena, "%s >= %lld", symbol->name, low), low - 1);
    if (high < symbol->offered.high && !is_ruled_out(f, index, high + 1, symbol->offered.high))
      require_of(f, index, gs_format(f->arena, "%s <= %lld", symbol->name, high), high + 1);
  }
}

// The example breaks this phrase alone, if one can.
static void require_phrase(finder *f, const phrase *required) {
  gs_conditions others = kept_except(f, required);
  gs_term broken = gs_not(f->terms, required->term);
  int64_t *witness = NULL;
  if (gs_can_hold(f->analysis, &others, broken, &witness) != GS_SAT)
    gs_can_hold(f->analysis, &(gs_conditions){0}, broken, &witness);
  GS_PUSH(f->arena, &f->inference->requires,
          (gs_requirement){required->text, witness ? sizes_at(f, witness) : (gs_sizes){0}});
}

void gs_find_requirements(gs_arena *arena, const gs_analysis *analysis, gs_inference *inference) {
  finder f = {arena, analysis, &analysis->path->terms, inference};
  f.sets = GS_ARRAY(f.terms->arena, size_set, analysis->symbols.count);
  if (gs_can_hold(analysis, &analysis->conditions, GS_TRUE, &f.example) == GS_SAT)
    inference->example = sizes_at(&f, f.example);
  keep_phrases(&f);
  for (size_t i = 0; i < analysis->symbols.count; i++)
    require_bounds(&f, i);
  for (size_t i = 0; i < f.kept.count; i++)
    if (i < MOST_PRUNED)
      require_phrase(&f, &f.kept.items[i]);
    else
      GS_PUSH(arena, &inference->requires, (gs_requirement){f.kept.items[i].text});
}
