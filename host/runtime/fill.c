// Filling and copying contiguous arrays without a kernel, so that neither costs a compile.
#include "runtime/bulk.h"
#include "runtime/profile.h"
#include "runtime/queue.h"
#include "runtime/tape.h"
#include "runtime/transfer.h"

#include <string.h>
#include <sys/param.h>

// Gives the command just enqueued its ticket, and stamps the storages that it uses.
static bool submit(cl_int status, ka_storage *written, ka_storage *read, ka_error *error) {
  if (status != CL_SUCCESS) return ka_cl_fail(error, "writing an array", status);
  written->ticket = read->ticket = written->device->submitted + 1;
  return ka_queue_submitted(written->device, error);
}

static bool enqueue_copy(ka_storage *to, size_t to_byte, ka_storage *from, size_t from_byte,
                         size_t bytes, ka_error *error) {
  cl_event *event = ka_profile_event(to->device, KA_PROFILE_COPY, "copy", bytes);
  cl_int status = clEnqueueCopyBuffer(to->device->queues[KA_LANE_MAIN], from->buffer, to->buffer,
                                      from_byte, to_byte, bytes, 0, NULL, event);
  return submit(status, to, from, error);
}

// The shortest of 1, 2, 4... bytes whose repeats make up the element, or else its size.
static size_t period(const char *element, size_t size) {
  for (size_t length = 1; size % length == 0; length *= 2)
    if (memcmp(element, element + length, size - length) == 0) return length;
  return size;
}

// For what clEnqueueFillBuffer cannot do.
static bool fill_by_doubling(const ka_array *array, const void *element, ka_error *error) {
  ka_array first = *array;
  first.ndim = 0;
  ka_array_refresh(&first);
  if (!ka_array_write(&first, element, error)) return false;
  size_t at = (size_t)ka_array_start(array), bytes = ka_array_bytes(array);
  for (size_t done = array->dtype->size; done < bytes; done *= 2)
    if (!enqueue_copy(array->storage, at + done, array->storage, at, MIN(done, bytes - done),
                      error))
      return false;
  return true;
}

bool ka_array_fill(const ka_array *array, const void *element, ka_error *error) {
  enum { LONGEST_PATTERN = 128 };
  ka_storage *storage = array->storage;
  size_t at = (size_t)ka_array_start(array), bytes = ka_array_bytes(array);
  size_t length = period(element, array->dtype->size);
  if (bytes == 0) return true;
  if (ka_recording) ka_tape_add_fill(array, element);
  if (storage->host) {
    if (!ka_storage_await(storage, error)) return false;
    double start = ka_profile_begin();
    ka_bulk_fill(storage->device, storage->host + at, bytes, element, length);
    ka_profile_end(start, KA_PROFILE_COPY, "fill", bytes);
    return true;
  }
  if (!powerof2(length) || length > LONGEST_PATTERN ||
      at + bytes > storage->device->traits.fill_limit)
    return fill_by_doubling(array, element, error);
  cl_event *event = ka_profile_event(storage->device, KA_PROFILE_COPY, "fill", bytes);
  cl_int status = clEnqueueFillBuffer(storage->device->queues[KA_LANE_MAIN], storage->buffer,
                                      element, length, at, bytes, 0, NULL, event);
  return submit(status, storage, storage, error);
}

bool ka_array_copy(const ka_array *destination, const ka_array *source, ka_error *error) {
  ka_storage *to = destination->storage, *from = source->storage;
  size_t to_byte = (size_t)ka_array_start(destination), from_byte = (size_t)ka_array_start(source);
  size_t bytes = ka_array_bytes(source);
  ka_overlap overlap = ka_array_overlap(destination, source);
  if (bytes == 0 || overlap == KA_SAME) return true;
  if (ka_recording) ka_tape_add_copy(destination, source);
  if (to->host) {
    if (!ka_storage_await(to, error) || !ka_storage_await(from, error)) return false;
    double start = ka_profile_begin();
    if (overlap == KA_DISJOINT)
      ka_bulk_copy(to->device, to->host + to_byte, from->host + from_byte, bytes);
    else
      memmove(to->host + to_byte, from->host + from_byte, bytes);
    ka_profile_end(start, KA_PROFILE_COPY, "copy", bytes);
    return true;
  }
  if (overlap == KA_DISJOINT) return enqueue_copy(to, to_byte, from, from_byte, bytes, error);
  ka_storage *between = ka_storage_new(to->device, bytes, error);
  if (!between) return false;
  bool copied = enqueue_copy(between, 0, from, from_byte, bytes, error) &&
                enqueue_copy(to, to_byte, between, 0, bytes, error);
  ka_storage_release(between);
  return copied;
}
