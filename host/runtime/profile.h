// The profiler: what ran, under which of the user's calls, and for how long. While it is off each
// hook is one test of a flag, and the queues take no timestamps.
#pragma once

#include "runtime/device.h"
#include "support/clock.h"

typedef enum {
  KA_PROFILE_KERNEL,
  KA_PROFILE_COPY,
  KA_PROFILE_COMPILE,
  KA_PROFILE_CALL, // a library function, above the work that it caused
} ka_profile_kind;

extern bool ka_profiling;

// The hooks' slow halves.
cl_event *ka_profile_add_command(ka_device *device, ka_profile_kind kind, const char *name,
                                 uint64_t bytes);
void ka_profile_add_span(double start, ka_profile_kind kind, const char *name, uint64_t bytes);

// Ends a compile that the driver made within the latest command, whose own running is left out.
void ka_profile_end_launch_compile(double start, const char *name);

// The `event` argument for an enqueue. `bytes` is what a copy moves, else 0.
static inline cl_event *ka_profile_event(ka_device *device, ka_profile_kind kind, const char *name,
                                         uint64_t bytes) {
  return ka_profiling ? ka_profile_add_command(device, kind, name, bytes) : NULL;
}

// Put these two around work that is over when it returns: a compile, an inline launch, a memcpy.
static inline double ka_profile_begin(void) {
  return ka_profiling ? ka_seconds() : 0;
}

static inline void ka_profile_end(double start, ka_profile_kind kind, const char *name,
                                  uint64_t bytes) {
  if (start > 0) ka_profile_add_span(start, kind, name, bytes);
}

// Calls with one kind and name, under one library function.
typedef struct {
  ka_profile_kind kind;
  char *name;
  int parent; // the KA_PROFILE_CALL total above it, or -1
  uint64_t calls, bytes;
  double seconds, shortest, longest;
} ka_profile_total;

// One stretch of the timeline, in seconds from the start of the profile.
typedef struct {
  int total;
  int device; // its position, or -1 for the host
  double start, seconds;
} ka_profile_slice;

typedef struct {
  ka_profile_total *totals;
  ka_profile_slice *slices; // the first KA_PROFILE_MAX_SLICES; the totals count everything
  size_t total_count, slice_count, dropped_slices;
  size_t untimed; // commands that the driver gave no times for
  double seconds;
} ka_profile;

#define KA_PROFILE_MAX_SLICES 500000

// Forgets the last profile and begins another.
void ka_profile_start(void);
// Waits for the commands that were recorded. The result lasts until ka_profile_discard.
const ka_profile *ka_profile_stop(void);
void ka_profile_discard(void);

// Work between these two belongs to the library function `name`, which must outlive them. Calls
// that nest belong to the outermost.
void ka_profile_enter(const char *name);
void ka_profile_leave(void);
