// The CPU shape of a fold: a few items, each taking jobs in turn. A job is one part of the axis in
// one slab, for as many columns as stay in the cache.
#ifndef FOLD_CPU_H
#define FOLD_CPU_H

#include "fold/cursor.h"
#include "runs.h"

// Elements are folded in turn only within a block; blocks are joined in pairs.
#define ROW_BLOCK (EXACT ? 4096 : BUILT_IN ? 1024 : 256)
#define COLUMN_BLOCK (EXACT ? 256 : 32)
#define MAX_LEVELS 40

// The most columns in a job.
#define STRIP (COLUMNS ? STRIP_COLUMNS : 1)

#define LANES 16

// Loops over a job's columns: EACH_VALUE where the body is sure to vectorise.
#define EACH_VALUE(k, width)                                                                       \
  INDEPENDENT_LOOP(LANES) PRAGMA(clang loop unroll(disable)) for (int k = 0; k < (width); k++)
#define EACH_SCALAR(k, width)                                                                      \
  PRAGMA(clang loop vectorize(disable) unroll(disable)) for (int k = 0; k < (width); k++)
#if !COLUMNS
#define EACH_COLUMN(k, width) for (int k = 0; k < 1; k++)
#elif BUILT_IN && !defined(EXTREME)
#define EACH_COLUMN EACH_VALUE
#else
#define EACH_COLUMN(k, width) PRAGMA(clang loop unroll(disable)) for (int k = 0; k < (width); k++)
#endif

// Jobs ------------------------------------------------------------------------------------------

typedef struct {
  long slab, part, column;
  long offset;    // of the column within its line
  long remaining; // of the item's jobs, this one included
} job;

// The first of the jobs that fall to one of `items`. No job reaches past a line of `line` columns.
KA_INLINE job first_job(long item, long items, long slabs, long parts, long columns, long line) {
  const long strips_in_line = COLUMNS ? (line + STRIP - 1) / STRIP : 1;
  const long strips = COLUMNS ? columns / line * strips_in_line : 1;
  const long jobs = slabs * parts * strips, first = jobs * item / items;
  const long strip = first % strips, offset = strip % strips_in_line * STRIP;
  return (job){first / strips / parts, first / strips % parts,
               strip / strips_in_line * line + offset, offset, jobs * (item + 1) / items - first};
}

KA_INLINE int job_width(job current, long line) {
  return COLUMNS ? min(line - current.offset, (long)STRIP) : 1;
}

KA_INLINE job next_job(job current, long parts, long columns, long line) {
  const int width = job_width(current, line);
  current.remaining--;
  current.offset = current.offset + width < line ? current.offset + width : 0;
  current.column += width;
  if (COLUMNS && current.column < columns) return current;
  current.column = 0;
  if (++current.part < parts) return current;
  current.part = 0;
  current.slab++;
  return current;
}

// Runs a statement for each of an item's folds along an axis of just SHORT_LENGTH, a vector of them
// at a time. It sees their `slab` and `column`.
#if COLUMNS
#define EACH_SHORT_FOLD(slabs, columns, ...)                                                       \
  job own = first_job(ka_index(), ka_range(0), slabs, 1, columns, columns);                        \
  for (; own.remaining > 0; own = next_job(own, 1, columns, columns)) {                            \
    const long slab = own.slab, end = own.column + job_width(own, columns);                        \
    INDEPENDENT_LOOP(LANES) for (long column = own.column; column < end; column++) __VA_ARGS__;    \
  }
#else
#define EACH_SHORT_FOLD(slabs, columns, ...)                                                       \
  const long column = 0, end = slabs * (ka_index() + 1) / ka_range(0);                             \
  INDEPENDENT_LOOP(LANES)                                                                          \
  for (long slab = slabs * ka_index() / ka_range(0); slab < end; slab++) __VA_ARGS__;
#endif

KA_INLINE cursor seek_short(cursor first, long slab, int position, long column) {
  first.length = SHORT_LENGTH;
  return seek(first, slab, position, column);
}

// Pairwise joining ------------------------------------------------------------------------------

// The blocks so far, kept like the digits of a binary counter: each level holds `width` totals of
// a power of two of them. This gives a pairwise sum's accuracy and keeps the operands' order.
typedef struct {
  accumulator *levels; // MAX_LEVELS * width
  int width, depth;
  ulong blocks;
} cascade;

// Where to put the next block's totals before calling cascade_push.
KA_INLINE accumulator *cascade_slot(const cascade *blocks) {
  return blocks->levels + blocks->depth * (COLUMNS ? blocks->width : 1);
}

KA_INLINE void cascade_push(cascade *blocks) {
  for (ulong count = ++blocks->blocks; count % 2 == 0; count /= 2) {
    const accumulator *right = cascade_slot(blocks);
    blocks->depth--;
    accumulator *left = cascade_slot(blocks);
    EACH_COLUMN(column, blocks->width) left[column] = combine(left[column], right[column]);
  }
  blocks->depth++;
}

KA_INLINE void cascade_total(cascade blocks, VALUE neutral, accumulator *total) {
  EACH_COLUMN(column, blocks.width) total[column] = lift(neutral);
  while (blocks.depth-- > 0) {
    const accumulator *left = cascade_slot(&blocks);
    EACH_COLUMN(column, blocks.width) total[column] = combine(left[column], total[column]);
  }
}

// Long runs of keys -----------------------------------------------------------------------------

// A block is taken in stretches of this many elements.
#ifdef KEYED
#define STRETCH 32
#else
#define STRETCH ROW_BLOCK
#endif

// Folds a stretch into `total` at once, if it is whole and no run of keys starts or ends in it.
KA_INLINE bool absorb_stretch(cursor at, int count, accumulator *total) {
#ifdef KEYED
  if (count < STRETCH || at.position + STRETCH >= at.length) return false;
  uchar starts = at.starts_run[at.position + STRETCH];
  EACH_VALUE(k, STRETCH) starts |= at.starts_run[at.position + k];
  if (starts) return false;
  for (int k = 0; k < STRETCH; k += 4) {
    const VALUE left = combine_values(read_value(after(at, k)), read_value(after(at, k + 1)));
    const VALUE right = combine_values(read_value(after(at, k + 2)), read_value(after(at, k + 3)));
    total->value = combine_values(total->value, combine_values(left, right));
  }
  return true;
#else
  return false;
#endif
}

// Vectors ---------------------------------------------------------------------------------------

#if BUILT_IN
#define VECTOR_OF(TYPE, lanes) VECTOR(TYPE, lanes)
typedef VECTOR_OF(VALUE, LANES) vector;

typedef union {
  vector all;
  VALUE lane[LANES];
} lanes;

// Unrolled, such a loop is left to a weaker vectoriser. That only pays where elements lie apart:
// it loads them one by one, which is faster than a gather instruction.
#if SCATTERED
#define EACH_LANE(k) PRAGMA(unroll) for (int k = 0; k < LANES; k++)
#else
#define EACH_LANE(k)                                                                               \
  PRAGMA(clang loop vectorize_width(LANES) unroll(disable)) for (int k = 0; k < LANES; k++)
#endif

KA_INLINE vector read_vector(cursor at) {
  lanes values;
  EACH_LANE(lane) values.lane[lane] = read_value(after(at, lane));
  return values.all;
}

KA_INLINE vector combine_vectors(vector left, vector right) {
  return COMBINE(left, right);
}

KA_INLINE VALUE fold_lanes(vector values) {
  values = combine_vectors(values, values.s89abcdef01234567);
  values = combine_vectors(values, values.s45670123cdef89ab);
  values = combine_vectors(values, values.s23016745ab89efcd);
  return combine_values(values.s0, values.s1);
}

KA_INLINE VALUE fold_block(cursor at, int count) {
  VALUE total = at.neutral;
  int done = 0;
  if (count >= LANES) {
    vector totals = at.neutral;
    for (; done + 4 * LANES <= count; done += 4 * LANES) {
      const cursor low = after(at, done), high = after(at, done + 2 * LANES);
      const vector left = combine_vectors(read_vector(low), read_vector(after(low, LANES)));
      const vector right = combine_vectors(read_vector(high), read_vector(after(high, LANES)));
      totals = combine_vectors(totals, combine_vectors(left, right));
    }
    for (; done + LANES <= count; done += LANES)
      totals = combine_vectors(totals, read_vector(after(at, done)));
    total = fold_lanes(totals);
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; done < count; done++) total = combine_values(total, read_value(after(at, done)));
  return total;
}

#else
// Four at a time, so that a processor has independent steps to overlap.
KA_INLINE accumulator fold_stretch(cursor at, int count, accumulator total) {
  int done = 0;
  for (; done + 4 <= count; done += 4) {
    const cursor low = after(at, done), high = after(at, done + 2);
    const accumulator left = combine(read_element(low), read_element(after(low, 1)));
    const accumulator right = combine(read_element(high), read_element(after(high, 1)));
    total = combine(total, combine(left, right));
  }
  for (; done < count; done++) total = combine(total, read_element(after(at, done)));
  return total;
}

KA_INLINE accumulator fold_block(cursor at, int count) {
  accumulator total = lift(at.neutral);
  for (; count > 0; count -= STRETCH, at = after(at, STRETCH))
    if (!absorb_stretch(at, count, &total)) total = fold_stretch(at, min(count, STRETCH), total);
  return total;
}
#endif

// Folding a job ---------------------------------------------------------------------------------

#if COLUMNS && defined(EXTREME)
// Values and positions are kept in arrays of their own, so that the loop vectorises.
KA_INLINE void push_rows(cascade *blocks, cursor first, job current, long start, long end) {
  VALUE best[STRIP];
  int rows[STRIP];
  EACH_VALUE(k, blocks->width) best[k] = first.neutral, rows[k] = 0;
  for (int row = 0; row < end - start; row++) {
    const cursor at = seek(first, current.slab, start + row, current.column);
    EACH_VALUE(k, blocks->width) {
      const VALUE value = read_value(after(at, k));
      rows[k] = max(rows[k], beats(value, best[k]) ? row : 0);
      best[k] = combine_values(best[k], value);
    }
  }
  EACH_COLUMN(k, blocks->width) cascade_slot(blocks)[k] = (accumulator){best[k], start + rows[k]};
  cascade_push(blocks);
}

#elif COLUMNS
KA_INLINE void push_rows(cascade *blocks, cursor first, job current, long start, long end) {
  accumulator *restrict totals = cascade_slot(blocks);
  EACH_COLUMN(column, blocks->width) totals[column] = lift(first.neutral);
  long row = start;
  // Two rows at a time halve the traffic to the totals; four are slower for long rows.
  for (; row + 2 <= end; row += 2) {
    const cursor upper = seek(first, current.slab, row, current.column);
    const cursor lower = seek(first, current.slab, row + 1, current.column);
    EACH_COLUMN(k, blocks->width) {
      const accumulator both =
          combine(read_element(after(upper, k)), read_element(after(lower, k)));
      totals[k] = combine(totals[k], both);
    }
  }
  if (row < end) {
    const cursor at = seek(first, current.slab, row, current.column);
    EACH_COLUMN(k, blocks->width) totals[k] = combine(totals[k], read_element(after(at, k)));
  }
  cascade_push(blocks);
}

#elif !defined(EXTREME)
KA_INLINE void push_line(cascade *blocks, cursor at, long count) {
  for (long done = 0; done < count; done += ROW_BLOCK) {
    const accumulator total = fold_block(after(at, done), min(count - done, (long)ROW_BLOCK));
    *cascade_slot(blocks) = total;
    cascade_push(blocks);
#if DECISIVE
    if (total != at.neutral) break;
#endif
  }
}
#endif

// fold_span folds positions [start, end) of a job's axis, into one total for each of its columns.
#if !COLUMNS && defined(EXTREME)
// Positions cannot be tracked as fast as values compare. So this finds the extreme and the block
// that holds it, then the first SEARCHED elements that hold it, and only there looks at positions.
#define SEARCHED (8 * LANES)

KA_INLINE accumulator find_in_block(cursor at, int count, VALUE best) {
  for (; count > SEARCHED && beats(best, fold_block(at, SEARCHED)); count -= SEARCHED)
    at = after(at, SEARCHED);
  count = min(count, SEARCHED);
  int found = count - 1;
  EACH_VALUE(k, count) {
    const int place = beats(best, read_value(after(at, k))) ? SEARCHED : k;
    found = place < found ? place : found;
  }
  return read_element(after(at, found));
}

KA_INLINE void fold_span(cursor first, job current, long start, long end, int width,
                         accumulator *totals) {
  VALUE best = first.neutral;
  long best_start = start;
  for (int count; start < end; start += count) {
    const cursor at = seek(first, current.slab, start, 0);
    count = within_line(at, min(end - start, (long)ROW_BLOCK));
    const VALUE value = fold_block(at, count);
    best_start = beats(value, best) ? start : best_start;
    best = combine_values(best, value);
  }
  const cursor at = seek(first, current.slab, best_start, 0);
  *totals = find_in_block(at, within_line(at, min(end - best_start, (long)ROW_BLOCK)), best);
}

#else
KA_INLINE void fold_span(cursor first, job current, long start, long end, int width,
                         accumulator *totals) {
  accumulator levels[MAX_LEVELS * STRIP];
  cascade blocks = {levels, width, 0, 0};
  for (long count; start < end; start += count) {
#if COLUMNS
    count = min(end - start, (long)COLUMN_BLOCK);
    push_rows(&blocks, first, current, start, start + count);
#else
    const cursor at = seek(first, current.slab, start, 0);
    count = within_line(at, end - start);
    push_line(&blocks, at, count);
#endif
  }
  cascade_total(blocks, first.neutral, totals);
}
#endif

// fold_job folds a job's `run` elements along the axis.
#if COLUMNS && BUILT_IN && !STRIDED_AXES
// Rows too narrow for vectors lie end to end, so LANES of them are folded as one wide row.
#define NARROW_COLUMNS (3 * LANES)

// The total of the rows that came `turn`th in the wide rows, if there were `turns` from `start` on.
KA_INLINE accumulator as_turn(accumulator total, long start, int turns, int turn) {
#ifdef EXTREME
  total.position = start + total.position * turns + turn;
#endif
  return total;
}

KA_INLINE void fold_job(cursor first, job current, long run, int width, accumulator *totals) {
  const long start = current.part * run, end = min(start + run, first.length);
  const int turns = first.columns <= NARROW_COLUMNS && end - start >= 4 * LANES ? LANES : 1;
  const long rows = turns > 1 ? (end - start) / LANES : end - start;
  cursor wide = seek(first, current.slab, start, current.column);
  wide.columns *= turns;
  fold_span(wide, (job){0}, 0, rows, width * turns, totals);
  EACH_COLUMN(k, width) totals[k] = as_turn(totals[k], start, turns, 0);
  for (int turn = 1; turn < turns; turn++) EACH_SCALAR(k, width) {
      const accumulator other = as_turn(totals[turn * width + k], start, turns, turn);
      totals[k] = combine_unordered(totals[k], other);
    }
  for (long row = start + rows * turns; row < end; row++) EACH_SCALAR(k, width) {
      totals[k] = combine(totals[k], read_element(seek(first, current.slab, row, k)));
    }
}

#else
KA_INLINE void fold_job(cursor first, job current, long run, int width, accumulator *totals) {
  const long start = current.part * run;
  fold_span(first, current, start, min(start + run, first.length), width, totals);
}
#endif

// Where a job's first total goes in an array of shape {slabs, parts, columns}.
KA_INLINE long job_index(job current, long parts, long columns) {
  return (current.slab * parts + current.part) * columns + current.column;
}

#endif
