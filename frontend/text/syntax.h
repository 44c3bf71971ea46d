// Inside the text reader: its state, and the builders that the actions of parser.y call.
//
// lexer.l cuts tokens and words.c decides which words are keywords; parse.c runs the parser and reports syntax errors.
// A builder that finds a mistake reports it and still returns something, so that parsing goes on.
#pragma once

#include "frontend/external.h"
#include "frontend/limits.h"
#include "ir/unit.h"

typedef struct gs_parser {
  gs_arena *arena;
  gs_arena *scratch; // freed when the file is parsed
  const gs_source *source;
  gs_unit *unit;
  gs_diags *diags;
  size_t errors;

  void *scanner;
  char *buffer;       // the scanner's copy of the text
  int first_token;    // what the scanner returns before it reads anything, or 0
  int token;          // the latest token; 0 before the first
  gs_span span;       // its place
  gs_span previous;   // the place of the one before it
  unsigned nesting;   // open brackets
  bool cannot_resume; // the rest of the file is not worth reading

  bool symbolic;           // in a pattern or a rule, whose types may hold variables and expressions
  gs_functions *functions; // where a local function would go; NULL if none may follow
  size_t nodes;            // in this model or pattern
  gs_external_data external;
} gs_parser;

// A number or a string, not yet converted since its type comes from elsewhere. The offsets leave out the sign.
typedef struct gs_literal {
  uint32_t begin, end;
  bool negative;
} gs_literal;

typedef GS_VEC(gs_literal) gs_literals;

// What follows a tensor's type.
typedef struct gs_data {
  enum { GS_DATA_MISSING, GS_DATA_LISTED, GS_DATA_EXTERNAL } kind;
  gs_literals literals;
  gs_settings external;
  gs_span span;
} gs_data;

// One value of an attribute. A literal has none of the pointers.
typedef struct gs_item {
  gs_literal literal;
  const gs_expr *expr;
  gs_type *type;
  const char *name; // with `type` and `data`, a tensor
  const gs_data *data;
  gs_graph *graph;
  gs_span span;
} gs_item;

typedef struct gs_items {
  GS_VEC(gs_item) list;
  bool bracketed;
} gs_items;

// An input, an output or an entry of a graph's `<...>`, with the data that makes it an initializer.
typedef struct gs_parameter {
  gs_value value;
  const gs_data *data;
} gs_parameter;

typedef GS_VEC(gs_parameter) gs_parameters;
typedef GS_VEC(const gs_expr *) gs_exprs;

// The `<key: value, ...>` before a graph or a function.
typedef struct gs_header {
  gs_model model;
  const char *overload;
  bool of_model; // has a key that no function has
} gs_header;

// parse.c
void gs_parse_error(gs_parser *parser, gs_span span, const char *format, ...) GS_PRINTF(3, 4);
// An error that ends the parse, such as a limit that is passed.
#define GS_FATAL_ERROR(parser, ...) (gs_parse_error(parser, __VA_ARGS__), (void)((parser)->cannot_resume = true))
// Reports `word` as an unknown `what`, with the closest of the candidates.
void gs_unknown_word(gs_parser *parser, gs_span span, const char *what, const char *word, const gs_strings *candidates);
// `expected` holds the grammar's names for the tokens that could have come.
void gs_syntax_error(gs_parser *parser, const char *const *expected, size_t count);

// lexer.l
void gs_scan_from(gs_parser *parser, size_t offset, int first_token);

// words.c
extern const char *const gs_clause_words[]; // by gs_clause_kind
extern const char *const gs_rule_words[];   // by gs_rule_kind
int gs_word_token(const gs_parser *parser, const char *word, size_t size);
int gs_bracket_token(const gs_parser *parser, const char *bracket); // for `<` and `[`
// Finds the first line after `*offset` where parsing can start again. False if there is none.
bool gs_find_resumption(const gs_parser *parser, size_t *offset, int *first_token);
const char *gs_closest_keyword(gs_arena *arena, const char *word);

// build_literal.c
gs_literal gs_build_literal(gs_span span, bool negative);
gs_bytes gs_literal_string(gs_parser *parser, gs_literal literal);
const char *gs_build_string(gs_parser *parser, gs_span span);
gs_attr_kind gs_literal_kind(const gs_parser *parser, gs_literal literal); // INT, FLOAT, STRING, or NONE for a word
int64_t gs_literal_int(gs_parser *parser, gs_literal literal);
double gs_literal_real(gs_parser *parser, gs_literal literal, bool single);
gs_tensor gs_build_tensor(gs_parser *parser, const gs_type *type, const char *name, const gs_data *data, gs_span span);

// build_expr.c
gs_expr *gs_build_constant(gs_parser *parser, gs_literal literal, gs_span span);
// `name` is for a STRING, a NAME or a CALL. Operands may be NULL.
gs_expr *gs_build_expr(gs_parser *parser, gs_expr_kind kind, const char *name, const gs_expr *const *operands,
                       size_t count, gs_span span);
gs_expr *gs_build_subscript(gs_parser *parser, gs_exprs items, gs_span span);
gs_expr *gs_build_indices(gs_parser *parser, gs_exprs items, gs_span span); // of an `element`
gs_expr *gs_build_reduction(gs_parser *parser, const char *name, gs_exprs ranges, const gs_expr *filter,
                            const gs_expr *body, gs_span span);
gs_expr *gs_build_negation(gs_parser *parser, gs_expr *operand, gs_span span);

// build_type.c
gs_type *gs_build_type(gs_parser *parser, const char *word, bool ranked);
void gs_add_dim(gs_parser *parser, gs_type *type, const gs_expr *expr); // NULL for `?`
// `key` is NULL but for a map.
gs_type *gs_build_container(gs_parser *parser, const char *word, const gs_type *key, gs_type *element, gs_span span);
// Reports a dtype that is not one, where no variable may stand. `span` starts with it.
void gs_check_dtype(gs_parser *parser, const gs_type *type, gs_span span);

// build_attr.c
gs_attr_kind gs_build_attr_kind(gs_parser *parser, const char *word, gs_span span);
// `items` is NULL for a declaration without a value.
gs_attr *gs_build_attr(gs_parser *parser, const char *name, gs_attr_kind kind, const gs_items *items, gs_span span);
void gs_add_attr(gs_parser *parser, gs_attrs *attrs, gs_attr *attr);

// build_graph.c
gs_parameter *gs_build_parameter(gs_parser *parser, const gs_type *type, const char *name, gs_span span);
// NULL stands for a name that was left out, as in `Op(x, , z)`.
gs_strings gs_build_names(gs_strings names);
gs_node *gs_build_operator(gs_parser *parser, gs_strings path, const char *overload, gs_span span);
void gs_add_node(gs_parser *parser, gs_nodes *nodes, const gs_node *node);
gs_graph *gs_build_graph(gs_parser *parser, gs_parameters inputs, gs_parameters outputs, gs_parameters locals,
                         gs_nodes nodes);

// build_unit.c
void gs_check_version(gs_parser *parser, int64_t version, gs_span span);
// A header's entry has a literal, or a list that holds keys and values in turn.
void gs_set_header(gs_parser *parser, gs_header *header, const char *key, const gs_literals *value, bool is_list,
                   gs_span span);
gs_settings gs_build_settings(gs_parser *parser, const gs_literals *pairs);
void gs_add_graph(gs_parser *parser, const gs_header *header, gs_attrs attrs, const gs_graph *graph);
// For the word after `becomes`, which may be NULL, and for the constants after that.
bool gs_is_approximately(gs_parser *parser, const char *word, gs_span span);
gs_values gs_build_new_constants(gs_parser *parser, gs_parameters parameters);
void gs_add_pattern(gs_parser *parser, gs_pattern *pattern, gs_parameters inputs, gs_parameters outputs);
void gs_add_rule(gs_parser *parser, gs_rule *rule, gs_parameters inputs, gs_parameters outputs);
void gs_add_def(gs_parser *parser, const gs_def *def);
