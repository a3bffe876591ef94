// Evenly spaced values.
//   RESULT, ENCODE  the type that is stored, and the conversion to it
//   VALUE           the type that it is computed in
//   AS_VALUE        the conversion of a long to that
//   LANES           the steps that a vector holds
#include "expression.h"
#include "half.h"
#include "runs.h"

// The last element is given, since rounding could make it miss the end of the range.
kernel void progression(global void *out, long size, VALUE first, VALUE step, VALUE last) {
  global RESULT *to = out;
  const run own = own_run(size, 64);
  INDEPENDENT_LOOP(LANES)
  for (long i = own.begin; i < own.end; i++) {
#pragma OPENCL FP_CONTRACT OFF
    const VALUE value = first + AS_VALUE(i) * step;
    to[i] = ENCODE(value);
  }
  if (own.begin < own.end && own.end == size) to[size - 1] = ENCODE(last);
}
