// Draws sizes and values for the inputs.
#include <math.h>

#include "verify/value/refuter.h"

enum { MOST_MARKS = 64, MOST_MARKED = 8, MOST_RARE_SIZE = 1 << 16 };
#define MOST_ELEMENTS 0x1p27

static void add_mark(gs_refuter *refuter, double value) {
  GS_EACH (mark, refuter->marks)
    if (*mark == value)
      return;
  if (isfinite(value) && refuter->marks.count < MOST_MARKS)
    GS_PUSH(refuter->net->arena, &refuter->marks, value);
}

static void note_table(gs_net *net, const gs_step *step) {
  if (!gs_same(step->node->op, "Gather") || step->inputs.count != 2 || !step->inputs.items[0] || step->second)
    return;
  const gs_fact *table = step->inputs.items[0]->fact;
  const gs_attr *attr = gs_find_attr(&step->node->attrs, "axis");
  int64_t axis = attr && attr->ints.count ? attr->ints.items[0] : 0;
  axis += axis < 0 ? (int64_t)table->rank : 0;
  int64_t rows = axis >= 0 && (size_t)axis < table->rank && !table->dims[axis].node ? table->dims[axis].value : 0;
  GS_EACH (port, net->ports)
    if (port->wire == step->inputs.items[1] && (!port->rows || rows < port->rows))
      port->rows = rows;
}

// The second model's come first, since they are the likelier to be wrong.
void gs_collect_marks(gs_refuter *refuter) {
  const gs_net *net = refuter->net;
  GS_EACH (step, net->steps)
    note_table(refuter->net, *step);
  add_mark(refuter, 0);
  for (size_t id = net->wires.count; id-- > 0;) {
    const gs_wire *wire = net->wires.items[id];
    const gs_array *array = wire->constant;
    for (size_t i = 0; array && array->count <= MOST_MARKED && i < array->count; i++)
      add_mark(refuter,
               gs_dtype_is_float(array->dtype) ? gs_number_at(array, i).value : (double)gs_number_at(array, i).integer);
    for (size_t i = 0; wire->step && i < wire->step->node->attrs.count; i++) {
      GS_EACH (value, wire->step->node->attrs.items[i].floats)
        add_mark(refuter, *value);
      GS_EACH (value, wire->step->node->attrs.items[i].ints)
        add_mark(refuter, (double)*value);
    }
  }
}

const int64_t *gs_sizes_in(gs_arena *arena, const gs_net *net, const int64_t *witness) {
  int64_t *sizes = GS_ARRAY(arena, int64_t, net->analysis.symbols.count);
  for (size_t i = 0; i < net->analysis.symbols.count; i++)
    gs_evaluate(net->analysis.symbols.items[i].term, witness, &sizes[i]);
  return sizes;
}

const int64_t *gs_pick_sizes(gs_arena *arena, const gs_net *net, const int64_t *wanted) {
  size_t count = net->analysis.symbols.count;
  int64_t *sizes = GS_ARRAY(arena, int64_t, count), *witness = NULL, *found;
  gs_term *goals = GS_ARRAY(arena, gs_term, count);
  for (size_t i = 0; i < count; i++) {
    const gs_symbol *symbol = &net->analysis.symbols.items[i];
    int64_t size = wanted ? wanted[i] : 2 + (int64_t)i % 3;
    sizes[i] = symbol->equals != i          ? sizes[symbol->equals]
               : size < symbol->needed.low  ? symbol->needed.low
               : size > symbol->needed.high ? symbol->needed.high
                                            : size;
    goals[i] = gs_eq(&net->path->terms, symbol->term, gs_const(sizes[i]));
  }
  gs_solver *solver = net->verifier->solver;
  if (!net->analysis.conditions.count ||
      gs_solve(solver, net->path, &(gs_question){goals, count, .quick = true}, NULL) == GS_SAT)
    return sizes;
  gs_solve(solver, net->path, &(gs_question){.smallest = true}, &witness);
  for (size_t i = 0, kept = 0; witness && i < count; i++) {
    goals[kept] = goals[i];
    if (gs_solve(solver, net->path, &(gs_question){goals, kept + 1, .smallest = true, .search_only = true}, &found) ==
        GS_SAT) {
      witness = found;
      kept++;
    }
  }
  return witness ? gs_sizes_in(arena, net, witness) : sizes;
}

const int64_t *gs_random_sizes(gs_arena *arena, gs_refuter *refuter, bool rare) {
  gs_random *random = &refuter->random;
  size_t count = refuter->net->analysis.symbols.count;
  int64_t *wanted = GS_ARRAY(arena, int64_t, count);
  for (size_t i = 0; i < count; i++)
    wanted[i] = i && gs_random_chance(random, 0.4) ? wanted[i - 1] : gs_random_between(random, 1, rare ? 3 : 6);
  if (refuter->heavy && count)
    wanted[count - 1] = 4 * refuter->trials;
  double mark = fabs(refuter->marks.items[gs_random_below(random, refuter->marks.count)]);
  if (rare && count)
    wanted[gs_random_below(random, count)] =
        mark >= 4 && mark <= MOST_RARE_SIZE ? (int64_t)mark + gs_random_between(random, -1, 2)
        : gs_random_chance(random, 0.5)     ? gs_random_between(random, 4, 40)
                                            : (INT64_C(1) << gs_random_between(random, 6, 12)) + 1;
  return gs_pick_sizes(arena, refuter->net, wanted);
}

gs_sizes gs_named_sizes(gs_arena *arena, const gs_net *net, const int64_t *sizes) {
  gs_sizes named = {0};
  for (size_t i = 0; i < net->analysis.symbols.count; i++)
    GS_PUSH(arena, &named, (gs_size){gs_strdup(arena, net->analysis.symbols.items[i].name), sizes[i]});
  return named;
}

static int64_t *witness_of(gs_arena *arena, const gs_net *net, const int64_t *sizes) {
  int64_t *witness = GS_ARRAY(arena, int64_t, net->path->terms.vars.count);
  for (size_t i = 0; i < net->analysis.symbols.count; i++)
    if (net->analysis.symbols.items[i].term.node)
      witness[net->analysis.symbols.items[i].term.node->var->index] = sizes[i];
  return witness;
}

static double elements_at(const gs_wire *wire, const int64_t *witness) {
  double count = 1;
  for (size_t i = 0; wire && i < wire->fact->rank; i++) {
    int64_t dim = 1;
    count *= gs_has_data(wire->fact->dims[i]) || gs_evaluate(wire->fact->dims[i], witness, &dim) ? fmax((double)dim, 1)
                                                                                                 : INFINITY;
  }
  return count;
}

static bool multiplies(const char *op) {
  return strstr(op, "Conv") || strstr(op, "MatMul") || strstr(op, "Gemm") || strstr(op, "Einsum") ||
         strstr(op, "Attention");
}

double gs_work_at(const gs_net *net, const int64_t *sizes) {
  GS_EACH (port, net->ports)
    if (!gs_is_plain(port->wire->fact))
      return INFINITY;
  gs_arena *scratch = gs_arena_new(net->arena);
  const int64_t *witness = witness_of(scratch, net, sizes);
  double elements = 0, products = 0;
  GS_EACH (entry, net->wires) {
    const gs_wire *wire = *entry;
    if (wire->constant)
      continue;
    double count = elements_at(wire, witness), other = 0;
    elements += count;
    for (size_t i = 1; wire->step && multiplies(wire->step->node->op) && i < wire->step->inputs.count; i++)
      other = fmax(other, elements_at(wire->step->inputs.items[i], witness));
    // A product of M by K and K by N takes the root of the three sizes' product.
    products += wire->step && other > 0 ? sqrt(count * other * elements_at(wire->step->inputs.items[0], witness)) : 0;
  }
  gs_arena_free(scratch);
  return elements > MOST_ELEMENTS ? INFINITY : 4 * elements + products + 200 * (double)(net->steps.count + 1);
}

void gs_set_input(const gs_port *port, gs_tensor *tensor, size_t at, long double value) {
  const gs_leaf *leaf = &port->wire->leaf;
  bool real = gs_dtype_is_float(tensor->dtype);
  if (!isnan(value) || !isinf(leaf->range.low) || !isinf(leaf->range.high))
    value = fminl(fmaxl(real ? value : roundl(value), leaf->range.low), leaf->range.high);
  if (leaf->nonzero && (value == 0 || (real && (float)value == 0)))
    value = leaf->range.high > 0 ? fminl(1, leaf->range.high) : fmaxl(-1, leaf->range.low);
  if (!real) {
    gs_tensor_set_int(tensor, at, value < 0x1p63L ? (int64_t)value : (int64_t)(uint64_t)value);
    return;
  }
  gs_tensor_set_real(tensor, at, (double)value);
  double stored = gs_tensor_real(tensor, at),
         unit = ldexp(fabs(stored), -(int)gs_dtype_about(tensor->dtype)->mantissa_bits);
  if (stored < leaf->range.low || stored > leaf->range.high)
    gs_tensor_set_real(tensor, at, stored < leaf->range.low ? stored + unit : stored - unit);
}

static double between(gs_random *random, double low, double high) {
  return low + (high - low) * gs_random_unit(random);
}

static double near_mark(gs_refuter *refuter, bool real) {
  static const double steps[] = {0, 0, 0, 1, -1, 0.5, -0.5, 0.125, -0.125};
  gs_random *random = &refuter->random;
  double mark =
      gs_random_chance(random, 0.25) ? 0 : refuter->marks.items[gs_random_below(random, refuter->marks.count)];
  return (gs_random_chance(random, 0.2) ? -mark : mark) + steps[gs_random_below(random, real ? GS_COUNT(steps) : 5)];
}

static double draw_real(gs_refuter *refuter, gs_dtype dtype, gs_style style, double scale) {
  static const double specials[] = {NAN, INFINITY, -INFINITY, 0, 1, -1, 2};
  gs_random *random = &refuter->random;
  double most = gs_dtype_about(dtype)->highest;
  switch (style) {
  case GS_STYLE_PLAIN:
    return (double)gs_random_between(random, -8, 8) / 2;
  case GS_STYLE_MARKS:
    return fmin(fmax(near_mark(refuter, true), -most), most);
  case GS_STYLE_POSITIVE:
    return between(random, 0.1, 1) * (scale < 1 ? 1 : 3);
  case GS_STYLE_SPECIAL:
    return specials[gs_random_below(random, GS_COUNT(specials))];
  default:
    return between(random, -1, 1) * (style == GS_STYLE_SCALED ? fmin(scale, most) : 2);
  }
}

static long double draw_integer(gs_refuter *refuter, gs_dtype dtype, gs_style style, unsigned calm) {
  static const gs_interval calmed[GS_CALMEST] = {{1, 6}, {0, 2}, {0, 1}, {1, 1}, {0, 0}};
  gs_random *random = &refuter->random;
  gs_range range = gs_dtype_range(dtype);
  if (dtype == GS_BOOL || calm)
    return dtype == GS_BOOL ? gs_random_chance(random, 0.5)
                            : gs_random_between(random, calmed[calm - 1].low, calmed[calm - 1].high);
  bool may_be_size = refuter->sized_by_data && (dtype == GS_INT64 || dtype == GS_INT32);
  if (style == GS_STYLE_MARKS)
    return may_be_size ? fmax(fmin(near_mark(refuter, false), 16), -16) : near_mark(refuter, false);
  if (style != GS_STYLE_SCALED || may_be_size) {
    int64_t most = style == GS_STYLE_GENERIC && !may_be_size ? 100 : 6;
    return gs_random_between(random, style == GS_STYLE_POSITIVE ? 1 : range.low < 0 ? -most : 0, most);
  }
  size_t bits = gs_dtype_about(dtype)->bits;
  long double size = gs_random_chance(random, 0.5)
                         ? ldexpl(1, (int)gs_random_below(random, bits + 1)) + gs_random_between(random, -1, 1)
                         : (long double)(gs_random_next(random) >> (64 - bits));
  return range.low < 0 && gs_random_chance(random, 0.5) ? -size : size;
}

// A value outside an assumed range moves to anywhere in it, and not to its end.
static long double inside(gs_random *random, gs_range range, gs_dtype dtype, long double value) {
  gs_range all = gs_dtype_range(dtype);
  if (!(value < range.low && range.low > all.low) && !(value > range.high && range.high < all.high))
    return value;
  long double reach = fminl(range.high - range.low, fminl(fabsl(value), 1e6L) + 1) * gs_random_unit(random);
  reach = gs_dtype_is_float(dtype) && reach > 0.25L ? floorl(reach * 8) / 8 : reach;
  return value < range.low ? range.low + reach : range.high - reach;
}

gs_sample gs_draw_sample(gs_arena *arena, gs_refuter *refuter, const int64_t *sizes, gs_style style, unsigned calm) {
  const gs_net *net = refuter->net;
  gs_random *random = &refuter->random;
  gs_sample sample = {sizes, GS_ARRAY(arena, gs_tensor, net->ports.count)};
  const int64_t *witness = witness_of(arena, net, sizes);
  static const double scales[] = {1e2, 1e-4, 1e5, 1e-2, 1e1, 1e-7, 1e3, 1e-1, 1e9};
  double scale = scales[(refuter->heavy ? refuter->trials + GS_COUNT(scales) - 3 : refuter->trials / GS_STYLE_SPECIAL) %
                        GS_COUNT(scales)];
  for (size_t p = 0; p < net->ports.count; p++) {
    const gs_port *port = &net->ports.items[p];
    const gs_fact *fact = port->wire->fact;
    gs_dtype dtype = gs_wire_dtype(port->wire);
    if (port->usual && gs_fact_is_concrete(fact) && (calm || refuter->heavy || refuter->trials < GS_STYLE_MIXED)) {
      sample.tensors[p] = *port->usual;
      continue;
    }
    int64_t *dims = GS_ARRAY(arena, int64_t, fact->rank);
    for (size_t i = 0; i < fact->rank; i++)
      gs_evaluate(fact->dims[i], witness, &dims[i]);
    gs_tensor *tensor = &sample.tensors[p];
    *tensor = gs_tensor_new(arena, port->wire->name, dtype, dims, fact->rank);
    gs_style own = style == GS_STYLE_MIXED ? (gs_style)gs_random_below(random, GS_STYLE_MIXED) : style;
    unsigned own_calm = style == GS_STYLE_MIXED && calm < GS_CALMEST && gs_random_chance(random, 0.5) ? 0 : calm;
    for (size_t i = 0, count = gs_tensor_count(tensor); i < count; i++) {
      long double value = gs_dtype_is_float(dtype) ? draw_real(refuter, dtype, own, scale)
                                                   : draw_integer(refuter, dtype, own, own_calm);
      if (port->rows > 0 && own_calm && own_calm < GS_CALMEST)
        value = gs_random_between(random, 0, port->rows - 1);
      gs_set_input(port, tensor, i, inside(random, port->wire->leaf.range, dtype, value));
    }
  }
  return sample;
}

const char *gs_refusal(gs_arena *arena, const gs_net *net, const gs_sample *sample) {
  int64_t accepts = 1;
  if (net->accepts.node)
    gs_evaluate(net->accepts, witness_of(arena, net, sample->sizes), &accepts);
  return accepts ? NULL : gs_format(arena, "its inputs need %s", gs_term_text(&net->path->terms, net->accepts));
}
