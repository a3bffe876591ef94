// Stable sort of many rows of just LENGTH keys, into keys or INDICES. A row stays in registers, and
// takes the same steps as every other, so a CPU sorts a vector of rows at a time.

#include "runs.h"
#include "sort/order.h"

#if INDICES
typedef long Result;
#else
typedef Key Result;
#endif

// Odd-even transposition. Only neighbours change places, so equal keys keep their order.
KA_INLINE void sort_row(global const Key *row, bool descending, int base, global Result *result) {
  Key keys[LENGTH];
  int places[LENGTH];
#pragma unroll
  for (int i = 0; i < LENGTH; i++) keys[i] = row[i], places[i] = base + i;
#pragma unroll
  for (int step = 0; step < LENGTH * (LENGTH - 1); step++) {
    const int pass = step / (LENGTH - 1), i = step % (LENGTH - 1);
    if ((pass ^ i) & 1) continue;
    const Key left = keys[i], right = keys[i + 1];
    const int left_place = places[i], right_place = places[i + 1];
    const bool swaps = key_precedes(right, left, descending);
    keys[i] = swaps ? right : left, keys[i + 1] = swaps ? left : right;
    places[i] = swaps ? right_place : left_place, places[i + 1] = swaps ? left_place : right_place;
  }
#pragma unroll
  for (int i = 0; i < LENGTH; i++) result[i] = INDICES ? (Result)places[i] : (Result)keys[i];
}

kernel void sort_short_rows(global const void *keys, global void *target, long rows, int base) {
  const run own = own_run(rows, 16);
  INDEPENDENT_LOOP(16)
  for (long row = own.begin; row < min(own.end, rows); row++)
    sort_row((global const Key *)keys + row * LENGTH, DESCENDING, base,
             (global Result *)target + row * LENGTH);
}
