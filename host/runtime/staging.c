#include "runtime/staging.h"
#include "runtime/pages.h"

// Below the least, pinning gains nothing; above the most, it would lock up too much of the host.
enum { LEAST_PINNED = 64 << 10, MOST_PINNED = 256 << 20, SPARES = 4 };

// New pages cost more than the copy into them, so plain areas up to this size are kept too.
enum { MOST_KEPT = 16 << 20 };

static ka_staging spares[SPARES];

static void destroy(ka_staging *staging) {
  if (!staging->pinned) {
    ka_pages_free(staging->data, staging->capacity, staging->is_mapped);
  } else if (staging->device->context) {
    cl_command_queue queue = staging->device->queues[KA_LANE_MAIN];
    clEnqueueUnmapMemObject(queue, staging->pinned, staging->data, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(staging->pinned);
  }
  *staging = (ka_staging){0};
}

static bool reuse(ka_staging *staging, const ka_device *device, size_t bytes) {
  ka_staging *best = NULL;
  for (ka_staging *spare = spares; spare < spares + SPARES; spare++)
    if (spare->device == device && spare->capacity >= bytes &&
        (!best || spare->capacity < best->capacity))
      best = spare;
  if (!best) return false;
  *staging = *best;
  *best = (ka_staging){0};
  return true;
}

static bool pin(ka_staging *staging, ka_device *device, size_t bytes) {
  size_t capacity = LEAST_PINNED;
  while (capacity < bytes) capacity *= 2;
  cl_mem pinned = clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, capacity, NULL, NULL);
  if (!pinned) return false;
  void *data = clEnqueueMapBuffer(device->queues[KA_LANE_MAIN], pinned, CL_TRUE,
                                  CL_MAP_READ | CL_MAP_WRITE, 0, capacity, 0, NULL, NULL, NULL);
  if (!data) {
    clReleaseMemObject(pinned);
    return false;
  }
  *staging = (ka_staging){data, capacity, device, .pinned = pinned};
  return true;
}

bool ka_staging_acquire(ka_staging *staging, ka_device *device, size_t bytes, ka_error *error) {
  bool worth_pinning =
      !device->traits.shared_memory && bytes >= LEAST_PINNED && bytes <= MOST_PINNED;
  if (reuse(staging, device, bytes) || (worth_pinning && pin(staging, device, bytes))) return true;
  size_t capacity = bytes ? bytes : 1;
  *staging = (ka_staging){.capacity = capacity, .device = device};
  staging->data = ka_pages_new(capacity, &staging->is_mapped);
  return staging->data ||
         KA_FAIL(error, "out of memory for a copy of %zu bytes on the host", bytes);
}

// The largest areas are the ones kept.
void ka_staging_release(ka_staging *staging) {
  ka_staging *smallest = spares;
  for (ka_staging *spare = spares; spare < spares + SPARES; spare++)
    if (spare->capacity < smallest->capacity) smallest = spare;
  const bool is_kept = staging->pinned || staging->capacity <= MOST_KEPT;
  if (is_kept && staging->capacity > smallest->capacity) {
    ka_staging displaced = *smallest;
    *smallest = *staging;
    *staging = displaced;
  }
  destroy(staging);
}

void ka_staging_close(ka_device *device) {
  for (ka_staging *spare = spares; spare < spares + SPARES; spare++)
    if (spare->device == device) destroy(spare);
}
