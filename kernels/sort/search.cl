// The places where needles would go in a sorted row: before their equals, or with RIGHT after them.
// An item searches for BATCH needles in step, so that on a CPU their loads wait side by side.

#include "sort/order.h"

KA_INLINE bool goes_after(Key needle, Key key, bool descending) {
  return RIGHT ? !key_precedes(needle, key, descending) : key_precedes(key, needle, descending);
}

KA_INLINE void search_batch(global const Key *sorted, PLACE length, global const Key *needles,
                            int count, int base, global INDEX *places) {
  Key needle[BATCH];
  PLACE low[BATCH];
  for (int k = 0; k < BATCH; k++) {
    needle[k] = needles[min(k, count - 1)];
    low[k] = 0;
  }
  for (PLACE candidates = length + 1; candidates > 1; candidates -= candidates / 2) {
    const PLACE step = candidates / 2;
    global const Key *probes = sorted + (step - 1);
    for (int k = 0; k < BATCH; k++)
      low[k] += goes_after(needle[k], probes[low[k]], DESCENDING) ? step : 0;
  }
  for (int k = 0; k < count; k++) places[k] = low[k] + base;
}

kernel void search(global INDEX *places, global const void *sorted, global const void *needles,
                   long length, long count, int base) {
  for (long first = ka_index() * BATCH; first < count; first += ka_range(0) * BATCH)
    search_batch(sorted, length, (global const Key *)needles + first,
                 min((long)BATCH, count - first), base, places + first);
}
