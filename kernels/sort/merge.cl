// Stable merge sort of `rows` rows of `length` keys, each cut into pieces of `piece`.
//
// The first launch, with `run` 0, sorts every piece into `target`. Each later one merges pairs of
// sorted runs of `run` items from `spare` into `target`, a piece of the output at a time. The
// launch marked `last` leaves results in place of items.
//
// `*flag` is set if LESS turns out not to be an order.

#include "sort/items.h"
#include "sort/merge_path.h"

typedef struct {
  global Item *target, *spare;
  global int *flag;
  long rows, length, piece, pieces, run;
  bool last;
} Pass;

// The two runs whose merge holds the item at `place` in a row: [begin, middle) and [middle, end).
typedef struct {
  long begin, middle, end;
} Pair;

KA_INLINE Pair pair_from(long begin, long run, long length) {
  const Pair pair = {begin, min(begin + run, length), min(begin + 2 * run, length)};
  return pair;
}

// How many items before `place` in the merge of a pair come from its first run.
KA_INLINE long split_pair(const Row *row, global const Item *items, Pair pair, long place) {
  return split(row, items + pair.begin, pair.middle - pair.begin, items + pair.middle,
               pair.end - pair.middle, place - pair.begin);
}

#if KA_GPU
#include "sort/merge_tiles.h"
#else
#include "sort/merge_runs.h"
#endif

kernel void merge_sort(global const void *keys, global const void *earlier, global void *target,
                       global void *spare, global void *flag, long rows, long length, long piece,
                       long run, int last, int descending, int base, int shift, int index_bits) {
  const Row first = {keys, earlier, shift, index_bits, base, descending, true};
  const long pieces = (length + piece - 1) / piece;
  const Pass pass = {target, spare, flag, rows, length, piece, pieces, run, last};
#if KA_GPU
  local Item tile[TILE];
  sort_tile(ka_context, &pass, first, tile);
#else
  sort_share(&pass, first, ka_index(), ka_range(0));
#endif
}
