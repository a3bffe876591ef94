// A launch's arrays: whether the kernel may have them, the range they imply, and what they let the
// host prove.
#include "runtime/launch.h"

#include <inttypes.h>

static int ndim_of(const ka_launch *launch, int position) {
  return launch->arguments[position].array->ndim -
         (launch->signature.parameters[position].type.width > 1);
}

static bool check_vectors(const ka_launch *launch, int position, ka_error *error) {
  const ka_array *array = launch->arguments[position].array;
  const int width = ka_stored_width(&launch->signature.parameters[position].type),
            last = array->ndim - 1;
  if (last < 0 || array->shape[last] != width)
    return ka_argument_fail(&launch->signature, position, error,
                            "needs an array whose last dimension is %d, not one of shape %s", width,
                            ka_shape_describe(array->ndim, array->shape).text);
  bool aligned = array->offset % width == 0 && array->strides[last] == 1;
  for (int d = 0; d < last; d++) aligned &= array->strides[d] % width == 0 || array->shape[d] == 1;
  return aligned || array->size == 0 ||
         ka_argument_fail(&launch->signature, position, error,
                          "this view does not lie on whole vectors of %d; pass a:copy()", width);
}

static bool fits_index32(const ka_array *array) {
  int64_t span = 0;
  for (int d = 0; d < array->ndim; d++) {
    if (array->shape[d] > INT32_MAX) return false;
    span +=
        (array->shape[d] - 1) * (array->strides[d] < 0 ? -array->strides[d] : array->strides[d]);
  }
  return array->size <= INT32_MAX && span < INT32_MAX;
}

static bool bind_array(ka_launch *launch, int position, ka_error *error) {
  const ka_signature *signature = &launch->signature;
  const ka_parameter *parameter = &signature->parameters[position];
  const ka_array *array = launch->arguments[position].array;
  if (!ka_argument_check(signature, position, &launch->arguments[position], launch->reading->device,
                         error))
    return false;
  if (parameter->type.width > 1 && !check_vectors(launch, position, error)) return false;
  // kalua's own kernels take views as `void *`, with their strides among the arguments.
  bool follows_strides = !parameter->flat || (parameter->type.base == KA_BASE_VOID &&
                                              launch->reading->unit->source->embedded);
  if (!array->contiguous && !follows_strides)
    return ka_argument_fail(signature, position, error,
                            "this view is strided, not contiguous; pass a:contiguous(), or reach "
                            "it only through ka_at(%s, ...)",
                            parameter->name);
  if (launch->options->index32 && !fits_index32(array))
    return ka_argument_fail(signature, position, error,
                            "%" PRId64 " elements are too many for index = \"i32\"; use \"i64\"",
                            array->size);
  if (!parameter->shaped) return true;
  int ndim = ndim_of(launch, position);
  if (parameter->rank && parameter->rank != ndim)
    return ka_argument_fail(signature, position, error,
                            "ka_at gives it %d indices, but its shape is %s", parameter->rank,
                            ka_shape_describe(ndim, array->shape).text);
  ka_binding *binding = &launch->variant.bindings[position];
  binding->ndim = (int16_t)ndim;
  binding->dense =
      (int16_t)(parameter->rank && array->strides[ndim - 1] == ka_stored_width(&parameter->type));
  return true;
}

static ka_overlap overlap_of(const ka_launch *launch, int i, int j) {
  const ka_array *a = launch->arguments[i].array, *b = launch->arguments[j].array;
  return a && b && a->storage == b->storage ? ka_array_overlap(a, b) : KA_DISJOINT;
}

// Each item then touches only its own element of both.
static bool may_be_twins(const ka_parameter *a, const ka_parameter *b) {
  return a->only_by_index && b->only_by_index && a->type.space == b->type.space &&
         a->type.width == b->type.width;
}

static bool check_overlaps(ka_launch *launch, ka_error *error) {
  const ka_parameter *parameters = launch->signature.parameters;
  bool has_twins = false;
  for (int j = 1; j < launch->signature.count; j++)
    for (int i = 0; i < j; i++) {
      if (!parameters[i].written && !parameters[j].written) continue;
      ka_overlap overlap = overlap_of(launch, i, j);
      if (overlap == KA_DISJOINT) continue;
      if (overlap != KA_SAME || !may_be_twins(&parameters[i], &parameters[j]))
        return KA_FAIL(
            error,
            "%s: '%s' is written and overlaps '%s', so the result would depend on the order of the "
            "items; pass a separate array or a:copy(), or set alias = true if that is safe",
            launch->signature.title, parameters[parameters[i].written ? i : j].name,
            parameters[parameters[i].written ? j : i].name);
      has_twins = true;
    }
  for (int j = 1; has_twins && j < launch->signature.count; j++)
    for (int i = 0; i < j && !launch->variant.bindings[j].twin; i++)
      if (overlap_of(launch, i, j) == KA_SAME && may_be_twins(&parameters[i], &parameters[j]))
        launch->variant.bindings[j].twin = i + 1;
  return true;
}

static bool take_range_from_arrays(ka_launch *launch, ka_error *error) {
  const ka_signature *signature = &launch->signature;
  ka_extent *range = &launch->range;
  int first = 0;
  while (first < signature->count && !launch->arguments[first].array) first++;
  if (first == signature->count)
    return KA_FAIL(error, "%s takes no array to give it a range; set the `range` option",
                   signature->title);
  range->ndims = ndim_of(launch, first);
  const size_t bytes = (size_t)range->ndims * sizeof(int64_t);
  memcpy(range->sizes, launch->arguments[first].array->shape, bytes);
  if (range->ndims > 1 && launch->reading->unit->uses & KA_USES_OPENCL_IDS)
    return KA_FAIL(
        error,
        "%s calls get_global_id or its kin, and its first array has the shape %s, so its range is "
        "unclear; set the `range` option",
        signature->title, ka_shape_describe(range->ndims, range->sizes).text);
  for (int i = first + 1; i < signature->count; i++) {
    if (!signature->parameters[i].by_index) continue;
    const ka_array *array = launch->arguments[i].array;
    if (ndim_of(launch, i) != range->ndims || memcmp(array->shape, range->sizes, bytes) != 0)
      return ka_argument_fail(signature, i, error,
                              "it is indexed by ka_index() and has the shape %s, but the range is "
                              "%s, the shape of '%s'; "
                              "pass arrays of one shape, or set the `range` option",
                              ka_shape_describe(ndim_of(launch, i), array->shape).text,
                              ka_shape_describe(range->ndims, range->sizes).text,
                              signature->parameters[first].name);
  }
  return true;
}

static bool count_items(ka_launch *launch, ka_error *error) {
  ka_extent *range = &launch->range;
  if (range->ndims == 0) range->sizes[range->ndims++] = 1;
  bool overflows = false, empty = false;
  launch->count = 1;
  for (int d = 0; d < range->ndims; d++) {
    overflows |= __builtin_mul_overflow(launch->count, range->sizes[d], &launch->count);
    empty |= range->sizes[d] == 0;
  }
  if (empty) launch->count = 0;
  return empty || (!overflows && launch->count <= (int64_t)1 << 53) ||
         KA_FAIL(error, "%s: the range %s is over the limit of 2^53 items", launch->signature.title,
                 ka_shape_describe(range->ndims, range->sizes).text);
}

// Whether every subscript by ka_index() lies within its array. If not, the device checks them: the
// kernel may well have a guard of its own.
static bool proves_indices(const ka_launch *launch) {
  const ka_unit *unit = launch->reading->unit;
  if (unit->uses & KA_USES_ACTIVE || (unit->narrow_index && launch->count > INT32_MAX))
    return false;
  for (int i = 0; i < unit->parameter_count; i++)
    if (unit->parameters[i].by_index &&
        ka_argument_length(&unit->parameters[i], &launch->arguments[i]) < launch->count)
      return false;
  return true;
}

bool ka_launch_bind(ka_launch *launch, ka_error *error) {
  ka_variant *variant = &launch->variant;
  for (int i = 0; i < launch->signature.count; i++) {
    if (launch->signature.parameters[i].type.base == KA_BASE_GENERIC)
      variant->bindings[i].dtype = launch->arguments[i].dtype;
    if (launch->arguments[i].array && !bind_array(launch, i, error)) return false;
  }
  variant->distinct = !launch->options->alias;
  if (variant->distinct && !check_overlaps(launch, error)) return false;
  if (launch->wanted_range->ndims >= 0)
    launch->range = *launch->wanted_range;
  else if (!take_range_from_arrays(launch, error))
    return false;
  if (!count_items(launch, error)) return false;
  variant->checked = !launch->options->inbounds;
  variant->proved = variant->checked && proves_indices(launch);
  return true;
}
