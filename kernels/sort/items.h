// What a merge sort moves, how it compares, and how it turns into the result.
//
//                      ITEM is             compared
//   sort, in NETWORKS  a key's code        as an integer, but equal floats tie
//   other sorts        the key             by key_precedes
//   INDICES of numbers ordinal and index   as an integer; no two are equal
//   INDICES with LESS  the index           by key_precedes on the keys it refers to

#include "sort/order.h"

typedef ITEM Item;

#if NETWORKS && !INDICES && defined INFINITY_BITS
#define LOSES_TIES 1
#else
#define LOSES_TIES 0
#endif

typedef struct {
  global const Key *keys;
  global const long *earlier; // the order that the less significant bits gave, if `shift` is not 0
  int shift;                  // the first bit of the ordinal that this round sorts by
  int index_bits;             // the low bits of an item that hold its index
  int base;
  bool descending;
  bool tied; // if LOSES_TIES: whether the items at hand may include -0 or NaN
} Row;

KA_INLINE Row row_at(Row first, long offset) {
  first.keys += offset;
  first.earlier += offset;
  return first;
}

#if INDICES && defined LESS

KA_INLINE Item make_item(const Row *row, long i) {
  return i;
}
KA_INLINE Item make_result(const Row *row, Item item) {
  return item + row->base;
}
KA_INLINE bool precedes(const Row *row, Item a, Item b) {
  return key_precedes(row->keys[a], row->keys[b], row->descending);
}

#elif INDICES

// An ordinal too wide to share 64 bits with its index is sorted by in ROUNDS, low bits first.
KA_INLINE long position(const Row *row, long i) {
  return ROUNDS && row->shift ? row->earlier[i] : i;
}

KA_INLINE Item make_item(const Row *row, long i) {
  const Key key = row->keys[position(row, i)];
  return (Item)ordinal(key, row->descending) >> row->shift << row->index_bits | i;
}

KA_INLINE Item make_result(const Row *row, Item item) {
  const long i = item & ((1UL << row->index_bits) - 1);
  return position(row, i) + row->base;
}

KA_INLINE bool precedes(const Row *row, Item a, Item b) {
  return a < b;
}

#elif NETWORKS

KA_INLINE Item make_item(const Row *row, long i) {
  return encode(row->keys[i], row->descending);
}
KA_INLINE Item make_result(const Row *row, Item item) {
  return decode(item, row->descending);
}
KA_INLINE bool precedes(const Row *row, Item a, Item b) {
#if LOSES_TIES
  if (row->tied) return (a + (a == FIRST_ZERO_CODE) < b) & (a < FIRST_NAN_CODE);
#endif
  return a < b;
}

#else

KA_INLINE Item make_item(const Row *row, long i) {
  return row->keys[i];
}
KA_INLINE Item make_result(const Row *row, Item item) {
  return item;
}
KA_INLINE bool precedes(const Row *row, Item a, Item b) {
  return key_precedes(a, b, row->descending);
}

#endif
