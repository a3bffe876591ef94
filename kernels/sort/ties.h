// Networks are not stable, which shows only among floats that are equal but not alike: the two
// zeros, and NaNs. A block that has such codes gets them back in the order that they came in.

#if LOSES_TIES
KA_INLINE bool shows_ties(global const Key *keys, int count) {
  Key found = 0;
  ITEM_LOOP
  for (int i = 0; i < count; i++) found |= (keys[i] == SIGN_BIT) | is_nan(keys[i]);
  return found;
}

// Whether a block's zeros or NaNs may be out of order. Padding is a NaN, and may displace another.
ONE_COPY bool ties_differ(global const Item *items, int count) {
  Item zeros = 0, least_nan = PADDING, greatest = 0;
  ITEM_LOOP
  for (int i = 0; i < count; i++) {
    const Item item = items[i], nan = item - FIRST_NAN_CODE;
    zeros |= (item == FIRST_ZERO_CODE ? 1 : 0) | (item == FIRST_ZERO_CODE + 1 ? 2 : 0);
    least_nan = nan < least_nan ? nan : least_nan;
    greatest = item > greatest ? item : greatest;
  }
  const bool nans = greatest >= FIRST_NAN_CODE && (Item)(greatest - FIRST_NAN_CODE) != least_nan;
  return zeros == 3 || nans || greatest == PADDING;
}

// As ties_differ, for a sorted block.
KA_INLINE bool sorted_ties_differ(global const Item *items, int count) {
  const Item least = items[0], greatest = items[count - 1];
  const bool spans_zero = (least <= FIRST_ZERO_CODE + 1) & (greatest >= FIRST_ZERO_CODE);
  return (spans_zero | (greatest >= FIRST_NAN_CODE)) && ties_differ(items, count);
}

// Rewrites the zeros and NaNs of the block that was sorted from `a` and then `b`.
ONE_COPY void restore_ties(global const Item *a, int a_count, global const Item *b, int b_count,
                           global Item *sorted) {
  int zero = 0, nan = 0;
  ITEM_LOOP
  for (int i = 0; i < a_count + b_count; i++) {
    zero += sorted[i] < FIRST_ZERO_CODE;
    nan += sorted[i] < FIRST_NAN_CODE;
  }
  for (int i = 0; i < a_count + b_count; i++) {
    const Item item = i < a_count ? a[i] : b[i - a_count];
    if (is_zero_code(item)) sorted[zero++] = item;
    if (item >= FIRST_NAN_CODE) sorted[nan++] = item;
  }
}
#endif

// `room` is as large as the block, and free to be overwritten.
KA_INLINE void sort_block_stably(const Row *row, global Item *items, int count, global Item *room) {
#if LOSES_TIES
  if (row->tied && ties_differ(items, count)) {
    for (int i = 0; i < count; i++) room[i] = items[i];
    sort_block(row, items, count);
    restore_ties(room, count, room, 0, items);
    return;
  }
#endif
  sort_block(row, items, count);
}

KA_INLINE void merge_block_stably(const Row *row, global const Item *a, int a_count,
                                  global const Item *b, int b_count, global const Item *end,
                                  global Item *out) {
  merge_block(row, a, a_count, b, b_count, end, out);
#if LOSES_TIES
  if (row->tied && sorted_ties_differ(out, a_count + b_count))
    restore_ties(a, a_count, b, b_count, out);
#endif
}
