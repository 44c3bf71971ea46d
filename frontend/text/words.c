// Decides what a word or a bracket means from the text around it, so that the language reserves no word.
//
// A keyword stands only where an operand has just ended, and only before what its construct needs. Anywhere else the
// same word is a name: `float[2] in`, `when = Relu(x)`, `<ints kernel>`, `require value > 0`.
#include <ctype.h>
#include <string.h>

#include "frontend/text/syntax.h"
#include "parser.h"

typedef enum sequel {
  BEFORE_OPERAND,
  BEFORE_NAME,
  BEFORE_BINDING,
  BEFORE_HELPER,
  BEFORE_INDICES,
  BEFORE_DIGIT,
  BEFORE_BLOCK
} sequel;
typedef enum role { STARTS_DECLARATION, STARTS_CLAUSE, CONTINUES } role;

typedef struct keyword_entry {
  const char *word;
  int token;
  sequel follower;
  role role;
} keyword_entry;

static const keyword_entry keywords[] = {
    {"in", IN, BEFORE_OPERAND, CONTINUES},
    {"for", FOR, BEFORE_NAME, CONTINUES},
    {"if", IF, BEFORE_OPERAND, CONTINUES},
    {"else", ELSE, BEFORE_OPERAND, CONTINUES},
    {"since", SINCE, BEFORE_OPERAND, CONTINUES},
    {"until", UNTIL, BEFORE_OPERAND, CONTINUES},
    {"becomes", BECOMES, BEFORE_BLOCK, CONTINUES},
    {"triggers", TRIGGERS, BEFORE_NAME, CONTINUES},
    {"config", CONFIG, BEFORE_NAME, CONTINUES},
    {"import", IMPORT, BEFORE_NAME, CONTINUES},
    {"require", REQUIRE, BEFORE_OPERAND, STARTS_CLAUSE},
    {"when", WHEN, BEFORE_OPERAND, STARTS_CLAUSE},
    {"ensure", ENSURE, BEFORE_OPERAND, STARTS_CLAUSE},
    {"prefer", PREFER, BEFORE_OPERAND, STARTS_CLAUSE},
    {"let", LET, BEFORE_NAME, STARTS_CLAUSE},
    {"value", VALUE, BEFORE_BINDING, STARTS_CLAUSE},
    {"range", RANGE, BEFORE_BINDING, STARTS_CLAUSE},
    {"element", ELEMENT, BEFORE_INDICES, STARTS_CLAUSE},
    {"where", WHERE, BEFORE_HELPER, STARTS_CLAUSE},
    {"version", VERSION, BEFORE_DIGIT, STARTS_DECLARATION},
    {"pattern", PATTERN, BEFORE_NAME, STARTS_DECLARATION},
    {"rule", RULE, BEFORE_NAME, STARTS_DECLARATION},
    {"signature", SIGNATURE, BEFORE_NAME, STARTS_DECLARATION},
    {"ranges", RANGES, BEFORE_NAME, STARTS_DECLARATION},
    {"kernel", KERNEL, BEFORE_NAME, STARTS_DECLARATION},
    {"corner", CORNER, BEFORE_NAME, STARTS_DECLARATION},
    {"def", DEF, BEFORE_NAME, STARTS_DECLARATION},
};

const char *const gs_clause_words[] = {"require", "when",  "ensure",  "prefer", "let",
                                       "value",   "range", "element", "where"};
const char *const gs_rule_words[] = {"rule", "signature", "ranges", "kernel", "corner"};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80); }

// The size of the space or comment at `text`, or 0. The spaces beyond ASCII are the scanner's `unseen`.
static size_t space_size(const char *text) {
  const unsigned char *at = (const unsigned char *)text;
  if (at[0] < 0x80)
    return at[0] == '#' ? strcspn(text, "\r\n") : isspace(at[0]) != 0;
  if (at[0] == 0xE2 && at[1] == 0x80)
    return (at[2] >= 0x80 && at[2] <= 0x8B) || at[2] == 0xAF ? 3 : 0;
  return gs_starts_with(text, "\xC2\xA0") ? 2 : gs_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
}

static const char *skip_space(const char *text) {
  for (size_t size; (size = space_size(text));)
    text += size;
  return text;
}

static size_t word_size(const char *text) {
  size_t size = 0;
  while ((is_letter(text[size]) && !space_size(text + size)) || (size > 0 && is_digit(text[size])))
    size++;
  return size;
}

static const char *skip_word(const char *text) { return skip_space(text + word_size(text)); }

static bool spells(const char *text, size_t size, const char *word) {
  return text[0] == word[0] && strncmp(text, word, size) == 0 && word[size] == '\0';
}

// `next` is what follows the word. In `float[2] when in [0, 1]` the keyword is `in`.
static bool is_followed_by(const char *next, sequel follower) {
  size_t size = word_size(next);
  switch (follower) {
  case BEFORE_OPERAND:
    return !strchr(",)=>?.{", *next) && !spells(next, size, "in");
  case BEFORE_NAME:
    return *next == '"' || (size > 0 && !spells(next, size, "in"));
  case BEFORE_BINDING:
    return size > 0 && *skip_word(next) == '=';
  case BEFORE_HELPER:
    return size > 0 && (*skip_word(next) == '=' || *skip_word(next) == '(');
  case BEFORE_INDICES:
    return size > 0 && !spells(next, size, "in") && *skip_word(next) == '[';
  case BEFORE_DIGIT:
    return is_digit(*next);
  case BEFORE_BLOCK:
    return *next == '{' || size > 0 || (*next == '(' && gs_starts_with(skip_space(next + 1), "const"));
  }
  return false;
}

static const keyword_entry *find_keyword(const char *word, size_t size) {
  for (const keyword_entry *entry = keywords; entry < keywords + GS_COUNT(keywords); entry++)
    if (spells(word, size, entry->word))
      return is_followed_by(skip_space(word + size), entry->follower) ? entry : NULL;
  return NULL;
}

static bool may_precede(int token, const keyword_entry *keyword) {
  if (token == '}')
    return keyword->role == STARTS_DECLARATION || keyword->token == BECOMES;
  if (token == 0)
    return keyword->role != CONTINUES;
  bool ends_operand =
      token == NAME || token == INTEGER || token == REAL || token == STRING || token == ')' || token == ']';
  return ends_operand && keyword->token != BECOMES;
}

int gs_word_token(const gs_parser *parser, const char *word, size_t size) {
  if (size == 1)
    return NAME;
  if (spells(word, size, "seq") || spells(word, size, "map") || spells(word, size, "optional") ||
      spells(word, size, "sparse_tensor"))
    return *skip_space(word + size) == '(' ? CONTAINER : NAME;
  if (parser->token == '(' || parser->token == ',')
    return spells(word, size, "const") && is_followed_by(skip_space(word + size), BEFORE_NAME) ? CONST : NAME;
  const keyword_entry *keyword = find_keyword(word, size);
  return keyword && may_precede(parser->token, keyword) ? keyword->token : NAME;
}

// Whether the `<` opens a header. Unless it comes `first`, it might also open attributes or compare two values.
static bool opens_header(const char *bracket, bool first) {
  static const char *const keys[] = {"ir_version",    "opset_import", "producer_name",  "producer_version", "domain",
                                     "model_version", "doc_string",   "metadata_props", "overload"};
  const char *key = skip_space(bracket + 1), *colon = skip_word(key);
  if (*colon != ':' || is_letter(*skip_space(colon + 1)))
    return false;
  for (size_t i = 0; i < GS_COUNT(keys) && !first; i++)
    first = spells(key, word_size(key), keys[i]);
  return first;
}

static const char *skip_string(const char *text) {
  for (text++; *text && *text != '"'; text++)
    text += text[0] == '\\' && text[1];
  return skip_space(text + (*text == '"'));
}

int gs_bracket_token(const gs_parser *parser, const char *bracket) {
  if (*bracket == '<')
    return opens_header(bracket, parser->token == 0 || parser->token == '}') ? HEADER : '<';
  const char *first = skip_space(bracket + 1);
  return *first == '"' && *skip_string(first) == ':' ? PAIRS : '[';
}

// Whether the line reads `outputs = Operator`, and not `attribute = value` or the head of a subgraph.
static bool starts_node(const char *line, size_t size) {
  size_t outputs = strcspn(line, "=<>(){}#\n");
  if (outputs == 0 || outputs >= size || line[outputs] != '=')
    return false;
  const char *op = skip_space(line + outputs + 1), *after = skip_word(op);
  return *op >= 'A' && *op <= 'Z' && (*after == '<' || (*after == '(' && !memmem(line, size, "=>", 2)));
}

bool gs_find_resumption(const gs_parser *parser, size_t *offset, int *first_token) {
  const char *text = parser->source->text;
  for (const char *line = text + *offset; (line = strchr(line, '\n'));) {
    line = skip_space(line);
    *offset = (size_t)(line - text);
    const keyword_entry *keyword = *line ? find_keyword(line, word_size(line)) : NULL;
    if (keyword ? keyword->role == STARTS_DECLARATION : *line == '<' && opens_header(line, false))
      *first_token = 0;
    else if (keyword && keyword->role == STARTS_CLAUSE)
      *first_token = RESUME_CLAUSE;
    else if (!keyword && starts_node(line, strcspn(line, "\n")))
      *first_token = RESUME_NODES;
    else
      continue;
    return true;
  }
  return false;
}

const char *gs_closest_keyword(gs_arena *arena, const char *word) {
  gs_strings words = {0};
  for (size_t i = 0; i < GS_COUNT(keywords); i++)
    GS_PUSH(arena, &words, keywords[i].word);
  return strlen(word) < 3 || gs_contains(&words, word) ? NULL : gs_closest(word, &words);
}
