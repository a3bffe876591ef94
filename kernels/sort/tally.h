// A counting sort for a CPU, of a piece whose keys take few distinct values, whatever those are.
// They are counted in a hash table. A piece with more of them shows that early, and is merged.

#define MOST_VALUES 256
#define KEYS_PER_VALUE 32  // the least, on average, for counting to pay
#define LEAST_TALLIED 2048 // keys, for clearing the table to cost little
#define SLOT_BITS 11
#define SLOTS (1 << SLOT_BITS)

// What equal keys share: an item without its index.
typedef Key Value;

typedef struct {
  Value values[SLOTS];
  long counts[SLOTS]; // 0 in a free slot; later, where the next item with the slot's value goes
  int used, most;
  ushort used_slots[MOST_VALUES];
} Tally;

KA_INLINE Value value_of(const Row *row, Item item) {
  return INDICES ? item >> row->index_bits : item;
}

// Fibonacci hashing, under which a run of whole numbers has no collisions.
KA_INLINE uint home_slot(Value value) {
  if (sizeof value > 4) return value * 0x9e3779b97f4a7c15ul >> (64 - SLOT_BITS);
  return (uint)value * 0x9e3779b9u >> (32 - SLOT_BITS);
}

// Counts a value that is not in its home slot. Returns false if it is one too many.
KA_INLINE bool count_stray(Tally *tally, Value value, uint slot) {
  while (tally->counts[slot] && tally->values[slot] != value) slot = (slot + 1) % SLOTS;
  if (tally->counts[slot]++) return true;
  if (tally->used == tally->most) return false;
  tally->values[slot] = value;
  tally->used_slots[tally->used++] = slot;
  return true;
}

KA_INLINE void hash_block(const Row *row, long begin, int count, Item *items, Value *values,
                          uint *slots) {
  ITEM_LOOP
  for (int i = 0; i < count; i++) {
    items[i] = make_item(row, begin + i);
    values[i] = value_of(row, items[i]);
    slots[i] = home_slot(values[i]);
  }
}

KA_INLINE bool count_values(Tally *tally, const Row *row, long begin, long end) {
  for (int slot = 0; slot < SLOTS; slot++) tally->values[slot] = 0, tally->counts[slot] = 0;
  tally->values[home_slot(0)] = 1; // so no free slot holds a value that is at home in it
  tally->used = 0;
  tally->most = min((end - begin) / KEYS_PER_VALUE, (long)MOST_VALUES);
  for (long block = begin; block < end; block += BLOCK) {
    const int count = min((long)BLOCK, end - block);
    Item items[BLOCK];
    Value values[BLOCK];
    uint slots[BLOCK];
    hash_block(row, block, count, items, values, slots);
#pragma unroll 4
    for (int i = 0; i < count; i++) {
      if (__builtin_expect(tally->values[slots[i]] == values[i], true))
        tally->counts[slots[i]]++;
      else if (!count_stray(tally, values[i], slots[i]))
        return false;
    }
  }
  return true;
}

// For each used slot, how many items come before its own. So few values need no sorting for that.
KA_INLINE void find_starts(const Tally *tally, long *starts) {
  Value values[MOST_VALUES];
  long counts[MOST_VALUES];
  for (int i = 0; i < tally->used; i++) {
    values[i] = tally->values[tally->used_slots[i]];
    counts[i] = tally->counts[tally->used_slots[i]];
    starts[i] = 0;
  }
  for (int i = 0; i < tally->used; i++) {
    INDEPENDENT_LOOP(8)
    for (int j = 0; j < tally->used; j++) starts[j] += values[i] < values[j] ? counts[i] : 0;
  }
}

#if INDICES
KA_INLINE void place_items(Tally *tally, const long *starts, const Row *row, long begin, long end,
                           bool last, global Item *target) {
  for (int i = 0; i < tally->used; i++) tally->counts[tally->used_slots[i]] = starts[i];
  for (long block = begin; block < end; block += BLOCK) {
    const int count = min((long)BLOCK, end - block);
    Item items[BLOCK];
    Value values[BLOCK];
    uint slots[BLOCK];
    hash_block(row, block, count, items, values, slots);
    for (int i = 0; i < count; i++) {
      uint slot = slots[i];
      while (__builtin_expect(tally->values[slot] != values[i], false)) slot = (slot + 1) % SLOTS;
      global Item *place = target + tally->counts[slot]++;
      *place = last ? make_result(row, items[i]) : items[i];
      prefetch_line(place + 2 * LINE_BYTES / sizeof(Item));
    }
  }
}
#else
KA_INLINE void place_items(Tally *tally, const long *starts, const Row *row, long begin, long end,
                           bool last, global Item *target) {
  for (int i = 0; i < tally->used; i++) {
    const Item item = tally->values[tally->used_slots[i]];
    const Item written = last ? make_result(row, item) : item;
    const long count = tally->counts[tally->used_slots[i]];
    ITEM_LOOP
    for (long k = 0; k < count; k++) target[starts[i] + k] = written;
  }
}
#endif

// Sorts places [begin, end) of a row into `target`, or returns false having written nothing.
ONE_COPY bool sort_by_counting(const Pass *pass, Row row, long begin, long end,
                               global Item *target) {
  Tally tally;
  long starts[MOST_VALUES];
  if (!count_values(&tally, &row, begin, end)) return false;
#if LOSES_TIES
  int zeros = 0, nans = 0;
  for (int i = 0; i < tally.used; i++) {
    zeros += is_zero_code(tally.values[tally.used_slots[i]]);
    nans += tally.values[tally.used_slots[i]] >= FIRST_NAN_CODE;
  }
  if (zeros > 1 || nans > 1) return false; // counts do not tell their order
#endif
  find_starts(&tally, starts);
  place_items(&tally, starts, &row, begin, end, pass->last, target);
  return true;
}
