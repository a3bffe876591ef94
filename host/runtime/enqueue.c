#include "runtime/enqueue.h"

#include "runtime/crew.h"
#include "runtime/profile.h"
#include "runtime/queue.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// PoCL compiles apart for launches with an extent of this or more.
enum { LARGE_GRID = 65535, POLL_MICROSECONDS = 50 };

// How long a first launch is waited for so that its binary can be saved. After that a later launch
// saves it.
#define SAVE_PATIENCE 0.25

cl_int ka_set_value(ka_entry *entry, int position, const void *value, size_t bytes) {
  if (bytes > sizeof(uint64_t) || position >= KA_REMEMBERED_VALUES)
    return clSetKernelArg(entry->kernel, (cl_uint)position, bytes, value);
  uint64_t bits = 0, flag = (uint64_t)1 << position;
  memcpy(&bits, value, bytes);
  if (entry->values_set & flag && entry->values[position] == bits) return CL_SUCCESS;
  cl_int status = clSetKernelArg(entry->kernel, (cl_uint)position, bytes, value);
  entry->values[position] = bits;
  entry->values_set = status == CL_SUCCESS ? entry->values_set | flag : 0;
  return status;
}

cl_int ka_set_buffer(ka_entry *entry, int position, cl_mem buffer) {
  return clSetKernelArg(entry->kernel, (cl_uint)position, sizeof(cl_mem), &buffer);
}

cl_int ka_set_scratch(ka_entry *entry, int position, size_t bytes) {
  return clSetKernelArg(entry->kernel, (cl_uint)position, bytes ? bytes : 1, NULL);
}

bool ka_check_group_limit(uint64_t size, uint64_t limit, const char *title, ka_error *error) {
  return size <= limit || KA_FAIL(error,
                                  "%s: a group of %" PRIu64 " items is over the limit of %" PRIu64
                                  " on this device; use a smaller `group`",
                                  title, size, limit);
}

bool ka_check_local_limit(const ka_device *device, uint64_t bytes, const char *title,
                          ka_error *error) {
  return bytes <= device->local_memory ||
         KA_FAIL(error,
                 "%s: needs %" PRIu64 " bytes of local memory, but the device has %" PRIu64
                 "; use smaller local arrays or scratch",
                 title, bytes, device->local_memory);
}

static bool submit(ka_entry *entry, const ka_ndrange *range, const char *title, cl_event *event,
                   ka_error *error) {
  ka_device *device = entry->device;
  if (entry->lane == KA_LANE_MAIN) ka_crew_rest();
  cl_int status =
      clEnqueueNDRangeKernel(device->queues[entry->lane], entry->kernel, range->ndims, NULL,
                             range->items, range->group[0] ? range->group : NULL, 0, NULL, event);
  if (status == CL_SUCCESS)
    return entry->lane == KA_LANE_INLINE || ka_queue_submitted(device, error);
  ka_cl_fail(error, "launching", status);
  return KA_FAIL(error, "%s: %s", title, error->message);
}

// What a driver that compiles at launch makes its machine code for.
static uint64_t shape_of(const ka_ndrange *range) {
  uint64_t shape = 0;
  bool large = false;
  for (cl_uint d = 0; d < range->ndims; d++) {
    shape = shape * 1000003 + (range->group[0] ? range->group[d] : range->items[d] << 16);
    large |= range->items[d] >= LARGE_GRID;
  }
  return shape * 2 + large;
}

static bool has_machine_code(const ka_entry *entry, uint64_t shape) {
  for (unsigned i = 0; i < entry->shape_count && i < KA_REMEMBERED_SHAPES; i++)
    if (entry->shapes[i] == shape) return true;
  return false;
}

// Waits until the command is at `wanted` or further, and returns whether it got there in time.
static bool await_state(cl_event event, cl_int wanted, double seconds) {
  for (double end = ka_seconds() + seconds; ka_seconds() < end; usleep(POLL_MICROSECONDS)) {
    cl_int state;
    if (clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) !=
        CL_SUCCESS)
      return false;
    if (state <= wanted) return true;
  }
  return false;
}

// Returns once the kernel runs, and says whether it is soon over too.
static bool start_on_main_lane(ka_entry *entry, const ka_ndrange *range, const char *title,
                               cl_event *event, bool *over, ka_error *error) {
  cl_event own = NULL;
  if (!event) event = &own;
  bool started = submit(entry, range, title, event, error);
  *over = started && await_state(*event, CL_RUNNING, INFINITY) && entry->compiled_here &&
          await_state(*event, CL_COMPLETE, SAVE_PATIENCE);
  if (own) clReleaseEvent(own);
  return started;
}

// The driver's variables stay set until the machine code is made.
static bool begin_first_launch(ka_entry *entry, const char *title, ka_error *error) {
  if (!ka_queue_drain(entry->device, error)) return false;
  if (entry->compiled_here) ka_program_announce(title, true);
  ka_traits_begin_compile(&entry->device->traits);
  return true;
}

// `range` is NULL if the launch failed.
static void end_first_launch(ka_entry *entry, const ka_ndrange *range, bool is_over,
                             const char *title) {
  const bool was_slow = entry->compiled_here;
  if (range) entry->shapes[entry->shape_count++ % KA_REMEMBERED_SHAPES] = shape_of(range);
  if (range && is_over && was_slow) ka_entry_save(entry);
  ka_traits_end_compile(&entry->device->traits);
  if (was_slow) ka_program_announce(title, false);
}

// Lasts until the machine code is made, so that the process cannot exit under a compiler that is
// still at work on another thread.
static bool submit_first(ka_entry *entry, const ka_ndrange *range, const char *title,
                         ka_error *error) {
  if (!begin_first_launch(entry, title, error)) return false;
  const bool is_slow = entry->compiled_here, is_inline = entry->lane == KA_LANE_INLINE;
  const double start = ka_profile_begin();
  bool over = is_inline;
  // Only an event tells the kernel's time from the compile's, so a profile takes one inline too.
  cl_event *event = ka_profile_event(entry->device, KA_PROFILE_KERNEL, title, 0);
  bool started = is_inline ? submit(entry, range, title, event, error)
                           : start_on_main_lane(entry, range, title, event, &over, error);
  end_first_launch(entry, started ? range : NULL, over, title);
  if (is_slow) ka_profile_end_launch_compile(start, title);
  return started;
}

static bool hold_function(ka_entry *entry, void *address, const char *title, ka_error *error) {
  Dl_info found;
  if (entry->device->traits.unloads_kernels &&
      !(dladdr(address, &found) &&
        (entry->library = dlopen(found.dli_fname, RTLD_NOW | RTLD_NOLOAD))))
    return KA_FAIL(error, "%s: the driver's machine code is not in a shared library", title);
  memcpy(&entry->function, &address, sizeof address);
  return true;
}

bool ka_enqueue_for_function(ka_entry *entry, const ka_storage *answer, const char *title,
                             ka_error *error) {
  static const ka_ndrange one_item = {1, {1}, {1}};
  if (!begin_first_launch(entry, title, error)) return false;
  const double start = entry->compiled_here ? ka_profile_begin() : 0;
  const bool ran =
      submit(entry, &one_item, title, NULL, error) && ka_queue_drain_firmly(entry->device, error);
  end_first_launch(entry, ran ? &one_item : NULL, true, title);
  ka_profile_end(start, KA_PROFILE_COMPILE, title, 0);
  return ran && hold_function(entry, *(void **)answer->host, title, error);
}

bool ka_enqueue(ka_entry *entry, const ka_ndrange *range, const char *title, ka_error *error) {
  if (entry->device->traits.compiles_at_launch && !has_machine_code(entry, shape_of(range)))
    return submit_first(entry, range, title, error);
  if (entry->compiled_here && ka_queue_idle(entry->device)) {
    ka_traits_begin_compile(&entry->device->traits);
    ka_entry_save(entry);
    ka_traits_end_compile(&entry->device->traits);
  }
  if (entry->lane == KA_LANE_INLINE) {
    const double start = ka_profile_begin();
    bool done = submit(entry, range, title, NULL, error);
    ka_profile_end(start, KA_PROFILE_KERNEL, title, 0);
    return done;
  }
  return submit(entry, range, title, ka_profile_event(entry->device, KA_PROFILE_KERNEL, title, 0),
                error);
}
