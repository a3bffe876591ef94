// The merge sort's GPU shape: a work-group loads a tile into local memory, coalesced, and each of
// its items merges STEP places of it at a time. A tile is one piece, or several short rows.

#define TILE (KA_GROUP_SIZE * STEP)

// The stretch of the array that a group writes, and how its items share it.
typedef struct {
  long offset, begin; // of the first row in the array, and of the tile in that row
  int count;          // items in all
  int width;          // items in each row
  int team;           // work-items to a row, a power of two
} Tile;

KA_INLINE Tile place_tile(const Pass *pass, long group) {
  const int team = 1 << (32 - clz(((int)pass->piece - 1) / STEP)), rows = KA_GROUP_SIZE / team;
  const long row = group / pass->pieces * rows, begin = group % pass->pieces * pass->piece;
  const int width = min(pass->piece, pass->length - begin);
  const Tile tile = {row * pass->length, begin, width * min((long)rows, pass->rows - row), width,
                     team};
  return tile;
}

// Loads the parts of two runs that merge into this tile, and returns the size of the first.
KA_INLINE int load_runs(const Pass *pass, const Row *row, Tile tile, int me, local Item *items) {
  global const Item *from = pass->spare + tile.offset;
  const Pair pair = pair_from(tile.begin - tile.begin % (2 * pass->run), pass->run, pass->length);
  const long before = split_pair(row, from, pair, tile.begin);
  const long wanted = split_pair(row, from, pair, tile.begin + tile.count) - before;
  const int a_count = clamp(wanted, 0L, (long)tile.count);
  if (a_count != wanted) *pass->flag = 1;
  const long a = pair.begin + before, b = pair.middle + (tile.begin - a);
  for (int i = me; i < tile.count; i += KA_GROUP_SIZE)
    items[i] = from[i < a_count ? a + i : b + (i - a_count)];
  return a_count;
}

KA_INLINE void load_keys(Row first, Tile tile, int me, local Item *items) {
  for (int i = me; i < tile.count; i += KA_GROUP_SIZE) {
    const int place = i % tile.width;
    const Row row = row_at(first, tile.offset + i - place);
    items[i] = make_item(&row, tile.begin + place);
  }
}

KA_INLINE void store_tile(const Pass *pass, Row first, Tile tile, int me, local const Item *items) {
  global Item *target = pass->target + tile.offset + tile.begin;
  for (int i = me; i < tile.count; i += KA_GROUP_SIZE) {
    const Row row = row_at(first, tile.offset + i - i % tile.width);
    target[i] = pass->last ? make_result(&row, items[i]) : items[i];
  }
}

// Gives `count` items from `place` on in the merge of items[begin .. middle) and [middle .. end).
KA_INLINE void merge_step(const Pass *pass, const Row *row, local const Item *items, int begin,
                          int middle, int end, int place, int count, Item *merged) {
#define SPLIT(at)                                                                                  \
  split(row, items + begin, middle - begin, items + middle, end - middle, (at)-begin)
  int a = begin + SPLIT(place), b = middle + (place - a);
  Item a_next = items[min(a, end - 1)], b_next = items[min(b, end - 1)];
#pragma unroll
  for (int i = 0; i < STEP; i++) {
    if (i >= count) continue;
    const bool from_b = a == middle || (b < end && precedes(row, b_next, a_next));
    merged[i] = from_b ? b_next : a_next;
    a += !from_b;
    b += from_b;
    const Item following = items[min(from_b ? b : a, end - 1)];
    a_next = from_b ? a_next : following;
    b_next = from_b ? following : b_next;
  }
#ifdef LESS
  if (a != begin + SPLIT(place + count)) *pass->flag = 1;
#endif
}

// The whole group must call this.
KA_INLINE void sort_tile(KA_CONTEXT, const Pass *pass, Row first, local Item *items) {
  const Tile tile = place_tile(pass, ka_group_index());
  const int me = ka_local_index(), member = me & (tile.team - 1),
            start = me / tile.team * tile.width;
  const int place = start + member * STEP, stop = min(start + tile.width, tile.count);
  const int count = min(STEP, stop - place);
  const Row row = row_at(first, tile.offset + start);

  int a_count = 0;
  if (pass->run == 0) load_keys(first, tile, me, items);
  if (pass->run > 0) a_count = load_runs(pass, &row, tile, me, items);
  ka_barrier();
  if (pass->run == 0) insertion_sort(&row, items + place, count);
  ka_barrier();
  for (int sharing = pass->run ? tile.team : 2; sharing <= tile.team; sharing *= 2) {
    const int begin = start + (member & -sharing) * STEP, end = min(begin + sharing * STEP, stop);
    const int middle = pass->run ? a_count : min(begin + sharing / 2 * STEP, stop);
    Item merged[STEP];
    if (count > 0) merge_step(pass, &row, items, begin, middle, end, place, count, merged);
    ka_barrier();
#pragma unroll
    for (int i = 0; i < STEP; i++)
      if (i < count) items[place + i] = merged[i];
    ka_barrier();
  }
  store_tile(pass, first, tile, me, items);
  ka_barrier(); // PoCL drops conditions from code that follows a last barrier in a loop
}
