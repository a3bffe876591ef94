// take and put. The indexed array is seen as {outer, length, inner}, with any strides; the values
// are contiguous, as {outer, count, inner}; there are `count` contiguous indices.
//   ELEMENT  an unsigned type of the elements' size, or their struct
//   INDEX    the indices' type
//   RUN      the elements for one item of `take`
#include "runs.h"

#define LAYOUT_PARAMETERS                                                                          \
  long outer, long length, long inner, long outer_stride, long stride, long inner_stride,          \
      global const INDEX *indices, long count, int base

// The position that an index names. It is not below `length`, as unsigned, for a bad index.
KA_INLINE ulong position_of(INDEX index, long length, int base) {
  return index < 0 ? (ulong)index + length : (ulong)index - base;
}

// A division that takes the short way where it can: one of 64 bits costs a GPU several times more.
KA_INLINE long quotient(long a, long b) {
  return b == 1 ? a : a < b ? 0 : a >> 32 == 0 ? (uint)a / (uint)b : a / b;
}

// Where a value lies: its index's number, and its place along the other two axes.
typedef struct {
  long outer, number, inner;
} place;

KA_INLINE place place_of(long value, long count, long inner) {
  const long row = quotient(value, inner), outer = quotient(row, count);
  return (place){outer, row - outer * count, value - row * inner};
}

// A bad index is reported, and reads position 0 in its place. `length` is not 0.
kernel void take(global void *values, global const void *array, LAYOUT_PARAMETERS) {
  global ELEMENT *restrict to = (global ELEMENT *)values + ka_index() * RUN;
  long left = min((long)RUN, outer * count * inner - ka_index() * RUN);
  place at = place_of(ka_index() * RUN, count, inner);
  while (left > 0) {
    global const ELEMENT *restrict from = (global const ELEMENT *)array + at.outer * outer_stride;
    const long rows = inner == 1 && RUN > 1 ? min(left, count - at.number) : 1;
    const long columns = RUN > 1 ? min(left, inner - at.inner) : 1;
    for (long row = 0; row < rows; row++) {
      const INDEX index = indices[at.number + row];
      ulong position = position_of(index, length, base);
      if (position >= length) {
        ka_report_index(index, length);
        position = 0;
      }
      if (inner == 1) {
        to[row] = from[position * stride];
      } else {
        for (long column = 0; column < columns; column++)
          to[column] = from[position * stride + (at.inner + column) * inner_stride];
      }
    }
    to += rows * columns;
    left -= rows * columns;
    at = (place){at.outer, at.number + rows, 0};
    if (at.number == count) at = (place){at.outer + 1, 0, 0};
  }
}

// `put` goes in phases, so that a bad index stops it before it has changed anything, and so that
// the last of equal indices wins. `values_step` is 0 where one value stands for all.
enum { CHECK, CLAIM, WRITE };

#if KA_SWEEPS
// In WRITE each item has a share of the positions, and goes through all indices in order. It writes
// the values of others' positions to a spare place, since a branch on them could not be predicted.
kernel void put(global void *array, global const void *values, long values_step,
                global CLAIMANT *claims, int phase, LAYOUT_PARAMETERS) {
  const long shares = ka_range(0), share = ((phase == CHECK ? count : length) + shares - 1) / shares;
  const long first = ka_index() * share;
  if (phase == CHECK) {
    const long end = min(first + share, count);
    ulong greatest = 0;
    for (long number = first; number < end; number++) {
      const ulong position = position_of(indices[number], length, base);
      greatest = position > greatest ? position : greatest;
    }
    for (long number = first; greatest >= length && number < end; number++)
      if (position_of(indices[number], length, base) >= length) ka_report_index(indices[number], length);
    return;
  }

  ELEMENT spare;
  for (long layer = 0; layer < outer; layer++) {
    global ELEMENT *to = (global ELEMENT *)array + layer * outer_stride;
    global const ELEMENT *from = (global const ELEMENT *)values + layer * count * inner * values_step;
    for (long number = 0; number < count; number++) {
      const ulong position = position_of(indices[number], length, base);
      const bool mine = position - first < share;
      if (inner == 1) {
        *(mine ? to + position * stride : AS_GLOBAL(ELEMENT, &spare)) = from[number * values_step];
      } else if (mine) {
        for (long column = 0; column < inner; column++)
          to[position * stride + column * inner_stride] = from[(number * inner + column) * values_step];
      }
    }
  }
}
#else
// CHECK and CLAIM take an item for each index, and leave in `claims` the number of the last index
// that names each position. WRITE takes an item for each value.
kernel void put(global void *array, global const void *values, long values_step,
                global CLAIMANT *claims, int phase, LAYOUT_PARAMETERS) {
  const place at = phase == WRITE ? place_of(ka_index(), count, inner) : (place){0, ka_index(), 0};
  const INDEX index = indices[at.number];
  const ulong position = position_of(index, length, base);
  if (position >= length) {
    ka_report_index(index, length);
  } else if (phase == CHECK) {
    claims[position] = 0;
  } else if (phase == CLAIM) {
    ka_atomic_max(&claims[position], (CLAIMANT)at.number);
  } else if (claims[position] == at.number) {
    const long offset = at.outer * outer_stride + position * stride + at.inner * inner_stride;
    ((global ELEMENT *)array)[offset] = ((global const ELEMENT *)values)[ka_index() * values_step];
  }
}
#endif
