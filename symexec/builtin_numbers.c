// The language's functions on numbers and dtypes.
#include <math.h>

#include "symexec/eval.h"

static gs_val extreme(gs_eval *eval, const gs_val *args, size_t count, bool least) {
  if (count == 1 && args[0].kind == GS_VAL_LIST)
    return gs_demand(eval, eval->safety_kind, gs_const(args[0].list.count > 0),
                     "an empty list has no least or greatest item")
               ? extreme(eval, args[0].list.items, args[0].list.count, least)
               : GS_UNKNOWN;
  gs_val best = args[0];
  for (size_t i = 1; i < count; i++) {
    double x, y;
    if (best.kind == GS_VAL_INT && args[i].kind == GS_VAL_INT) {
      best.term = (least ? gs_min : gs_max)(&eval->path->terms, best.term, args[i].term);
    } else if (gs_as_real(best, &x) && gs_as_real(args[i], &y)) {
      best = gs_real_val(isnan(x) || isnan(y) ? NAN : least ? fmin(x, y) : fmax(x, y));
    } else {
      gs_val keep = gs_compare_vals(eval, least ? GS_EXPR_LE : GS_EXPR_GE, best, args[i]);
      best = keep.kind == GS_VAL_BOOL ? gs_select(eval, keep.term, best, args[i]) : GS_UNKNOWN;
    }
  }
  return best;
}

static gs_val minimum(GS_BUILTIN_PARAMETERS) { return extreme(eval, args, count, true); }

static gs_val maximum(GS_BUILTIN_PARAMETERS) { return extreme(eval, args, count, false); }

static gs_val absolute(GS_BUILTIN_PARAMETERS) {
  if (args[0].kind == GS_VAL_REAL)
    return gs_real_val(fabs(args[0].real));
  return maximum(eval, (gs_val[]){args[0], gs_arithmetic(eval, GS_EXPR_SUB, gs_int_val(gs_const(0)), args[0])}, 2);
}

static gs_val on_real(gs_eval *eval, gs_val value, double (*function)(double)) {
  double real;
  if (gs_as_real(value, &real))
    return gs_real_val(function(real));
  gs_expect(eval, value, GS_VAL_INT, "a function of numbers");
  return GS_UNKNOWN;
}

// A symbolic integer is already whole.
static gs_val rounded(gs_eval *eval, gs_val value, double (*function)(double)) {
  return value.kind == GS_VAL_INT && value.term.node ? value : on_real(eval, value, function);
}

static double unchanged(double value) { return value; }
static double to_single(double value) { return (float)value; }

static gs_val real_floor(GS_BUILTIN_PARAMETERS) { return rounded(eval, args[0], floor); }
static gs_val real_ceil(GS_BUILTIN_PARAMETERS) { return rounded(eval, args[0], ceil); }
static gs_val real_trunc(GS_BUILTIN_PARAMETERS) { return rounded(eval, args[0], trunc); }
static gs_val real_sqrt(GS_BUILTIN_PARAMETERS) { return on_real(eval, args[0], sqrt); }
static gs_val real_exp(GS_BUILTIN_PARAMETERS) { return on_real(eval, args[0], exp); }
static gs_val real_log(GS_BUILTIN_PARAMETERS) { return on_real(eval, args[0], log); }
static gs_val real_tanh(GS_BUILTIN_PARAMETERS) { return on_real(eval, args[0], tanh); }
static gs_val to_real(GS_BUILTIN_PARAMETERS) { return on_real(eval, args[0], unchanged); }
static gs_val float32(GS_BUILTIN_PARAMETERS) { return on_real(eval, args[0], to_single); }

static gs_val real_pow(GS_BUILTIN_PARAMETERS) {
  gs_val base = on_real(eval, args[0], unchanged), exponent = on_real(eval, args[1], unchanged);
  return base.kind == GS_VAL_REAL && exponent.kind == GS_VAL_REAL ? gs_real_val(pow(base.real, exponent.real))
                                                                  : GS_UNKNOWN;
}

static gs_val to_integer(GS_BUILTIN_PARAMETERS) {
  gs_val value = args[0];
  if (value.kind == GS_VAL_BOOL)
    return gs_int_val(gs_if(&eval->path->terms, value.term, gs_const(1), gs_const(0)));
  if (value.kind == GS_VAL_REAL)
    return value.real >= -0x1p63 && value.real < 0x1p63 ? gs_int_val(gs_const((int64_t)value.real)) : GS_UNKNOWN;
  return gs_expect(eval, value, GS_VAL_INT, "integer") ? value : GS_UNKNOWN;
}

// A float is a whole number over a power of two.
static gs_val scale(GS_BUILTIN_PARAMETERS) {
  double factor;
  if (args[1].kind != GS_VAL_REAL || !gs_as_real(args[1], &factor))
    return gs_arithmetic(eval, GS_EXPR_MUL, args[0], args[1]);
  int shift = 0;
  while (shift < 62 && ldexp(factor, shift) != floor(ldexp(factor, shift)))
    shift++;
  double numerator = ldexp(factor, shift);
  if (numerator != floor(numerator) || !(fabs(numerator) < 0x1p62))
    return GS_UNKNOWN;
  gs_terms *terms = &eval->path->terms;
  if (!args[0].term.node) {
    __extension__ __int128 exact = ((__int128)args[0].term.value * (int64_t)numerator) >> shift;
    return exact == (int64_t)exact ? gs_int_val(gs_const((int64_t)exact)) : GS_UNKNOWN;
  }
  return gs_int_val(
      gs_div(terms, gs_mul(terms, args[0].term, gs_const((int64_t)numerator)), gs_const(INT64_C(1) << shift)));
}

static gs_term in_class(gs_eval *eval, gs_term dtype, bool (*test)(int64_t)) {
  if (!dtype.node)
    return gs_const(test(dtype.value));
  gs_dtype_set set = 0;
  for (int i = 1; i < GS_DTYPE_COUNT; i++)
    set |= test(i) ? GS_DTYPE_BIT(i) : 0;
  return gs_member(&eval->path->terms, dtype, set);
}

static gs_val is_float(GS_BUILTIN_PARAMETERS) { return gs_bool_val(in_class(eval, args[0].term, gs_dtype_is_float)); }

static gs_val is_integer(GS_BUILTIN_PARAMETERS) {
  return gs_bool_val(in_class(eval, args[0].term, gs_dtype_is_integer));
}

static gs_val bits(GS_BUILTIN_PARAMETERS) {
  gs_terms *terms = &eval->path->terms;
  if (!args[0].term.node)
    return gs_int_val(gs_const(gs_dtype_about(args[0].term.value)->bits));
  gs_term result = gs_const(0);
  for (unsigned width = 2; width <= 128; width *= 2) {
    gs_dtype_set set = 0;
    for (int i = 1; i < GS_DTYPE_COUNT; i++)
      set |= gs_dtype_about(i)->bits == width ? GS_DTYPE_BIT(i) : 0;
    result = gs_if(terms, gs_member(terms, args[0].term, set), gs_const(width), result);
  }
  return gs_int_val(result);
}

static gs_val lowest(GS_BUILTIN_PARAMETERS) {
  int64_t dtype;
  return gs_pin_val(eval, args[0], &dtype) ? gs_real_val(gs_dtype_about(dtype)->lowest) : GS_UNKNOWN;
}

static gs_val highest(GS_BUILTIN_PARAMETERS) {
  int64_t dtype;
  return gs_pin_val(eval, args[0], &dtype) ? gs_real_val(gs_dtype_about(dtype)->highest) : GS_UNKNOWN;
}

const gs_builtin gs_number_builtins[] = {
    {"min", "k", 1, SIZE_MAX, minimum}, {"max", "k", 1, SIZE_MAX, maximum},    {"abs", "k", 1, 1, absolute},
    {"floor", "k", 1, 1, real_floor},   {"ceil", "k", 1, 1, real_ceil},        {"trunc", "k", 1, 1, real_trunc},
    {"sqrt", "k", 1, 1, real_sqrt},     {"exp", "k", 1, 1, real_exp},          {"log", "k", 1, 1, real_log},
    {"tanh", "k", 1, 1, real_tanh},     {"pow", "k", 2, 2, real_pow},          {"real", "k", 1, 1, to_real},
    {"float32", "k", 1, 1, float32},    {"integer", "k", 1, 1, to_integer},    {"scale", "ik", 2, 2, scale},
    {"is_float", "i", 1, 1, is_float},  {"is_integer", "i", 1, 1, is_integer}, {"bits", "i", 1, 1, bits},
    {"lowest", "i", 1, 1, lowest},      {"highest", "i", 1, 1, highest},       {0},
};

const gs_builtin gs_formula_builtins[] = {
    {"round", "k", 1, 1},      {"erf", "k", 1, 1},         {"sin", "k", 1, 1},
    {"cos", "k", 1, 1},        {"tan", "k", 1, 1},         {"asin", "k", 1, 1},
    {"acos", "k", 1, 1},       {"atan", "k", 1, 1},        {"sinh", "k", 1, 1},
    {"cosh", "k", 1, 1},       {"asinh", "k", 1, 1},       {"acosh", "k", 1, 1},
    {"atanh", "k", 1, 1},      {"is_nan", "k", 1, 1},      {"undefined", "k", 1, 1},
    {"cast", "k", 2, 2},       {"at", "k", 2, 2},          {"fmod", "k", 2, 2},
    {"bit_and", "k", 2, 2},    {"bit_or", "k", 2, 2},      {"bit_xor", "k", 2, 2},
    {"shift_left", "k", 2, 2}, {"shift_right", "k", 2, 2}, {"flat", "k", 2, 2},
    {"either", "k", 2, 2},     {"stably", "k", 2, 2},      {"roughly", "k", 2, 2},
    {"difference", "k", 2, 2}, {"within", "k", 3, 3},      {0},
};
