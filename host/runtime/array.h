// An array: a storage seen through an offset, a shape and strides.
#pragma once

#include "runtime/storage.h"
#include "support/dtype.h"

typedef struct {
  ka_storage *storage; // one reference; NULL once freed
  const ka_dtype *dtype;
  int ndim;
  bool contiguous; // row-major with no gaps
  int64_t size;    // elements
  int64_t offset;  // this and the strides count elements
  int64_t shape[KA_MAX_DIMS], strides[KA_MAX_DIMS];
} ka_array;

// The product of the lengths. False if it, or a stride, would overflow when counted in bytes.
bool ka_shape_count(int ndim, const int64_t *shape, size_t element_size, int64_t *count);

// The bytes that such an array takes. Fails if the device could never hold it.
bool ka_array_measure(const ka_device *device, const ka_dtype *dtype, int ndim,
                      const int64_t *shape, size_t *bytes, ka_error *error);

// A contiguous array whose contents are not set.
bool ka_array_new(ka_array *array, ka_device *device, const ka_dtype *dtype, int ndim,
                  const int64_t *shape, ka_error *error);
// Sets `array` to the same view, with a reference of its own.
void ka_array_share(ka_array *array, const ka_array *view);
void ka_array_free(ka_array *array);

static inline size_t ka_array_bytes(const ka_array *array) {
  return (size_t)array->size * array->dtype->size;
}

// Where its first element lies in the storage, in bytes.
static inline int64_t ka_array_start(const ka_array *array) {
  return array->offset * (int64_t)array->dtype->size;
}

// Works out `size` and `contiguous`, after a change of shape or strides.
void ka_array_refresh(ka_array *array);

// Drops an axis, keeping the elements at `position` along it. Both count from 0.
void ka_array_pick(ka_array *array, int axis, int64_t position);

// The same elements in the same order, in as few dimensions as can hold them: none of length 1.
// The result borrows the storage.
void ka_array_simplify(const ka_array *array, ka_array *simple);

// Gives the array another shape of the same size, if strides can express it.
bool ka_array_reshape(ka_array *array, int ndim, const int64_t *shape);

typedef enum {
  KA_DISJOINT,
  KA_SAME,       // the same elements in the same order
  KA_OVERLAPPING // or too intricate to be sure of
} ka_overlap;

ka_overlap ka_array_overlap(const ka_array *a, const ka_array *b);

// A shape as users write it, "{2, 3}", for messages.
typedef struct {
  char text[KA_MAX_DIMS * 22 + 3];
} ka_shape_text;

ka_shape_text ka_shape_describe(int ndim, const int64_t *shape);
