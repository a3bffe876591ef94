// What the compiler needs to know of a device. The runtime fills it in with the other traits.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  KA_SHUFFLE_EMULATED,  // through local memory
  KA_SHUFFLE_PTX,       // NVIDIA's warp instructions
  KA_SHUFFLE_EXTENSION, // sub_group_shuffle, with a required sub-group size
} ka_shuffle_form;

typedef enum {
  KA_HALF_NONE,    // only vload_half and vstore_half
  KA_HALF_NATIVE,  // cl_khr_fp16, with its maths functions
  KA_HALF_BASIC,   // `half` arithmetic compiles, but has no maths functions
  KA_HALF_FLOAT16, // `_Float16` arithmetic compiles, but has no maths functions
} ka_half_form;

typedef struct {
  const char *extensions; // separated by spaces; each is a macro in users' source
  bool fp64;
  ka_half_form half;
  ka_shuffle_form shuffle;
  unsigned shuffle_widths; // the native sub-group widths, or-ed together
  bool gpu_shape;          // many items with coalesced access, not few with long runs
  int vector_bytes;        // the widest vector register; 16 on a GPU
  bool sweeps;             // items that ignore their group run fastest as a loop of our own
  bool callable;           // a sweep is also a plain function in this process, for the host to call
  bool seals_regions;      // branches and loops that hold a barrier must be fenced in by more
  bool stacks_groups; // a group's private data lies on one thread's stack, as a called sweep's does
  size_t private_limit; // bytes of such data that a stack may hold
} ka_target;
