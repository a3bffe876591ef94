// NumPy's broadcasting, and the order in which a kernel walks several arrays together.
#pragma once

#include "runtime/array.h"

// The most operands of one expression, scalars included.
#define KA_MAX_OPERANDS 32

typedef struct {
  int ndim;
  int64_t extents[KA_MAX_DIMS];
} ka_broadcast_shape;

// Widens `shape`, which starts as {0}, to hold the array's too. On a mismatch it is left as it was.
bool ka_broadcast_include(ka_broadcast_shape *shape, const ka_array *array);

// Whether `source` broadcasts to the shape of `target`. Leading axes of length 1 may be dropped.
bool ka_broadcast_fits(const ka_array *source, const ka_array *target);

// The array's stride along an axis of a broadcast shape with `ndim` axes: 0 where it repeats.
int64_t ka_broadcast_stride(const ka_array *array, int ndim, int axis);

// A walk over arrays in tiles. Axis 0 runs along a tile's rows and axis 1 down its columns; both
// are there even when their length is 1. Axes that all arrays step through evenly are merged.
typedef struct {
  int ndim, count;
  int64_t shape[KA_MAX_DIMS];
  int64_t strides[KA_MAX_OPERANDS + 1][KA_MAX_DIMS];
  int64_t columns, rows; // of a tile
  int64_t tiles;
  int transposed; // the first array that lies along axis 1 rather than axis 0, or -1 for none
  bool wide;      // some position or offset may not fit 31 bits
} ka_walk;

// Plans the walk that writes arrays[0], which is not empty and to which the rest broadcast. A tile
// has at most `tile_size` elements, a power of 4. Tiles `for_groups` have powers of 2 as sides.
void ka_walk_plan(ka_walk *walk, const ka_array *const *arrays, int count, int64_t tile_size,
                  bool for_groups);
