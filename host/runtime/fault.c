#include "runtime/fault.h"

#include "runtime/recipe.h"

#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = KA_SINK_OFFSET + KA_SINK_BYTES, PAGE_BYTES = 4096 };

struct ka_faults {
  _Alignas(PAGE_BYTES) union {
    ka_fault_record record;
    char bytes[BUFFER_BYTES];
  } host;             // the buffer itself where memory is shared, else a copy of it
  ka_storage storage; // not from the pool
  ka_instance *watched;
  uint32_t last_tag;
};

static bool open_faults(ka_device *device, ka_error *error) {
  struct ka_faults *faults = aligned_alloc(PAGE_BYTES, sizeof *faults);
  if (!faults) return KA_FAIL(error, "out of memory");
  memset(faults, 0, sizeof *faults);
  cl_int status;
  cl_mem_flags flags = device->traits.shared_memory ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
  faults->storage.host = faults->host.bytes;
  faults->storage.buffer =
      clCreateBuffer(device->context, flags, BUFFER_BYTES, &faults->host, &status);
  if (status != CL_SUCCESS) {
    free(faults);
    ka_cl_fail(error, "making the fault record", status);
    return false;
  }
  device->faults = faults;
  return true;
}

const ka_storage *ka_fault_watch(ka_instance *instance, const char *label, ka_error *error) {
  ka_device *device = instance->reading->device;
  if (!device->faults && !open_faults(device, error)) return NULL;
  struct ka_faults *faults = device->faults;
  if (!instance->tag) {
    instance->tag = ++faults->last_tag;
    instance->next_watched = faults->watched;
    faults->watched = instance;
    ka_recipe_retain(instance->reading->recipe);
  }
  instance->label[0] = '\0';
  if (label) strncat(instance->label, label, sizeof instance->label - 1);
  return &faults->storage;
}

static void stop_watching(struct ka_faults *faults) {
  for (ka_instance *instance; (instance = faults->watched);) {
    faults->watched = instance->next_watched;
    instance->tag = 0;
    ka_recipe_release(instance->reading->recipe);
  }
  faults->last_tag = 0;
}

static void describe(const struct ka_faults *faults, ka_fault_record record, ka_error *error) {
  const ka_instance *instance = faults->watched;
  while (instance && instance->tag != record.tag) instance = instance->next_watched;
  if (!instance || record.site == 0 ||
      record.site >= (uint32_t)instance->reading->unit->site_count) {
    ka_error_set(error, "a kernel wrote outside its arrays, through a pointer that is not checked");
    return;
  }
  ka_text text = {0};
  ka_site_describe(instance->reading->unit, (int)record.site, record.index, record.length,
                   *instance->label ? instance->label : NULL, &text);
  ka_error_set(error, "%s", ka_text_string(&text));
  ka_text_free(&text);
}

bool ka_fault_check(ka_device *device, ka_error *error) {
  struct ka_faults *faults = device->faults;
  if (!faults || !faults->watched) return true;
  ka_fault_record *record = &faults->host.record;
  cl_command_queue queue = device->queues[KA_LANE_MAIN];
  const bool is_copy = !device->traits.shared_memory;
  cl_int status = is_copy ? clEnqueueReadBuffer(queue, faults->storage.buffer, CL_TRUE, 0,
                                                sizeof *record, record, 0, NULL, NULL)
                          : CL_SUCCESS;
  if (status != CL_SUCCESS) return ka_cl_fail(error, "reading the fault record", status);
  const bool sound = record->tag == 0;
  if (!sound) {
    describe(faults, *record, error);
    *record = (ka_fault_record){0};
    if (is_copy)
      clEnqueueWriteBuffer(queue, faults->storage.buffer, CL_TRUE, 0, sizeof *record, record, 0,
                           NULL, NULL);
  }
  stop_watching(faults);
  return sound;
}

void ka_fault_close(ka_device *device) {
  if (!device->faults) return;
  stop_watching(device->faults);
  clReleaseMemObject(device->faults->storage.buffer);
  free(device->faults);
  device->faults = NULL;
}
