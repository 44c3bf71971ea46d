/* The grammar of the `.gs` language (docs/reference/language.md), which includes ONNX's text syntax.
 *
 * Actions only gather; the builders of syntax.h convert and check. Values live in arenas, so none needs a destructor.
 * A syntax error ends the parse, and parse.c starts another at a later line: see the RESUME tokens. */

%require "3.6"
%define api.pure full
%define api.prefix {gs_yy}
%define api.value.type union
%define api.location.type {gs_span}
%define lr.type ielr
%define parse.error custom
%locations
%param {gs_parser *parser}
%expect 0

%code requires {
#include "frontend/text/syntax.h"
}

%code provides {
int gs_next_token(GS_YYSTYPE *value, gs_span *span, gs_parser *parser);
}

%code {
#include <string.h>

#undef yylex
#define yylex gs_next_token
#define YYINITDEPTH 2000
#define YYMAXDEPTH YYINITDEPTH
#define YYLLOC_DEFAULT(whole, parts, count) \
  ((whole) = (gs_span){parser->source, (count) ? YYRHSLOC(parts, 1).begin : YYRHSLOC(parts, 0).end, \
                       YYRHSLOC(parts, count).end})

#define CLEAR(value) memset(&(value), 0, sizeof(value))
// What the IR keeps goes in the arena; what a builder only reads, in the scratch arena.
#define KEEP(vec, ...) GS_PUSH(parser->arena, &(vec), __VA_ARGS__)
#define GATHER(vec, ...) GS_PUSH(parser->scratch, &(vec), __VA_ARGS__)
#define NEW(arena, type, ...) ((type *)gs_duplicate(parser->arena, &(type){__VA_ARGS__}, 1, sizeof(type)))
#define OPERATION(kind, span, ...) \
  gs_build_expr(parser, GS_EXPR_##kind, NULL, (const gs_expr *[]){__VA_ARGS__}, \
                GS_COUNT(((const gs_expr *[]){__VA_ARGS__})), span)
#define NAMED(kind, name, span) gs_build_expr(parser, GS_EXPR_##kind, name, NULL, 0, span)
#define JOIN(first, last) ((gs_span){parser->source, (first).begin, (last).end})

// Bison calls this only when its stack is full.
static void yyerror(const gs_span *span, gs_parser *parser, const char *message) {
  GS_FATAL_ERROR(parser, *span, "this is nested more than %d deep, which is the limit", GS_MAX_EXPR_DEPTH);
}
}

%token <const char *> NAME "a name" CONTAINER "a container"
%token INTEGER "an integer" REAL "a number" STRING "a string"
%token ELLIPSIS "'...'" ARROW "'=>'" EQ "'=='" NE "'!='" LE "'<='" GE "'>='" AND "'&&'" OR "'||'"
%token HEADER "a header"  /* the `<` of `<ir_version: 8` */
%token PAIRS "a list of pairs" /* the `[` of `["key": value` */
%token VERSION "'version'" PATTERN "'pattern'" DEF "'def'"
%token RULE "'rule'" SIGNATURE "'signature'" RANGES "'ranges'" KERNEL "'kernel'" CORNER "'corner'"
%token SINCE "'since'" UNTIL "'until'" BECOMES "'becomes'" CONST "'const'" IN "'in'" FOR "'for'" IF "'if'" ELSE "'else'"
%token REQUIRE "'require'" WHEN "'when'" ENSURE "'ensure'" PREFER "'prefer'" LET "'let'" VALUE "'value'" RANGE "'range'"
%token ELEMENT "'element'" WHERE "'where'"
%token TRIGGERS "'triggers'" CONFIG "'config'" IMPORT "'import'"
%token RESUME_NODES RESUME_CLAUSE OPEN_STRING

%type <const char *> name callee string optional_name label overload message
%type <int64_t> integer since until
%type <gs_strings> names path paths binders def_parameters
%type <gs_literal> literal number
%type <gs_literals> literals pairs pair_list
%type <gs_data *> data optional_data
%type <gs_type *> type shape
%type <gs_expr *> expr optional_expr element reference dimension bounds filter
%type <gs_exprs> elements element_list
%type <gs_parameter *> parameter declared named local
%type <gs_parameters> parameters parameter_list new_constants inputs locals local_list
%type <gs_item *> item
%type <gs_items> attribute_value items
%type <gs_attr *> attribute variable function_attribute
%type <gs_attr_kind> attribute_kind
%type <gs_attrs> attributes attribute_list variables variable_list function_attributes function_attribute_list
%type <gs_node *> node call operator
%type <gs_nodes> nodes block
%type <gs_graph *> graph
%type <gs_header *> header entries
%type <gs_pattern *> pattern_clauses becomes
%type <gs_clause *> clause
%type <gs_clauses> clauses
%type <gs_clause_kind> condition binding
%type <gs_rule_kind> rule_kind

%right '?' ':'
%left OR
%left AND
%nonassoc EQ NE '<' LE '>' GE IN
%left '+' '-'
%left '*' '/' '%'
%precedence '!'
%precedence '['

%%

start:
  declarations
| RESUME_NODES nodes '}'         { YYACCEPT; }
| RESUME_CLAUSE clause           { YYACCEPT; }
;

declarations:
  %empty
| declarations declaration       { parser->symbolic = false; }
;

declaration:
  VERSION integer                { gs_check_version(parser, $integer, @$); }
| header callee function_attributes graph
    { $graph->name = $callee; $graph->span = @callee; gs_add_graph(parser, $header, $function_attributes, $graph); }
| PATTERN symbolic name variables parameters[in] ARROW parameters[out] pattern_clauses[pattern] block becomes
    { $pattern->name = $name; $pattern->span = @name; $pattern->variables = $variables;
      $pattern->body.nodes = $block; $pattern->becomes = $becomes->becomes; $pattern->approximates = $becomes->approximates;
      gs_add_pattern(parser, $pattern, $in, $out); }
| rule_kind symbolic paths since until variables parameters[in] ARROW parameters[out] clauses
    { gs_add_rule(parser, NEW(arena, gs_rule, .kind = $rule_kind, .ops = $paths, .since = $since, .until = $until,
                              .attrs = $variables, .clauses = $clauses, .span = @paths), $in, $out); }
| DEF callee def_parameters '=' expr clauses
    { gs_add_def(parser, &(gs_def){$callee, $def_parameters, $expr, $clauses, @callee}); }
;

symbolic: %empty                 { parser->symbolic = true; };

/* Names and literals */

name: NAME | string;
callee: name | CONTAINER;
optional_name: %empty { $$ = NULL; } | name;
string: STRING                   { $$ = gs_build_string(parser, @1); };
integer: INTEGER                 { $$ = gs_literal_int(parser, gs_build_literal(@1, false)); };

names:
  optional_name                  { CLEAR($$); KEEP($$, $1); }
| names ',' optional_name        { $$ = $1; KEEP($$, $3); }
;

path:
  callee                         { CLEAR($$); GATHER($$, $1); }
| path '.' callee                { $$ = $1; GATHER($$, $3); }
;

paths:
  path                           { CLEAR($$); KEEP($$, gs_join(parser->arena, &$1, ".")); }
| paths ',' path                 { $$ = $1; KEEP($$, gs_join(parser->arena, &$3, ".")); @$ = @1; }
;

numeral: INTEGER | REAL;

number:
  numeral                        { $$ = gs_build_literal(@1, false); }
| '-' numeral                    { $$ = gs_build_literal(@2, true); }
| '-' NAME                       { $$ = gs_build_literal(@2, true); (void)$2; }
;

literal:
  number
| STRING                         { $$ = gs_build_literal(@1, false); }
| NAME                           { $$ = gs_build_literal(@1, false); (void)$1; }
;

literals:
  literal                        { CLEAR($$); GATHER($$, $1); }
| literals ',' literal           { $$ = $1; GATHER($$, $3); }
;

pairs:
  '[' ']'                        { CLEAR($$); }
| PAIRS pair_list ']'            { $$ = $2; }
;

pair_list:
  STRING ':' literal               { CLEAR($$); GATHER($$, gs_build_literal(@1, false)); GATHER($$, $3); }
| pair_list ',' STRING ':' literal { $$ = $1; GATHER($$, gs_build_literal(@3, false)); GATHER($$, $5); }
;

/* Types and values */

type:
  NAME                                { $$ = gs_build_type(parser, $1, true); }
| NAME '[' ']'                        { $$ = gs_build_type(parser, $1, false); }
| shape ']'
| CONTAINER '(' type ')'              { $$ = gs_build_container(parser, $1, NULL, $3, @3); }
| CONTAINER '(' type ',' type ')'     { gs_check_dtype(parser, $3, @3); $$ = gs_build_container(parser, $1, $3, $5, @5); }
;

shape:
  NAME '[' dimension             { $$ = gs_build_type(parser, $1, true); gs_add_dim(parser, $$, $3); }
| shape ',' dimension            { $$ = $1; gs_add_dim(parser, $$, $3); }
;

dimension: '?' { $$ = NULL; } | element;

data:
  ELLIPSIS                       { $$ = NEW(scratch, gs_data, .kind = GS_DATA_MISSING, .span = @$); }
| '{' '}'                        { $$ = NEW(scratch, gs_data, .kind = GS_DATA_LISTED, .span = @$); }
| '{' literals '}'               { $$ = NEW(scratch, gs_data, .kind = GS_DATA_LISTED, .literals = $2, .span = @$); }
| PAIRS pair_list ']'
    { $$ = NEW(scratch, gs_data, .kind = GS_DATA_EXTERNAL, .external = gs_build_settings(parser, &$2), .span = @$); }
;

/* ONNX's printer writes nothing at all for some dtypes. */
optional_data: %empty { $$ = NEW(scratch, gs_data, .kind = GS_DATA_MISSING, .span = @$); } | data;

named:
  name                           { $$ = gs_build_parameter(parser, NULL, $1, @$); }
| type name                      { $$ = gs_build_parameter(parser, $1, $2, @$); }
;

declared:
  named
| named '?'                      { $$ = $1; $$->value.optional = true; }
| named ELLIPSIS                 { $$ = $1; $$->value.variadic = true; }
| CONST named                    { $$ = $2; $$->value.is_const = true; }
;

parameter:
  declared
| declared bounds                { $$ = $1; $$->value.range = $2; }
| declared '=' optional_data     { $$ = $1; $$->data = $3; }
| declared '=' expr              { $$ = $1; $$->value.fill = $3; }
;

bounds: IN '[' expr ',' expr ']' { $$ = OPERATION(LIST, JOIN(@2, @6), $3, $5); };

parameters:
  '(' ')'                        { CLEAR($$); }
| '(' parameter_list ')'         { $$ = $2; }
;

parameter_list:
  parameter                      { CLEAR($$); GATHER($$, *$1); }
| parameter_list ',' parameter   { $$ = $1; GATHER($$, *$3); }
;

/* Attributes */

attributes: '<' attribute_list '>' { $$ = $2; };

attribute_list:
  attribute                      { CLEAR($$); gs_add_attr(parser, &$$, $1); }
| attribute_list ',' attribute   { $$ = $1; gs_add_attr(parser, &$$, $3); }
;

attribute:
  name '=' attribute_value                    { $$ = gs_build_attr(parser, $1, GS_ATTR_NONE, &$3, @$); }
| name ':' attribute_kind '=' attribute_value { $$ = gs_build_attr(parser, $1, $3, &$5, @$); }
;

attribute_kind: NAME             { $$ = gs_build_attr_kind(parser, $1, @1); };

attribute_value:
  item                           { CLEAR($$); $$.list.items = $1; $$.list.count = 1; }
| '[' ']'                        { $$ = (gs_items){.bracketed = true}; }
| '[' items ']'                  { $$ = $2; }
;

items:
  item                           { $$ = (gs_items){.bracketed = true}; GATHER($$.list, *$1); }
| items ',' item                 { $$ = $1; GATHER($$.list, *$3); }
;

item:
  number                         { $$ = NEW(scratch, gs_item, .literal = $1, .span = @$); }
| STRING                         { $$ = NEW(scratch, gs_item, .literal = gs_build_literal(@1, false), .span = @$); }
| reference                      { $$ = NEW(scratch, gs_item, .expr = $1, .span = @$); }
| reference ELLIPSIS             { $$ = NEW(scratch, gs_item, .expr = OPERATION(SPLICE, @$, $1), .span = @$); }
| type                           { $$ = NEW(scratch, gs_item, .type = $1, .span = @$); }
| type optional_name data        { $$ = NEW(scratch, gs_item, .type = $1, .name = $2, .data = $3, .span = @$); }
| type optional_name '=' data    { $$ = NEW(scratch, gs_item, .type = $1, .name = $2, .data = $4, .span = @$); }
| type name                      { $$ = NEW(scratch, gs_item, .type = $1, .name = $2, .span = @$); }
| name graph                     { $2->name = $1; $2->span = @1; $$ = NEW(scratch, gs_item, .graph = $2, .span = @1); }
;

reference:
  '@' name                       { $$ = NAMED(NAME, $2, @$); }
| '@' '(' expr ')'               { $$ = $3; }
;

variables:
  %empty                         { CLEAR($$); }
| '<' '>'                        { CLEAR($$); }
| '<' variable_list '>'          { $$ = $2; }
;

variable_list:
  variable                       { CLEAR($$); gs_add_attr(parser, &$$, $1); }
| variable_list ',' variable     { $$ = $1; gs_add_attr(parser, &$$, $3); }
;

variable:
  attribute_kind name                     { $$ = gs_build_attr(parser, $2, $1, NULL, @$); }
| attribute_kind name '?'                 { $$ = gs_build_attr(parser, $2, $1, NULL, @$); $$->optional = true; }
| attribute_kind name '=' attribute_value { $$ = gs_build_attr(parser, $2, $1, &$4, @$); }
;

function_attributes:
  %empty                          { CLEAR($$); }
| '<' function_attribute_list '>' { $$ = $2; }
;

function_attribute_list:
  function_attribute                             { CLEAR($$); gs_add_attr(parser, &$$, $1); }
| function_attribute_list ',' function_attribute { $$ = $1; gs_add_attr(parser, &$$, $3); }
;

function_attribute:
  name                           { $$ = gs_build_attr(parser, $1, GS_ATTR_NONE, NULL, @$); }
| attribute
;

/* Graphs */

header:
  %empty                         { $$ = GS_NEW(parser->scratch, gs_header); }
| entries '>'
;

entries:
  HEADER                         { $$ = GS_NEW(parser->scratch, gs_header); }
| entries separator NAME ':' literal { $$ = $1; gs_set_header(parser, $$, $3, &(gs_literals){&$5, 1}, false, @3); }
| entries separator NAME ':' pairs   { $$ = $1; gs_set_header(parser, $$, $3, &$5, true, @3); }
;

separator: %empty | ',';

graph: inputs ARROW parameters locals block { $$ = gs_build_graph(parser, $1, $3, $4, $5); };

inputs: %empty { CLEAR($$); } | parameters;

locals:
  %empty                         { CLEAR($$); }
| '<' '>'                        { CLEAR($$); }
| '<' local_list '>'             { $$ = $2; }
;

local_list:
  local                          { CLEAR($$); GATHER($$, *$1); }
| local_list ',' local           { $$ = $1; GATHER($$, *$3); }
;

local:
  named
| named '=' optional_data        { $$ = $1; $$->data = $3; }
;

block: '{' nodes '}'             { $$ = $2; };

nodes:
  %empty                         { CLEAR($$); }
| nodes node                     { $$ = $1; gs_add_node(parser, &$$, $2); }
;

node:
  names '=' call                 { $$ = $3; $$->outputs = gs_build_names($1); }
| label names '=' call           { $$ = $4; $$->outputs = gs_build_names($2); $$->name = $1; }
;

label: '[' optional_name ']'     { $$ = $2 && *$2 ? $2 : NULL; };

call:
  operator '(' names ')'            { $$ = $1; $$->inputs = gs_build_names($3); }
| operator attributes '(' names ')' { $$ = $1; $$->inputs = gs_build_names($4); $$->attrs = $2; }
| operator '(' names ')' attributes { $$ = $1; $$->inputs = gs_build_names($3); $$->attrs = $5; }
;

operator: path overload          { $$ = gs_build_operator(parser, $1, $2, @1); };
overload: %empty { $$ = NULL; } | ':' callee { $$ = $2; };

/* Patterns, rules and definitions */

pattern_clauses:
  %empty                                     { $$ = GS_NEW(parser->arena, gs_pattern); }
| pattern_clauses clause                     { $$ = $1; KEEP($$->clauses, *$2); }
| pattern_clauses TRIGGERS paths             { $$ = $1; GS_EACH(pass, $3) KEEP($$->triggers, *pass); }
| pattern_clauses CONFIG string '=' string   { $$ = $1; KEEP($$->config, (gs_setting){$3, $5}); }
| pattern_clauses IMPORT string '=' integer  { $$ = $1; gs_set_opset(parser->arena, &$$->imports, $3, $5); }
;

becomes:
  %empty                         { $$ = NEW(scratch, gs_pattern, .becomes = NULL); }
| BECOMES optional_name new_constants block
    { $$ = NEW(scratch, gs_pattern, .approximates = gs_is_approximately(parser, $2, @2),
               .becomes = NEW(arena, gs_graph, .name = "becomes", .inputs = gs_build_new_constants(parser, $3),
                              .nodes = $4, .span = @1)); }
;

new_constants: %empty { CLEAR($$); } | parameters;

rule_kind:
  RULE                           { $$ = GS_RULE_SHAPES; }
| SIGNATURE                      { $$ = GS_RULE_SIGNATURE; }
| RANGES                         { $$ = GS_RULE_RANGES; }
| KERNEL                         { $$ = GS_RULE_KERNEL; }
| CORNER                         { $$ = GS_RULE_CORNER; }
;

since: %empty { $$ = 0; } | SINCE integer { $$ = $2; };
until: %empty { $$ = 0; } | UNTIL integer { $$ = $2; };

def_parameters:
  %empty                         { CLEAR($$); }
| '(' ')'                        { CLEAR($$); }
| '(' binders ')'                { $$ = $2; }
;

clauses:
  %empty                         { CLEAR($$); }
| clauses clause                 { $$ = $1; KEEP($$, *$2); }
;

clause:
  condition expr message         { $$ = NEW(scratch, gs_clause, .kind = $1, .expr = $2, .message = $3, .span = @2); }
| binding NAME '=' expr          { $$ = NEW(scratch, gs_clause, .kind = $1, .name = $2, .expr = $4, .span = JOIN(@2, @4)); }
| WHERE NAME def_parameters '=' expr
    { $$ = NEW(scratch, gs_clause, .kind = GS_CLAUSE_WHERE, .name = $2, .parameters = $3, .expr = $5,
               .span = JOIN(@2, @5)); }
| ELEMENT NAME '[' elements ']' '=' expr filter
    { $$ = NEW(scratch, gs_clause, .kind = GS_CLAUSE_ELEMENT, .name = $2, .expr = $7, .guard = $8, .span = JOIN(@2, @7),
               .indices = gs_build_indices(parser, $4, JOIN(@3, @5))); }
;

filter: %empty { $$ = NULL; } | IF expr { $$ = $2; };
message: %empty { $$ = NULL; } | ELSE string { $$ = $2; };

condition:
  REQUIRE                        { $$ = GS_CLAUSE_REQUIRE; }
| WHEN                           { $$ = GS_CLAUSE_WHEN; }
| ENSURE                         { $$ = GS_CLAUSE_ENSURE; }
| PREFER                         { $$ = GS_CLAUSE_PREFER; }
;

binding:
  LET                            { $$ = GS_CLAUSE_LET; }
| VALUE                          { $$ = GS_CLAUSE_VALUE; }
| RANGE                          { $$ = GS_CLAUSE_RANGE; }
;

/* Expressions */

expr:
  numeral                        { $$ = gs_build_constant(parser, gs_build_literal(@1, false), @$); }
| string                         { $$ = NAMED(STRING, $1, @$); }
| NAME                           { $$ = NAMED(NAME, $1, @$); }
| NAME '(' elements ')'          { $$ = gs_build_expr(parser, GS_EXPR_CALL, $1, $3.items, $3.count, @$); }
| NAME '(' elements filter ':' expr ')'    { $$ = gs_build_reduction(parser, $1, $3, $4, $6, @$); }
| CONTAINER '(' elements ')'     { $$ = gs_build_expr(parser, GS_EXPR_CALL, $1, $3.items, $3.count, @$); }
| '(' expr ')'                   { $$ = $2; }
| '[' elements ']'               { $$ = gs_build_expr(parser, GS_EXPR_LIST, NULL, $2.items, $2.count, @$); }
| '[' expr FOR binders IN expr ']'         { $$ = OPERATION(FOR, @$, $2, $6, NULL); $$->binders = $4; }
| '[' expr FOR binders IN expr IF expr ']' { $$ = OPERATION(FOR, @$, $2, $6, $8); $$->binders = $4; }
| expr '[' elements ']'                        { $$ = OPERATION(INDEX, @$, $1, gs_build_subscript(parser, $3, @3)); }
| expr '[' optional_expr ':' optional_expr ']' { $$ = OPERATION(SLICE, @$, $1, $3, $5); }
| expr '?' expr ':' expr         { $$ = OPERATION(IF, @$, $1, $3, $5); }
| '-' expr %prec '!'             { $$ = gs_build_negation(parser, $2, @$); }
| '!' expr                       { $$ = OPERATION(NOT, @$, $2); }
| expr '+' expr                  { $$ = OPERATION(ADD, @$, $1, $3); }
| expr '-' expr                  { $$ = OPERATION(SUB, @$, $1, $3); }
| expr '*' expr                  { $$ = OPERATION(MUL, @$, $1, $3); }
| expr '/' expr                  { $$ = OPERATION(DIV, @$, $1, $3); }
| expr '%' expr                  { $$ = OPERATION(MOD, @$, $1, $3); }
| expr EQ expr                   { $$ = OPERATION(EQ, @$, $1, $3); }
| expr NE expr                   { $$ = OPERATION(NE, @$, $1, $3); }
| expr '<' expr                  { $$ = OPERATION(LT, @$, $1, $3); }
| expr LE expr                   { $$ = OPERATION(LE, @$, $1, $3); }
| expr '>' expr                  { $$ = OPERATION(GT, @$, $1, $3); }
| expr GE expr                   { $$ = OPERATION(GE, @$, $1, $3); }
| expr IN expr                   { $$ = OPERATION(IN, @$, $1, $3); }
| expr AND expr                  { $$ = OPERATION(AND, @$, $1, $3); }
| expr OR expr                   { $$ = OPERATION(OR, @$, $1, $3); }
;

optional_expr: %empty { $$ = NULL; } | expr;

element:
  expr
| expr ELLIPSIS                  { $$ = OPERATION(SPLICE, @$, $1); }
;

elements:
  %empty                         { CLEAR($$); }
| element_list
| element_list ','
;

element_list:
  element                        { CLEAR($$); GATHER($$, $1); }
| element_list ',' element       { $$ = $1; GATHER($$, $3); }
;

binders:
  NAME                           { CLEAR($$); KEEP($$, $1); }
| binders ',' NAME               { $$ = $1; KEEP($$, $3); }
;

%%

static int yyreport_syntax_error(const yypcontext_t *context, gs_parser *parser) {
  yysymbol_kind_t kinds[YYNTOKENS];
  const char *names[YYNTOKENS];
  int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
  for (int i = 0; i < count; i++)
    names[i] = yysymbol_name(kinds[i]);
  gs_syntax_error(parser, names, (size_t)count);
  return 0;
}
