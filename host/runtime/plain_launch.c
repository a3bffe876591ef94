// Launching a plain kernel: clEnqueueNDRangeKernel, after the checks that drivers leave out.
#include "runtime/plain.h"
#include "runtime/transfer.h"

#include <stdio.h>

static bool check_range(const ka_plain_kernel *kernel, const ka_ndrange *range, ka_error *error) {
  const ka_device *device = kernel->entry.device;
  const char *title = kernel->signature.title;
  size_t required[3] = {0};
  clGetKernelWorkGroupInfo(kernel->entry.kernel, device->ids[KA_LANE_MAIN],
                           CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
  uint64_t size = 1;
  double groups = 1;
  for (cl_uint d = 0; d < 3; d++) {
    const size_t items = d < range->ndims ? range->items[d] : 1,
                 group = d < range->ndims ? range->group[d] : 1;
    if (required[0] && required[d] != group)
      return KA_FAIL(error, "%s requires group = {%zu, %zu, %zu}", title, required[0], required[1],
                     required[2]);
    groups *= (double)items / (double)(group ? group : 1);
    if (items > device->traits.max_launch_items || (group && groups > INT32_MAX))
      return KA_FAIL(
          error,
          "%s: `global` is too large for one launch on this device; ka.kernel splits such a range",
          title);
    if (!group) continue;
    if (!ka_check_group_limit(group, device->max_group_extent[d], title, error)) return false;
    if (items % group)
      return KA_FAIL(error, "%s: the global size %zu is not a multiple of the group size %zu",
                     title, items, group);
    size *= group;
  }
  return ka_check_group_limit(size, kernel->entry.max_group_size, title, error);
}

static bool check_array(const ka_plain_kernel *kernel, const ka_argument *arguments, int position,
                        ka_error *error) {
  const ka_signature *signature = &kernel->signature;
  const ka_array *array = arguments[position].array;
  if (!ka_argument_check(signature, position, &arguments[position], kernel->entry.device, error))
    return false;
  if (!array->contiguous)
    return ka_argument_fail(signature, position, error,
                            "this view is strided, not contiguous; pass a:contiguous()");
  for (int i = 0; i < position; i++) {
    const ka_array *other = arguments[i].array;
    if (other && (other->offset || array->offset) &&
        (signature->parameters[i].written || signature->parameters[position].written) &&
        ka_array_overlap(other, array) == KA_OVERLAPPING)
      return ka_argument_fail(signature, position, error,
                              "this view overlaps argument %d, and one is written; pass a:copy()",
                              i + 1);
  }
  return true;
}

// A plain kernel takes no offsets, and sub-buffers fail at unaligned ones, so a view that starts
// within its storage goes through a copy. One view passed twice shares it.
static bool stage(ka_argument *arguments, const ka_argument *given, int position, ka_array *copies,
                  ka_error *error) {
  const ka_array *view = given[position].array;
  for (int i = 0; i < position; i++)
    if (copies[i].storage && ka_array_overlap(given[i].array, view) == KA_SAME) {
      arguments[position].array = &copies[i];
      return true;
    }
  arguments[position].array = &copies[position];
  return ka_array_new(&copies[position], view->storage->device, view->dtype, view->ndim,
                      view->shape, error) &&
         ka_array_copy(&copies[position], view, error);
}

static bool enqueue(ka_plain_kernel *kernel, const ka_ndrange *range, const ka_argument *arguments,
                    ka_error *error) {
  ka_entry *entry = &kernel->entry;
  for (int i = 0; i < kernel->signature.count; i++) {
    const ka_parameter *parameter = &kernel->signature.parameters[i];
    const ka_argument *argument = &arguments[i];
    cl_int status = argument->array ? ka_set_buffer(entry, i, argument->array->storage->buffer)
                    : ka_takes_scratch(parameter)
                        ? ka_set_scratch(entry, i, ka_scratch_bytes(parameter, argument))
                        : ka_set_value(entry, i, argument->value, argument->bytes);
    if (status != CL_SUCCESS) return ka_cl_fail(error, "setting a kernel's arguments", status);
  }
  fflush(stdout); // the kernel may print, past stdio
  bool started = ka_enqueue(entry, range, kernel->name, error);
  ka_arguments_stamp(&kernel->signature, arguments);
  return started;
}

static bool enqueue_staged(ka_plain_kernel *kernel, const ka_ndrange *range,
                           const ka_argument *given, ka_error *error) {
  const int count = kernel->signature.count;
  ka_argument arguments[KA_MAX_PARAMETERS];
  ka_array copies[KA_MAX_PARAMETERS];
  bool done = true;
  for (int i = 0; i < count; i++) {
    arguments[i] = given[i];
    copies[i].storage = NULL;
    if (done && given[i].array && given[i].array->offset)
      done = stage(arguments, given, i, copies, error);
  }
  done = done && enqueue(kernel, range, arguments, error);
  for (int i = 0; i < count; i++) {
    if (done && arguments[i].array != given[i].array && kernel->signature.parameters[i].written)
      done = ka_array_copy(given[i].array, arguments[i].array, error);
  }
  for (int i = 0; i < count; i++)
    if (copies[i].storage) ka_array_free(&copies[i]);
  return done;
}

bool ka_plain_launch(ka_plain_kernel *kernel, const ka_ndrange *range, const ka_argument *given,
                     ka_error *error) {
  const ka_signature *signature = &kernel->signature;
  for (int i = 0; i < signature->count; i++)
    if (given[i].array && !check_array(kernel, given, i, error)) return false;
  const uint64_t scratch = ka_scratch_total(signature, given);
  if (!check_range(kernel, range, error) ||
      !ka_check_local_limit(kernel->entry.device,
                            scratch + (scratch < UINT64_MAX / 2 ? kernel->entry.static_local : 0),
                            signature->title, error))
    return false;
  for (cl_uint d = 0; d < range->ndims; d++)
    if (range->items[d] == 0) return true;
  return enqueue_staged(kernel, range, given, error);
}
