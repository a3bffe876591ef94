// Scans, by reduce-then-scan. The axis is cut into `parts` of `run` elements. With several parts, a
// `folding` launch leaves their totals in `upper`; launches with `level` one higher scan those in
// place, as `lower`; and a last launch scans each part, starting from its entry in `upper`.
// `width` is the size of a team on a GPU, and the columns on one line on a CPU.
#if KA_GPU
#include "fold/gpu.h"

// Members read and write the tile in turns, but each scans a stretch of its own. They trade through
// local memory, where an odd TILE_DEPTH keeps their stretches on different banks.
KA_INLINE int slot_of(team own, int offset) {
  if (!COLUMNS) return member_item(own, 0) * TILE_DEPTH + offset;
  return member_item(own, offset / TILE_DEPTH) * TILE_DEPTH + offset % TILE_DEPTH;
}

KA_INLINE void load_tile(team own, local accumulator *tile, cursor first, bool from_operands,
                         global const accumulator *lower) {
  accumulator batch[TILE_DEPTH];
#pragma unroll
  for (int k = 0; k < TILE_DEPTH; k++) {
    const int offset = min(own.member + k * own.size, own.count - 1);
    batch[k] = read_tile(own, offset, first, from_operands, lower);
  }
#pragma unroll
  for (int k = 0; k < TILE_DEPTH; k++) tile[slot_of(own, own.member + k * own.size)] = batch[k];
}

KA_INLINE accumulator fold_stretch(local const accumulator *stretch) {
  accumulator total = stretch[0];
#pragma unroll
  for (int k = 1; k < TILE_DEPTH; k++) total = combine(total, stretch[k]);
  return total;
}

KA_INLINE void scan_stretch(local accumulator *stretch, accumulator carry, VALUE neutral,
                            bool exclusive) {
  accumulator before = lift(neutral);
#pragma unroll
  for (int k = 0; k < TILE_DEPTH; k++) {
    const accumulator through = combine(before, stretch[k]);
    stretch[k] = combine(carry, exclusive ? before : through);
    before = through;
  }
}

KA_INLINE void store_tile(team own, local const accumulator *tile, cursor first, bool to_result,
                          global void *result, global accumulator *lower) {
#pragma unroll 4
  for (int offset = own.member; offset < own.count; offset += own.size) {
    const cursor at = seek(first, own.slab, own.start + offset, own.column);
    if (to_result)
      write_scanned(result, at, tile[slot_of(own, offset)]);
    else
      lower[at.index] = tile[slot_of(own, offset)];
  }
}

// Every launch passes every barrier. Past its end a tile holds copies of its last element, which
// reach no result; an idle team reads nothing, since the tile that it repeats may be changing.
kernel void scan(global void *result, global void *lower, global void *upper, int level,
                 int folding, int exclusive, long slabs, long parts, long run, long width,
                 VALUE init, CURSOR_PARAMETERS) {
  local accumulator tile[GROUP_ITEMS * TILE_DEPTH], shared[GROUP_ITEMS];
  const cursor first = FIRST_CURSOR;
  const team own = join_team(ka_group_index(), ka_local_index(), width, slabs, parts, run, first);
  local accumulator *stretch = tile + own.item * TILE_DEPTH;
  global accumulator *total = (global accumulator *)upper + own.index;
  const bool folds = folding && !own.idle, scans = !folding && !own.idle;

  accumulator share = lift(neutral), carry = lift(init);
  if (scans && parts > 1) carry = *total;
  if (level == 0) {
    if (folds) share = fold_share(own, first, true, lower);
    if (scans) load_tile(own, tile, first, true, lower);
  } else {
    if (folds) share = fold_share(own, first, false, lower);
    if (scans) load_tile(own, tile, first, false, lower);
  }
  ka_barrier();
  if (scans) share = fold_stretch(stretch);
  const accumulator before = scan_team(ka_context, own, share, neutral, shared);
  if (folds && own.member == own.size - 1) *total = combine(before, share);
  if (scans) scan_stretch(stretch, combine(carry, before), neutral, exclusive);
  ka_barrier();
  if (scans) store_tile(own, tile, first, level == 0, result, lower);
}

#else
#include "fold/cpu.h"

// Stores an element's result, and returns the fold of its block so far.
KA_INLINE accumulator scan_element(global void *result, cursor at, bool exclusive, accumulator base,
                                   accumulator before) {
  const accumulator through = combine(before, read_element(at));
  write_scanned(result, at, combine(base, exclusive ? before : through));
  return through;
}

#if SHORT_LENGTH
KA_INLINE void scan_short(global void *result, cursor first, long slab, long column, bool exclusive,
                          VALUE init) {
  accumulator total = lift(first.neutral);
#pragma unroll
  for (int k = 0; k < SHORT_LENGTH; k++)
    total = scan_element(result, seek_short(first, slab, k, column), exclusive, lift(init), total);
}

kernel void scan(global void *result, global void *lower, global void *upper, int level,
                 int folding, int exclusive, long slabs, long parts, long run, long width,
                 VALUE init, CURSOR_PARAMETERS) {
  const cursor first = FIRST_CURSOR;
  EACH_SHORT_FOLD(slabs, columns, scan_short(result, first, slab, column, exclusive, init))
}

#else
// A block is scanned from the neutral value, and `base`, the fold of all before it, is joined to
// each result. So a float sum never adds small terms in turn to a large total.

#if COLUMNS
// Up to so many flat columns are scanned one by one, which keeps their totals in registers.
#define FEW_COLUMNS 7

KA_INLINE void scan_rows(global void *result, cursor first, job current, long start, long end,
                         int width, bool exclusive, const accumulator *restrict base,
                         accumulator *restrict totals) {
  if (!STRIDED_AXES && width <= FEW_COLUMNS) {
    EACH_SCALAR(k, width) {
      accumulator total = lift(first.neutral);
#pragma unroll 4
      for (long row = start; row < end; row++) {
        const cursor at = seek(first, current.slab, row, current.column + k);
        total = scan_element(result, at, exclusive, base[k], total);
      }
      totals[k] = total;
    }
    return;
  }
  EACH_COLUMN(k, width) totals[k] = lift(first.neutral);
  for (long row = start; row < end; row++) {
    const cursor at = seek(first, current.slab, row, current.column);
    EACH_COLUMN(k, width) {
      totals[k] = scan_element(result, after(at, k), exclusive, base[k], totals[k]);
    }
  }
}

#else
#if BUILT_IN
// The last `n` lanes of `left`, followed by the first ones of `right`. Swizzles would take
// several instructions.
#define FOUR_FROM(k) k, k + 1, k + 2, k + 3
#define SHIFT(left, right, n)                                                                      \
  __builtin_shufflevector(left, right, FOUR_FROM(16 - n), FOUR_FROM(20 - n), FOUR_FROM(24 - n),    \
                          FOUR_FROM(28 - n))

KA_INLINE vector scan_lanes(vector values, vector neutral) {
  values = combine_vectors(SHIFT(neutral, values, 1), values);
  values = combine_vectors(SHIFT(neutral, values, 2), values);
  values = combine_vectors(SHIFT(neutral, values, 4), values);
  return combine_vectors(SHIFT(neutral, values, 8), values);
}

// Scans `count` elements, a multiple of LANES, and returns their fold.
KA_INLINE VALUE scan_vectors(global void *result, cursor at, int count, bool exclusive,
                             VALUE base) {
  vector total = at.neutral;
  for (int done = 0; done < count; done += LANES) {
    const vector scanned = scan_lanes(read_vector(after(at, done)), at.neutral);
    const vector through = combine_vectors(total, scanned);
    const lanes results = {combine_vectors(base, exclusive ? SHIFT(total, through, 1) : through)};
    EACH_LANE(lane) write_scanned(result, after(at, done + lane), results.lane[lane]);
    total = combine_vectors(total, scanned.sf);
  }
  return total.s0;
}
#endif

// Returns the block's own fold.
KA_INLINE accumulator scan_block(global void *result, cursor at, int count, bool exclusive,
                                 accumulator base) {
#if BUILT_IN
  int done = count - count % LANES;
  accumulator total = scan_vectors(result, at, done, exclusive, base);
#else
  int done = 0;
  accumulator total = lift(at.neutral);
#endif
  for (; done < count; done += STRETCH) {
    if (absorb_stretch(after(at, done), count - done, &total)) continue;
    for (int k = done; k < min(done + STRETCH, count); k++)
      total = scan_element(result, after(at, k), exclusive, base, total);
  }
  return total;
}
#endif

// `carry` has the fold of all before the job's part, for each of its columns. If there are
// several parts, it is left with this one's own fold.
KA_INLINE void scan_job(global void *result, cursor first, job current, long run, int width,
                        bool exclusive, accumulator *carry) {
  accumulator levels[MAX_LEVELS * STRIP], base[STRIP];
  cascade blocks = {levels, width, 0, 0};
  const long end = min((current.part + 1) * run, first.length);
  for (long start = current.part * run, count; start < end; start += count) {
    cascade_total(blocks, first.neutral, base);
    EACH_COLUMN(k, width) base[k] = combine(carry[k], base[k]);
    accumulator *totals = cascade_slot(&blocks);
#if COLUMNS
    count = min(end - start, (long)COLUMN_BLOCK);
    scan_rows(result, first, current, start, start + count, width, exclusive, base, totals);
#else
    const cursor at = seek(first, current.slab, start, 0);
    count = within_line(at, min(end - start, (long)ROW_BLOCK));
    *totals = scan_block(result, at, count, exclusive, *base);
#endif
    cascade_push(&blocks);
  }
  if (run < first.length) cascade_total(blocks, first.neutral, carry);
}

// Replaces the totals of the few parts that a CPU makes by the folds of all before each.
KA_INLINE void scan_parts(global accumulator *lower, cursor first, job current, int width,
                          accumulator *carry) {
  for (current.part = 0; current.part < first.length; current.part++) {
    global accumulator *totals = lower + job_index(current, first.length, first.columns);
    EACH_COLUMN(k, width) {
      const accumulator total = current.part + 1 < first.length ? totals[k] : lift(first.neutral);
      totals[k] = carry[k];
      carry[k] = combine(carry[k], total);
    }
  }
}

// The first part needs no carry, so the folding launch scans it outright; and nothing needs the
// last part's total. Each launch thus leaves out one part, which spares a few cores much reading.
kernel void scan(global void *result, global void *lower, global void *upper, int level,
                 int folding, int exclusive, long slabs, long parts, long run, long width,
                 VALUE init, CURSOR_PARAMETERS) {
  const cursor first = FIRST_CURSOR;
  const long taken = parts > 1 ? parts - 1 : 1;
  job next = first_job(ka_index(), ka_range(0), slabs, taken, first.columns, width);
  for (; next.remaining > 0; next = next_job(next, taken, first.columns, width)) {
    job current = next;
    current.part += parts > 1 && !folding;
    global accumulator *totals =
        (global accumulator *)upper + job_index(current, parts, first.columns);
    accumulator carry[STRIP];
    const int strip = job_width(current, width);
    if (folding && current.part > 0) {
      fold_job(first, current, run, strip, carry);
    } else {
      EACH_COLUMN(k, strip) carry[k] = current.part > 0 ? totals[k] : lift(init);
      if (level == 0)
        scan_job(result, first, current, run, strip, exclusive, carry);
      else
        scan_parts(lower, first, current, strip, carry);
    }
    if (folding) EACH_COLUMN(k, strip) totals[k] = carry[k];
  }
}
#endif
#endif
