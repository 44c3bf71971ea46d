// Registers the kernels as torch.ops.example.*, through PyTorch's stable C interface, of which this declares what it
// needs. Each writes into a tensor that its caller has made.
#include <stdint.h>

#include "kernels.h"

typedef void boxed_kernel(uint64_t *stack, uint64_t inputs, uint64_t outputs);

int aoti_torch_library_init_def(const char *space, const char *file, uint32_t line, void **library);
int aoti_torch_library_init_impl(const char *space, const char *key, const char *file, uint32_t line, void **library);
int aoti_torch_library_def(void *library, const char *schema);
int aoti_torch_library_impl(void *library, const char *name, boxed_kernel *body);
int aoti_torch_get_data_ptr(void *tensor, void **data);
int aoti_torch_get_numel(void *tensor, int64_t *count);
int aoti_torch_delete_tensor_object(void *tensor);

static void compute(kernel *body, const uint64_t *stack) {
  void *input = (void *)stack[0], *output = (void *)stack[1], *x, *y;
  int64_t count;
  aoti_torch_get_numel(input, &count);
  aoti_torch_get_data_ptr(input, &x);
  aoti_torch_get_data_ptr(output, &y);
  body(x, y, (size_t)count);
  aoti_torch_delete_tensor_object(input);
  aoti_torch_delete_tensor_object(output);
}

#define EACH_KERNEL(DO) DO(twice) DO(share) DO(running_peak) DO(shift) DO(checksum)
#define BOX(name) \
  static void boxed_##name(uint64_t *stack, uint64_t inputs, uint64_t outputs) { compute(name, stack); }
#define REGISTER(name) \
  aoti_torch_library_def(schemas, #name "(Tensor x, Tensor(a!) y) -> ()"); \
  aoti_torch_library_impl(kernels, #name, boxed_##name);

EACH_KERNEL(BOX)

__attribute__((constructor)) static void register_kernels(void) {
  void *schemas, *kernels;
  aoti_torch_library_init_def("example", __FILE__, __LINE__, &schemas);
  aoti_torch_library_init_impl("example", "CPU", __FILE__, __LINE__, &kernels);
  EACH_KERNEL(REGISTER)
}
