// Records of the profiler. Commands wait in a ring until their events are read, so that recording
// neither stalls the queue nor grows with the number of launches.
#include "runtime/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RING_SIZE 2048
#define NONE (-1)

typedef struct {
  cl_event event; // NULL if the enqueue failed
  int total, device;
  uint64_t bytes;
  double queued; // by the host's clock
} command;

bool ka_profiling;

static ka_profile profile;
static double origin;
static size_t total_capacity, slice_capacity;

static struct {
  command commands[RING_SIZE];
  size_t added, read;
} ring;

// The outermost library function under way. It gets a total once it has caused some work.
static struct {
  const char *name;
  int depth, total;
  double start;
} call = {.total = NONE};

// `items` with room for one more, or NULL, leaving them as they were.
static void *with_room(void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  const size_t larger = count ? 2 * count : 64;
  items = realloc(items, larger * size);
  if (items) *capacity = larger;
  return items;
}

static int find_total(ka_profile_kind kind, const char *name, int parent) {
  for (size_t i = 0; i < profile.total_count; i++) {
    const ka_profile_total *total = &profile.totals[i];
    if (total->parent == parent && total->kind == kind && strcmp(total->name, name) == 0)
      return (int)i;
  }
  ka_profile_total *totals =
      with_room(profile.totals, profile.total_count, &total_capacity, sizeof *totals);
  if (!totals) return NONE;
  profile.totals = totals;
  char *copy = strdup(name);
  if (!copy) return NONE;
  totals[profile.total_count] =
      (ka_profile_total){.kind = kind, .name = copy, .parent = parent, .shortest = INFINITY};
  return (int)profile.total_count++;
}

static int total_under_call(ka_profile_kind kind, const char *name) {
  if (call.depth > 0 && call.total == NONE)
    call.total = find_total(KA_PROFILE_CALL, call.name, NONE);
  return find_total(kind, name, call.total);
}

static void add_slice(ka_profile_slice slice) {
  ka_profile_slice *slices = NULL;
  if (profile.slice_count < KA_PROFILE_MAX_SLICES)
    slices = with_room(profile.slices, profile.slice_count, &slice_capacity, sizeof *slices);
  if (!slices) {
    profile.dropped_slices++;
    return;
  }
  profile.slices = slices;
  slices[profile.slice_count++] = slice;
}

static void record(int index, int device, double start, double seconds, uint64_t bytes) {
  if (index == NONE) return;
  ka_profile_total *total = &profile.totals[index];
  total->calls++;
  total->bytes += bytes;
  total->seconds += seconds;
  total->shortest = fmin(total->shortest, seconds);
  total->longest = fmax(total->longest, seconds);
  add_slice((ka_profile_slice){index, device, start - origin, seconds});
}

static bool read_stamp(cl_event event, cl_profiling_info which, cl_ulong *nanoseconds) {
  return clGetEventProfilingInfo(event, which, sizeof *nanoseconds, nanoseconds, NULL) ==
         CL_SUCCESS;
}

// A device's clock has its own zero: the moment of queueing, known by both, ties it to the host's.
static void read_oldest_command(void) {
  const command *oldest = &ring.commands[ring.read++ % RING_SIZE];
  if (!oldest->event) return;
  cl_ulong queued, start, end;
  if (clWaitForEvents(1, &oldest->event) == CL_SUCCESS &&
      read_stamp(oldest->event, CL_PROFILING_COMMAND_QUEUED, &queued) &&
      read_stamp(oldest->event, CL_PROFILING_COMMAND_START, &start) &&
      read_stamp(oldest->event, CL_PROFILING_COMMAND_END, &end))
    record(oldest->total, oldest->device, oldest->queued + (double)(int64_t)(start - queued) * 1e-9,
           (double)(end - start) * 1e-9, oldest->bytes);
  else
    profile.untimed++;
  clReleaseEvent(oldest->event);
}

cl_event *ka_profile_add_command(ka_device *device, ka_profile_kind kind, const char *name,
                                 uint64_t bytes) {
  if (ring.added - ring.read == RING_SIZE) read_oldest_command();
  command *newest = &ring.commands[ring.added++ % RING_SIZE];
  *newest = (command){NULL, total_under_call(kind, name), device->position, bytes, ka_seconds()};
  return &newest->event;
}

void ka_profile_add_span(double start, ka_profile_kind kind, const char *name, uint64_t bytes) {
  const double seconds = ka_seconds() - start;
  record(total_under_call(kind, name), NONE, start, seconds, bytes);
}

void ka_profile_end_launch_compile(double start, const char *name) {
  if (start <= 0) return;
  cl_event launch = ring.commands[(ring.added - 1) % RING_SIZE].event;
  double seconds = ka_seconds() - start;
  cl_ulong began, ended;
  if (launch && read_stamp(launch, CL_PROFILING_COMMAND_START, &began) &&
      read_stamp(launch, CL_PROFILING_COMMAND_END, &ended))
    seconds -= (double)(ended - began) * 1e-9;
  record(total_under_call(KA_PROFILE_COMPILE, name), NONE, start, seconds, 0);
}

void ka_profile_enter(const char *name) {
  if (!ka_profiling || call.depth++ > 0) return;
  call.name = name;
  call.start = ka_seconds();
}

void ka_profile_leave(void) {
  if (call.depth == 0 || --call.depth > 0) return;
  record(call.total, NONE, call.start, ka_seconds() - call.start, 0);
  call.total = NONE;
}

void ka_profile_start(void) {
  ka_profile_discard();
  origin = ka_seconds();
  ka_profiling = true;
}

const ka_profile *ka_profile_stop(void) {
  while (call.depth > 0) ka_profile_leave();
  ka_profiling = false;
  while (ring.read < ring.added) read_oldest_command();
  profile.seconds = ka_seconds() - origin;
  return &profile;
}

void ka_profile_discard(void) {
  for (size_t i = 0; i < profile.total_count; i++) free(profile.totals[i].name);
  free(profile.totals);
  free(profile.slices);
  profile = (ka_profile){0};
  total_capacity = slice_capacity = 0;
}
