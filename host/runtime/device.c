// Listing, choosing, opening and closing devices.
#include "runtime/device.h"
#include "runtime/crew.h"
#include "runtime/driver.h"
#include "runtime/fault.h"
#include "runtime/profile.h"
#include "runtime/program.h"
#include "runtime/queue.h"
#include "runtime/signals.h"
#include "runtime/staging.h"
#include "runtime/storage.h"
#include "support/text.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ka_device all[KA_MAX_DEVICES];
static int all_count;
static ka_device *current;

// The answer to a query whose type is an unsigned integer of any width; 0 if there is none.
static uint64_t ask_number(cl_device_id id, cl_device_info what) {
  union {
    uint32_t narrow;
    uint64_t wide;
  } answer = {.wide = 0};
  const size_t size = ka_driver_ask(id, what, sizeof answer, &answer);
  return size == sizeof answer.narrow ? answer.narrow : answer.wide;
}

static const char *type_name(cl_device_type type) {
  if (type & CL_DEVICE_TYPE_CPU) return "cpu";
  return type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
}

static void describe(ka_device *device, cl_platform_id platform, cl_device_id id) {
  *device = (ka_device){
      .position = (int)(device - all),
      .name = ka_driver_device_text(id, CL_DEVICE_NAME),
      .type = type_name(ask_number(id, CL_DEVICE_TYPE)),
      .platform = ka_driver_platform_text(platform, CL_PLATFORM_NAME),
      .driver = ka_driver_device_text(id, CL_DRIVER_VERSION),
      .compute_units = (int)ask_number(id, CL_DEVICE_MAX_COMPUTE_UNITS),
      .max_group_size = ask_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .local_memory = ask_number(id, CL_DEVICE_LOCAL_MEM_SIZE),
      .global_memory = ask_number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
      .max_allocation = ask_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .max_constant = ask_number(id, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
      .spirv = strstr(ka_driver_device_text(id, CL_DEVICE_IL_VERSION), "SPIR-V") != NULL,
      .platform_id = platform,
      .ids = {id},
  };
  size_t extents[KA_MAX_DEVICES] = {1, 1, 1};
  ka_driver_ask(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof extents, extents);
  memcpy(device->max_group_extent, extents, sizeof device->max_group_extent);
}

// An inline device becomes a lane of the CPU that follows it, and stands alone if none does.
static void add_platform(cl_platform_id platform) {
  cl_device_id ids[KA_MAX_DEVICES];
  int count = ka_driver_devices(platform, ids);
  for (int i = 0; i < count && all_count < KA_MAX_DEVICES; i++) {
    if (!ask_number(ids[i], CL_DEVICE_AVAILABLE)) continue;
    bool lane = i + 1 < count && ka_driver_runs_inline(platform, ids[i]) &&
                ask_number(ids[i + 1], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
    cl_device_id inline_id = lane ? ids[i++] : NULL;
    describe(&all[all_count], platform, ids[i]);
    all[all_count++].ids[KA_LANE_INLINE] = inline_id;
  }
}

static void release_context(ka_device *device) {
  for (int lane = 0; lane < KA_LANES; lane++) {
    if (device->queues[lane]) clReleaseCommandQueue(device->queues[lane]);
    device->queues[lane] = NULL;
  }
  if (device->context) clReleaseContext(device->context);
  device->context = NULL;
}

static void *close_all(void *unused) {
  for (ka_device *device = all; device < all + all_count; device++) {
    if (!device->context || !ka_queue_close(device)) continue;
    ka_error error;
    if (!ka_fault_check(device, &error)) fprintf(stderr, "kalua: %s\n", error.message);
    ka_crew_close();
    ka_fault_close(device);
    ka_program_close(device);
    ka_staging_close(device);
    ka_storage_close(device);
    release_context(device);
  }
  ka_driver_close();
  return unused;
}

// A driver's data for the exiting thread has been destroyed by now (Oclgrind would write to it),
// so the last calls are made from a new one.
static void close_at_exit(void) {
  pthread_t closer;
  if (pthread_create(&closer, NULL, close_all, NULL) == 0)
    pthread_join(closer, NULL);
  else
    close_all(NULL);
}

static bool fail_for_no_device(int platforms, ka_error *error) {
  if (platforms == 0)
    return KA_FAIL(error, "no OpenCL driver was found; install your GPU's, or PoCL for the CPU "
                          "(on Debian and Ubuntu: apt install pocl-opencl-icd)");
  return KA_FAIL(error, "the OpenCL drivers here report no device; install your GPU's driver, or "
                        "PoCL for the CPU (pocl-opencl-icd), which needs a writable cache folder "
                        "(POCL_CACHE_DIR) and a valid POCL_DEVICES if that is set");
}

// A driver that fails to describe its devices is left out, and does not hide the others.
static bool discover(ka_error *error) {
  cl_platform_id platforms[KA_MAX_PLATFORMS];
  const int platform_count = ka_driver_platforms(platforms);
  cl_int failure = ka_driver_take_trouble();
  bool decided = true;
  for (int i = 0; i < platform_count && decided; i++) {
    const int before = all_count;
    add_platform(platforms[i]);
    for (int k = before; k < all_count && decided; k++) decided = ka_traits_decide(&all[k], error);
    const cl_int trouble = ka_driver_take_trouble();
    if (trouble == CL_SUCCESS) continue;
    failure = trouble;
    all_count = before;
  }
  // Registered after the drivers' own handlers, so that it runs before them.
  atexit(close_at_exit);
  if (!decided || all_count > 0) return decided;
  return failure == CL_SUCCESS ? fail_for_no_device(platform_count, error)
                               : ka_cl_fail(error, "listing the OpenCL devices", failure);
}

bool ka_device_list(ka_device **devices, int *count, ka_error *error) {
  static bool tried, found;
  static ka_error failure;
  if (!tried) found = discover(&failure);
  tried = true;
  if (!found) return KA_FAIL(error, "%s", failure.message);
  *count = ka_device_listed(devices);
  return true;
}

int ka_device_listed(ka_device **devices) {
  *devices = all;
  return all_count;
}

// This process's number among those that Open MPI, MPICH or Slurm started on this machine, or 0.
static unsigned long local_rank(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                      "SLURM_LOCALID", NULL};
  for (const char *const *name = names; *name; name++) {
    const char *value = getenv(*name);
    if (value) return strtoul(value, NULL, 10);
  }
  return 0;
}

// The first, or a rank's own. Only one platform's count, since two drivers may offer the same GPU.
static ka_device *one_of_type(const char *type) {
  ka_device *alike[KA_MAX_DEVICES];
  unsigned count = 0;
  for (ka_device *device = all; device < all + all_count; device++)
    if (strcasecmp(device->type, type) == 0 &&
        (count == 0 || device->platform_id == alike[0]->platform_id))
      alike[count++] = device;
  return count ? alike[local_rank() % count] : NULL;
}

static ka_device *match(const char *which) {
  char *end;
  long position = strtol(which, &end, 10);
  if (!*which) return NULL;
  // A larger number is part of a name, such as 4090.
  if (!*end && position <= KA_MAX_DEVICES)
    return position >= 1 && position <= all_count ? &all[position - 1] : NULL;
  ka_device *device = one_of_type(which);
  for (int i = 0; !device && i < all_count; i++)
    if (strcasestr(all[i].name, which)) device = &all[i];
  for (int i = 0; !device && i < all_count; i++)
    if (strcasestr(all[i].platform, which)) device = &all[i];
  return device;
}

ka_device *ka_device_find(const char *which, ka_error *error) {
  ka_device *devices;
  int count;
  if (!ka_device_list(&devices, &count, error)) return NULL;
  ka_device *device = match(which);
  if (device) return device;
  ka_text list = {0};
  for (int i = 0; i < count; i++)
    ka_text_format(&list, "\n  %d: %s (%s)", i + 1, devices[i].name, devices[i].type);
  ka_error_set(error,
               "no device matches '%.80s'; give the position, type or part of the name of:%s",
               which, ka_text_string(&list));
  ka_text_free(&list);
  return NULL;
}

static cl_int create_context(ka_device *device) {
  cl_uint lanes = device->ids[KA_LANE_INLINE] ? 2 : 1;
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                        (cl_context_properties)device->platform_id, 0};
  cl_int status;
  device->context = clCreateContext(properties, lanes, device->ids, NULL, NULL, &status);
  for (cl_uint lane = 0; lane < lanes && status == CL_SUCCESS; lane++)
    status = ka_queue_open(device, (ka_lane)lane, ka_profiling);
  return status;
}

bool ka_device_open(ka_device *device, ka_error *error) {
  if (device->context) return true;
  ka_signals signals;
  ka_signals_save(&signals, true);
  cl_int status = create_context(device);
  ka_signals_restore(&signals);
  bool opened = status == CL_SUCCESS ? ka_storage_open(device, error)
                                     : ka_cl_fail(error, "opening the device", status);
  if (!opened) release_context(device);
  return opened;
}

static ka_device *choose_default(ka_error *error) {
  ka_device *devices;
  int count;
  if (!ka_device_list(&devices, &count, error)) return NULL;
  const char *which = getenv("KALUA_DEVICE");
  if (which && *which) {
    ka_device *named = ka_device_find(which, error);
    if (!named) ka_error_set(error, "KALUA_DEVICE: %s", error->message);
    return named;
  }
  ka_device *device = one_of_type("gpu");
  if (!device) device = one_of_type("cpu");
  return device ? device : devices;
}

ka_device *ka_device_current(ka_error *error) {
  if (!current) current = choose_default(error);
  return current && ka_device_open(current, error) ? current : NULL;
}

void ka_device_use(ka_device *device) {
  current = device;
}
