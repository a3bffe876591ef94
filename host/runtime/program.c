#include "runtime/program.h"

#include "runtime/profile.h"
#include "runtime/queue.h"
#include "runtime/turn.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ka_programs {
  ka_entry *first;
};

static void (*compile_observer)(const char *kernel, bool compiling);

void ka_program_observe(void (*observer)(const char *kernel, bool compiling)) {
  compile_observer = observer;
}

void ka_program_announce(const char *kernel, bool compiling) {
  if (compile_observer) compile_observer(kernel, compiling);
}

// Some drivers print "1 error generated." themselves, even for a build that the script expects to
// fail. All that matters is in the log.
static cl_int build_quietly(cl_program program, cl_device_id id, const char *flags) {
  int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0),
      nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (saved >= 0 && nowhere >= 0) dup2(nowhere, STDERR_FILENO);
  cl_int status = clBuildProgram(program, 1, &id, flags, NULL, NULL);
  if (saved >= 0) dup2(saved, STDERR_FILENO);
  if (saved >= 0) close(saved);
  if (nowhere >= 0) close(nowhere);
  return status;
}

static void read_log(cl_program program, cl_device_id id, ka_text *log) {
  size_t bytes = 0;
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
  char *text = calloc(bytes + 1, 1);
  if (text &&
      clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, bytes, text, NULL) == CL_SUCCESS)
    ka_text_put(log, text);
  free(text);
}

static bool build(const ka_entry *entry, const char *flags, ka_text *log, ka_error *error) {
  ka_device *device = entry->device;
  // The driver's threads read the environment, so it may change only while they rest.
  if (device->traits.compiles_at_launch && !ka_queue_drain(device, error)) return false;
  const int turn = ka_turn_begin(&device->traits, entry->key);
  ka_traits_begin_compile(&device->traits);
  cl_int status = build_quietly(entry->program, device->ids[entry->lane], flags);
  ka_traits_end_compile(&device->traits);
  ka_turn_end(turn);
  if (status == CL_SUCCESS) return true;
  read_log(entry->program, device->ids[entry->lane], log);
  return ka_cl_fail(error, "building the program", status);
}

bool ka_program_compile(const ka_entry *entry, const char *flags, const char *title, ka_text *log,
                        ka_error *error) {
  const double start = ka_profile_begin();
  ka_program_announce(title, true);
  bool built = build(entry, flags, log, error);
  ka_program_announce(title, false);
  ka_profile_end(start, KA_PROFILE_COMPILE, title, 0);
  return built;
}

bool ka_entry_open(ka_entry *entry, const char *name, ka_error *error) {
  cl_int status;
  cl_device_id id = entry->device->ids[entry->lane];
  entry->kernel = clCreateKernel(entry->program, name, &status);
  if (status == CL_SUCCESS)
    status = clGetKernelWorkGroupInfo(entry->kernel, id, CL_KERNEL_LOCAL_MEM_SIZE,
                                      sizeof entry->static_local, &entry->static_local, NULL);
  entry->max_group_size = entry->device->max_group_size;
  if (status == CL_SUCCESS && entry->device->traits.trusts_group_limit)
    status = clGetKernelWorkGroupInfo(entry->kernel, id, CL_KERNEL_WORK_GROUP_SIZE,
                                      sizeof entry->max_group_size, &entry->max_group_size, NULL);
  return status == CL_SUCCESS || ka_cl_fail(error, "making the kernel", status);
}

void ka_entry_close(ka_entry *entry) {
  if (entry->library) dlclose(entry->library);
  if (entry->kernel) clReleaseKernel(entry->kernel);
  if (entry->program) clReleaseProgram(entry->program);
}

typedef struct {
  char text[256];
} build_flags;

static build_flags flags_for(const ka_device *device) {
  build_flags flags;
  snprintf(flags.text, sizeof flags.text, "-cl-std=CL1.2 %s", device->traits.build_flags);
  return flags;
}

static ka_entry blank_entry(ka_device *device, ka_lane lane, const char *text) {
  char circumstances[2048];
  snprintf(circumstances, sizeof circumstances, "%s\n%s\n%s\n%s\n%d %d", device->platform,
           device->driver, device->name, flags_for(device).text, lane,
           device->traits.target.seals_regions);
  return (ka_entry){device, lane, .key = ka_cache_key_of(text, circumstances)};
}

// Keeps the entry if its program was built, and releases it if not.
static ka_entry *keep(ka_entry *entry, bool built, const char *name, ka_error *error) {
  ka_device *device = entry->device;
  if (!device->programs) device->programs = calloc(1, sizeof *device->programs);
  ka_entry *kept = device->programs ? malloc(sizeof *kept) : NULL;
  if (!kept) ka_error_set(error, "out of memory");
  if (!kept || !built || !ka_entry_open(entry, name, error)) {
    free(kept);
    ka_entry_close(entry);
    return NULL;
  }
  *kept = *entry;
  kept->next = device->programs->first;
  return device->programs->first = kept;
}

static ka_entry *load(ka_entry *entry, const char *name) {
  ka_device *device = entry->device;
  ka_text binary = {0}, log = {0};
  ka_error ignored;
  if (ka_cache_load(entry->key, &binary)) {
    const unsigned char *bytes = (const unsigned char *)binary.data;
    entry->program = clCreateProgramWithBinary(device->context, 1, &device->ids[entry->lane],
                                               &binary.length, &bytes, NULL, NULL);
  }
  bool built = entry->program && build(entry, flags_for(device).text, &log, &ignored);
  ka_text_free(&binary);
  ka_text_free(&log);
  return keep(entry, built, name, &ignored);
}

ka_entry *ka_entry_cached(ka_device *device, ka_lane lane, const char *text, const char *name) {
  ka_entry entry = blank_entry(device, lane, text);
  for (ka_entry *kept = device->programs ? device->programs->first : NULL; kept; kept = kept->next)
    if (kept->key.high == entry.key.high && kept->key.low == entry.key.low) return kept;
  return device->traits.cached_binaries ? load(&entry, name) : NULL;
}

ka_entry *ka_entry_compile(ka_device *device, ka_lane lane, const char *text, const char *name,
                           const char *title, ka_text *log, ka_error *error) {
  ka_entry entry = blank_entry(device, lane, text);
  cl_int status;
  entry.compiled_here = true;
  entry.program = clCreateProgramWithSource(device->context, 1, &text, NULL, &status);
  bool built = status == CL_SUCCESS
                   ? ka_program_compile(&entry, flags_for(device).text, title, log, error)
                   : ka_cl_fail(error, "making the program", status);
  return keep(&entry, built, name, error);
}

static void store_binary(const ka_entry *entry) {
  // The program may list every device of its context, though only one has a binary.
  size_t sizes[KA_LANES] = {0};
  if (clGetProgramInfo(entry->program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL) !=
      CL_SUCCESS)
    return;
  int built = sizes[0] == 0;
  unsigned char *binaries[KA_LANES] = {0};
  binaries[built] = sizes[built] ? malloc(sizes[built]) : NULL;
  if (binaries[built] && clGetProgramInfo(entry->program, CL_PROGRAM_BINARIES, sizeof binaries,
                                          binaries, NULL) == CL_SUCCESS)
    ka_cache_store(entry->key, binaries[built], sizes[built]);
  free(binaries[built]);
}

void ka_entry_save(ka_entry *entry) {
  entry->compiled_here = false;
  if (!entry->device->traits.cached_binaries || !ka_cache_folder()) return;
  const int turn = ka_turn_begin(&entry->device->traits, entry->key);
  store_binary(entry);
  ka_turn_end(turn);
}

void ka_program_close(ka_device *device) {
  if (!device->programs) return;
  for (ka_entry *entry = device->programs->first, *next; entry; entry = next) {
    next = entry->next;
    ka_entry_close(entry);
    free(entry);
  }
  free(device->programs);
  device->programs = NULL;
}
