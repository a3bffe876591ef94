// Filling and copying arrays without a kernel, so that neither costs a compile.
#include "runtime/broadcast.h"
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

static bool are_flat(const ka_array *destination, const ka_array *source) {
  return destination->contiguous && source->contiguous && destination->size == source->size;
}

static void plan_rows(ka_walk *walk, const ka_array *destination, const ka_array *source) {
  ka_walk_plan(walk, (const ka_array *const[]){destination, source}, 2, 1, false);
}

bool ka_array_can_copy(const ka_array *destination, const ka_array *source) {
  enum { LONG_ROW = 1024 }; // bytes
  if (destination->dtype != source->dtype) return false;
  if (are_flat(destination, source)) return true;
  if (!destination->storage->host || destination->size == 0 ||
      !ka_broadcast_fits(source, destination) ||
      ka_array_overlap(destination, source) != KA_DISJOINT)
    return false;
  ka_walk walk;
  plan_rows(&walk, destination, source);
  return walk.ndim == 2 && walk.strides[0][0] == 1 && walk.strides[1][0] == 1 &&
         (size_t)walk.shape[0] * source->dtype->size >= LONG_ROW;
}

static void copy_on_host(const ka_array *destination, const ka_array *source, ka_overlap overlap) {
  ka_device *device = destination->storage->device;
  char *to = destination->storage->host + ka_array_start(destination);
  const char *from = source->storage->host + ka_array_start(source);
  if (overlap != KA_DISJOINT) {
    memmove(to, from, ka_array_bytes(source));
  } else if (are_flat(destination, source)) {
    ka_bulk_copy(device, to, from, ka_array_bytes(source));
  } else {
    const int64_t size = (int64_t)source->dtype->size;
    ka_walk walk;
    plan_rows(&walk, destination, source);
    ka_bulk_copy_rows(device, to, walk.strides[0][1] * size, from, walk.strides[1][1] * size,
                      (size_t)(walk.shape[0] * size), (size_t)walk.shape[1]);
  }
}

bool ka_array_copy(const ka_array *destination, const ka_array *source, ka_error *error) {
  ka_storage *to = destination->storage, *from = source->storage;
  size_t to_byte = (size_t)ka_array_start(destination), from_byte = (size_t)ka_array_start(source);
  size_t bytes = ka_array_bytes(destination);
  ka_overlap overlap = ka_array_overlap(destination, source);
  if (bytes == 0 || overlap == KA_SAME) return true;
  if (ka_recording) ka_tape_add_copy(destination, source);
  if (to->host) {
    if (!ka_storage_await(to, error) || !ka_storage_await(from, error)) return false;
    double start = ka_profile_begin();
    copy_on_host(destination, source, overlap);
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
