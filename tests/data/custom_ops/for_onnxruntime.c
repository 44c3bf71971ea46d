// Registers the kernels with ONNX Runtime. Its wheel has no header, so this declares what it needs of version 8 of the
// C interface, which never changes: the places of some functions in a table, and the structure of an operator.
#include <stdint.h>

#include "kernels.h"

enum {
  CREATE_DOMAIN = 26,
  ADD_TO_DOMAIN = 27,
  ADD_DOMAIN = 28,
  GET_DATA = 51,
  GET_RANK = 61,
  GET_DIMENSIONS = 62,
  GET_ELEMENT_COUNT = 64,
  GET_SHAPE = 65,
  GET_INPUT = 90,
  GET_OUTPUT = 91,
  RELEASE_SHAPE = 99,
};
enum { VERSION = 8, FLOAT_TYPE = 1, HIGHEST_RANK = 16 };

typedef void *function(); // Each returns NULL or an error.

typedef struct entry_point {
  function *const *(*get_table)(uint32_t version);
} entry_point;

typedef struct operator_entry {
  uint32_t version;
  void *(*create)(const struct operator_entry *self, const void *table, const void *info);
  const char *(*get_name)(const struct operator_entry *self);
  const char *(*get_provider)(const struct operator_entry *self);
  int (*get_input_type)(const struct operator_entry *self, size_t index);
  size_t (*get_input_count)(const struct operator_entry *self);
  int (*get_output_type)(const struct operator_entry *self, size_t index);
  size_t (*get_output_count)(const struct operator_entry *self);
  void (*compute)(void *state, void *context);
  void (*destroy)(void *state);
  int (*input_is_optional)(const struct operator_entry *self, size_t index);
  int (*output_is_optional)(const struct operator_entry *self, size_t index);
  void *of_later_versions[32];
  const char *name;
  kernel *body;
} operator_entry;

static function *const *table;

static void *create(const operator_entry *self, const void *unused, const void *info) { return (void *)self; }
static const char *get_name(const operator_entry *self) { return self->name; }
static const char *get_provider(const operator_entry *self) { return NULL; }
static int get_type(const operator_entry *self, size_t index) { return FLOAT_TYPE; }
static size_t get_count(const operator_entry *self) { return 1; }
static int never(const operator_entry *self, size_t index) { return 0; }
static void destroy(void *state) {}

static void compute(void *state, void *context) {
  void *input, *output, *shape, *x, *y;
  size_t rank, count;
  int64_t dims[HIGHEST_RANK];
  table[GET_INPUT](context, (size_t)0, &input);
  table[GET_SHAPE](input, &shape);
  table[GET_RANK](shape, &rank);
  table[GET_DIMENSIONS](shape, dims, rank);
  table[GET_ELEMENT_COUNT](shape, &count);
  table[RELEASE_SHAPE](shape);
  table[GET_OUTPUT](context, (size_t)0, dims, rank, &output);
  table[GET_DATA](input, &x);
  table[GET_DATA](output, &y);
  ((operator_entry *)state)->body(x, y, count);
}

#define OPERATOR(name, body) \
  { \
    VERSION, create, get_name, get_provider, get_type, get_count, get_type, get_count, compute, destroy, never, never, \
        {0}, name, body \
  }

void *RegisterCustomOps(void *options, const entry_point *entry) {
  static operator_entry operators[] = {OPERATOR("Twice", twice), OPERATOR("Share", share),
                                       OPERATOR("RunningPeak", running_peak), OPERATOR("Shift", shift),
                                       OPERATOR("Checksum", checksum)};
  static void *domain;
  if (!domain) {
    table = entry->get_table(VERSION);
    table[CREATE_DOMAIN]("example", &domain);
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
      table[ADD_TO_DOMAIN](domain, &operators[i]);
  }
  return table[ADD_DOMAIN](options, domain);
}
