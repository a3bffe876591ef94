// Compaction: keeps some of `size` elements, in order. They are cut into `parts` of `run`. A COUNT
// step counts each part's, an OFFSETS step turns the counts into where each part's end, and once
// the host has made `result` that long, a WRITE step fills it. The host defines
//   TESTED, DECODE  the type of the elements that decide, and how they are read
//   RUNS            1 to keep the first of each run of equal ones; 0 to keep those that are not 0
//   MARKS           1 if the COUNT step notes each decision in `marks`
//   ITEM            the type of the result's elements
//   POSITIONS       1 if those are positions counted from `base`; 0 if they come from `source`
#include "operands.h"

enum { COUNT, OFFSETS, WRITE };

KA_INLINE bool is_kept(global const TESTED *tested, long index) {
#if RUNS
  if (index == 0) return true;
  const TESTED here = tested[index], before = tested[index - 1];
  const bool both_nan = (DECODE(here) != DECODE(here)) & (DECODE(before) != DECODE(before));
  return (DECODE(here) != DECODE(before)) & !both_nan;
#else
  return DECODE(tested[index]) != 0;
#endif
}

KA_INLINE bool decide(global const TESTED *tested, global uchar *marks, long index) {
  const bool kept = is_kept(tested, index);
  if (MARKS) marks[index] = kept;
  return kept;
}

KA_INLINE ITEM item_at(global const ITEM *source, long base, long index) {
#if POSITIONS
  return base + index;
#else
  return source[index];
#endif
}

#if KA_GPU
// One scan ranks several elements for each item: their counts are fields of one ulong.
#define FIELD_BITS (32 - clz((int)GROUP_ITEMS))
#define DEPTH (GROUP_ITEMS <= 256 ? 7 : 5)

KA_INLINE int field(ulong fields, int k) {
  return fields >> k * FIELD_BITS & (1 << FIELD_BITS) - 1;
}

KA_INLINE long count_share(global const TESTED *tested, global uchar *marks, long first, long end) {
  int count = 0;
#pragma unroll 8
  for (long index = first; index < end; index += GROUP_ITEMS) count += decide(tested, marks, index);
  return count;
}

KA_INLINE void sum_counts(KA_CONTEXT, global long *ends, int parts, int item) {
  const int share = (parts + GROUP_ITEMS - 1) / GROUP_ITEMS;
  const int first = item * share, last = min(first + share, parts);
  long total = 0;
  for (int part = first; part < last; part++) total += ends[part];
  long before = ka_group_scan_exclusive(add, total);
  for (int part = first; part < last; part++) ends[part] = before += ends[part];
}

// Writes what is kept of the DEPTH * GROUP_ITEMS elements around `first`, and says how many.
KA_INLINE int write_tile(KA_CONTEXT, global ITEM *result, global const TESTED *tested,
                         global const ITEM *source, long base, long first, long end) {
  ITEM items[DEPTH];
  ulong kept = 0;
#pragma unroll
  for (int k = 0; k < DEPTH; k++) {
    const long index = first + k * GROUP_ITEMS, safe = min(index, end - 1);
    items[k] = item_at(source, base, safe);
    kept |= (ulong)(is_kept(tested, safe) & (index < end)) << k * FIELD_BITS;
  }
  const ulong ranks = ka_group_scan(add, kept);
  const ulong totals = ka_group_broadcast(ranks, GROUP_ITEMS - 1);
  int written = 0;
#pragma unroll
  for (int k = 0; k < DEPTH; k++) {
    if (field(kept, k)) result[written + field(ranks, k) - 1] = items[k];
    written += field(totals, k);
  }
  return written;
}

kernel void compact(global void *result, global long *ends, global void *marks, int step, long size,
                    long parts, long run, global const void *tested, global const void *source,
                    long base) {
  const long part = ka_group_index(), start = part * run, end = min(start + run, size);
  const int item = ka_local_index();
  if (step == COUNT) {
    const long count = ka_group_reduce(add, count_share(tested, marks, start + item, end));
    if (item == 0) ends[part] = count;
  } else if (step == OFFSETS) {
    sum_counts(ka_context, ends, parts, item);
  } else {
    global ITEM *next = (global ITEM *)result + (part > 0 ? ends[part - 1] : 0);
    for (long tile = start; tile < end; tile += DEPTH * GROUP_ITEMS)
      next += write_tile(ka_context, next, tested, source, base, tile + item, end);
  }
}

#else
// Stretches of this many elements are skipped or copied whole where they can be.
#define STRETCH 128
#define FEW 4 // kept of a stretch
#define EACH_OF_STRETCH(k) _Pragma("clang loop unroll(disable)") for (int k = 0; k < STRETCH; k++)

KA_INLINE long count_part(global const TESTED *tested, global uchar *marks, long start, long end) {
  long total = 0;
  for (; start + STRETCH <= end; start += STRETCH) {
    uchar count = 0;
    EACH_OF_STRETCH(k) count += decide(tested, marks, start + k);
    total += count;
  }
  for (; start < end; start++) total += decide(tested, marks, start);
  return total;
}

// Fills from `next` to `limit` with what is kept from `index` on. Every element is stored, and
// overwritten unless it is kept: there is no branch to mispredict.
KA_INLINE void write_kept(global ITEM *next, global const ITEM *limit, global const TESTED *tested,
                          global const ITEM *source, long base, long index) {
  for (; next < limit; index++) {
    *next = item_at(source, base, index);
    next += is_kept(tested, index);
  }
}

// The same for a whole stretch, which may store one element past those that it keeps.
KA_INLINE void write_stretch(global ITEM *next, global const TESTED *tested,
                             global const ITEM *source, long base, long start) {
#pragma unroll 16
  for (long k = 0, written = 0; k < STRETCH; k++) {
    next[written] = item_at(source, base, start + k);
    written += is_kept(tested, start + k);
  }
}

// The same where few are kept: eight decisions at a time are passed over.
KA_INLINE void write_few(global ITEM *next, const ulong *decisions, global const ITEM *source,
                         long base, long start) {
  for (int word = 0; word < STRETCH / 8; word++)
    for (ulong bits = decisions[word]; bits; bits &= bits - 1)
      *next++ = item_at(source, base, start + 8 * word + __builtin_ctzl(bits) / 8);
}

KA_INLINE void write_part(global ITEM *next, global const ITEM *limit, global const TESTED *tested,
                          global const uchar *marks, global const ITEM *source, long base,
                          long start, long end) {
  for (; start + STRETCH <= end; start += STRETCH) {
    ulong decisions[STRETCH / 8];
    uchar count = 0;
    EACH_OF_STRETCH(k) {
      count += ((uchar *)decisions)[k] = MARKS ? marks[start + k] : is_kept(tested, start + k);
    }
    if (count == STRETCH)
      EACH_OF_STRETCH(k) next[k] = item_at(source, base, start + k);
    else if (count > 0 && count <= FEW)
      write_few(next, decisions, source, base, start);
    else if (count > 0 && next + count < limit)
      write_stretch(next, tested, source, base, start);
    else
      write_kept(next, next + count, tested, source, base, start);
    next += count;
  }
  write_kept(next, limit, tested, source, base, start);
}

kernel void compact(global void *result, global long *ends, global void *marks, int step, long size,
                    long parts, long run, global const void *tested, global const void *source,
                    long base) {
  const long part = ka_index(), start = part * run, end = min(start + run, size);
  if (step == COUNT) {
    ends[part] = count_part(tested, marks, start, end);
  } else if (step == OFFSETS) {
    for (long k = 1; k < parts; k++) ends[k] += ends[k - 1];
  } else {
    global ITEM *items = result;
    write_part(items + (part > 0 ? ends[part - 1] : 0), items + ends[part], tested, marks, source,
               base, start, end);
  }
}
#endif
