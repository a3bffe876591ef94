#include "runtime/tape.h"

#include "runtime/launch.h"
#include "runtime/queue.h"
#include "runtime/transfer.h"
#include "support/number.h"

#include <stdlib.h>
#include <sys/param.h>

// Playing makes all of a tape's arrays at once. A call that needs more than this takes so long that
// its planning does not count.
enum { MOST_MADE = 24, MOST_BYTES = 64 << 20, MOST_STEPS = 64 };

// A slot stands for an input, or for an array that the call makes.
typedef struct {
  ka_storage *storage; // in the call under way
  int64_t start;       // the same, in bytes
  size_t bytes;        // of one that is made
  int count;           // of those with as many bytes, up to this one
  const struct step *first_user;
} slot;

// An array as a view of a slot.
typedef struct {
  int slot;
  int64_t start; // in bytes from the slot's
  ka_array array;
} view;

typedef enum { LAUNCH, FILL, COPY, WAIT, READ } step_kind;

// A launch with its own copy of all that it points to.
typedef struct {
  ka_launch launch;
  ka_launch_options options;
  ka_argument arguments[];
} kept_launch;

typedef struct step {
  struct step *next;
  step_kind kind;
  kept_launch *kept;
  char *values; // a launch's, or the element that is filled in or read
  bool has_varying;
  int view_count;
  view views[];
} step;

struct ka_tape {
  ka_tape_summary summary;
  step *first, **end;
  int input_count, slot_count, result_count;
  slot slots[KA_TAPE_INPUTS + MOST_MADE];
  view results[KA_TAPE_RESULTS];

  // While it is recorded.
  ka_tape_state state;
  int step_count;
  size_t bytes;
  bool (*is_intruder)(void *context);
  void *context;
};

ka_tape *ka_recording;

static void load_inputs(ka_tape *tape, const ka_tape_inputs *inputs) {
  for (int i = 0; i < inputs->array_count; i++) {
    tape->slots[i].storage = inputs->arrays[i]->storage;
    tape->slots[i].start = ka_array_start(inputs->arrays[i]);
  }
}

void ka_tape_begin(const ka_tape_inputs *inputs, bool (*is_intruder)(void *), void *context) {
  ka_tape *tape = ka_recording = calloc(1, sizeof *tape);
  if (!tape) return;
  tape->end = &tape->first;
  tape->input_count = tape->slot_count = inputs->array_count;
  tape->is_intruder = is_intruder;
  tape->context = context;
  load_inputs(tape, inputs);
  // An empty array keeps no offset, and may leave the call nothing to check its numbers by.
  for (int i = 0; i < inputs->array_count; i++)
    if (inputs->arrays[i]->size == 0) tape->state = KA_TAPE_UNFIT;
}

// Whether the recording goes on, given that it may only if `is_fit`.
static bool goes_on(bool is_fit) {
  ka_tape *tape = ka_recording;
  if (tape->state == KA_TAPE_SOUND && tape->is_intruder(tape->context))
    tape->state = KA_TAPE_DISTURBED;
  if (tape->state == KA_TAPE_SOUND && (!is_fit || tape->summary.read)) tape->state = KA_TAPE_UNFIT;
  return tape->state == KA_TAPE_SOUND;
}

static void *allocate(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) ka_recording->state = KA_TAPE_DISTURBED;
  return memory;
}

// The pool hands a storage out again, so the latest slot with it is the one.
static void locate(const ka_array *array, view *found) {
  const ka_tape *tape = ka_recording;
  int at = tape->slot_count - 1;
  while (at >= 0 && tape->slots[at].storage != array->storage) at--;
  if (goes_on(at >= 0 && array->size > 0))
    *found = (view){at, ka_array_start(array) - tape->slots[at].start, *array};
}

static step *add_step(step_kind kind, int view_count, size_t value_bytes) {
  if (!goes_on(ka_recording->step_count++ < MOST_STEPS)) return NULL;
  step *added = allocate(sizeof *added + (size_t)view_count * sizeof(view) + value_bytes);
  if (!added) return NULL;
  *added = (step){.kind = kind, .values = (char *)(added->views + view_count)};
  *ka_recording->end = added;
  ka_recording->end = &added->next;
  return added;
}

static const ka_array *add_view(step *to, const ka_array *array) {
  view *added = &to->views[to->view_count++];
  locate(array, added);
  slot *home = &ka_recording->slots[added->slot];
  if (!home->first_user) home->first_user = to;
  return &added->array;
}

void ka_tape_add_array(const ka_array *made) {
  ka_tape *tape = ka_recording;
  ka_storage *storage = made->storage;
  storage->zeroed = false; // it may not be, the next time
  tape->bytes += storage->bytes;
  if (!tape->summary.device) tape->summary.device = storage->device;
  if (!goes_on(tape->slot_count < tape->input_count + MOST_MADE && tape->bytes <= MOST_BYTES &&
               storage->device == tape->summary.device))
    return;
  slot *added = &tape->slots[tape->slot_count++];
  *added = (slot){.storage = storage, .bytes = storage->bytes};
  for (const slot *other = tape->slots + tape->input_count; other <= added; other++)
    added->count += other->bytes == added->bytes;
}

// Whether the checks that a launch has passed hold wherever its arrays start.
static bool is_movable(const ka_launch *launch) {
  for (int i = 0; i < launch->signature.count; i++) {
    const ka_ctype *type = &launch->signature.parameters[i].type;
    if (launch->arguments[i].array && (type->width > 1 || type->space != KA_SPACE_GLOBAL))
      return false;
  }
  return true;
}

void ka_tape_add_launch(const ka_launch *launch) {
  const int count = launch->signature.count;
  int arrays = 0;
  size_t bytes = 0;
  for (int i = 0; i < count; i++) {
    arrays += launch->arguments[i].array != NULL;
    bytes += roundup(launch->arguments[i].bytes, KA_SLOT_BYTES);
  }
  step *added = goes_on(is_movable(launch)) ? add_step(LAUNCH, arrays, bytes) : NULL;
  kept_launch *kept = added ? allocate(sizeof *kept + (size_t)count * sizeof(ka_argument)) : NULL;
  if (!kept) return;
  added->kept = kept;
  ka_recipe_retain(launch->reading->recipe);
  kept->options = *launch->options;
  kept->launch = *launch;
  kept->launch.options = &kept->options;
  kept->launch.wanted_range = NULL;
  kept->launch.arguments = kept->arguments;
  if (*kept->options.label) kept->launch.signature.title = kept->options.label;
  char *value = added->values;
  for (ka_argument *own = kept->arguments; own < kept->arguments + count; own++) {
    *own = launch->arguments[own - kept->arguments];
    if (own->array) own->array = add_view(added, own->array);
    if (own->value) own->value = memcpy(value, own->value, own->bytes);
    value += roundup(own->bytes, KA_SLOT_BYTES);
    added->has_varying |= own->varying != 0;
  }
}

void ka_tape_add_fill(const ka_array *array, const void *element) {
  step *added = add_step(FILL, 1, array->dtype->size);
  if (!added) return;
  add_view(added, array);
  memcpy(added->values, element, array->dtype->size);
}

void ka_tape_add_copy(const ka_array *destination, const ka_array *source) {
  step *added = add_step(COPY, 2, 0);
  if (!added) return;
  add_view(added, destination);
  add_view(added, source);
}

void ka_tape_add_wait(void) {
  add_step(WAIT, 0, 0);
}

void ka_tape_add_read(const ka_array *array) {
  step *added = goes_on(array->size == 1) ? add_step(READ, 1, array->dtype->size) : NULL;
  if (!added) return;
  add_view(added, array);
  ka_recording->summary.read = array->dtype;
  ka_recording->summary.element = added->values;
}

void ka_tape_add_traffic(void) {
  goes_on(false);
}

void ka_tape_add_result(const ka_array *result) {
  locate(result, &ka_recording->results[ka_recording->result_count++]);
}

ka_tape *ka_tape_end(ka_tape_state *state) {
  ka_tape *tape = ka_recording;
  ka_recording = NULL;
  *state = tape->state;
  return tape;
}

void ka_tape_free(ka_tape *tape) {
  if (!tape) return;
  for (step *each; (each = tape->first); free(each)) {
    tape->first = each->next;
    if (each->kept) ka_recipe_release(each->kept->launch.reading->recipe);
    free(each->kept);
  }
  free(tape);
}

const ka_tape_summary *ka_tape_summarise(const ka_tape *tape) {
  return &tape->summary;
}

bool ka_tape_wants_collection(const ka_tape *tape) {
  for (int i = tape->input_count; i < tape->slot_count; i++)
    if (ka_storage_wants_collection(tape->summary.device, tape->slots[i].bytes,
                                    tape->slots[i].count))
      return true;
  return false;
}

static bool store_numbers(const ka_tape *tape, const ka_tape_inputs *inputs) {
  for (const step *each = tape->first; each; each = each->next)
    for (int i = 0; each->has_varying && i < each->kept->launch.signature.count; i++) {
      const ka_argument *argument = &each->kept->arguments[i];
      if (!argument->varying) continue;
      const ka_number number = {KA_F64, .real = inputs->numbers[argument->varying - 1]};
      if (!ka_number_store(number, argument->dtype, (void *)argument->value)) return false;
    }
  return true;
}

// Returns the number of slots that now have a storage.
static int make_arrays(ka_tape *tape, ka_error *error) {
  int filled = tape->input_count;
  for (slot *next = tape->slots + filled; filled < tape->slot_count; filled++, next++) {
    if (!(next->storage = ka_storage_new(tape->summary.device, next->bytes, error))) break;
    if (next->first_user && next->first_user->kind == LAUNCH) ka_storage_warm(next->storage);
  }
  return filled;
}

static void place(const ka_tape *tape, view *placed) {
  const slot *home = &tape->slots[placed->slot];
  const int64_t start = home->start + placed->start;
  placed->array.storage = home->storage;
  placed->array.offset = start ? start / (int64_t)placed->array.dtype->size : 0;
}

static bool take_step(const ka_tape *tape, step *taken, ka_error *error) {
  view *views = taken->views;
  for (int i = 0; i < taken->view_count; i++) place(tape, &views[i]);
  switch (taken->kind) {
  case LAUNCH: return ka_launch_run(&taken->kept->launch, error);
  case FILL: return ka_array_fill(&views[0].array, taken->values, error);
  case COPY: return ka_array_copy(&views[0].array, &views[1].array, error);
  case READ: return ka_array_read(&views[0].array, taken->values, error);
  default: return ka_queue_wait_all(error);
  }
}

ka_tape_outcome ka_tape_play(ka_tape *tape, const ka_tape_inputs *inputs, ka_array *const *results,
                             ka_error *error) {
  if (inputs->number_count && !store_numbers(tape, inputs)) return KA_TAPE_DECLINED;
  load_inputs(tape, inputs);
  const int filled = make_arrays(tape, error);
  ka_tape_outcome outcome = filled == tape->slot_count ? KA_TAPE_PLAYED : KA_TAPE_DECLINED;
  for (step *each = tape->first; each && outcome == KA_TAPE_PLAYED; each = each->next)
    if (!take_step(tape, each, error)) outcome = KA_TAPE_FAILED;
  for (int i = 0; i < tape->result_count && outcome == KA_TAPE_PLAYED; i++) {
    place(tape, &tape->results[i]);
    ka_array_share(results[i], &tape->results[i].array);
  }
  for (int i = tape->input_count; i < filled; i++) ka_storage_release(tape->slots[i].storage);
  return outcome;
}
