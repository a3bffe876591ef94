// What the two map kernels share. Beside the defines of operands.h they get
//   RESULT, ENCODE  the type that is stored, and the conversion to it from VALUE
//   LANES           the elements that one vector holds of each array; 1 for structs
#ifndef MAP_H
#define MAP_H

#include "operands.h"
#include "runs.h"

#if KA_SWEEPS
// Each array's run starts at its pointer. `to` may be one of them, but overlaps none in any other
// way, which the compiler cannot know.
KA_INLINE void map_run(global RESULT *to, long count OPERAND_PARAMETERS) {
  INDEPENDENT_LOOP(LANES)
  for (long i = 0; i < count; i++) to[i] = ENCODE(value_at(i OPERAND_ARGUMENTS));
}
#endif

// For the shapes in which an item first reads all its elements into `held`, and then works on
// element n of them.
#define DECODE_HELD(k, STORED, TYPE, DECODE) const TYPE operand##k = DECODE(held##k[n]);

#endif
