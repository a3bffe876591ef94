// Making arrays, and the arithmetic of shapes and strides.
#include "runtime/array.h"
#include "runtime/tape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool ka_shape_count(int ndim, const int64_t *shape, size_t element_size, int64_t *count) {
  int64_t bytes = (int64_t)element_size;
  *count = 1;
  for (int d = 0; d < ndim; d++) {
    if (shape[d] > 0 && __builtin_mul_overflow(bytes, shape[d], &bytes)) return false;
    *count *= shape[d];
  }
  return true;
}

bool ka_array_measure(const ka_device *device, const ka_dtype *dtype, int ndim,
                      const int64_t *shape, size_t *bytes, ka_error *error) {
  if (!device->traits.target.fp64 && ka_dtype_holds(dtype, KA_F64))
    return KA_FAIL(error, "%s lacks f64 (it has no fp64 support); use f32 or another device",
                   device->name);
  int64_t count;
  if (!ka_shape_count(ndim, shape, dtype->size, &count))
    return KA_FAIL(error, "shape %s is too large: its size overflows 64 bits",
                   ka_shape_describe(ndim, shape).text);
  *bytes = (size_t)count * dtype->size;
  if (*bytes <= device->max_allocation) return true;
  return KA_FAIL(error,
                 "shape %s of %s takes %zu bytes, and the most that %s allows in one array "
                 "(max_allocation) is %" PRIu64 "; split it",
                 ka_shape_describe(ndim, shape).text, dtype->name, *bytes, device->name,
                 device->max_allocation);
}

static void lay_out_rows(ka_array *array, int ndim, const int64_t *shape) {
  array->ndim = ndim;
  array->contiguous = true;
  array->size = 1;
  for (int d = ndim - 1; d >= 0; d--) {
    array->shape[d] = shape[d];
    array->strides[d] = array->size;
    array->size *= shape[d];
  }
}

bool ka_array_new(ka_array *array, ka_device *device, const ka_dtype *dtype, int ndim,
                  const int64_t *shape, ka_error *error) {
  size_t bytes;
  array->storage = NULL;
  if (!ka_array_measure(device, dtype, ndim, shape, &bytes, error)) return false;
  array->dtype = dtype;
  array->offset = 0;
  lay_out_rows(array, ndim, shape);
  array->storage = ka_storage_new(device, bytes, error);
  if (array->storage && ka_recording) ka_tape_add_array(array);
  return array->storage != NULL;
}

void ka_array_share(ka_array *array, const ka_array *view) {
  memcpy(array, view, offsetof(ka_array, shape));
  for (int d = 0; d < view->ndim; d++) {
    array->shape[d] = view->shape[d];
    array->strides[d] = view->strides[d];
  }
  ka_storage_retain(view->storage);
}

void ka_array_free(ka_array *array) {
  if (array->storage) ka_storage_release(array->storage);
  array->storage = NULL;
}

void ka_array_refresh(ka_array *array) {
  array->contiguous = true;
  array->size = 1;
  for (int d = array->ndim - 1; d >= 0; d--) {
    if (array->shape[d] != 1 && array->strides[d] != array->size) array->contiguous = false;
    array->size *= array->shape[d];
  }
  if (array->size > 0) return;
  array->contiguous = true;
  array->offset = 0;
}

void ka_array_pick(ka_array *array, int axis, int64_t position) {
  array->offset += position * array->strides[axis];
  array->ndim--;
  for (int d = axis; d < array->ndim; d++) {
    array->shape[d] = array->shape[d + 1];
    array->strides[d] = array->strides[d + 1];
  }
  ka_array_refresh(array);
}

void ka_array_simplify(const ka_array *array, ka_array *simple) {
  *simple = *array;
  int kept = 0;
  for (int d = 0; d < array->ndim; d++) {
    int64_t length = array->shape[d], stride = array->strides[d];
    if (length == 1) continue;
    if (kept > 0 && simple->strides[kept - 1] == stride * length)
      simple->shape[kept - 1] *= length;
    else
      simple->shape[kept++] = length;
    simple->strides[kept - 1] = stride;
  }
  simple->ndim = kept;
}

// Each evenly spaced run of the array must split into whole new dimensions.
bool ka_array_reshape(ka_array *array, int ndim, const int64_t *shape) {
  if (array->contiguous) {
    lay_out_rows(array, ndim, shape);
    return true;
  }
  ka_array runs;
  ka_array_simplify(array, &runs);
  int64_t strides[KA_MAX_DIMS];
  int run = runs.ndim - 1;
  for (int d = ndim - 1; d >= 0; d--) {
    if (runs.shape[run] == 1 && run > 0) run--;
    if (runs.shape[run] % shape[d] != 0) return false;
    strides[d] = runs.strides[run];
    runs.shape[run] /= shape[d];
    runs.strides[run] *= shape[d];
  }
  array->ndim = ndim;
  memcpy(array->shape, shape, (size_t)ndim * sizeof *shape);
  memcpy(array->strides, strides, (size_t)ndim * sizeof *strides);
  return true;
}

typedef struct {
  int64_t first, length;
} byte_span;

static int64_t byte_stride(const ka_array *array, int d) {
  return array->strides[d] * (int64_t)array->dtype->size;
}

// The bytes that the array reaches, leaving out steps that are multiples of a `period` above 0.
static byte_span reach(const ka_array *array, int64_t period) {
  int64_t size = (int64_t)array->dtype->size;
  byte_span span = {array->offset * size, size};
  for (int d = 0; d < array->ndim; d++) {
    if (period > 0 && byte_stride(array, d) % period == 0) continue;
    int64_t distance = byte_stride(array, d) * (array->shape[d] - 1);
    if (distance < 0) span.first += distance;
    span.length += llabs(distance);
  }
  return span;
}

static int64_t common_divisor(int64_t a, int64_t b) {
  return b == 0 ? llabs(a) : common_divisor(b, a % b);
}

// Whether the two keep to different parts of every `period` bytes, as two columns or fields do.
static bool interleave(const ka_array *a, const ka_array *b, int64_t period) {
  if (period == 0) return false;
  byte_span of_a = reach(a, period), of_b = reach(b, period);
  int64_t gap = ((of_b.first - of_a.first) % period + period) % period;
  return gap >= of_a.length && gap + of_b.length <= period;
}

static bool is_same_layout(const ka_array *a, const ka_array *b) {
  size_t bytes = (size_t)a->ndim * sizeof *a->shape;
  return a->dtype->size == b->dtype->size && a->offset == b->offset && a->ndim == b->ndim &&
         memcmp(a->shape, b->shape, bytes) == 0 && memcmp(a->strides, b->strides, bytes) == 0;
}

ka_overlap ka_array_overlap(const ka_array *a, const ka_array *b) {
  if (a->storage != b->storage || a->size == 0 || b->size == 0) return KA_DISJOINT;
  if (a == b) return KA_SAME;
  byte_span of_a = reach(a, 0), of_b = reach(b, 0);
  if (of_a.first + of_a.length <= of_b.first || of_b.first + of_b.length <= of_a.first)
    return KA_DISJOINT;

  ka_array simple_a, simple_b;
  ka_array_simplify(a, &simple_a);
  ka_array_simplify(b, &simple_b);
  if (is_same_layout(&simple_a, &simple_b)) return KA_SAME;
  for (int i = 0; i < a->ndim; i++)
    for (int j = 0; j < b->ndim; j++)
      if (interleave(a, b, common_divisor(byte_stride(a, i), byte_stride(b, j))))
        return KA_DISJOINT;
  return KA_OVERLAPPING;
}

ka_shape_text ka_shape_describe(int ndim, const int64_t *shape) {
  ka_shape_text described = {"{"};
  size_t at = 1;
  for (int d = 0; d < ndim; d++)
    at += (size_t)snprintf(described.text + at, sizeof described.text - at, "%s%" PRId64,
                           d ? ", " : "", shape[d]);
  described.text[at] = '}';
  return described;
}
