// Generalises a sketch's dimensions and ranks.
//
// Dimensions that are equal in the model share a variable only if the operators' rules tie them together. That is found
// without compiling: each gets a variable of its own, and the solver draws a dozen instances.
#include <inttypes.h>
#include <string.h>

#include "jobs/mine/sketch.h"

enum { DRAWS_FOR_TIES = 12, SIZE_OF_A_TOY = 16 };

typedef struct place {
  size_t input, axis;
} place;

// Dimensions that become one variable.
typedef struct tie {
  gs_size variable;
  GS_VEC(place) places;
} tie;

typedef GS_VEC(tie) ties;

static gs_dim *dim_at(const gs_pattern *pattern, place at) {
  return &pattern->body.inputs.items[at.input].type.dims.items[at.axis];
}

// S, T, U and V are for ranks and dtypes.
static const char *dim_name(gs_arena *arena, size_t number) {
  static const char letters[] = "ABCDEFGHJKLMNPQR";
  return number < strlen(letters) ? gs_strndup(arena, &letters[number], 1) : gs_format(arena, "D%zu", number);
}

static gs_pattern *with_variables(gs_arena *arena, const gs_pattern *pattern, const tie *first, size_t count) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  for (size_t i = 0; i < count; i++)
    GS_EACH (at, first[i].places)
      *dim_at(copy, *at) = (gs_dim){GS_DIM_NAMED, .name = first[i].variable.name};
  return copy;
}

// A list of values fixes its tensor's length, and one value in a tensor of one element stands for a scalar.
static ties single_dims(gs_arena *arena, const gs_pattern *pattern, bool ones) {
  ties singles = {0};
  for (size_t i = 0; i < pattern->body.inputs.count; i++) {
    const gs_value *input = &pattern->body.inputs.items[i];
    for (size_t axis = 0; axis < input->type.dims.count; axis++) {
      const gs_dim *dim = &input->type.dims.items[axis];
      if (dim->kind != GS_DIM_FIXED || (ones ? dim->size != 1 : dim->size < 2) ||
          (input->fill && (input->fill->kind == GS_EXPR_LIST || ones)))
        continue;
      tie single = {{dim_name(arena, singles.count), dim->size}};
      GS_PUSH(arena, &single.places, (place){i, axis});
      GS_PUSH(arena, &singles, single);
    }
  }
  return singles;
}

typedef GS_VEC(gs_graph) instances;

static int64_t drawn_size(const gs_pattern *pattern, const gs_graph *instance, place at) {
  const char *name = pattern->body.inputs.items[at.input].name;
  const gs_tensor *filled = gs_find_tensor(&instance->initializers, name);
  return filled ? filled->dims.items[at.axis] : gs_find_value(&instance->inputs, name)->type.dims.items[at.axis].size;
}

// Dimensions that broadcast count as tied; but a constant that has a 1 is likely meant to broadcast.
static bool are_tied(const gs_pattern *pattern, const instances *drawn, const tie *a, const tie *b) {
  bool tied = a->variable.value == b->variable.value, met = a->variable.value > 1;
  bool may_broadcast = met || (!pattern->body.inputs.items[a->places.items[0].input].is_const &&
                               !pattern->body.inputs.items[b->places.items[0].input].is_const);
  GS_EACH (instance, *drawn) {
    int64_t first = drawn_size(pattern, instance, a->places.items[0]);
    int64_t second = drawn_size(pattern, instance, b->places.items[0]);
    tied &= first == second || (may_broadcast && (first == 1 || second == 1));
    met |= first == second && first > 1;
  }
  return tied && met;
}

// Appends the ties among the dimensions of size 1, or among the larger ones, while the others stay as they are.
static void find_ties(gs_sketch *sketch, bool ones, ties *found) {
  gs_arena *arena = sketch->arena;
  ties singles = single_dims(arena, sketch->pattern, ones);
  const gs_pattern *loose = with_variables(arena, sketch->pattern, singles.items, singles.count);
  instances drawn = {0};
  gs_graph instance;
  for (int i = 0; singles.count > 1 && i < DRAWS_FOR_TIES &&
                  gs_draw_instance(sketch, arena, loose, &(gs_experiment){0}, &instance);
       i++)
    GS_PUSH(arena, &drawn, instance);
  GS_EACH (single, singles) {
    tie *joined = NULL;
    GS_EACH (earlier, *found)
      if (!joined && are_tied(loose, &drawn, earlier, single))
        joined = earlier;
    single->variable.name = dim_name(arena, found->count);
    if (joined)
      GS_PUSH(arena, &joined->places, single->places.items[0]);
    else
      GS_PUSH(arena, found, *single);
  }
}

static const char *differs(gs_arena *arena, gs_size variable) {
  return gs_format(arena, "%s != %" PRId64, variable.name, variable.value);
}

static const gs_expr *linked_list(gs_arena *arena, const gs_expr *list, gs_size variable, bool *linked) {
  gs_expr *copy = gs_duplicate(arena, list, 1, sizeof *list);
  GS_UNSHARE(arena, &copy->operands);
  GS_EACH (item, copy->operands)
    if ((*item)->kind == GS_EXPR_INT && (*item)->integer == variable.value) {
      *item = gs_expr_named(arena, GS_EXPR_NAME, variable.name);
      *linked = true;
    }
  return copy;
}

// Tries the variable also in the place of each integer that has its size, as in the target of a Reshape.
static bool try_linking(gs_sketch *sketch, const gs_pattern *pattern, gs_size variable) {
  gs_arena *arena = sketch->arena;
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  bool linked = false;
  GS_EACH (input, copy->body.inputs)
    if (input->fill && input->fill->kind == GS_EXPR_LIST)
      input->fill = linked_list(arena, input->fill, variable, &linked);
  GS_EACH (node, copy->body.nodes)
    GS_EACH (attr, node->attrs)
      if (variable.value > 1 && attr->kind == GS_ATTR_INT && !attr->expr && attr->ints.items[0] == variable.value) {
        *attr = (gs_attr){attr->name, .expr = gs_expr_named(arena, GS_EXPR_NAME, variable.name)};
        linked = true;
      }
  return linked && gs_try_step(sketch, copy, differs(arena, variable)) == GS_ALL_FIRE;
}

static bool try_with_when(gs_sketch *sketch, const gs_pattern *pattern, gs_size variable, const char *condition) {
  return gs_try_step(sketch, gs_with_when(sketch->arena, pattern, condition), differs(sketch->arena, variable)) ==
         GS_ALL_FIRE;
}

// Passes often make an exception of size 1, or want whole vectors of some width.
static bool try_restricting(gs_sketch *sketch, const gs_pattern *pattern, gs_size variable) {
  gs_arena *arena = sketch->arena;
  if (variable.value == 1)
    return false;
  if (try_with_when(sketch, pattern, variable, gs_format(arena, "%s >= 2", variable.name)))
    return true;
  for (int64_t width = 2; width <= SIZE_OF_A_TOY && variable.value % width == 0; width *= 2)
    if (try_with_when(sketch, pattern, variable, gs_format(arena, "%s %% %" PRId64 " == 0", variable.name, width)))
      return true;
  return false;
}

// A variable that can have no other size yet is kept for gs_settle_dims.
static void free_tie(gs_sketch *sketch, const tie *dims, gs_freed_dims *held) {
  gs_pattern *freed = with_variables(sketch->arena, sketch->pattern, dims, 1);
  gs_sampling sampling = gs_try_step(sketch, freed, differs(sketch->arena, dims->variable));
  if (sampling == GS_NONE_DRAWN) {
    sketch->pattern = freed;
    GS_PUSH(sketch->arena, held, dims->variable);
  } else if (sampling == GS_SOME_MISS && !try_linking(sketch, freed, dims->variable)) {
    try_restricting(sketch, freed, dims->variable);
  }
}

gs_freed_dims gs_free_dims(gs_sketch *sketch) {
  gs_arena *arena = sketch->arena;
  ties all = {0};
  find_ties(sketch, false, &all);
  size_t wide = all.count;
  find_ties(sketch, true, &all);
  gs_freed_dims held = {0};
  gs_pattern *freed = with_variables(arena, sketch->pattern, all.items, wide);
  bool at_once = gs_sample(sketch, freed, (gs_experiment){.samples = 2 * sketch->samples}) == GS_ALL_FIRE;
  if (at_once)
    sketch->pattern = freed;
  // Large ones first, so that the other steps compile small models.
  for (int64_t least = SIZE_OF_A_TOY, most = INT64_MAX; most > 0; most = least, least = least > 1 ? 1 : 0)
    GS_EACH (dims, all) {
      if (dims->variable.value <= least || dims->variable.value > most)
        continue;
      if (at_once && dims->variable.value > 1)
        GS_PUSH(arena, &held, dims->variable);
      else
        free_tie(sketch, dims, &held);
    }
  return held;
}

static gs_pattern *with_size(gs_arena *arena, const gs_pattern *pattern, gs_size variable) {
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  GS_EACH (input, copy->body.inputs)
    GS_EACH (dim, input->type.dims)
      if (dim->kind == GS_DIM_NAMED && gs_same(dim->name, variable.name))
        *dim = (gs_dim){GS_DIM_FIXED, .size = variable.value};
  return copy;
}

void gs_settle_dims(gs_sketch *sketch, const gs_freed_dims *freed) {
  GS_EACH (variable, *freed) {
    gs_experiment other_size = {differs(sketch->arena, *variable), .samples = 1};
    gs_sampling sampling = gs_sample(sketch, sketch->pattern, other_size);
    if (sampling != GS_ALL_FIRE && !try_linking(sketch, sketch->pattern, *variable) &&
        (sampling == GS_NONE_DRAWN || !try_restricting(sketch, sketch->pattern, *variable)))
      sketch->pattern = with_size(sketch->arena, sketch->pattern, *variable);
  }
}

static bool starts_with_dims(const gs_type *type, const gs_dim *dims, size_t count) {
  bool same = type->dims.count >= count;
  for (size_t i = 0; same && i < count; i++)
    same = type->dims.items[i].kind == GS_DIM_NAMED && gs_same(type->dims.items[i].name, dims[i].name);
  return same;
}

static gs_strings used_names(gs_arena *arena, const gs_pattern *pattern) {
  gs_strings names = {0};
  GS_EACH (input, pattern->body.inputs) {
    gs_expr_free_names(arena, input->fill, &names);
    GS_EACH (dim, input->type.dims)
      if (dim->kind == GS_DIM_NAMED)
        GS_PUSH(arena, &names, dim->name);
  }
  GS_EACH (clause, pattern->clauses)
    gs_expr_free_names(arena, clause->expr, &names);
  GS_EACH (node, pattern->body.nodes)
    GS_EACH (attr, node->attrs)
      gs_expr_free_names(arena, attr->expr, &names);
  return names;
}

// The pattern with `S...` for the first dimensions of its first input, in every input that starts with them. NULL if
// they are not all variables, or are used in another place too.
static gs_pattern *with_pack(gs_arena *arena, const gs_pattern *pattern, size_t count) {
  const gs_dim *leading = pattern->body.inputs.items[0].type.dims.items;
  if (!starts_with_dims(&pattern->body.inputs.items[0].type, leading, count))
    return NULL;
  gs_pattern *copy = gs_copy_pattern(arena, pattern);
  GS_EACH (input, copy->body.inputs) {
    if (!starts_with_dims(&input->type, leading, count))
      continue;
    input->type.dims.items += count - 1;
    input->type.dims.capacity = input->type.dims.count -= count - 1;
    input->type.dims.items[0] = (gs_dim){GS_DIM_PACK, .expr = gs_expr_named(arena, GS_EXPR_NAME, "S")};
  }
  gs_strings names = used_names(arena, copy);
  for (size_t i = 0; i < count; i++)
    if (gs_contains(&names, leading[i].name))
      return NULL;
  return copy;
}

static gs_sampling sample_length(gs_sketch *sketch, const gs_pattern *packed, size_t length) {
  gs_experiment experiment = {gs_format(sketch->arena, "len(S) == %zu", length), (sketch->samples + 1) / 2};
  return gs_sample(sketch, packed, experiment);
}

// Goes down and up from the model's own rank, until the pass misses. Two ranks above it stand for all higher ones.
static bool try_pack(gs_sketch *sketch, gs_pattern *packed, size_t own) {
  gs_arena *arena = sketch->arena;
  size_t least = own, most = own;
  gs_sampling below = GS_ALL_FIRE, above = GS_ALL_FIRE;
  while (least > 0 && (below = sample_length(sketch, packed, least - 1)) == GS_ALL_FIRE)
    least--;
  while (most < own + 2 && (above = sample_length(sketch, packed, most + 1)) == GS_ALL_FIRE)
    most++;
  if (least == most)
    return false;
  if (below == GS_SOME_MISS)
    packed = gs_with_when(arena, packed, gs_format(arena, "len(S) >= %zu", least));
  if (above == GS_SOME_MISS)
    packed = gs_with_when(arena, packed, gs_format(arena, "len(S) <= %zu", most));
  return gs_try_step(sketch, packed, NULL) == GS_ALL_FIRE;
}

void gs_free_ranks(gs_sketch *sketch) {
  for (size_t count = sketch->pattern->body.inputs.items[0].type.dims.count; count > 0; count--) {
    gs_pattern *packed = with_pack(sketch->arena, sketch->pattern, count);
    if (packed) {
      try_pack(sketch, packed, count);
      return;
    }
  }
}
