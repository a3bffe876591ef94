// The cost of a user's loop cannot be read from its text. But if the last launch was alike and is
// over, it took no longer than the time since it began. That finds the kernels of an iteration,
// with no events and no waits.
#pragma once

#include "runtime/argument.h"

typedef struct {
  uint64_t likeness; // a hash of the last launch's scalars and sizes
  uint64_t ticket;   // that the main lane has reached once that launch is over
  double start;
  int64_t cores;  // that it was shared among
  double seconds; // that the launch at hand should take one core at most: infinite unless brief
} ka_pace;

// Sets `seconds`, for a launch of `count` items that is about to start.
void ka_pace_measure(ka_pace *pace, ka_device *device, int64_t count, const ka_signature *signature,
                     const ka_argument *arguments);
