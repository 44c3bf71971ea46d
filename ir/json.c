#include "ir/json.h"

json_t *gs_json_settings(const gs_settings *settings) {
  json_t *object = json_object();
  GS_EACH (setting, *settings)
    json_object_set_new(object, setting->key, gs_json_string(setting->value));
  return object;
}

static json_t *shape_of(const gs_type *type) {
  if (type->kind != GS_TYPE_TENSOR || !type->ranked)
    return json_null();
  json_t *shape = json_array();
  GS_EACH (dim, type->dims)
    json_array_append_new(shape, dim->kind == GS_DIM_FIXED
                                     ? json_integer(dim->size)
                                     : gs_json_string(dim->kind == GS_DIM_NAMED ? dim->name : NULL));
  return shape;
}

json_t *gs_json_value(const gs_value *value) {
  const gs_type *type = &value->type;
  const char *dtype = type->kind == GS_TYPE_TENSOR && type->dtype ? gs_dtype_name(type->dtype) : NULL;
  json_t *object =
      json_pack("{s:o, s:s?, s:o}", "name", gs_json_string(value->name), "dtype", dtype, "shape", shape_of(type));
  if (type->kind != GS_TYPE_TENSOR && type->kind != GS_TYPE_NONE) {
    gs_text text = {.arena = gs_arena_root(NULL, NULL)};
    gs_print_type(&text, type);
    json_object_set_new(object, "type", gs_json_string(text.data));
    gs_arena_free(text.arena);
  }
  return object;
}

json_t *gs_json_values(const gs_values *values) {
  json_t *array = json_array();
  GS_EACH (value, *values)
    json_array_append_new(array, gs_json_value(value));
  return array;
}
