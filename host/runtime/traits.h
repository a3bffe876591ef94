// Whatever differs by driver, decided once for each device. No other code asks for a vendor.
#pragma once

#include "support/target.h"

#include <stdint.h>

typedef struct {
  ka_target target;
  bool shared_memory;        // buffers wrap host memory, which the host may touch between launches
  bool inline_division;      // an integer division by zero on the inline lane is survived
  bool compiles_at_launch;   // machine code is made when a group size is first launched
  bool cached_binaries;      // program binaries are worth keeping on disk
  bool trusts_group_limit;   // CL_KERNEL_WORK_GROUP_SIZE is the real limit
  const char *build_flags;   // added to every build of a prelude kernel
  uint64_t max_groups[3];    // in one launch, by hardware dimension
  uint64_t max_launch_items; // in one launch, in any hardware dimension
} ka_traits;

// Sets, and takes back, the variables that a driver reads while it compiles, so that child
// processes never see them. Call both with the device idle or its compile over.
void ka_traits_begin_compile(const ka_traits *traits);
void ka_traits_end_compile(const ka_traits *traits);
