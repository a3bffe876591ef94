#include "runtime/pace.h"
#include "runtime/queue.h"
#include "support/clock.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define BRISK_SECONDS 10e-3 // from one launch to the next; a slower pace hides the driver's costs

static uint64_t likeness_of(int64_t count, const ka_argument *arguments, int argument_count) {
  uint64_t hash = (uint64_t)count;
  for (int i = 0; i < argument_count; i++) {
    const ka_argument *argument = &arguments[i];
    if (argument->array)
      hash = XXH64(&argument->array->size, sizeof argument->array->size, hash);
    else if (argument->value)
      hash = XXH64(argument->value, argument->bytes, hash);
  }
  return hash;
}

void ka_pace_measure(ka_pace *pace, ka_device *device, int64_t count, const ka_signature *signature,
                     const ka_argument *arguments) {
  const uint64_t likeness = likeness_of(count, arguments, signature->count);
  const double now = ka_seconds(), period = now - pace->start;
  // Other data may yet make it run for long, and at the prompt Ctrl-C must get through then.
  const bool is_brisk = likeness == pace->likeness && period < BRISK_SECONDS &&
                        ka_queue_reached(device, pace->ticket) && !ka_queue_interruptible();
  pace->seconds = is_brisk ? period * (double)pace->cores : INFINITY;
  pace->likeness = likeness;
  pace->start = now;
}
