#include "symexec/elements/elements.h"

#include "symexec/elements/arithmetic.h"

static gs_array *typed(gs_arena *arena, gs_dtype dtype, const int64_t *dims, size_t rank) {
  gs_array *array = GS_NEW(arena, gs_array);
  *array = (gs_array){GS_ARRAY_NUMBERS, dtype, {gs_duplicate(arena, dims, rank, sizeof *dims), rank, rank}};
  gs_element_count(dims, rank, &array->count);
  return array;
}

gs_array *gs_array_of_tensor(gs_arena *arena, const gs_tensor *tensor) {
  gs_array *array = typed(arena, tensor->dtype, tensor->dims.items, tensor->dims.count);
  if (!tensor->missing && gs_dtype_about(tensor->dtype)->kind != GS_CLASS_OTHER) {
    array->tensor = tensor;
    return array;
  }
  array->kind = GS_ARRAY_UNKNOWN;
  array->reason = tensor->missing ? "a tensor's data is missing"
                                  : gs_format(arena, "formulas do not read %s", gs_dtype_name(tensor->dtype));
  return array;
}

gs_array *gs_array_of_numbers(gs_arena *arena, gs_dtype dtype, const int64_t *dims, size_t rank) {
  gs_array *array = typed(arena, dtype, dims, rank);
  array->numbers = GS_ARRAY(arena, gs_number, array->count);
  return array;
}

static gs_number element_of(const gs_tensor *tensor, size_t index) {
  return gs_dtype_is_float(tensor->dtype) ? gs_exact_real(gs_tensor_real(tensor, index))
                                          : gs_exact_integer(gs_tensor_int(tensor, index));
}

gs_number gs_number_at(const gs_array *array, size_t index) {
  return array->numbers ? array->numbers[index] : element_of(array->tensor, index);
}

gs_tensor gs_array_tensor(gs_arena *arena, const gs_array *array, const char *name) {
  gs_tensor tensor = gs_tensor_new(arena, name, array->dtype, array->dims.items, array->dims.count);
  bool real = gs_dtype_is_float(array->dtype);
  for (size_t i = 0; i < array->count; i++) {
    gs_number number = gs_number_at(array, i);
    if (real)
      gs_tensor_set_real(&tensor, i, number.value);
    else
      gs_tensor_set_int(&tensor, i, number.integer);
  }
  return tensor;
}

bool gs_array_admits(const gs_array *array, const gs_tensor *tensor, size_t index) {
  gs_number number = gs_number_at(array, index), found = element_of(tensor, index);
  return gs_numbers_meet(array->dtype, number, found);
}
