// Bitonic networks that sort and merge blocks of unsigned integers in a CPU's vector registers.
//
// A block is VECTORS vectors, each of LANES items. Both counts are powers of two, and
// 2 <= LANES <= VECTORS. Every loop here unrolls, so that the block never leaves the registers.

#include "zip.h"

#define BLOCK (VECTORS * LANES)
#define MERGE_BLOCK BLOCK
#define PADDING ((Item)-1)

typedef VECTOR(ITEM, LANES) Vector;
typedef Vector UnalignedVector __attribute__((aligned(sizeof(Item))));

#if LANES == 16
#define REVERSED(v) (v).sfedcba9876543210
#define LANE_NUMBERS (Vector)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#elif LANES == 8
#define REVERSED(v) (v).s76543210
#define LANE_NUMBERS (Vector)(0, 1, 2, 3, 4, 5, 6, 7)
#elif LANES == 4
#define REVERSED(v) (v).s3210
#define LANE_NUMBERS (Vector)(0, 1, 2, 3)
#else
#define REVERSED(v) (v).s10
#define LANE_NUMBERS (Vector)(0, 1)
#endif

KA_INLINE void order_pair(Vector *low, Vector *high) {
  const Vector a = *low, b = *high;
  *low = min(a, b);
  *high = max(a, b);
}

// A perfect shuffle: items half a vector apart come to share a lane of the two vectors.
KA_INLINE void interleave(Vector *first, Vector *second) {
  const Vector a = *first, b = *second;
  *first = VECTOR(ZIP_, LANES)(a, b, 0);
  *second = VECTOR(ZIP_, LANES)(a, b, LANES / 2);
}

// Orders the vectors `distance` apart, then half as far, and so on down to neighbours.
KA_INLINE void order_across_vectors(Vector *v, int distance) {
#pragma unroll
  for (int d = VECTORS / 2; d > 0; d /= 2) {
#pragma unroll
    for (int i = 0; i < VECTORS; i++)
      if (d <= distance && !(i & d)) order_pair(v + i, v + i + d);
  }
}

// Sorts every run of `run` vectors, each of which rises and then falls.
KA_INLINE void sort_bitonic_runs(Vector *v, int run) {
  order_across_vectors(v, run / 2);
#pragma unroll
  for (int i = 0; i < VECTORS; i += 2) {
#pragma unroll
    for (int d = LANES / 2; d > 0; d /= 2) {
      interleave(v + i, v + i + 1);
      order_pair(v + i, v + i + 1);
    }
    interleave(v + i, v + i + 1);
  }
}

// Sorts each vector on its own: down the columns of LANES vectors, which needs no shuffles, and
// then a transposition.
KA_INLINE void sort_each_vector(Vector *v) {
#pragma unroll
  for (int run = 1; run < LANES; run *= 2) {
#pragma unroll
    for (int i = 0; i < VECTORS; i++)
      if (!(i & run)) order_pair(v + i, v + (i ^ (2 * run - 1)));
    order_across_vectors(v, run / 2);
  }
#pragma unroll
  for (int d = LANES / 2; d > 0; d /= 2) {
#pragma unroll
    for (int i = 0; i < VECTORS; i++)
      if (!(i & d)) interleave(v + i, v + i + d);
  }
}

KA_INLINE void sort_vectors(Vector *v) {
  sort_each_vector(v);
#pragma unroll
  for (int run = 1; run < VECTORS; run *= 2) {
    Vector rising[VECTORS];
#pragma unroll
    for (int i = 0; i < VECTORS; i++) rising[i] = v[i];
#pragma unroll
    for (int i = 0; i < VECTORS; i++)
      if (i & run) v[i] = REVERSED(rising[i ^ (run - 1)]);
    sort_bitonic_runs(v, 2 * run);
  }
}

KA_INLINE Vector load_vector(global const Item *items, int i) {
  return ((global const UnalignedVector *)items)[i];
}

KA_INLINE void store_block(const Vector *v, int count, global Item *out) {
  if (count == BLOCK) {
#pragma unroll
    for (int i = 0; i < VECTORS; i++) ((global UnalignedVector *)out)[i] = v[i];
  } else {
    Item staged[BLOCK] __attribute__((aligned(sizeof(Vector))));
#pragma unroll
    for (int i = 0; i < VECTORS; i++) ((Vector *)staged)[i] = v[i];
    for (int i = 0; i < count; i++) out[i] = staged[i];
  }
}

// Lays out a, padding and the reverse of b, reading nothing beyond either.
KA_INLINE void load_padded(Vector *v, global const Item *a, int a_count, global const Item *b,
                           int b_count) {
  Item staged[BLOCK] __attribute__((aligned(sizeof(Vector))));
#pragma unroll
  for (int i = 0; i < VECTORS; i++) ((Vector *)staged)[i] = PADDING;
  for (int i = 0; i < a_count; i++) staged[i] = a[i];
  for (int i = 0; i < b_count; i++) staged[BLOCK - 1 - i] = b[i];
#pragma unroll
  for (int i = 0; i < VECTORS; i++) v[i] = ((Vector *)staged)[i];
}

// Lays out a and the reverse of b, which fill a block, reading a whole block from each.
KA_INLINE void load_facing(Vector *v, global const Item *a, int a_count, global const Item *b) {
  const Vector lanes = LANE_NUMBERS;
#pragma unroll
  for (int i = 0; i < VECTORS; i++) {
    const Vector place = lanes + (Item)(i * LANES);
    v[i] = place < (Item)a_count ? load_vector(a, i) : REVERSED(load_vector(b, VECTORS - 1 - i));
  }
}

ONE_COPY void sort_block(const Row *row, global Item *items, int count) {
  Vector v[VECTORS];
  if (count == BLOCK) {
#pragma unroll
    for (int i = 0; i < VECTORS; i++) v[i] = load_vector(items, i);
  } else {
    load_padded(v, items, count, items, 0);
  }
  sort_vectors(v);
  store_block(v, count, items);
}

// Merges two runs that hold up to a block between them. `a` lies before `b` in memory, which may be
// read up to `end`.
KA_INLINE void merge_block(const Row *row, global const Item *a, int a_count, global const Item *b,
                           int b_count, global const Item *end, global Item *out) {
  Vector v[VECTORS];
  if (a_count + b_count == BLOCK && end - b >= BLOCK) {
    load_facing(v, a, a_count, b);
  } else {
    load_padded(v, a, a_count, b, b_count);
  }
  sort_bitonic_runs(v, VECTORS);
  store_block(v, a_count + b_count, out);
}
