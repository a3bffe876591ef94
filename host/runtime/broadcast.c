// NumPy's broadcasting, and the order in which a kernel walks several arrays together.
#include "runtime/broadcast.h"

#include <stdlib.h>

// The length of the axis `from_end` places before the last, which is 1 where there is none.
static int64_t extent_from_end(int ndim, const int64_t *shape, int from_end) {
  return from_end < ndim ? shape[ndim - 1 - from_end] : 1;
}

bool ka_broadcast_include(ka_broadcast_shape *shape, const ka_array *array) {
  ka_broadcast_shape joined = {.ndim = shape->ndim > array->ndim ? shape->ndim : array->ndim};
  for (int from_end = 0; from_end < joined.ndim; from_end++) {
    const int64_t ours = extent_from_end(shape->ndim, shape->extents, from_end);
    const int64_t theirs = extent_from_end(array->ndim, array->shape, from_end);
    if (ours != theirs && ours != 1 && theirs != 1) return false;
    joined.extents[joined.ndim - 1 - from_end] = ours == 1 ? theirs : ours;
  }
  *shape = joined;
  return true;
}

bool ka_broadcast_fits(const ka_array *source, const ka_array *target) {
  for (int from_end = 0; from_end < source->ndim; from_end++) {
    const int64_t extent = extent_from_end(source->ndim, source->shape, from_end);
    if (extent != 1 && extent != extent_from_end(target->ndim, target->shape, from_end))
      return false;
  }
  return true;
}

int64_t ka_broadcast_stride(const ka_array *array, int ndim, int axis) {
  const int own = axis - (ndim - array->ndim);
  return own < 0 || array->shape[own] == 1 ? 0 : array->strides[own];
}

static void swap(int64_t *a, int64_t *b) {
  const int64_t kept = *a;
  *a = *b;
  *b = kept;
}

// Moves an axis down to `to`, keeping the order of the others.
static void move_axis(ka_walk *walk, int from, int to) {
  for (int axis = from; axis > to; axis--) {
    swap(&walk->shape[axis], &walk->shape[axis - 1]);
    for (int k = 0; k < walk->count; k++)
      swap(&walk->strides[k][axis], &walk->strides[k][axis - 1]);
  }
}

// Takes the axes longer than 1, in the order in which array `lead` lies in memory.
static void gather_axes(ka_walk *walk, const ka_array *const *arrays, int lead) {
  const ka_array *written = arrays[0];
  walk->ndim = 0;
  for (int axis = written->ndim - 1; axis >= 0; axis--) {
    if (written->shape[axis] == 1) continue;
    const int last = walk->ndim++;
    walk->shape[last] = written->shape[axis];
    for (int k = 0; k < walk->count; k++)
      walk->strides[k][last] = ka_broadcast_stride(arrays[k], written->ndim, axis);
    int place = last;
    const int64_t *strides = walk->strides[lead];
    while (place > 0 && llabs(strides[place - 1]) > llabs(strides[last])) place--;
    move_axis(walk, last, place);
  }
}

static bool continues(const ka_walk *walk, int inner, int outer) {
  for (int k = 0; k < walk->count; k++)
    if (walk->strides[k][outer] != walk->strides[k][inner] * walk->shape[inner]) return false;
  return true;
}

// Merges axes, then pads with axes of length 1.
static void merge_axes(ka_walk *walk) {
  int kept = 0;
  for (int axis = 0; axis < walk->ndim; axis++) {
    if (kept > 0 && continues(walk, kept - 1, axis))
      walk->shape[kept - 1] *= walk->shape[axis];
    else
      move_axis(walk, axis, kept++);
  }
  for (int axis = kept; axis < KA_MAX_DIMS; axis++) {
    walk->shape[axis] = 1;
    for (int k = 0; k < walk->count; k++) walk->strides[k][axis] = 0;
  }
  walk->ndim = kept < 2 ? 2 : kept;
}

// The axis along which array k's elements lie closest together.
static int densest_axis(const ka_walk *walk, int k) {
  const int64_t *strides = walk->strides[k];
  int densest = 0;
  for (int axis = 1; axis < walk->ndim; axis++)
    if (strides[axis] != 0 && llabs(strides[axis]) < llabs(strides[densest])) densest = axis;
  return densest;
}

// Puts in place 1 the axis that a transposed array lies along, or else one that fills a tile.
static void choose_row_axis(ka_walk *walk, int64_t side) {
  int chosen = 0;
  walk->transposed = -1;
  for (int k = 0; k < walk->count && chosen == 0; k++) {
    chosen = densest_axis(walk, k);
    if (chosen > 0) walk->transposed = k;
  }
  if (chosen == 0) chosen = 1;
  for (int axis = 1; axis < walk->ndim; axis++) {
    const bool too_small = walk->shape[0] * walk->shape[chosen] < side * side / 8;
    if (too_small && walk->shape[axis] > walk->shape[chosen]) chosen = axis;
  }
  move_axis(walk, chosen, 1);
}

// As much of `extent` as fits in `room`, or for groups the least power of 2 that holds as much.
static int64_t tile_side(int64_t extent, int64_t room, bool for_groups) {
  if (!for_groups) return extent < room ? extent : room;
  while (room / 2 >= extent) room /= 2;
  return room;
}

static void choose_tile(ka_walk *walk, int64_t side, bool for_groups) {
  const int64_t size = side * side;
  const int64_t least_rows =
      walk->transposed >= 0 ? tile_side(walk->shape[1], side, for_groups) : 1;
  walk->columns = tile_side(walk->shape[0], size / least_rows, for_groups);
  walk->rows = tile_side(walk->shape[1], size / walk->columns, for_groups);
  walk->tiles = (walk->shape[0] + walk->columns - 1) / walk->columns *
                ((walk->shape[1] + walk->rows - 1) / walk->rows);
  for (int axis = 2; axis < walk->ndim; axis++) walk->tiles *= walk->shape[axis];
}

static bool is_wide(const ka_walk *walk, int64_t elements) {
  const int64_t limit = INT32_MAX / 2;
  bool wide = elements > limit;
  for (int k = 0; k < walk->count; k++) {
    int64_t span = 0;
    for (int axis = 0; axis < walk->ndim; axis++)
      span += llabs(walk->strides[k][axis]) * walk->shape[axis];
    wide |= span > limit;
  }
  return wide;
}

// Every array that lies across the walk is turned through a copy. So the walk follows a transposed
// operand instead of the written array, if that leaves fewer bytes to turn.
static int choose_lead(const ka_walk *walk, const ka_array *const *arrays) {
  int lead = 0;
  int64_t gain = 0;
  for (int k = 0; k < walk->count; k++) {
    const bool across = densest_axis(walk, k) > 0 && arrays[k]->size == arrays[0]->size;
    gain += (across ? 1 : -1) * (int64_t)arrays[k]->dtype->size;
    if (across) lead = k;
  }
  return gain > 0 ? lead : 0;
}

void ka_walk_plan(ka_walk *walk, const ka_array *const *arrays, int count, int64_t tile_size,
                  bool for_groups) {
  int64_t side = 1;
  while (side * side < tile_size) side *= 2;
  walk->count = count;
  gather_axes(walk, arrays, 0);
  const int lead = for_groups ? 0 : choose_lead(walk, arrays);
  if (lead > 0) gather_axes(walk, arrays, lead);
  merge_axes(walk);
  choose_row_axis(walk, side);
  choose_tile(walk, side, for_groups);
  walk->wide = is_wide(walk, arrays[0]->size);
}
