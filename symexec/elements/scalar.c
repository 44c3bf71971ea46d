#include "symexec/elements/scalar.h"

// A function of the language has the name of its operation.
static const struct {
  const char *name;
  size_t arity;
} operations[GS_OP_COUNT] = {
    [GS_OP_NEG] = {"neg", 1},
    [GS_OP_ABS] = {"abs", 1},
    [GS_OP_ADD] = {"add", 2},
    [GS_OP_SUB] = {"sub", 2},
    [GS_OP_MUL] = {"mul", 2},
    [GS_OP_DIV] = {"div", 2},
    [GS_OP_REM] = {"fmod", 2},
    [GS_OP_MIN] = {"min", 2},
    [GS_OP_MAX] = {"max", 2},
    [GS_OP_POW] = {"pow", 2},
    [GS_OP_FLOOR] = {"floor", 1},
    [GS_OP_CEIL] = {"ceil", 1},
    [GS_OP_ROUND] = {"round", 1},
    [GS_OP_SQRT] = {"sqrt", 1},
    [GS_OP_EXP] = {"exp", 1},
    [GS_OP_LOG] = {"log", 1},
    [GS_OP_TANH] = {"tanh", 1},
    [GS_OP_ERF] = {"erf", 1},
    [GS_OP_SIN] = {"sin", 1},
    [GS_OP_COS] = {"cos", 1},
    [GS_OP_TAN] = {"tan", 1},
    [GS_OP_ASIN] = {"asin", 1},
    [GS_OP_ACOS] = {"acos", 1},
    [GS_OP_ATAN] = {"atan", 1},
    [GS_OP_SINH] = {"sinh", 1},
    [GS_OP_COSH] = {"cosh", 1},
    [GS_OP_ASINH] = {"asinh", 1},
    [GS_OP_ACOSH] = {"acosh", 1},
    [GS_OP_ATANH] = {"atanh", 1},
    [GS_OP_BIT_AND] = {"bit_and", 2},
    [GS_OP_BIT_OR] = {"bit_or", 2},
    [GS_OP_BIT_XOR] = {"bit_xor", 2},
    [GS_OP_SHIFT_LEFT] = {"shift_left", 2},
    [GS_OP_SHIFT_RIGHT] = {"shift_right", 2},
    [GS_OP_EQ] = {"eq", 2},
    [GS_OP_LT] = {"lt", 2},
    [GS_OP_LE] = {"le", 2},
    [GS_OP_IS_NAN] = {"is_nan", 1},
    [GS_OP_NOT] = {"not", 1},
    [GS_OP_AND] = {"and", 2},
    [GS_OP_OR] = {"or", 2},
    [GS_OP_SELECT] = {"select", 3},
    [GS_OP_CAST] = {"cast", 1},
};

const char *gs_scalar_name(gs_scalar_op op) { return operations[op].name; }

size_t gs_scalar_arity(gs_scalar_op op) { return operations[op].arity; }
