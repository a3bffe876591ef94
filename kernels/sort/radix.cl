// One pass of a stable radix sort on a GPU: rows of `length` keys are ordered by the byte of their
// ordinals that starts at bit `shift`. With INDICES, each key's first position moves with it.
//
// A row is cut into `spans` spans of `span` keys, a work-group to each, and a pass is three
// launches: count each span's digits, add the counts up along the row, and move the keys. With one
// span the last launch counts for itself, so that many short rows need no room for counts. A group
// has one item for each digit, and takes its span a tile at a time, STEP keys to an item.

#include "runs.h"
#include "sort/order.h"

// Unrolling keeps an item's keys in registers. Where votes are emulated, it would multiply the
// barriers, and with them the time to compile.
#if KA_PTX
#define UNROLLED PRAGMA(unroll)
#else
#define UNROLLED
#endif

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define TILE (DIGITS * STEP)

enum { COUNT, ADD_UP, MOVE };

typedef struct {
  global const Key *keys;
  global const long *indices;
  global Key *keys_out;
  global long *indices_out;
  global long *counts; // of this item's digit, in each span of the row
  long begin, end;     // of the span, in its row
  int span, spans, shift, base;
  bool descending;
} Span;

typedef struct {
  uint tallies[KA_NUM_SUBGROUPS][DIGITS];
  long destinations[DIGITS]; // where the tile's first key would go, if it had this digit
  Key keys[TILE];
  ushort origins[INDICES ? TILE : 1];
} Shared;

KA_INLINE uint digit_of(const Span *span, Key key) {
  return ordinal(key, span->descending) >> span->shift & (DIGITS - 1);
}

// Where an item's k-th key lies in the tile: a sub-group takes a stretch, one key a lane at a time.
KA_INLINE int place_in_tile(KA_CONTEXT, int k) {
  return (ka_subgroup_id() * STEP + k) * KA_SUBGROUP_SIZE + ka_lane();
}

KA_INLINE void load_keys(KA_CONTEXT, global const Key *tile, int count, Key *keys) {
  global const Key *first = tile + place_in_tile(ka_context, 0);
  UNROLLED
  for (int k = 0; k < STEP; k++)
    keys[k] = place_in_tile(ka_context, k) < count ? first[k * KA_SUBGROUP_SIZE] : 0;
}

KA_INLINE void clear_tallies(KA_CONTEXT, local Shared *shared) {
  for (int s = 0; s < KA_NUM_SUBGROUPS; s++) shared->tallies[s][ka_local_index()] = 0;
  ka_barrier();
}

KA_INLINE uint total_tally(KA_CONTEXT, local const Shared *shared) {
  uint total = 0;
  for (int s = 0; s < KA_NUM_SUBGROUPS; s++) total += shared->tallies[s][ka_local_index()];
  return total;
}

// How many of the span's keys have this item's digit.
KA_INLINE uint count_digits(KA_CONTEXT, const Span *span, local Shared *shared) {
  local uint *tally = shared->tallies[ka_subgroup_id()];
  clear_tallies(ka_context, shared);
  for (long tile = span->begin; tile < span->end; tile += TILE) {
    const int count = min((long)TILE, span->end - tile);
    Key keys[STEP];
    load_keys(ka_context, span->keys + tile, count, keys);
    UNROLLED
    for (int k = 0; k < STEP; k++)
      if (place_in_tile(ka_context, k) < count) atomic_inc(tally + digit_of(span, keys[k]));
  }
  ka_barrier();
  const uint total = total_tally(ka_context, shared);
  if (span->spans > 1) span->counts[span->span] = total;
  ka_barrier();
  return total;
}

// Turns one digit's counts into running totals.
KA_INLINE void add_up(KA_CONTEXT, global long *counts, int spans) {
  long carried = 0;
  for (int first = 0; first < spans; first += DIGITS) {
    const int i = first + ka_local_index();
    const long total = carried + ka_group_scan(add, i < spans ? counts[i] : 0);
    if (i < spans) counts[i] = total;
    carried = ka_group_broadcast(total, DIGITS - 1);
  }
  ka_barrier();
}

// How many keys with this digit the sub-group has met before this lane's.
KA_INLINE uint rank_in_subgroup(KA_CONTEXT, uint digit, volatile local uint *tally) {
  uint alike = UINT_MAX;
  UNROLLED
  for (int bit = 0; bit < DIGIT_BITS; bit++) {
    const bool set = digit >> bit & 1;
    const uint votes = ka_ballot(set);
    alike &= set ? votes : ~votes;
  }
  const uint earlier = tally[digit], ahead = popcount(alike & ((1u << ka_lane()) - 1));
  ka_subgroup_barrier();
  if (ahead == 0) tally[digit] = earlier + popcount(alike);
  ka_subgroup_barrier();
  return earlier + ahead;
}

// Turns the tallies into the places in the sorted tile where each sub-group's keys of each digit
// start. Takes where the tile's keys of this item's digit go, and returns where the next tile's do.
KA_INLINE long place_digits(KA_CONTEXT, local Shared *shared, long destination) {
  const int digit = ka_local_index();
  const uint total = total_tally(ka_context, shared);
  uint place = ka_group_scan_exclusive(add, total);
  shared->destinations[digit] = destination - place;
  for (int s = 0; s < KA_NUM_SUBGROUPS; s++) {
    const uint tally = shared->tallies[s][digit];
    shared->tallies[s][digit] = place;
    place += tally;
  }
  ka_barrier();
  return destination + total;
}

// Sorts a tile into local memory. Places past its end count as the last digit, and so stay there.
KA_INLINE long sort_tile(KA_CONTEXT, const Span *span, long tile, int count, local Shared *shared,
                         long destination) {
  local uint *tally = shared->tallies[ka_subgroup_id()];
  Key keys[STEP];
  uint ranked[STEP]; // rank and digit
  load_keys(ka_context, span->keys + tile, count, keys);
  clear_tallies(ka_context, shared);
  UNROLLED
  for (int k = 0; k < STEP; k++) {
    const uint digit = place_in_tile(ka_context, k) < count ? digit_of(span, keys[k]) : DIGITS - 1;
    ranked[k] = rank_in_subgroup(ka_context, digit, tally) << DIGIT_BITS | digit;
  }
  ka_barrier();
  destination = place_digits(ka_context, shared, destination);
  UNROLLED
  for (int k = 0; k < STEP; k++) {
    const uint place = tally[ranked[k] % DIGITS] + ranked[k] / DIGITS;
    shared->keys[place] = keys[k];
    if (INDICES) shared->origins[place] = place_in_tile(ka_context, k);
  }
  ka_barrier();
  return destination;
}

// Neighbouring items write neighbouring keys of the sorted tile, which mostly share a digit.
KA_INLINE void write_tile(KA_CONTEXT, const Span *span, long tile, int count,
                          local Shared *shared) {
  const bool keys_wanted = !INDICES || span->shift + DIGIT_BITS < 8 * sizeof(Key);
  UNROLLED
  for (int k = 0; k < STEP; k++) {
    const int place = k * DIGITS + ka_local_index();
    if (place >= count) continue;
    const Key key = shared->keys[place];
    const long to = shared->destinations[digit_of(span, key)] + place;
    if (keys_wanted) span->keys_out[to] = key;
#if INDICES
    const long from = tile + shared->origins[place];
    span->indices_out[to] = span->shift ? span->indices[from] : from + span->base;
#endif
  }
  ka_barrier();
}

KA_INLINE void move_keys(KA_CONTEXT, const Span *span, local Shared *shared, long counted) {
  const long in_row = span->spans > 1 ? span->counts[span->spans - 1] : counted;
  long destination = ka_group_scan_exclusive(add, in_row);
  if (span->span > 0) destination += span->counts[span->span - 1];
  for (long tile = span->begin; tile < span->end; tile += TILE) {
    const int count = min((long)TILE, span->end - tile);
    destination = sort_tile(ka_context, span, tile, count, shared, destination);
    write_tile(ka_context, span, tile, count, shared);
  }
  ka_barrier();
}

// Each phase ends with a barrier, without which PoCL miscompiles barriers under a condition.
kernel void radix_sort(global const void *keys, global const void *indices, global void *keys_out,
                       global void *indices_out, global long *counts, int phase, long length,
                       long span_length, int spans, int shift, int descending, int base) {
  local Shared shared;
  const long row = ka_group_index() / spans, offset = row * length;
  const int number = ka_group_index() % spans;
  const Span span = {
      .keys = (global const Key *)keys + offset,
      .indices = (global const long *)indices + offset,
      .keys_out = (global Key *)keys_out + offset,
      .indices_out = (global long *)indices_out + offset,
      .counts = counts + (row * DIGITS + ka_local_index()) * spans,
      .begin = number * span_length,
      .end = min((number + 1) * span_length, length),
      .span = number,
      .spans = spans,
      .shift = shift,
      .base = base,
      .descending = descending,
  };
  uint counted = 0;
  if (phase == COUNT || spans == 1) counted = count_digits(ka_context, &span, &shared);
  if (phase == ADD_UP) add_up(ka_context, counts + ka_group_index() * spans, spans);
  if (phase == MOVE) move_keys(ka_context, &span, &shared, counted);
}
