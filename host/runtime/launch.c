#include "runtime/launch.h"

#include "runtime/crew.h"
#include "runtime/enqueue.h"
#include "runtime/fault.h"
#include "runtime/profile.h"
#include "runtime/tape.h"

#include <stdio.h>
#include <sys/param.h>

// What changes between the enqueues of one launch, and what all share.
typedef struct {
  const ka_launch *launch;
  ka_entry *entry;
  ka_lane lane;
  const ka_storage *faults, *answer;
  char *block;    // where the next argument goes in a plain call; NULL for the driver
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
  launch->scratch = ka_scratch_total(&launch->signature, launch->arguments);
  ka_launch_weigh(launch);
  launch->instance = ka_reading_instance(launch->reading, &launch->variant, error);
  return launch->instance;
}

ka_entry *ka_launch_entry(ka_launch *launch, ka_lane *lane, ka_error *error) {
  if (!ka_launch_choose_lane(launch, lane, error)) return NULL;
  ka_entry **entries = launch->instance->entries;
  const ka_lane built = launch->instance->plan.callable ? KA_LANE_MAIN : *lane;
  if (!entries[built] &&
      !ka_instance_build(launch->instance, built, false, ka_launch_label(launch), error))
    return NULL;
  return entries[built];
}

static inline cl_int put_value(enqueueing *e, int position, const void *value, size_t bytes) {
  if (!e->block) return ka_set_value(e->entry, position, value, bytes);
  switch (bytes) { // the cases let the compiler turn each memcpy into one move
  case 4: memcpy(e->block, value, 4); break;
  case 8: memcpy(e->block, value, 8); break;
  default: memcpy(e->block, value, bytes);
  }
  e->block += roundup(bytes, KA_SLOT_BYTES);
  return CL_SUCCESS;
}

static cl_int put_storage(enqueueing *e, int position, const ka_storage *storage) {
  if (!e->block) return ka_set_buffer(e->entry, position, storage ? storage->buffer : NULL);
  const char *address = storage ? storage->host : NULL;
  return put_value(e, position, (const void *)&address, sizeof address);
}

static cl_int put_argument(enqueueing *e, int position) {
  const ka_parameter *parameter = &e->launch->signature.parameters[position];
  const ka_argument *argument = &e->launch->arguments[position];
  if (argument->array) return put_storage(e, position, argument->array->storage);
  if (ka_takes_scratch(parameter)) {
    const ka_argument padded = {argument->dtype, .count = argument->count + e->has_sinks};
    return ka_set_scratch(e->entry, position, ka_scratch_bytes(parameter, &padded));
  }
  if (argument->dtype->id != KA_F16 || parameter->type.width > 1)
    return put_value(e, position, argument->value, argument->bytes);
  const float widened =
      (float)ka_half_to_double(*(const uint16_t *)argument->value); // no driver need take a half
  return put_value(e, position, &widened, sizeof widened);
}

static int64_t hidden_value(const enqueueing *e, ka_hidden hidden) {
  const ka_parameter *parameter = &e->launch->signature.parameters[hidden.parameter];
  const ka_argument *argument = &e->launch->arguments[hidden.parameter];
  switch ((ka_hidden_kind)hidden.kind) {
  case KA_HIDDEN_OFFSET: return ka_array_start(argument->array);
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

static cl_int put_hidden(enqueueing *e, int position, ka_hidden hidden) {
  if (hidden.kind == KA_HIDDEN_FAULT) return put_storage(e, position, e->faults);
  if (hidden.kind == KA_HIDDEN_ADDRESS) return put_storage(e, position, e->answer);
  const int64_t wide = hidden_value(e, hidden);
  const int32_t narrow = (int32_t)wide;
  if (hidden.kind == KA_HIDDEN_TAG ||
      (e->launch->variant.index32 && hidden.kind != KA_HIDDEN_OFFSET))
    return put_value(e, position, &narrow, sizeof narrow);
  return put_value(e, position, &wide, sizeof wide);
}

static bool put_arguments(enqueueing *e, ka_error *error) {
  const ka_plan *plan = &e->launch->instance->plan;
  const int count = e->launch->signature.count;
  cl_int status = CL_SUCCESS;
  for (int i = 0; i < count && status == CL_SUCCESS; i++) status = put_argument(e, i);
  for (int i = 0; i < plan->count && status == CL_SUCCESS; i++)
    status = put_hidden(e, count + i, plan->hidden[i]);
  return status == CL_SUCCESS || ka_cl_fail(error, "setting a kernel's arguments", status);
}

static const char *name_of(const ka_launch *launch) {
  return ka_launch_label(launch) ? ka_launch_label(launch) : launch->reading->unit->name;
}

static bool enqueue(enqueueing *e, const ka_ndrange *range, ka_error *error) {
  if (!put_arguments(e, error)) return false;
  bool started = ka_enqueue(e->entry, range, name_of(e->launch), error);
  if (e->lane == KA_LANE_MAIN) ka_arguments_stamp(&e->launch->signature, e->launch->arguments);
  return started;
}

static bool ask_for_function(enqueueing e, ka_error *error) {
  ka_storage *answer = ka_storage_new(e.entry->device, sizeof(void *), error);
  if (!answer) return false;
  e.answer = answer;
  e.stretch = 0;
  const bool found = put_arguments(&e, error) &&
                     ka_enqueue_for_function(e.entry, answer, name_of(e.launch), error);
  answer->ticket = answer->device->submitted;
  ka_storage_release(answer);
  return found;
}

static bool call(enqueueing *e, int shares, ka_error *error) {
  enum { MOST_SLOTS = KA_MAX_PARAMETERS + sizeof((ka_plan){0}.hidden) / sizeof(ka_hidden) };
  _Alignas(KA_SLOT_BYTES) char block[KA_MAX_VALUE_BYTES + MOST_SLOTS * KA_SLOT_BYTES];
  if (!e->entry->function && !ask_for_function(*e, error)) return false;
  e->block = block;
  put_arguments(e, error);
  e->block = NULL;
  const double start = ka_profile_begin();
  ka_crew_split(e->entry->device, e->entry->function, block, shares);
  ka_profile_end(start, KA_PROFILE_KERNEL, name_of(e->launch), 0);
  return true;
}

static bool enqueue_swept(enqueueing *e, ka_error *error) {
  e->stretch = ka_launch_stretch(e->launch, e->lane);
  const int64_t shares = ka_divide_up(e->launch->count, e->stretch);
  if (e->lane == KA_LANE_INLINE && e->launch->instance->plan.callable)
    return call(e, (int)shares, error);
  return enqueue(e, &(ka_ndrange){1, {(size_t)shares}, {1}}, error);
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
static bool check_limits(enqueueing *e, ka_error *error) {
  const ka_launch *launch = e->launch;
  const ka_device *device = launch->reading->device;
  const char *title = launch->signature.title;
  uint64_t bytes = launch->scratch + e->entry->static_local, sinks = 0;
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
static ka_entry *fitting_entry(ka_launch *launch, ka_lane *lane, ka_error *error) {
  ka_entry *entry = ka_launch_entry(launch, lane, error);
  if (!entry || launch->scratch + entry->static_local <= launch->reading->device->local_memory)
    return entry;
  launch->variant.crowded = true;
  launch->instance = ka_reading_instance(launch->reading, &launch->variant, error);
  return launch->instance ? ka_launch_entry(launch, lane, error) : NULL;
}

bool ka_launch_run(ka_launch *launch, ka_error *error) {
  if (ka_recording) ka_tape_add_launch(launch);
  if (!ka_check_local_limit(launch->reading->device, launch->scratch, launch->signature.title,
                            error))
    return false;
  if (launch->count == 0) return true;
  enqueueing e = {.launch = launch};
  e.entry = fitting_entry(launch, &e.lane, error);
  if (!e.entry || !check_limits(&e, error)) return false;
  if (launch->instance->plan.reports &&
      !(e.faults = ka_fault_watch(launch->instance, ka_launch_label(launch), error)))
    return false;
  if (launch->reading->unit->uses & KA_USES_PRINTF) fflush(stdout); // drivers write past stdio
  if (launch->variant.layout == KA_LAYOUT_SWEPT) return enqueue_swept(&e, error);
  return launch->variant.layout == KA_LAYOUT_DIRECT ? enqueue_direct(&e, error)
                                                    : enqueue_folded(&e, error);
}
