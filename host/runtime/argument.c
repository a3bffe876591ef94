#include "runtime/argument.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool ka_argument_fail(const ka_signature *signature, int position, ka_error *error,
                      const char *format, ...) {
  char message[sizeof error->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  const ka_parameter *parameter = &signature->parameters[position];
  const char *star = strstr(parameter->spelling, " *");
  const char *gap = !*parameter->name || (star && !star[2]) ? "" : " ";
  return KA_FAIL(error, "%s: argument %d (%s%s%s): %s", signature->title, position + 1,
                 parameter->spelling, gap, parameter->name, message);
}

static bool type_suits(const ka_ctype *type, const ka_dtype *wanted, const ka_dtype *given) {
  if (type->base == KA_BASE_VOID || wanted == given) return true;
  if (type->base == KA_BASE_OPAQUE) return given->id == KA_STRUCT && given->size == type->size;
  if (type->base == KA_BASE_SIGNLESS) return given->id <= KA_U64 && given->size == wanted->size;
  return wanted->id == KA_U8 && given->id == KA_BOOL;
}

bool ka_argument_check(const ka_signature *signature, int position, const ka_argument *argument,
                       const ka_device *device, ka_error *error) {
  const ka_ctype *type = &signature->parameters[position].type;
  const ka_array *array = argument->array;
  if (!array->storage)
    return ka_argument_fail(signature, position, error, "the array has been freed");
  const ka_device *own = array->storage->device;
  if (own != device)
    return ka_argument_fail(signature, position, error,
                            "the array is on device %d (%s), but the first is on device %d (%s); "
                            "copy it with a:to(device)",
                            own->position + 1, own->name, device->position + 1, device->name);
  if (type->space == KA_SPACE_CONSTANT && array->storage->bytes > device->max_constant)
    return ka_argument_fail(signature, position, error,
                            "%zu bytes are over the %" PRIu64
                            " of constant memory; make it `global const`",
                            array->storage->bytes, device->max_constant);
  if (type_suits(type, argument->dtype, array->dtype)) return true;
  if (type->base == KA_BASE_OPAQUE)
    return ka_argument_fail(signature, position, error,
                            "needs an array of structs of %zu bytes, not of %s (%zu bytes)",
                            type->size, array->dtype->name, array->dtype->size);
  return ka_argument_fail(signature, position, error,
                          "needs an array of %s (%s), not of %s (%s); convert it with astype",
                          argument->dtype->name, argument->dtype->c_name, array->dtype->name,
                          array->dtype->c_name);
}

uint64_t ka_scratch_bytes(const ka_parameter *parameter, const ka_argument *argument) {
  const ka_ctype *type = &parameter->type;
  uint64_t element = argument->dtype ? argument->dtype->size * (size_t)ka_stored_width(type)
                     : type->size    ? type->size
                                     : 1;
  uint64_t bytes;
  return __builtin_mul_overflow(element, (uint64_t)argument->count, &bytes) ? UINT64_MAX : bytes;
}

uint64_t ka_scratch_total(const ka_signature *signature, const ka_argument *arguments) {
  uint64_t total = 0;
  for (int i = 0; i < signature->count; i++)
    if (ka_takes_scratch(&signature->parameters[i]) &&
        __builtin_add_overflow(total, ka_scratch_bytes(&signature->parameters[i], &arguments[i]),
                               &total))
      return UINT64_MAX;
  return total;
}

void ka_arguments_stamp(const ka_signature *signature, const ka_argument *arguments) {
  for (int i = 0; i < signature->count; i++) {
    ka_storage *storage = arguments[i].array ? arguments[i].array->storage : NULL;
    if (storage) storage->ticket = storage->device->submitted;
  }
}
