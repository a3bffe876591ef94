// Whatever differs by driver, decided once for each device. No other code asks for a vendor.
#pragma once

#include "support/error.h"
#include "support/target.h"

#include <stdint.h>

typedef struct {
  ka_target target;
  bool shared_memory;      // buffers wrap host memory, which the host may touch between launches
  bool inline_division;    // an integer division by zero on the inline lane is survived
  bool compiles_at_launch; // machine code is made when a group size is first launched
  bool unloads_kernels;    // that code is a shared library, closed when it has not run for a while
  bool cached_binaries;    // program binaries are worth keeping on disk
  bool trusts_group_limit; // CL_KERNEL_WORK_GROUP_SIZE is the real limit
  const char *build_flags; // added to every build of a prelude kernel
  uint64_t max_groups[3];  // in one launch, by hardware dimension
  uint64_t max_launch_items;   // in one launch, in any hardware dimension
  uint64_t fill_limit;         // clEnqueueFillBuffer is trusted only below this byte of a buffer
  bool exact_buffers;          // the driver checks accesses, so buffers are not padded or reused
  bool needs_cbs;              // PoCL's default work-group method must be replaced
  const char *unguarded_cache; // the driver's own cache folder, if processes can collide in it
} ka_traits;

struct ka_device;

// Fills in the traits of a device whose other facts are known. KALUA_TRAITS and KALUA_MAX_LAUNCH
// override them, and a bad value there is the only failure.
bool ka_traits_decide(struct ka_device *device, ka_error *error);

// Sets, and takes back, the variables that a driver reads while it compiles, so that child
// processes never see them, and takes back the signals that it claims. Call both with the device
// idle or its compile over.
void ka_traits_begin_compile(const ka_traits *traits);
void ka_traits_end_compile(const ka_traits *traits);
