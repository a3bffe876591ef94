// The GPU shape of a fold: a group is divided into teams, and each team takes one tile, which is
// TILE_DEPTH elements along the axis for each of its members. Neighbouring items read neighbouring
// memory: they are members of one team if there is one column, else of teams on adjacent columns.
#ifndef FOLD_GPU_H
#define FOLD_GPU_H

#include "fold/cursor.h"

// How many reads an item has under way at once.
#define BATCH 8

typedef struct {
  int size, member;
  int item, spacing; // this item's place in the group, and how far apart the members are
  bool idle;         // past the last tile: it repeats that one, and must store nothing
  long index;        // of the tile, in an array of shape {slabs, parts, columns}
  long slab, column;
  long start; // along the axis
  int count;  // elements in the tile
} team;

KA_INLINE team join_team(long group, int item, int size, long slabs, long parts, long run,
                         cursor first) {
  const int teams = GROUP_ITEMS / size;
  team own = {.size = size, .item = item, .spacing = COLUMNS ? teams : 1};
  own.member = COLUMNS ? item / teams : item % size;
  own.index = group * teams + (COLUMNS ? item % teams : item / size);
  const long last = slabs * parts * first.columns - 1;
  own.idle = own.index > last;
  own.index = min(own.index, last);

  const ulong row = (ulong)own.index / first.columns;
  own.column = own.index - row * first.columns;
  own.slab = row / parts;
  own.start = (row - own.slab * parts) * run;
  own.count = min(run, first.length - own.start);
  return own;
}

// The place in the group of one of a team's members.
KA_INLINE int member_item(team own, int member) {
  return own.item + (member - own.member) * own.spacing;
}

// An element of the tile: from the operands, or else from the totals of the level below.
KA_INLINE accumulator read_tile(team own, long offset, cursor first, bool from_operands,
                                global const accumulator *lower) {
  const cursor at = seek(first, own.slab, own.start + offset, own.column);
  return from_operands ? read_element(at) : lower[at.index];
}

// The fold of this member's share of the tile. An operator that commutes lets members take turns,
// which coalesces their reads; otherwise each has a stretch of its own.
KA_INLINE accumulator fold_share(team own, cursor first, bool from_operands,
                                 global const accumulator *lower) {
  const int step = BUILT_IN ? own.size : 1;
  const int start = BUILT_IN ? own.member : own.member * TILE_DEPTH;
  const int end = min(start + TILE_DEPTH * step, own.count);
  accumulator total = lift(first.neutral);
  // Nearly all tiles are full, and need none of the arithmetic that guards the others.
  if (from_operands && own.count == TILE_DEPTH * own.size) {
#pragma unroll
    for (int k = 0; k < TILE_DEPTH; k++)
      total = combine(total, read_tile(own, start + (long)k * step, first, true, lower));
    return total;
  }
  for (int offset = start; offset < end; offset += BATCH * step) {
    // Reads past the end are clamped, not skipped: a branch would make each wait for the last.
    accumulator batch[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      batch[k] = read_tile(own, min(offset + k * step, end - 1), first, from_operands, lower);
#pragma unroll
    for (int k = 0; k < BATCH; k++)
      if (offset + k * step < end) total = combine(total, batch[k]);
  }
  return total;
}

// ka_shfl_up for any accumulator. The whole group calls it.
KA_INLINE accumulator shuffle_up(KA_CONTEXT, accumulator value, int distance) {
  union {
    uint words[(sizeof(accumulator) + 3) / 4];
    accumulator whole;
  } both = {{0}};
  both.whole = value;
#pragma unroll
  for (int k = 0; k < (sizeof(accumulator) + 3) / 4; k++)
    both.words[k] = ka_shfl_up(both.words[k], distance);
  return both.whole;
}

// The fold of the values of the members before this one. The whole group calls it, with room in
// `shared` for one value from each item. Members within a sub-group exchange by shuffles.
KA_INLINE accumulator scan_team(KA_CONTEXT, team own, accumulator value, VALUE neutral,
                                local accumulator *shared) {
  const int together = clamp((int)KA_SUBGROUP_SIZE / own.spacing, 1, own.size);
  const int rank = own.member & (together - 1);
  for (int distance = 1; distance < together; distance *= 2) {
    const accumulator left = shuffle_up(ka_context, value, distance * own.spacing);
    if (rank >= distance) value = combine(left, value);
  }
  const accumulator nearby = shuffle_up(ka_context, value, own.spacing % KA_SUBGROUP_SIZE);
  shared[own.item] = value;
  ka_barrier();
  accumulator before = lift(neutral);
  for (int member = together - 1; member < own.member - rank; member += together)
    before = combine(before, shared[member_item(own, member)]);
  return rank > 0 ? combine(before, nearby) : before;
}

#endif
