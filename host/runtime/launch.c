#include "runtime/launch.h"

#include "runtime/enqueue.h"
#include "runtime/fault.h"

#include <stdio.h>

// What changes between the enqueues of one launch, and what all share.
typedef struct {
  const ka_launch *launch;
  ka_entry *entry;
  cl_mem faults;
  bool has_sinks; // there is room for a spare element after each scratch array
  int64_t stretch, first_group[3];
} enqueueing;

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

bool ka_launch_prepare(ka_launch *launch, ka_error *error) {
  memset(&launch->variant, 0,
         offsetof(ka_variant, bindings) + (size_t)launch->signature.count * sizeof(ka_binding));
  if (!ka_launch_bind(launch, error) || !ka_launch_arrange(launch, error)) return false;
  launch->instance = ka_reading_instance(launch->reading, &launch->variant, error);
  return launch->instance;
}

ka_entry *ka_launch_entry(ka_launch *launch, ka_error *error) {
  ka_entry **entries = launch->instance->entries;
  ka_lane lane;
  if (!ka_launch_choose_lane(launch, &lane, error)) return NULL;
  if (!entries[lane] &&
      !ka_instance_build(launch->instance, lane, false, ka_launch_label(launch), error))
    return NULL;
  return entries[lane];
}

static cl_int set_argument(const enqueueing *e, int position) {
  const ka_parameter *parameter = &e->launch->signature.parameters[position];
  ka_argument argument = e->launch->arguments[position];
  if (argument.array) return ka_set_buffer(e->entry, position, argument.array->storage->buffer);
  if (ka_takes_scratch(parameter)) {
    argument.count += e->has_sinks;
    return ka_set_scratch(e->entry, position, ka_scratch_bytes(parameter, &argument));
  }
  if (argument.dtype->id != KA_F16 || parameter->type.width > 1)
    return ka_set_value(e->entry, position, argument.value, argument.bytes);
  const float widened =
      (float)ka_half_to_double(*(const uint16_t *)argument.value); // no driver need take a half
  return ka_set_value(e->entry, position, &widened, sizeof widened);
}

static int64_t hidden_value(const enqueueing *e, ka_hidden hidden) {
  const ka_parameter *parameter = &e->launch->signature.parameters[hidden.parameter];
  const ka_argument *argument = &e->launch->arguments[hidden.parameter];
  switch ((ka_hidden_kind)hidden.kind) {
  case KA_HIDDEN_OFFSET: return argument->array->offset * (int64_t)argument->array->dtype->size;
  case KA_HIDDEN_LENGTH: return ka_argument_length(parameter, argument);
  case KA_HIDDEN_DIM: return argument->array->shape[hidden.axis];
  case KA_HIDDEN_STRIDE:
    return argument->array->strides[hidden.axis] / ka_stored_width(&parameter->type);
  case KA_HIDDEN_SINK: return e->has_sinks ? argument->count : 0;
  case KA_HIDDEN_RANGE: return e->launch->range.sizes[hidden.axis];
  case KA_HIDDEN_FIRST_GROUP: return e->first_group[hidden.axis];
  case KA_HIDDEN_STRETCH: return e->stretch;
  default: return e->launch->instance->tag;
  }
}

static cl_int set_hidden(const enqueueing *e, int position, ka_hidden hidden) {
  if (hidden.kind == KA_HIDDEN_FAULT) return ka_set_buffer(e->entry, position, e->faults);
  const int64_t wide = hidden_value(e, hidden);
  const int32_t narrow = (int32_t)wide;
  if (hidden.kind == KA_HIDDEN_TAG ||
      (e->launch->variant.index32 && hidden.kind != KA_HIDDEN_OFFSET))
    return ka_set_value(e->entry, position, &narrow, sizeof narrow);
  return ka_set_value(e->entry, position, &wide, sizeof wide);
}

static bool enqueue(const enqueueing *e, const ka_ndrange *range, ka_error *error) {
  const ka_launch *launch = e->launch;
  const ka_plan *plan = &launch->instance->plan;
  const int count = launch->signature.count;
  cl_int status = CL_SUCCESS;
  for (int i = 0; i < count && status == CL_SUCCESS; i++) status = set_argument(e, i);
  for (int i = 0; i < plan->count && status == CL_SUCCESS; i++)
    status = set_hidden(e, count + i, plan->hidden[i]);
  if (status != CL_SUCCESS) return ka_cl_fail(error, "setting a kernel's arguments", status);
  bool started = ka_enqueue(
      e->entry, range,
      ka_launch_label(launch) ? ka_launch_label(launch) : launch->reading->unit->name, error);
  if (e->entry->lane == KA_LANE_MAIN) ka_arguments_stamp(&launch->signature, launch->arguments);
  return started;
}

static bool enqueue_swept(enqueueing *e, ka_error *error) {
  e->stretch = ka_launch_stretch(e->launch, e->entry->lane);
  return enqueue(
      e, &(ka_ndrange){1, {(size_t)ka_divide_up(e->launch->count, e->stretch)}, {1}, true}, error);
}

static bool enqueue_direct(enqueueing *e, ka_error *error) {
  const ka_variant *variant = &e->launch->variant;
  ka_ndrange range = {.ndims = variant->ndims};
  for (int d = 0, hardware = variant->ndims - 1; d < variant->ndims; d++, hardware--) {
    range.group[hardware] = (size_t)variant->group[d];
    range.items[hardware] =
        (size_t)ka_divide_up(e->launch->range.sizes[d], variant->group[d]) * range.group[hardware];
  }
  return enqueue(e, &range, error);
}

// As many enqueues as the device's limits call for.
static bool enqueue_folded(enqueueing *e, ka_error *error) {
  const ka_variant *variant = &e->launch->variant;
  const ka_traits *traits = &e->launch->reading->device->traits;
  const int size = ka_variant_group_size(variant);
  int64_t groups[3] = {1, 1, 1}, most[3], room = INT32_MAX, *first = e->first_group;
  for (int d = 0; d < variant->ndims; d++)
    groups[least(variant->ndims - 1 - d, 2)] *=
        ka_divide_up(e->launch->range.sizes[d], variant->group[d]);
  for (int h = 0; h < 3; h++) {
    uint64_t limit = traits->max_launch_items / (uint64_t)(h == 0 ? size : 1);
    if (limit > traits->max_groups[h]) limit = traits->max_groups[h];
    const int64_t allowed = least(least(groups[h], (int64_t)limit), room);
    most[h] = allowed > 1 ? allowed : 1;
    if (allowed > 1) room /= allowed;
  }
  for (first[2] = 0; first[2] < groups[2]; first[2] += most[2])
    for (first[1] = 0; first[1] < groups[1]; first[1] += most[1])
      for (first[0] = 0; first[0] < groups[0]; first[0] += most[0]) {
        ka_ndrange range = {3, .group = {(size_t)size, 1, 1}};
        for (int h = 0; h < 3; h++)
          range.items[h] = (size_t)least(most[h], groups[h] - first[h]) * range.group[h];
        if (!enqueue(e, &range, error)) return false;
      }
  return true;
}

// Scratch arrays of a checked kernel with barriers get one more element each, as their sinks. At
// the very limit of local memory they go without, and a bad access lands on the array's own start.
static bool check_limits(enqueueing *e, uint64_t scratch, ka_error *error) {
  const ka_launch *launch = e->launch;
  const ka_device *device = launch->reading->device;
  const char *title = launch->signature.title;
  uint64_t bytes = scratch + e->entry->static_local, sinks = 0;
  for (int i = 0; i < launch->signature.count && launch->reading->unit->uses & KA_USES_GROUP; i++)
    if (ka_takes_scratch(&launch->signature.parameters[i]))
      sinks += ka_scratch_bytes(&launch->signature.parameters[i],
                                &(ka_argument){launch->arguments[i].dtype, .count = 1});
  e->has_sinks = launch->variant.checked && bytes + sinks <= device->local_memory;
  return ka_check_local_limit(device, bytes, title, error) &&
         ka_check_group_limit((uint64_t)ka_variant_group_size(&launch->variant),
                              e->entry->max_group_size, title, error);
}

// Local arrays that fit only without their sinks are compiled so, and treated as scratch is there.
static ka_entry *fitting_entry(ka_launch *launch, uint64_t scratch, ka_error *error) {
  ka_entry *entry = ka_launch_entry(launch, error);
  if (!entry || scratch + entry->static_local <= launch->reading->device->local_memory)
    return entry;
  launch->variant.crowded = true;
  launch->instance = ka_reading_instance(launch->reading, &launch->variant, error);
  return launch->instance ? ka_launch_entry(launch, error) : NULL;
}

bool ka_launch_run(ka_launch *launch, ka_error *error) {
  const uint64_t scratch = ka_scratch_total(&launch->signature, launch->arguments);
  if (!ka_check_local_limit(launch->reading->device, scratch, launch->signature.title, error))
    return false;
  if (launch->count == 0) return true;
  enqueueing e = {launch, .entry = fitting_entry(launch, scratch, error)};
  if (!e.entry || !check_limits(&e, scratch, error)) return false;
  if (launch->instance->plan.reports &&
      !(e.faults = ka_fault_watch(launch->instance, ka_launch_label(launch), error)))
    return false;
  if (launch->reading->unit->uses & KA_USES_PRINTF) fflush(stdout); // drivers write past stdio
  if (launch->variant.layout == KA_LAYOUT_SWEPT) return enqueue_swept(&e, error);
  return launch->variant.layout == KA_LAYOUT_DIRECT ? enqueue_direct(&e, error)
                                                    : enqueue_folded(&e, error);
}
