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

// A contiguous array whose contents are not set.
bool ka_array_new(ka_array *array, ka_device *device, const ka_dtype *dtype, int ndim,
                  const int64_t *shape, ka_error *error);
void ka_array_free(ka_array *array);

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
