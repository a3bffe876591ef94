// Reads and writes. With shared memory they are plain copies. Otherwise the driver moves a view's
// elements in the order that they lie on the device, and the host puts them in row-major order.
#include "runtime/transfer.h"
#include "runtime/bulk.h"
#include "runtime/profile.h"
#include "runtime/queue.h"
#include "runtime/tape.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// One dimension, of an array and of the packed copy that it is read to or written from.
typedef struct {
  int64_t length, stride, packed_stride; // the strides count bytes
} axis;

static inline void copy_spaced(char *to, int64_t to_step, const char *from, int64_t from_step,
                               int64_t count, size_t size) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, size);
}

// The cases let the compiler turn each memcpy into one move.
static void copy_run(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                     size_t size) {
  switch (size) {
  case 1: copy_spaced(to, to_step, from, from_step, count, 1); break;
  case 2: copy_spaced(to, to_step, from, from_step, count, 2); break;
  case 4: copy_spaced(to, to_step, from, from_step, count, 4); break;
  case 8: copy_spaced(to, to_step, from, from_step, count, 8); break;
  default: copy_spaced(to, to_step, from, from_step, count, size);
  }
}

// Elements as axes around a run of adjacent bytes.
typedef struct {
  int count;
  axis axes[KA_MAX_DIMS];
  size_t run;
} walk;

static walk plan_walk(const ka_array *array) {
  ka_array simple;
  ka_array_simplify(array, &simple);
  int64_t size = (int64_t)array->dtype->size, packed = size;
  walk plan = {.count = simple.ndim, .run = (size_t)size};
  for (int d = simple.ndim - 1; d >= 0; d--) {
    plan.axes[d] = (axis){simple.shape[d], simple.strides[d] * size, packed};
    packed *= simple.shape[d];
  }
  if (plan.count > 0 && plan.axes[plan.count - 1].stride == size)
    plan.run *= (size_t)plan.axes[--plan.count].length;
  if (plan.count == 0) plan.axes[plan.count++] = (axis){1, (int64_t)plan.run, (int64_t)plan.run};
  return plan;
}

// Along the last axis, from `first` and for `count` runs.
static void copy_line(const walk *plan, int64_t first, int64_t count, char *spread, char *packed,
                      ka_access access) {
  const axis *along = &plan->axes[plan->count - 1];
  spread += first * along->stride;
  packed += first * along->packed_stride;
  if (access == KA_READ)
    copy_run(packed, along->packed_stride, spread, along->stride, count, plan->run);
  else
    copy_run(spread, along->stride, packed, along->packed_stride, count, plan->run);
}

// The last two axes. Where they are transposed, it goes tile by tile, so that the cache lines
// that one row touches are still there for the next.
static void copy_plane(const walk *plan, char *spread, char *packed, ka_access access) {
  enum { TILE_ROWS = 256, TILE_COLUMNS = 32 };
  const axis *rows = &plan->axes[plan->count - 2], *columns = rows + 1;
  int64_t width = llabs(rows->stride) < llabs(columns->stride) ? TILE_COLUMNS : columns->length;
  for (int64_t top = 0; top < rows->length; top += TILE_ROWS)
    for (int64_t left = 0; left < columns->length; left += width)
      for (int64_t i = top; i < MIN(top + TILE_ROWS, rows->length); i++)
        copy_line(plan, left, MIN(width, columns->length - left), spread + i * rows->stride,
                  packed + i * rows->packed_stride, access);
}

static void walk_host(const walk *plan, int d, char *spread, char *packed, ka_access access) {
  const axis *along = &plan->axes[d];
  if (d == plan->count - 1)
    copy_line(plan, 0, along->length, spread, packed, access);
  else if (d == plan->count - 2)
    copy_plane(plan, spread, packed, access);
  else
    for (int64_t i = 0; i < along->length; i++)
      walk_host(plan, d + 1, spread + i * along->stride, packed + i * along->packed_stride, access);
}

// Makes the outer axis with the shortest steps the one that copy_plane pairs with the last.
static void pair_axes(walk *plan) {
  for (int d = 0, paired = plan->count - 2; d < paired; d++) {
    axis outer = plan->axes[d];
    if (llabs(outer.stride) >= llabs(plan->axes[paired].stride)) continue;
    plan->axes[d] = plan->axes[paired];
    plan->axes[paired] = outer;
  }
}

// Between `packed` and the array's elements, in host memory whose start is `base`.
static void move_on_host(const ka_array *array, char *base, void *packed, ka_access access) {
  char *first = base + ka_array_start(array);
  if (!array->contiguous) {
    walk plan = plan_walk(array);
    pair_axes(&plan);
    walk_host(&plan, 0, first, packed, access);
  } else if (access == KA_READ) {
    ka_bulk_copy(array->storage->device, packed, first, ka_array_bytes(array));
  } else {
    ka_bulk_copy(array->storage->device, first, packed, ka_array_bytes(array));
  }
}

static cl_int move_run(const ka_storage *storage, size_t at, size_t bytes, char *packed,
                       ka_access access) {
  cl_command_queue queue = storage->device->queues[KA_LANE_MAIN];
  if (access == KA_READ)
    return clEnqueueReadBuffer(queue, storage->buffer, CL_TRUE, at, bytes, packed, 0, NULL, NULL);
  return clEnqueueWriteBuffer(queue, storage->buffer, CL_TRUE, at, bytes, packed, 0, NULL, NULL);
}

static cl_int move_rows(const ka_storage *storage, size_t at, size_t width, const axis *rows,
                        char *packed, ka_access access) {
  cl_command_queue queue = storage->device->queues[KA_LANE_MAIN];
  size_t pitch = (size_t)rows->stride;
  size_t origin[] = {at % pitch, at / pitch, 0}, host_origin[] = {0, 0, 0};
  size_t region[] = {width, (size_t)rows->length, 1};
  if (access == KA_READ)
    return clEnqueueReadBufferRect(queue, storage->buffer, CL_TRUE, origin, host_origin, region,
                                   pitch, 0, width, 0, packed, 0, NULL, NULL);
  return clEnqueueWriteBufferRect(queue, storage->buffer, CL_TRUE, origin, host_origin, region,
                                  pitch, 0, width, 0, packed, 0, NULL, NULL);
}

// Whether the runs along an axis make a rectangle that every driver takes: no row wraps around
// the pitch, and the pitch fits 31 bits.
static bool is_rectangle(const axis *rows, size_t at, size_t width) {
  return rows->length > 1 && rows->stride > 0 && rows->stride <= INT32_MAX &&
         at % (size_t)rows->stride + width <= (size_t)rows->stride;
}

static cl_int walk_device(const ka_storage *storage, const walk *plan, int d, size_t at,
                          char *packed, ka_access access) {
  if (d == plan->count) return move_run(storage, at, plan->run, packed, access);
  const axis *along = &plan->axes[d];
  if (d == plan->count - 1 && is_rectangle(along, at, plan->run))
    return move_rows(storage, at, plan->run, along, packed, access);
  cl_int status = CL_SUCCESS;
  for (int64_t i = 0; i < along->length && status == CL_SUCCESS; i++)
    status = walk_device(storage, plan, d + 1, at + (size_t)(i * along->stride),
                         packed + i * along->packed_stride, access);
  return status;
}

// The array's strides must not be negative.
static bool move_by_driver(const ka_array *array, void *packed, ka_access access, ka_error *error) {
  ka_storage *storage = array->storage;
  walk plan = plan_walk(array);
  size_t at = (size_t)ka_array_start(array);
  cl_int status = walk_device(storage, &plan, 0, at, packed, access);
  if (status != CL_SUCCESS)
    return ka_cl_fail(error, access == KA_READ ? "reading an array" : "writing an array", status);
  if (access == KA_READ) return true;
  // A blocking write has only taken its copy when it returns.
  storage->ticket = storage->device->submitted + 1;
  return ka_queue_submitted(storage->device, error);
}

// `sorted` is the array's elements in the order of their addresses. `image` is the array as it
// appears in a packed copy of `sorted`.
static void sort_axes(const ka_array *array, ka_array *sorted, ka_array *image) {
  int order[KA_MAX_DIMS] = {0};
  for (int d = 0; d < array->ndim; d++) {
    int at = d;
    for (; at > 0 && llabs(array->strides[order[at - 1]]) < llabs(array->strides[d]); at--)
      order[at] = order[at - 1];
    order[at] = d;
  }
  *sorted = *image = *array;
  image->offset = 0;
  int64_t packed = 1;
  for (int at = array->ndim - 1; at >= 0; at--) {
    int d = order[at];
    int64_t length = array->shape[d], stride = array->strides[d];
    sorted->shape[at] = length;
    sorted->strides[at] = llabs(stride);
    image->strides[d] = stride < 0 ? -packed : packed;
    if (stride < 0) {
      sorted->offset += stride * (length - 1);
      image->offset += packed * (length - 1);
    }
    packed *= length;
  }
  ka_array_refresh(sorted);
  ka_array_refresh(image);
}

static bool move_on_device(const ka_array *array, void *packed, ka_access access, ka_error *error) {
  ka_array sorted, image;
  sort_axes(array, &sorted, &image);
  if (image.contiguous) return move_by_driver(&sorted, packed, access, error);
  ka_staging staging;
  if (!ka_staging_acquire(&staging, array->storage->device, ka_array_bytes(array), error))
    return false;
  if (access == KA_WRITE) move_on_host(&image, staging.data, packed, access);
  bool moved = move_by_driver(&sorted, staging.data, access, error);
  if (moved && access == KA_READ) move_on_host(&image, staging.data, packed, access);
  ka_staging_release(&staging);
  return moved;
}

static bool move(const ka_array *array, void *packed, ka_access access, ka_error *error) {
  if (array->size == 0) return true;
  double start = ka_profile_begin();
  bool moved = true;
  if (array->storage->host)
    move_on_host(array, array->storage->host, packed, access);
  else
    moved = move_on_device(array, packed, access, error);
  ka_profile_end(start, KA_PROFILE_COPY, access == KA_READ ? "download" : "upload",
                 ka_array_bytes(array));
  return moved;
}

// Whatever is shown to the user waits for all work. A write waits only for the storage's own;
// the driver orders it by itself, but a profile should not count the wait as part of it.
static bool await(const ka_storage *storage, int access, ka_error *error) {
  if (access & KA_READ) return ka_queue_wait(storage->device, error);
  if (storage->host) return ka_storage_await(storage, error);
  return !ka_profiling || ka_queue_drain(storage->device, error);
}

bool ka_array_read(const ka_array *array, void *destination, ka_error *error) {
  if (ka_recording) ka_tape_add_read(array);
  // The driver's read is a wait in itself, so going first saves a round trip to the device. That
  // wait cannot be interrupted, and a profile would count it as part of the read.
  if (!array->storage->host && !ka_queue_interruptible() && !ka_profiling)
    return move(array, destination, KA_READ, error) && await(array->storage, KA_READ, error);
  return await(array->storage, KA_READ, error) && move(array, destination, KA_READ, error);
}

bool ka_array_write(const ka_array *array, const void *source, ka_error *error) {
  if (ka_recording) ka_tape_add_traffic();
  return await(array->storage, KA_WRITE, error) && move(array, (void *)source, KA_WRITE, error);
}

bool ka_array_map(const ka_array *array, int access, ka_mapping *mapping, ka_error *error) {
  ka_storage *storage = array->storage;
  *mapping = (ka_mapping){.access = access};
  if (ka_recording) ka_tape_add_traffic();
  if (!await(storage, access, error)) return false;
  if (storage->host && array->contiguous) {
    mapping->data = storage->host + ka_array_start(array);
  } else {
    if (!ka_staging_acquire(&mapping->staging, storage->device, ka_array_bytes(array), error))
      return false;
    if (access & KA_READ && !move(array, mapping->staging.data, KA_READ, error)) {
      ka_staging_release(&mapping->staging);
      return false;
    }
    mapping->data = mapping->staging.data;
  }
  ka_array_share(&mapping->array, array);
  return true;
}

bool ka_array_unmap(ka_mapping *mapping, ka_error *error) {
  bool written = true;
  if (mapping->staging.data) {
    if (mapping->access & KA_WRITE) written = ka_array_write(&mapping->array, mapping->data, error);
    ka_staging_release(&mapping->staging);
  }
  ka_array_free(&mapping->array);
  mapping->data = NULL;
  return written;
}
