// take and put. The indexed array is seen as {outer, length, inner}, with any strides; the values
// are contiguous, as {outer, count, inner}; there are `count` contiguous indices.
//   ELEMENT  an unsigned type of the elements' size, or their struct
//   INDEX    the indices' type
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

// The position that index number `number` names. A bad index is reported, and names position 0.
KA_INLINE long checked_position(global const INDEX *indices, long number, long length, int base) {
  const ulong position = position_of(indices[number], length, base);
  if (position < length) return position;
  ka_report_index(indices[number], length);
  return 0;
}

#if KA_SWEEPS
// Rows shorter than this are not worth the set-up of a vectorised loop.
#define SHORT_ROW 16

// A step is a row of `inner` elements.
kernel void take(global void *values, global const void *array, LAYOUT_PARAMETERS) {
  const run own = own_run(outer * count, 1);
  for (long row = own.begin; row < own.end;) {
    const long layer = row / count, first = row % count, end = min(count, first + own.end - row);
    global const ELEMENT *from = (global const ELEMENT *)array + layer * outer_stride;
    global ELEMENT *to = (global ELEMENT *)values + layer * count * inner;
    if (inner == 1) {
#pragma unroll 4
      for (long number = first; number < end; number++)
        to[number] = from[checked_position(indices, number, length, base) * stride];
    } else {
      for (long number = first; number < end; number++) {
        global const ELEMENT *source =
            from + checked_position(indices, number, length, base) * stride;
        if (inner < SHORT_ROW || inner_stride != 1) {
#pragma clang loop vectorize(disable) unroll(disable)
          for (long i = 0; i < inner; i++) to[number * inner + i] = source[i * inner_stride];
        } else {
          INDEPENDENT_LOOP(16)
          for (long i = 0; i < inner; i++) to[number * inner + i] = source[i];
        }
      }
    }
    row += end - first;
  }
}
#else
kernel void take(global void *values, global const void *array, LAYOUT_PARAMETERS) {
  const place at = place_of(ka_index(), count, inner);
  const long position = checked_position(indices, at.number, length, base);
  const long offset = at.outer * outer_stride + position * stride + at.inner * inner_stride;
  ((global ELEMENT *)values)[ka_index()] = ((global const ELEMENT *)array)[offset];
}
#endif

// `put` goes in phases, so that a bad index stops it before it has changed anything, and so that
// the last of equal indices wins. `values_step` is 0 where one value stands for all.
enum { CHECK, CLAIM, WRITE };

#if KA_SWEEPS
// In WRITE each item has a share of the positions, and goes through all indices in order. Where
// `inner` is 1 there is only one item.
kernel void put(global void *array, global const void *values, long values_step,
                global CLAIMANT *claims, int phase, LAYOUT_PARAMETERS) {
  const run own = own_run(phase == CHECK ? count : length, 1);
  if (phase == CHECK) {
    ulong greatest = 0;
    for (long number = own.begin; number < own.end; number++) {
      const ulong position = position_of(indices[number], length, base);
      greatest = position > greatest ? position : greatest;
    }
    for (long number = own.begin; greatest >= length && number < own.end; number++)
      checked_position(indices, number, length, base);
    return;
  }

  for (long layer = 0; layer < outer; layer++) {
    global ELEMENT *to = (global ELEMENT *)array + layer * outer_stride;
    global const ELEMENT *from =
        (global const ELEMENT *)values + layer * count * inner * values_step;
    if (inner == 1) {
#pragma clang loop vectorize(disable) unroll_count(4)
      for (long number = 0; number < count; number++)
        to[position_of(indices[number], length, base) * stride] = from[number * values_step];
      continue;
    }
    for (long number = 0; number < count; number++) {
      const ulong position = position_of(indices[number], length, base);
      if (position < own.begin || position >= own.end) continue;
      for (long column = 0; column < inner; column++)
        to[position * stride + column * inner_stride] =
            from[(number * inner + column) * values_step];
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
