// What each driver can do and gets wrong, with the reason for each choice.
#include "runtime/traits.h"
#include "runtime/device.h"
#include "runtime/driver.h"
#include "runtime/signals.h"

#include <CL/cl_ext.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define METHOD "POCL_WORK_GROUP_METHOD"

enum { GPU_VECTOR_BYTES = 16 };

// Where `word` stands in a list that spaces or commas separate, or NULL.
static char *find_word(const char *list, const char *word) {
  size_t length = strlen(word);
  for (char *at = strstr(list, word); at; at = strstr(at + 1, word))
    if ((at == list || strchr(" ,", at[-1])) && strchr(" ,", at[length])) return at;
  return NULL;
}

static bool has_extension(const ka_device *device, const char *name) {
  return find_word(device->traits.target.extensions, name);
}

static int vector_bytes(const ka_device *device) {
  cl_uint floats = 0;
  ka_driver_ask(device->ids[KA_LANE_MAIN], CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof floats,
                &floats);
  return floats >= 16 ? 64 : floats >= 8 ? 32 : 16;
}

// Without the flag a GPU's `/` and sqrt may differ from a CPU's in the last bits.
static const char *build_flags(const ka_device *device) {
  cl_device_fp_config config = 0;
  ka_driver_ask(device->ids[KA_LANE_MAIN], CL_DEVICE_SINGLE_FP_CONFIG, sizeof config, &config);
  bool exact = config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  return exact && device->traits.target.gpu_shape ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
}

// Shuffles are exact only where a kernel can require its sub-group width.
static void use_shuffle_extension(ka_device *device) {
  if (!has_extension(device, "cl_khr_subgroup_shuffle") ||
      !has_extension(device, "cl_intel_required_subgroup_size"))
    return;
  size_t widths[16] = {0};
  ka_driver_ask(device->ids[KA_LANE_MAIN], CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizeof widths, widths);
  ka_target *target = &device->traits.target;
  for (int i = 0; i < 16; i++) target->shuffle_widths |= (unsigned)widths[i];
  if (target->shuffle_widths) target->shuffle = KA_SHUFFLE_EXTENSION;
}

static void assume_standard(ka_device *device) {
  ka_traits *traits = &device->traits;
  *traits = (ka_traits){.cached_binaries = true,
                        .trusts_group_limit = true,
                        .max_groups = {INT32_MAX, INT32_MAX, INT32_MAX},
                        .max_launch_items = INT32_MAX,
                        .fill_limit = UINT64_MAX};
  ka_target *target = &traits->target;
  target->extensions = ka_driver_device_text(device->ids[KA_LANE_MAIN], CL_DEVICE_EXTENSIONS);
  target->fp64 = has_extension(device, "cl_khr_fp64");
  target->half = has_extension(device, "cl_khr_fp16") ? KA_HALF_NATIVE : KA_HALF_NONE;
  target->gpu_shape = strcmp(device->type, "cpu") != 0;
  target->vector_bytes = target->gpu_shape ? GPU_VECTOR_BYTES : vector_bytes(device);
  traits->build_flags = build_flags(device);
}

// The version of LLVM that PoCL compiles with, on the processors whose code we know; else 0.
static long llvm_version(const ka_device *device) {
#if defined(__x86_64__) || defined(__aarch64__)
  const char *llvm =
      strstr(ka_driver_platform_text(device->platform_id, CL_PLATFORM_VERSION), "LLVM ");
  return llvm ? strtol(llvm + strlen("LLVM "), NULL, 10) : 0;
#else
  (void)device;
  return 0;
#endif
}

static size_t thread_stack_size(void) {
  pthread_attr_t attributes;
  size_t size = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  return size;
}

// Shuffles stay emulated: PoCL 7's own are too, and are wrong in a partial sub-group.
static void know_pocl_cpu(ka_device *device, int version) {
  ka_traits *traits = &device->traits;
  traits->shared_memory = true;
  traits->compiles_at_launch = true;
  traits->target.sweeps = true;
  // Clang has _Float16 on every x86-64 from version 15, and on arm64 from long before.
  if (llvm_version(device) >= 15) traits->target.half = KA_HALF_FLOAT16;
  // No standard promises that a function of a kernel's can be called, so only versions that are
  // known to allow it are trusted.
  traits->target.callable = version >= 3 && version <= 7 && llvm_version(device) >= 15;
  traits->unloads_kernels = true;
  // A whole group's private data lies on one worker's stack, and nothing checks that it fits.
  traits->target.stacks_groups = true;
  // Later versions catch SIGFPE on their worker threads only.
  traits->inline_division = version == 3;
  // The default method miscompiles legal barrier code. Version 4 brought one that does not.
  const char *method = getenv(METHOD);
  traits->needs_cbs = version >= 4 && !method;
  traits->target.seals_regions = version < 4 || (method && strcmp(method, "cbs") != 0);
}

static void know_intel_cpu(ka_device *device) {
  ka_traits *traits = &device->traits;
  traits->shared_memory = true;
  // Its own vectoriser gives up on folded indices, and pays for each bounds check.
  traits->target.sweeps = true;
  // The year of the versions that have been tried.
  traits->target.callable = strtol(device->driver, NULL, 10) == 2026;
}

static void know_nvidia(ka_device *device) {
  ka_traits *traits = &device->traits;
  traits->target.shuffle = KA_SHUFFLE_PTX;
  traits->target.shuffle_widths = 1 | 2 | 4 | 8 | 16 | 32;
  // It compiles half arithmetic without advertising it.
  traits->target.half = KA_HALF_BASIC;
  // It reports 256 for kernels that launch with 1024.
  traits->trusts_group_limit = false;
  traits->max_groups[1] = traits->max_groups[2] = UINT16_MAX;
  // Larger fills have been reported to go wrong.
  traits->fill_limit = INT32_MAX;
}

// A simulator that claims every device type and defines macros for extensions that it lacks.
static void know_oclgrind(ka_device *device) {
  device->traits.target.half = KA_HALF_NONE;
  device->traits.cached_binaries = false;
  device->traits.exact_buffers = true;
}

static void pose_as_gpu(ka_device *device) {
  device->ids[KA_LANE_INLINE] = NULL;
  device->traits.shared_memory = false;
  device->traits.target.sweeps = device->traits.target.callable = false;
  device->traits.target.gpu_shape = true;
  device->traits.target.vector_bytes = GPU_VECTOR_BYTES;
}

static void drop_fp64(ka_device *device) {
  char *extension = find_word(device->traits.target.extensions, "cl_khr_fp64");
  if (extension) memset(extension, ' ', strlen("cl_khr_fp64"));
  device->traits.target.fp64 = false;
  device->traits.build_flags = "-cl-single-precision-constant";
}

// These let specs run, on any device, the code that other devices need.
static bool apply_overrides(ka_device *device, ka_error *error) {
  const char *poses = getenv("KALUA_TRAITS"), *launch = getenv("KALUA_MAX_LAUNCH");
  if (poses && *poses) {
    bool gpu = find_word(poses, "gpu"), single = find_word(poses, "no-fp64"),
         nvidia = find_word(poses, "nvidia");
    if (!gpu && !single && !nvidia)
      return KA_FAIL(error, "KALUA_TRAITS is '%.80s'; it takes a list of gpu, no-fp64 and nvidia",
                     poses);
    if (gpu || nvidia) pose_as_gpu(device);
    if (nvidia) know_nvidia(device);
    if (single) drop_fp64(device);
  }
  if (launch && *launch) {
    char *end;
    long long items = strtoll(launch, &end, 10);
    if (*end || items < 1)
      return KA_FAIL(error, "KALUA_MAX_LAUNCH is '%.80s'; it takes a count of work-items", launch);
    if ((uint64_t)items < device->traits.max_launch_items)
      device->traits.max_launch_items = (uint64_t)items;
  }
  return true;
}

bool ka_traits_decide(ka_device *device, ka_error *error) {
  assume_standard(device);
  device->traits.target.private_limit = thread_stack_size() / 2;
  int pocl = ka_driver_pocl_version(device->platform_id);
  bool cpu = strcmp(device->type, "cpu") == 0;
  if (pocl) {
    device->traits.unguarded_cache = ka_driver_pocl_cache();
    if (cpu) know_pocl_cpu(device, pocl);
  } else if (strstr(device->platform, "NVIDIA")) {
    know_nvidia(device);
  } else if (strstr(device->platform, "Oclgrind")) {
    know_oclgrind(device);
  } else {
    use_shuffle_extension(device);
    if (cpu && strstr(device->platform, "Intel")) know_intel_cpu(device);
  }
  return apply_overrides(device, error);
}

static int compiles_under_way;
static ka_signals signals_before_compile;

void ka_traits_begin_compile(const ka_traits *traits) {
  if (compiles_under_way++ == 0) ka_signals_save(&signals_before_compile, false);
  if (traits->needs_cbs) ka_driver_lend(METHOD, "cbs");
}

void ka_traits_end_compile(const ka_traits *traits) {
  if (--compiles_under_way > 0) return;
  if (traits->needs_cbs) ka_driver_take_back();
  ka_signals_restore(&signals_before_compile);
}
