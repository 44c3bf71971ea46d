#include "jobs/tune/primitives.h"

#include "frontend/builtin.h"
#include "frontend/frontend.h"
#include "worker/service/protocol.h"

static const char *const prefixes[GS_PLACES] = {"outer_", "inner_", "tile_",   "reduction_",
                                                "copy_",  "block_", "session_"};

typedef struct named_fact {
  const char *name;
  gs_val value;
} named_fact;

typedef GS_VEC(named_fact) named_facts;

static named_facts facts_at(gs_path *path, gs_place place, const gs_nest_facts *facts) {
  const gs_hardware *hardware = facts->hardware;
  const named_fact all[] = {{"cores", gs_int_val(gs_const(hardware->cores))}, // the only one of a session
                            {"cpu", gs_string_val(path, hardware->cpu ? hardware->cpu : "")},
                            {"registers", gs_int_val(gs_const(hardware->registers))},
                            {"l1_bytes", gs_int_val(gs_const(hardware->l1_bytes))},
                            {"l2_bytes", gs_int_val(gs_const(hardware->l2_bytes))},
                            {"element", gs_string_val(path, facts->dtype ? facts->dtype : "")},
                            {"lanes", gs_int_val(gs_const(facts->lanes))},
                            {"outer", gs_int_val(facts->outer)},
                            {"depth", gs_int_val(facts->depth)},
                            {"height", gs_int_val(facts->height)},
                            {"width", gs_int_val(facts->width)},
                            {"extent", gs_int_val(facts->extent)}}; // only of a copy
  size_t count = place == GS_AT_SESSION ? 1 : GS_COUNT(all) - (place != GS_AT_COPY);
  return (named_facts){gs_duplicate(path->arena, all, count, sizeof *all), count, count};
}

static bool check_parameters(gs_arena *arena, const gs_primitive *primitive, gs_diags *diags) {
  named_facts facts = facts_at(gs_path_new(arena, NULL), primitive->place, &(gs_nest_facts){&(gs_hardware){0}});
  gs_strings names = {0};
  GS_EACH (fact, facts)
    GS_PUSH(arena, &names, fact->name);
  GS_EACH (parameter, primitive->definition->parameters)
    if (!gs_contains(&names, *parameter))
      return gs_error(diags, primitive->definition->span, "'%s' takes '%s', but the facts at its place are: %s",
                      primitive->definition->name, *parameter, gs_join(arena, &names, ", "));
  return true;
}

static bool add_unit(gs_arena *arena, const gs_unit *unit, gs_primitives *primitives, size_t *added, gs_diags *diags) {
  gs_rulebook *book = gs_rulebook_new(arena, primitives->rules);
  if (!gs_rulebook_add(book, unit, diags))
    return false;
  primitives->rules = book;
  *added = 0;
  GS_EACH (definition, unit->defs)
    for (gs_place place = 0; place < GS_PLACES; place++) {
      if (!gs_starts_with((*definition)->name, prefixes[place]))
        continue;
      const gs_primitive primitive = {*definition, place};
      if (!check_parameters(arena, &primitive, diags))
        return false;
      GS_KEEP(old, primitives->list, !gs_same(old->definition->name, (*definition)->name));
      GS_PUSH(arena, &primitives->list, primitive);
      ++*added;
    }
  return true;
}

bool gs_load_primitives(gs_arena *arena, const gs_rulebook *rules, const char *target, const gs_strings *paths,
                        gs_primitives *primitives, gs_diags *diags) {
  *primitives = (gs_primitives){rules};
  gs_unit builtin = {0};
  size_t added;
  if (!gs_load_builtin(arena, gs_format(arena, GS_TARGET_FILES "%s/tuning.gs", target), &builtin, diags) ||
      !add_unit(arena, &builtin, primitives, &added, diags))
    return false;
  GS_EACH (path, *paths) {
    gs_unit unit = {0};
    if (!gs_load_path(arena, *path, &unit, diags) || !add_unit(arena, &unit, primitives, &added, diags))
      return false;
    const gs_strings names = {(const char **)prefixes, GS_PLACES};
    if (!added)
      return gs_error(diags, gs_file_span(arena, *path), "there is no primitive here: a name must start with one of %s",
                      gs_join(arena, &names, ", "));
  }
  return true;
}

static bool call(gs_path *path, const gs_primitives *primitives, const gs_primitive *primitive,
                 const gs_nest_facts *facts, gs_val *result) {
  const gs_strings *parameters = &primitive->definition->parameters;
  gs_val *arguments = GS_ARRAY(path->arena, gs_val, parameters->count);
  named_facts known = facts_at(path, primitive->place, facts);
  for (size_t i = 0; i < parameters->count; i++)
    GS_EACH (fact, known)
      if (gs_same(fact->name, parameters->items[i]))
        arguments[i] = fact->value;
  return gs_call_definition(path, primitives->rules, primitive->definition, arguments, result);
}

void gs_require_primitive(gs_path *path, const gs_primitives *primitives, const gs_primitive *primitive,
                          const gs_nest_facts *facts) {
  gs_val unused;
  call(path, primitives, primitive, facts, &unused);
}

// NULL for a value that JSON cannot hold.
static json_t *as_json(const gs_path *path, gs_val value) {
  if (value.kind == GS_VAL_REAL)
    return json_real(value.real);
  if (value.kind == GS_VAL_LIST) {
    json_t *list = json_array();
    for (size_t i = 0; i < value.list.count; i++)
      if (json_array_append_new(list, as_json(path, value.list.items[i])) != 0) {
        json_decref(list);
        return NULL;
      }
    return list;
  }
  if ((value.kind != GS_VAL_INT && value.kind != GS_VAL_BOOL && value.kind != GS_VAL_STRING) || value.term.node)
    return NULL;
  if (value.kind == GS_VAL_STRING)
    return gs_json_string(path->terms.strings.items[value.term.value]);
  return value.kind == GS_VAL_INT ? json_integer(value.term.value) : json_boolean(value.term.value);
}

static bool starts_with_a_name(const json_t *list) { return json_is_string(json_array_get(list, 0)); }

static bool has_its_form(const json_t *list, gs_place place) {
  if (place == GS_AT_SESSION)
    return starts_with_a_name(list);
  for (size_t i = 0; i < json_array_size(list); i++)
    if (!starts_with_a_name(json_array_get(list, i)))
      return false;
  return json_is_array(list);
}

json_t *gs_expand_primitive(gs_arena *arena, const gs_primitives *primitives, const gs_primitive *primitive,
                            const gs_nest_facts *facts, gs_diags *diags) {
  gs_path *path = gs_path_new(arena, NULL);
  const gs_def *definition = primitive->definition;
  gs_val result;
  bool holds = call(path, primitives, primitive, facts, &result);
  if (path->doubts.count) {
    gs_error(diags, path->doubts.items[0].span, "in '%s': %s", definition->name, path->doubts.items[0].reason);
    return NULL;
  }
  json_t *list = holds ? gs_json_keep(arena, as_json(path, result)) : NULL;
  if (!holds || has_its_form(list, primitive->place))
    return list;
  gs_error(diags, definition->span, "'%s' must give %s", definition->name,
           primitive->place == GS_AT_SESSION ? "an option and its values, such as [\"enable_mem_pattern\", false]"
                                             : "a list of steps, such as [[\"unroll\", \"$loop\"]]");
  return NULL;
}
