#include "runtime/driver.h"
#include "runtime/signals.h"
#include "support/file.h"

#include <dirent.h>
#include <ftw.h>
#include <glob.h>
#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const char *lent[8];
static int lent_count;

void ka_driver_lend(const char *name, const char *value) {
  if (!getenv(name) && setenv(name, value, 0) == 0) lent[lent_count++] = name;
}

void ka_driver_take_back(void) {
  while (lent_count > 0) unsetenv(lent[--lent_count]);
}

static cl_int trouble;

// Other failures say only that the driver does not know the question, or has nothing to list.
static bool answered(cl_int status) {
  if (status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY) trouble = status;
  return status == CL_SUCCESS;
}

cl_int ka_driver_take_trouble(void) {
  const cl_int status = trouble;
  trouble = CL_SUCCESS;
  return status;
}

size_t ka_driver_ask(cl_device_id id, cl_device_info what, size_t size, void *answer) {
  return answered(clGetDeviceInfo(id, what, size, answer, &size)) ? size : 0;
}

typedef struct kept_text {
  struct kept_text *next;
  char text[];
} kept_text;

static kept_text *kept_texts;

// Zeroed room for `size` bytes and a terminator. Sets `size` to 0 if there is none.
static char *keep_text(size_t *size) {
  static char nothing[1];
  kept_text *kept = calloc(1, sizeof *kept + *size + 1);
  if (!kept) {
    *size = 0;
    return nothing;
  }
  kept->next = kept_texts;
  kept_texts = kept;
  return kept->text;
}

static char *trim(char *text) {
  size_t length = strlen(text);
  while (length > 0 && text[length - 1] == ' ') text[--length] = '\0';
  return text + strspn(text, " ");
}

char *ka_driver_platform_text(cl_platform_id platform, cl_platform_info what) {
  size_t size = 0;
  answered(clGetPlatformInfo(platform, what, 0, NULL, &size));
  char *text = keep_text(&size);
  if (size) answered(clGetPlatformInfo(platform, what, size, text, NULL));
  return trim(text);
}

char *ka_driver_device_text(cl_device_id id, cl_device_info what) {
  size_t size = ka_driver_ask(id, what, 0, NULL);
  char *text = keep_text(&size);
  if (size) ka_driver_ask(id, what, size, text);
  return trim(text);
}

int ka_driver_pocl_version(cl_platform_id platform) {
  const char *name = strcasestr(ka_driver_platform_text(platform, CL_PLATFORM_VERSION), "PoCL ");
  return name ? (int)strtol(name + strlen("PoCL "), NULL, 10) : 0;
}

bool ka_driver_runs_inline(cl_platform_id platform, cl_device_id id) {
  const char *name = ka_driver_device_text(id, CL_DEVICE_NAME);
  return ka_driver_pocl_version(platform) &&
         (strncmp(name, "basic", 5) == 0 || strncmp(name, "cpu-minimal", 11) == 0);
}

static int find_pocl_modules(struct dl_phdr_info *library, size_t size, void *modules) {
  (void)size;
  const char *name = strstr(library->dlpi_name, "/libpocl.so");
  if (!name) return 0;
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%.*s/pocl/libpocl-devices-*.so",
           (int)(name - library->dlpi_name), library->dlpi_name);
  return glob(pattern, 0, NULL, modules) == 0;
}

// Naming devices hides all others, and naming an absent GPU aborts. So the inline device is asked
// for only where the two CPU modules are all that is installed.
static void offer_inline_device(void) {
  glob_t modules = {0};
  if (dl_iterate_phdr(find_pocl_modules, &modules) && modules.gl_pathc == 2 &&
      strstr(modules.gl_pathv[0], "-basic.so") && strstr(modules.gl_pathv[1], "-pthread.so"))
    ka_driver_lend("POCL_DEVICES", "pthread basic");
  globfree(&modules);
}

static char pocl_cache[PATH_MAX];
static bool is_cache_temporary;

const char *ka_driver_pocl_cache(void) {
  return *pocl_cache ? pocl_cache : NULL;
}

static bool has_room(const char *folder) {
  enum { ENOUGH_BYTES = 16 << 20 };
  struct statvfs disk;
  return access(folder, W_OK) == 0 &&
         (statvfs(folder, &disk) != 0 || disk.f_bavail * disk.f_frsize >= ENOUGH_BYTES);
}

// PoCL reports no devices unless it can write to its cache folder, and on a full disk it fails to
// build without saying why.
static void ensure_cache_folder(void) {
  const char *own = getenv("POCL_CACHE_DIR"), *cache = getenv("XDG_CACHE_HOME"),
             *home = getenv("HOME");
  if (own)
    snprintf(pocl_cache, sizeof pocl_cache, "%s", own);
  else if (cache && *cache)
    snprintf(pocl_cache, sizeof pocl_cache, "%s/pocl/kcache", cache);
  else
    snprintf(pocl_cache, sizeof pocl_cache, "%s/.cache/pocl/kcache", home ? home : "");
  if (own || ((home || cache) && ka_make_folders(pocl_cache) && has_room(pocl_cache))) return;

  const char *parent = getenv("TMPDIR");
  snprintf(pocl_cache, sizeof pocl_cache, "%s/kalua-XXXXXX", parent ? parent : P_tmpdir);
  if (mkdtemp(pocl_cache)) {
    is_cache_temporary = true;
    ka_driver_lend("POCL_CACHE_DIR", pocl_cache);
  }
}

typedef struct {
  int count;
  pid_t ids[2 * CPU_SETSIZE];
} thread_list;

// In the order that they were started.
static void list_threads(thread_list *threads) {
  threads->count = 0;
  DIR *folder = opendir("/proc/self/task");
  if (!folder) return;
  for (struct dirent *entry; (entry = readdir(folder)) && threads->count < 2 * CPU_SETSIZE;)
    if (entry->d_name[0] != '.')
      threads->ids[threads->count++] = (pid_t)strtol(entry->d_name, NULL, 10);
  closedir(folder);
}

// Left alone, workers often share one core for the whole of a short kernel. POCL_AFFINITY would
// pin them without regard to taskset or MPI's binding, so they are pinned here.
static void pin_workers(const pid_t *workers, const cpu_set_t *allowed) {
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, allowed)) continue;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(*workers++, sizeof one, &one);
  }
}

static int get_devices(cl_platform_id platform, cl_device_id ids[KA_MAX_DEVICES]) {
  cl_uint count = 0;
  if (!answered(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, KA_MAX_DEVICES, ids, &count)))
    return 0;
  return count < KA_MAX_DEVICES ? (int)count : KA_MAX_DEVICES;
}

// Whether the platform is CPU devices alone, one of them with a worker for each of `cpus`.
static bool has_worker_per_cpu(const cl_device_id *ids, int count, int cpus) {
  bool found = false;
  for (int i = 0; i < count; i++) {
    cl_device_type type = 0;
    cl_uint units = 0;
    ka_driver_ask(ids[i], CL_DEVICE_TYPE, sizeof type, &type);
    ka_driver_ask(ids[i], CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units);
    if (!(type & CL_DEVICE_TYPE_CPU)) return false;
    if ((int)units == cpus) found = true;
  }
  return found;
}

static int start_pocl(cl_platform_id platform, cl_device_id ids[KA_MAX_DEVICES]) {
  cpu_set_t allowed;
  int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
  if (cpus > 0 && cpus < sysconf(_SC_NPROCESSORS_ONLN) && !getenv("POCL_CPU_MAX_CU_COUNT")) {
    char workers[16];
    snprintf(workers, sizeof workers, "%d", cpus);
    ka_driver_lend("POCL_MAX_PTHREAD_COUNT", workers);
  }
  offer_inline_device();
  ensure_cache_folder();
  // PoCL sets this itself, and would leave it set.
  ka_driver_lend("HWLOC_PLUGINS_PATH", "/dev/null");

  thread_list threads = {0};
  list_threads(&threads);
  int before = threads.count;
  int count = get_devices(platform, ids);
  ka_driver_take_back();
  list_threads(&threads);
  if (!getenv("POCL_AFFINITY") && threads.count - before >= cpus &&
      has_worker_per_cpu(ids, count, cpus))
    pin_workers(threads.ids + before, &allowed);
  return count;
}

int ka_driver_platforms(cl_platform_id platforms[KA_MAX_PLATFORMS]) {
  // To sort the platforms the loader would start their devices, before PoCL has its variables.
  ka_driver_lend("OCL_ICD_PLATFORM_SORT", "none");
  ka_signals signals;
  ka_signals_save(&signals, true);
  cl_uint count = 0;
  if (!answered(clGetPlatformIDs(KA_MAX_PLATFORMS, platforms, &count))) count = 0;
  ka_signals_restore(&signals);
  ka_driver_take_back();
  return count < KA_MAX_PLATFORMS ? (int)count : KA_MAX_PLATFORMS;
}

int ka_driver_devices(cl_platform_id platform, cl_device_id ids[KA_MAX_DEVICES]) {
  ka_signals signals;
  ka_signals_save(&signals, true);
  int count =
      ka_driver_pocl_version(platform) ? start_pocl(platform, ids) : get_devices(platform, ids);
  ka_signals_restore(&signals);
  return count;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

void ka_driver_close(void) {
  if (is_cache_temporary) nftw(pocl_cache, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  while (kept_texts) {
    kept_text *next = kept_texts->next;
    free(kept_texts);
    kept_texts = next;
  }
}
