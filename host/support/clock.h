// Clocks, in seconds.
#pragma once

#include <time.h>

static inline double ka_read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double ka_seconds(void) {
  return ka_read_clock(CLOCK_MONOTONIC);
}
