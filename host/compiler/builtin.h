// What a kernel takes on by using a name of the prelude or of OpenCL C.
#pragma once

#include "compiler/token.h"

enum {
  KA_USES_CONTEXT = 1 << 0,  // needs ka_context in scope
  KA_USES_DIMS = 1 << 1,     // tells the range's dimensions apart
  KA_USES_GROUP = 1 << 2,    // can tell how items are grouped
  KA_USES_ACTIVE = 1 << 3,   // ka_active()
  KA_USES_BARRIER = 1 << 4,  // the whole group must arrive
  KA_USES_SHUFFLE = 1 << 5,  // the whole sub-group must arrive
  KA_USES_SUBGROUP = 1 << 6, // can tell the sub-group width
  KA_USES_SLOTS = 1 << 7,    // a collective that exchanges values
  KA_USES_BALLOT = 1 << 8,
  KA_USES_ATOMIC = 1 << 9,
  KA_USES_RANDOM = 1 << 10,
  KA_USES_OPENCL_IDS = 1 << 11, // get_global_id and its kin
  KA_USES_HALF_IO = 1 << 12,    // vload_half and its kin
  KA_USES_HALF = 1 << 13,       // the types `half` and `ka_half`
  KA_USES_MATHS = 1 << 14,      // a function with no form for half
  KA_USES_SLOW_MATHS = 1 << 15,
  KA_USES_PRINTF = 1 << 16,
  KA_USES_LOOP = 1 << 17,
  KA_USES_DIVISION = 1 << 18,     // perhaps of integers, perhaps by zero
  KA_USES_OWN_MATHS = 1 << 19,    // ka_exp and its kin
  KA_USES_ROUTED_MATHS = 1 << 20, // a function that has such a twin in the prelude

  KA_USES_COLLECTIVE = KA_USES_BARRIER | KA_USES_SHUFFLE,
};

// How a value may differ within a work-group.
enum {
  KA_VARIES_BY_SUBGROUP = 1 << 0,
  KA_VARIES_IF_PARTIAL = 1 << 1, // in a sub-group that is not full
  KA_VARIES_BY_ITEM = 1 << 2,    // perhaps, depending on the group's shape
  KA_VARIES_BY_LANE = 1 << 3,    // surely
  KA_VARIES_BY_ACTIVITY = 1 << 4,
  KA_VARIES_BY_DATA = 1 << 5, // perhaps: it was loaded or computed from something that varies
};

typedef struct ka_builtin {
  const char *names; // separated by spaces; one that ends in '*' is a prefix
  unsigned uses, varies;
} ka_builtin;

// Sets `builtin` in each word of the job that is one.
void ka_builtins_mark(ka_job *job);
