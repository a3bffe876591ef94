// The merge sort's CPU shape: each work-item takes whole pieces, and works through them a block at
// a time, in vector registers where the items are integers.

// PoCL compiles three entry points for a kernel, each with all that is inlined into it.
#define ONE_COPY static FULL_WIDTH __attribute__((noinline))

// Goes before a loop over a block. Rounds gather their keys, which vectors do not speed up.
#if NETWORKS && !ROUNDS
#define ITEM_LOOP INDEPENDENT_LOOP(LANES)
#else
#define ITEM_LOOP
#endif

#if NETWORKS
#include "sort/network.h"
#else
#include "sort/serial.h"
#endif

#include "sort/ties.h"

#define LINE_BYTES 64

KA_INLINE void prefetch_line(global const Item *item) {
#if KA_SWEEPS
  __builtin_prefetch((const void *)(size_t)item);
#endif
}

#if NETWORKS
#include "sort/tally.h"
#endif

// Asks for what a merge will probably read in a few blocks' time: two streams that advance by fits
// and starts are more than the hardware's prefetcher follows. Each gives about half of a block.
KA_INLINE void prefetch_run(global const Item *items) {
#if NETWORKS
#pragma unroll
  for (int i = 0; i < BLOCK * 5 / 8; i += LINE_BYTES / sizeof(Item))
    prefetch_line(items + 6 * BLOCK + i);
#endif
}

KA_INLINE void make_results(Row row, global Item *items, int count) {
  ITEM_LOOP
  for (int i = 0; i < count; i++) items[i] = make_result(&row, items[i]);
}

// How many of the next `count` items of a merge come from its first run, going on from `a` and `b`.
KA_INLINE int cut(const Row *row, global const Item *items, Pair pair, long a, long b, long count) {
  const long a_left = pair.middle - a, b_left = pair.end - b, whole = MERGE_BLOCK;
  // The usual case stands apart because with constant counts the search unrolls.
  if (count == whole && a_left >= whole && b_left >= whole) {
    if (LOSES_TIES && row->tied) return split(row, items + a, whole, items + b, whole, whole);
    Row untied = *row;
    untied.tied = false;
    return split(&untied, items + a, whole, items + b, whole, whole);
  }
  return split(row, items + a, a_left, items + b, b_left, count);
}

// As merge_block, but quicker where one run gives nothing, as in keys that are nearly in order.
KA_INLINE void merge_or_copy(const Row *row, global const Item *a, int a_count,
                             global const Item *b, int b_count, global const Item *end,
                             global Item *out) {
  if (a_count == 0 || b_count == 0) {
    global const Item *only = a_count ? a : b;
    ITEM_LOOP
    for (int i = 0; i < a_count + b_count; i++) out[i] = only[i];
  } else {
    prefetch_run(a);
    prefetch_run(b);
    merge_block_stably(row, a, a_count, b, b_count, end, out);
  }
}

// Writes places [begin, end) of the merge of a pair, given that `taken` items of its first run
// come before them. Returns how many come before `end`. `from` may be read up to `length`.
ONE_COPY long merge(const Row *row, global const Item *from, long length, Pair pair, long begin,
                    long end, long taken, bool last, global Item *to) {
  long a = pair.begin + taken, b = pair.middle + (begin - a);
  int a_count = cut(row, from, pair, a, b, min((long)MERGE_BLOCK, end - begin));
  for (long place = begin; place < end; place += MERGE_BLOCK) {
    const int count = min((long)MERGE_BLOCK, end - place), b_count = count - a_count;
    // The next block is cut before this one is merged, so that the CPU works on both at once.
    // Keep these as scalars: held in two structs, Intel's compiler mixes the blocks up.
    const long next_count = min((long)MERGE_BLOCK, end - place - count);
    const int next_a_count = cut(row, from, pair, a + a_count, b + b_count, next_count);
    merge_or_copy(row, from + a, a_count, from + b, b_count, from + length, to + place);
    if (last) make_results(*row, to + place, count);
    a += a_count;
    b += b_count;
    a_count = next_a_count;
  }
  return a - pair.begin;
}

// Whether places [begin, end) of a row need no sorting. Most that do show it in their first block.
KA_INLINE bool is_in_order(const Row *row, long begin, long end) {
  int falls = 0;
  for (long block = begin + 1; block < end && !falls; block += BLOCK) {
    const int count = min((long)BLOCK, end - block);
    ITEM_LOOP
    for (int i = 0; i < count; i++)
      falls |= precedes(row, make_item(row, block + i), make_item(row, block + i - 1));
  }
  return !falls;
}

// Sorts places [begin, end) of a row into `target`. Runs are merged as soon as both exist, while
// they are still in the cache.
KA_INLINE void sort_piece(const Pass *pass, Row *row, long begin, long end, global Item *target,
                          global Item *spare) {
  const long length = end - begin;
  const bool in_order = length > 8 * BLOCK && is_in_order(row, begin, end);
#if NETWORKS
  if (!in_order && length >= LEAST_TALLIED && sort_by_counting(pass, *row, begin, end, target))
    return;
#endif
  const int levels = in_order ? 0 : 64 - clz((ulong)(length - 1) / BLOCK);
  row->tied = false;
  for (long block = 0; block < length; block += BLOCK) {
    global Item *from = levels % 2 ? spare : target, *to = levels % 2 ? target : spare;
    const int count = min((long)BLOCK, length - block);
#if LOSES_TIES
    row->tied = row->tied || shows_ties(row->keys + begin + block, count);
#endif
    ITEM_LOOP
    for (int i = 0; i < count; i++) from[block + i] = make_item(row, begin + block + i);
    if (!in_order) sort_block_stably(row, from + block, count, to + block);
    if (levels == 0 && pass->last) make_results(*row, from + block, count);
    for (int level = 0; level < levels; level++) {
      const long run = (long)BLOCK << level;
      if (!(block & run) && block + count < length) break;
      const Pair pair = pair_from(block & -(2 * run), run, length);
      merge(row, from, length, pair, pair.begin, pair.end, 0, pass->last && level == levels - 1,
            to);
      global Item *merged = to;
      to = from, from = merged;
    }
  }
}

KA_INLINE void merge_piece(const Pass *pass, const Row *row, long begin, long end,
                           global const Item *from, global Item *to) {
  const Pair pair = pair_from(begin - begin % (2 * pass->run), pass->run, pass->length);
  const long before = split_pair(row, from, pair, begin);
  const long taken = merge(row, from, pass->length, pair, begin, end, before, pass->last, to);
  if (taken != split_pair(row, from, pair, end)) *pass->flag = 1;
}

// Does one worker's share of a pass. Where rows are not cut, `spare` has a row for each worker.
ONE_COPY void sort_share(const Pass *pass, Row first, long worker, long workers) {
  const long tasks = pass->rows * pass->pieces, stop = tasks * (worker + 1) / workers;
  for (long task = tasks * worker / workers; task < stop; task++) {
    const long index = pass->pieces == 1 ? task : task / pass->pieces;
    const long offset = index * pass->length;
    const long begin = (task - index * pass->pieces) * pass->piece;
    const long end = min(begin + pass->piece, pass->length);
    Row row = row_at(first, offset);
    global Item *target = pass->target + offset;
    global Item *spare = pass->spare + (pass->pieces == 1 ? worker * pass->length : offset);
    if (pass->run == 0) sort_piece(pass, &row, begin, end, target + begin, spare + begin);
    if (pass->run > 0) merge_piece(pass, &row, begin, end, spare, target);
  }
}
